//! On PHP 8.2 and later, tideways_xhprof sees each call of a builtin twice, as `f==>f@1`.

use hashbrown::HashMap;
use xhprof_profile::{Edge, Frame, FunctionId, Metric};

/// Leaves one call for each such pair.
pub(super) fn undo_doubling(edges: &mut Vec<Edge>) {
    // For each function: its calls at even levels, less those that it passed on to itself.
    let mut unpaired = HashMap::<FunctionId, Option<i64>>::new();
    let is_outer = |frame: Frame| frame.level.is_multiple_of(2);
    let is_double =
        |edge: &Edge| edge.caller.function == edge.callee.function && is_outer(edge.caller);
    for edge in edges.iter() {
        let calls = edge.cost[Metric::Calls];
        let mut count = |frame: Frame, change: Option<i64>| {
            let sum = unpaired.entry(frame.function).or_insert(Some(0));
            *sum = sum.zip(change).and_then(|(sum, change)| sum.checked_add(change));
        };
        if is_outer(edge.callee) {
            count(edge.callee, Some(calls).filter(|&calls| calls > 0));
        }
        if is_outer(edge.caller) {
            count(edge.caller, is_double(edge).then(|| calls.saturating_neg()));
        }
    }
    let is_doubled = |function| unpaired.get(&function) == Some(&Some(0));
    edges.retain(|edge| !(is_double(edge) && is_doubled(edge.caller.function)));
    for edge in edges {
        for frame in [&mut edge.caller, &mut edge.callee] {
            if is_doubled(frame.function) {
                frame.level /= 2;
            }
        }
    }
}
