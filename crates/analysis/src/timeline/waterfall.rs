//! As much of a chart as fits a page.

use std::cmp::Reverse;

use hashbrown::HashMap;
use xhprof_profile::{Kind, NodeId, Profile, Role, Span, SpanMerger, Subject};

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

        let stack_of = |span: &Span| {
            let frames = &profile.io.frames;
            let outer =
                |&frame: &NodeId| (frame != NodeId::ROOT).then(|| frames[frame.index()].parent);
            let own = chart.labels[known[&span.subject].0].frame;
            std::iter::successors(own, outer)
                .map(|frame| Subject::Call(frames[frame.index()].function))
        };
        // A sampled call's ends are estimates, so the stack says whether an exact span was in it.
        let interval = profile.capture.interval_us.map_or(0, nanoseconds);
        let is_estimate = |span: &Span| interval > 0 && matches!(span.subject, Subject::Call(_));
        calls.sort_by_key(|call| call.start);
        let mut starts: Vec<i64> = calls.iter().map(|call| call.start).collect();
        for span in exact.iter().filter(|_| interval > 0) {
            let [first, end] = [span.start, span.start.saturating_add(interval)]
                .map(|time| calls.partition_point(|call| call.start <= time));
            for (call, start) in calls[first..end].iter().zip(&mut starts[first..end]) {
                if stack_of(span).any(|caller| caller == call.subject) {
                    *start = span.start.min(*start);
                }
            }
        }
        starts.extend(exact.iter().map(|span| span.start));
        let mut spans: Vec<_> = starts.into_iter().zip([calls, exact].concat()).collect();
        spans.sort_by_key(|(start, span)| (*start, !is_estimate(span), Reverse(span.end)));
        let mut lanes = HashMap::<u64, Vec<Span>>::new();
        let step = |(_, span): (i64, Span)| {
            let open = lanes.entry(span.lane).or_default();
            while open.pop_if(|outer| outer.end <= span.start).is_some() {}
            let holds = |outer: &Span| match is_estimate(outer) && !is_estimate(&span) {
                true => stack_of(&span).any(|caller| caller == outer.subject),
                false => outer.end > span.start.midpoint(span.end),
            };
            let depth = open.iter().rposition(holds).map_or(0, |outer| outer + 1);
            let holds_others = matches!(span.subject, Subject::Call(_) | Subject::Section(_));
            open.extend(holds_others.then_some(span));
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
