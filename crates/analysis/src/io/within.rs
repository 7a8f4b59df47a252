//! The I/O that was done while certain functions ran.

use std::cell::LazyCell;

use xhprof_profile::{FunctionId, IoCalls, IoKind, Profile};

use crate::{Bounds, reach::Reach};

pub(crate) fn count(calls: &IoCalls, kind: IoKind) -> i64 {
    if calls.key.kind == kind && calls.key.role.is_counted() { calls.count } else { 0 }
}

/// Sums `amount` over the calls below any of `members`, which has an entry for each function. The
/// bounds differ where the profile lacks the stacks to tell.
pub(crate) fn within(
    profile: &Profile,
    members: &[bool],
    amount: impl Fn(&IoCalls) -> i64,
) -> Bounds {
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
    let sum = |counts: fn(Option<bool>) -> bool| {
        let calls =
            profile.io.calls.iter().filter(|calls| counts(is_inside[calls.key.frame.index()]));
        calls.map(&amount).fold(0, i64::saturating_add)
    };
    Bounds { at_least: sum(|is| is == Some(true)), at_most: Some(sum(|is| is != Some(false))) }
}
