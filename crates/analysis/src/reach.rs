//! What caller-callee pairs can still say about paths, where the tree was folded.

use xhprof_profile::{FunctionId, Profile};

/// Where each function can have run, relative to a group of functions.
pub(crate) struct Reach {
    /// As a member, or at any depth below one.
    inside: Vec<bool>,
    /// With no member on the stack.
    outside: Vec<bool>,
}

impl Reach {
    pub(crate) fn new(profile: &Profile, members: &[bool]) -> Self {
        let mut callees = vec![Vec::new(); members.len()];
        for edge in profile.edges() {
            callees[edge.caller.function.index()].push(edge.callee.function.index());
        }
        let spread = |mut pending: Vec<usize>, is_open: &dyn Fn(usize) -> bool| {
            let mut reached = vec![false; members.len()];
            while let Some(function) = pending.pop() {
                if is_open(function) && !std::mem::replace(&mut reached[function], true) {
                    pending.extend(&callees[function]);
                }
            }
            reached
        };
        Self {
            inside: spread((0..members.len()).filter(|&index| members[index]).collect(), &|_| true),
            outside: spread(vec![FunctionId::MAIN.index()], &|function| !members[function]),
        }
    }

    /// Whether a member was on the stack for a function's calls. `None` if only for some of them.
    pub(crate) fn runs_inside(&self, function: FunctionId) -> Option<bool> {
        let (inside, outside) = (self.inside[function.index()], self.outside[function.index()]);
        (!inside || !outside).then_some(inside)
    }
}
