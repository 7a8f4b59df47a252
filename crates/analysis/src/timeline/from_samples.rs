//! The calls of a sampled run: each lasts as long as the samples in a row have it.

use std::cmp::Reverse;

use xhprof_profile::{NodeId, Profile, Span, Subject};

const MAX_CALLS: usize = 100_000;

/// In the order of a timeline's spans, and with the length below which they are left out.
pub(super) fn calls(
    Profile { samples, nodes, run, .. }: &Profile,
    length: i64,
) -> (Vec<Span>, i64) {
    let Some(samples) = samples else { return Default::default() };
    let interval = i128::from(samples.interval_us) * 1000;
    // A sample stands for half an interval on either side.
    let unix = |tick: u64| i128::from(tick).saturating_mul(interval) - interval / 2;
    let origin = match (run.started_us, samples.runs.first()) {
        (0, Some(first)) => unix(first.first_tick),
        (started, _) => i128::from(started) * 1000,
    };
    let time = |tick: u64| (unix(tick) - origin).clamp(0, length.into()) as i64;
    let mut depths = vec![0; nodes.len()];
    for (index, node) in nodes.iter().enumerate().skip(1) {
        depths[index] = depths[node.parent.index()] + 1;
    }

    let (mut spans, mut shortest) = (Vec::<Span>::new(), 0);
    let mut open: Vec<(NodeId, i64)> = Vec::new();
    let mut move_to = |mut node: NodeId, now: i64| {
        let is_open =
            |node: NodeId| open.get(depths[node.index()] - 1).is_some_and(|call| call.0 == node);
        let mut entered = Vec::new();
        while node != NodeId::ROOT && !is_open(node) {
            entered.push((node, now));
            node = nodes[node.index()].parent;
        }
        for (left, start) in open.drain(depths[node.index()]..).rev() {
            let span = Span::new(Subject::Call(nodes[left.index()].function), 0, start, now);
            spans.extend(Some(span).filter(|span| span.length() >= shortest.max(1)));
        }
        open.extend(entered.into_iter().rev());
        while spans.len() > MAX_CALLS {
            shortest = (2 * shortest).max(2 * interval.min(length.into()) as i64);
            spans.retain(|span| span.length() >= shortest);
        }
    };
    let mut next_tick = 0;
    for run in &samples.runs {
        if run.first_tick != next_tick {
            move_to(NodeId::ROOT, time(next_tick));
        }
        move_to(run.node, time(run.first_tick));
        next_tick = run.first_tick.saturating_add(run.count.into());
    }
    move_to(NodeId::ROOT, time(next_tick));
    spans.reverse();
    spans.sort_by_key(|span| (span.start, Reverse(span.end)));
    (spans, shortest)
}
