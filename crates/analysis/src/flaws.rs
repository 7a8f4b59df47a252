//! Figures in another profiler's file that cannot be true.

use hashbrown::HashMap;
use xhprof_profile::{Cost, Edge, Frame, Functions, Metric};

use crate::{labels, units};

/// Makes negative counts and times zero, and says what is wrong. `main` is the stated total.
pub fn repair(functions: &Functions, edges: &mut [Edge], main: &mut Cost) -> Vec<String> {
    let name = |frame: Frame| {
        labels::name(&functions[frame.function]).chars().take(100).collect::<String>()
    };
    let mut negative = None;
    let costs = edges.iter_mut().map(|edge| (edge.callee, &mut edge.cost));
    for (frame, cost) in costs.chain([(Frame::default(), &mut *main)]) {
        for metric in
            Metric::ALL.into_iter().filter(|metric| metric.unit() != xhprof_profile::Unit::Bytes)
        {
            if cost[metric] < 0 {
                negative.get_or_insert((frame, metric));
                cost[metric] = 0;
            }
        }
    }
    let negative = negative.map(|(frame, metric)| {
        format!("{} has negative {}, which counts as 0", name(frame), metric.title())
    });
    let outweighed = outweighed(edges, *main).map(|(frame, whole, parts)| {
        let [whole, parts] = [whole, parts].map(|time| units::duration(time as f64));
        format!("{} took {whole}, but its callees {parts}", name(frame))
    });
    negative.into_iter().chain(outweighed).collect()
}

/// The caller whose callees outlast it by the most, with both times.
fn outweighed(edges: &[Edge], main: Cost) -> Option<(Frame, i64, i64)> {
    let mut frames = HashMap::<Frame, [Cost; 2]>::with_capacity(edges.len() / 4);
    frames.insert(Frame::default(), [main, Cost::default()]);
    for edge in edges {
        frames.entry(edge.callee).or_default()[0] += edge.cost;
        frames.entry(edge.caller).or_default()[1] += edge.cost;
    }
    let excess = |(frame, [whole, parts]): (Frame, [Cost; 2])| {
        // A profiler may round every call to whole microseconds.
        let calls = whole[Metric::Calls].saturating_add(parts[Metric::Calls]).max(2);
        let [whole, parts] = [whole, parts].map(|cost| cost[Metric::Wall]);
        let excess =
            (parts - whole).saturating_sub(calls.saturating_mul(1000)).saturating_sub(whole / 100);
        (excess > 0).then_some((excess, frame, whole, parts))
    };
    let worst = frames
        .into_iter()
        .filter_map(excess)
        .max_by_key(|&(excess, frame, ..)| (excess, frame.function));
    worst.map(|(_, frame, whole, parts)| (frame, whole, parts))
}
