//! The I/O that was done while certain functions ran.

use std::cell::LazyCell;

use xhprof_profile::{
    Cost, FunctionId, IoCalls, IoKind, Metric, Node, Profile, StackFrame, Step, inclusive_costs,
    walk,
};

use crate::{Bounds, reach::Reach};

pub(crate) fn count(calls: &IoCalls, kind: IoKind) -> i64 {
    if calls.key.kind == kind && calls.key.role.is_counted() { calls.count } else { 0 }
}

/// For each I/O frame, whether it is at or below any of `members`, which has an entry for each
/// function. `None` where the profile lacks the stack to tell.
pub(crate) fn frames_inside(profile: &Profile, members: &[bool]) -> Vec<Option<bool>> {
    let frames = &profile.io.frames;
    let reach = LazyCell::new(|| Reach::new(profile, members));
    let mut is_inside = vec![Some(members[FunctionId::MAIN.index()]); frames.len()];
    for (index, frame) in frames.iter().enumerate().skip(1) {
        is_inside[index] =
            match (is_inside[frame.parent.index()], frames[frame.parent.index()].function) {
                (outer, _) if outer == Some(true) || members[frame.function.index()] => Some(true),
                _ if frame.function == FunctionId::TRUNCATED => None,
                (_, FunctionId::FOLDED) => reach.runs_inside(frame.function),
                (outer, _) => outer,
            };
    }
    is_inside
}

/// Sums `amount` over the calls below any of `members`.
pub(crate) fn within(
    profile: &Profile,
    members: &[bool],
    amount: impl Fn(&IoCalls) -> i64,
) -> Bounds {
    let is_inside = frames_inside(profile, members);
    let sum = |counts: fn(Option<bool>) -> bool| {
        let calls =
            profile.io.calls.iter().filter(|calls| counts(is_inside[calls.key.frame.index()]));
        calls.map(&amount).fold(0, i64::saturating_add)
    };
    Bounds { at_least: sum(|is| is == Some(true)), at_most: Some(sum(|is| is != Some(false))) }
}

/// The same for each function by itself, in one pass.
pub(crate) fn within_each(profile: &Profile, amount: impl Fn(&IoCalls) -> i64) -> Vec<Bounds> {
    let (frames, functions) = (&profile.io.frames, profile.functions.as_slice().len());
    let as_node = |frame: &StackFrame| Node {
        parent: frame.parent,
        function: frame.function,
        ..Node::default()
    };
    let mut nodes: Vec<Node> = frames.iter().map(as_node).collect();
    for calls in &profile.io.calls {
        nodes[calls.key.frame.index()].cost += Cost::of(Metric::Wall, amount(calls));
    }
    let (subtrees, mut open, mut sums) =
        (inclusive_costs(&nodes), vec![0u32; functions], vec![0i64; functions]);
    for step in walk(&nodes) {
        let (Step::Enter(id) | Step::Leave(id)) = step;
        let function = nodes[id.index()].function.index();
        if step == Step::Leave(id) {
            open[function] -= 1;
            continue;
        }
        if open[function] == 0 {
            sums[function] = sums[function].saturating_add(subtrees[id.index()][Metric::Wall]);
        }
        open[function] += 1;
    }
    let unplaced =
        sums[FunctionId::TRUNCATED.index()].saturating_add(sums[FunctionId::FOLDED.index()]);
    sums.into_iter()
        .map(|at_least| Bounds { at_least, at_most: Some(at_least.saturating_add(unplaced)) })
        .collect()
}
