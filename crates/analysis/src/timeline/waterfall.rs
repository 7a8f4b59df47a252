//! As much of a chart as fits a page.

use std::cmp::Reverse;

use hashbrown::HashMap;
use xhprof_profile::{Kind, Profile, Role, Span, SpanMerger, Subject};

use super::{Bar, Chart, Content, Label};
use crate::totals::nanoseconds;

/// Like spans become one row where they, and the gaps between them, are below this part of the run.
const MERGED_BELOW: i64 = 25;
/// Calls only say where the I/O was, so they get a part of the rows, and only long ones do.
const ROWS_PER_CALL: usize = 3;
const SHORTEST_CALL: i64 = 50;

pub struct Step {
    pub span: Span,
    pub label: usize,
    /// How many other steps are around it.
    pub depth: usize,
    pub content: Content,
}

pub struct Waterfall {
    /// By their starts.
    pub steps: Vec<Step>,
    /// How many I/O calls, spans and collections had no room, and their time.
    pub left_out: (u64, i64),
}

impl Waterfall {
    /// Without a limit of `rows` it has every bar.
    pub fn new(chart: &Chart, profile: &Profile, rows: Option<usize>) -> Self {
        let bars = |is_call: bool| {
            let tracks = chart
                .tracks
                .iter()
                .filter(move |track| (track.content == Content::Calls) == is_call);
            tracks.flat_map(|track| track.bars.iter().map(|bar| (bar, track.content)))
        };
        let known: HashMap<Subject, (usize, Content)> = (bars(false).chain(bars(true)))
            .map(|(bar, content)| (bar.span.subject, (bar.label, content)))
            .collect();
        let merged = |bars: &mut dyn Iterator<Item = &Bar>| {
            let mut merger = SpanMerger::new(rows.map_or(0, |_| chart.length / MERGED_BELOW));
            bars.for_each(|bar| merger.add(bar.span, |_| Kind::Unknown));
            merger.spans
        };
        let is_telling = |bar: &&Bar| {
            let function = chart.labels[bar.label].function.map(|id| &profile.functions[id]);
            rows.is_none()
                || function.is_some_and(|function| match function.kind {
                    Kind::Template | Kind::Event | Kind::Job => true,
                    Kind::User => function.is_application(),
                    _ => false,
                })
        };
        let mut calls = merged(&mut bars(true).map(|(bar, _)| bar).filter(is_telling));
        // The calls that wait for transfers tell nothing that those do not.
        let only_waits =
            |label: &Label| label.kind == Kind::Http && label.role == Some(Role::Support);
        let is_shown = |bar: &&Bar| rows.is_none() || !only_waits(&chart.labels[bar.label]);
        let mut exact = merged(&mut bars(false).map(|(bar, _)| bar).filter(is_shown));
        let mut left_out = (0, 0);
        if let Some(rows) = rows {
            calls.retain(|call| call.busy >= chart.length / SHORTEST_CALL);
            keep_longest(&mut calls, (rows / ROWS_PER_CALL).max(rows.saturating_sub(exact.len())));
            for span in keep_longest(&mut exact, rows - calls.len()) {
                left_out =
                    (left_out.0 + u64::from(span.count), span.busy.saturating_add(left_out.1));
            }
        }

        // A sampled call may have begun up to an interval before its first sample.
        let lead = profile.capture.interval_us.map_or(0, nanoseconds) / 2;
        let start = |span: &Span| {
            span.start - if matches!(span.subject, Subject::Call(_)) { lead } else { 0 }
        };
        let mut spans = [calls, exact].concat();
        spans.sort_by_key(|span| (start(span), Reverse(span.end)));
        let mut lanes = HashMap::<u64, Vec<i64>>::new();
        let step = |span: Span| {
            let ends = lanes.entry(span.lane).or_default();
            while ends.pop_if(|&mut end| end <= span.start).is_some() {}
            let depth = ends
                .iter()
                .rposition(|&end| end > span.start.midpoint(span.end))
                .map_or(0, |outer| outer + 1);
            let holds_others = matches!(span.subject, Subject::Call(_) | Subject::Section(_));
            ends.extend(holds_others.then_some(span.end));
            let (label, content) = known[&span.subject];
            Step { span, label, depth, content }
        };
        let steps = spans.into_iter().map(step).collect();
        Self { steps, left_out }
    }
}

/// Keeps their order, and returns the others.
fn keep_longest(spans: &mut Vec<Span>, most: usize) -> Vec<Span> {
    let mut order: Vec<usize> = (0..spans.len()).collect();
    order.sort_by_key(|&index| Reverse(spans[index].busy));
    let others =
        order.split_off(most.min(spans.len())).into_iter().map(|index| spans[index]).collect();
    order.sort_unstable();
    *spans = order.into_iter().map(|index| spans[index]).collect();
    others
}
