//! As much of a chart as fits a page.

use std::cmp::Reverse;

use hashbrown::HashMap;
use xhprof_profile::{Kind, NodeId, Profile, Role, Span, SpanMerger, Subject};

use super::{Bar, Chart, Content, Label, Track};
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
        let layout = Layout::new(chart, profile);
        let (mut calls, mut exact) = layout.spans(rows.is_some());
        let mut left_out = (0, 0);
        if let Some(rows) = rows {
            calls.retain(|call| call.busy >= chart.length / SHORTEST_CALL);
            keep_longest(&mut calls, (rows / ROWS_PER_CALL).max(rows.saturating_sub(exact.len())));
            for span in keep_longest(&mut exact, rows - calls.len()) {
                left_out =
                    (left_out.0 + u64::from(span.count), span.busy.saturating_add(left_out.1));
            }
        }
        Self { steps: layout.nest(layout.in_order(calls, exact)), left_out }
    }
}

struct Layout<'a> {
    chart: &'a Chart<'a>,
    profile: &'a Profile,
    /// Each subject's label, and its track's content.
    known: HashMap<Subject, (usize, Content)>,
    /// Between samples. Zero where calls were timed.
    interval: i64,
}

fn bars<'a>(chart: &'a Chart, are_calls: bool) -> impl Iterator<Item = (&'a Bar, Content)> {
    let is_wanted = move |track: &&Track| (track.content == Content::Calls) == are_calls;
    let tracks = chart.tracks.iter().filter(is_wanted);
    tracks.flat_map(|track| track.bars.iter().map(|bar| (bar, track.content)))
}

impl<'a> Layout<'a> {
    fn new(chart: &'a Chart, profile: &'a Profile) -> Self {
        let known = (bars(chart, false).chain(bars(chart, true)))
            .map(|(bar, content)| (bar.span.subject, (bar.label, content)))
            .collect();
        Self { chart, profile, known, interval: profile.capture.interval_us.map_or(0, nanoseconds) }
    }

    /// Those of calls, and the others.
    fn spans(&self, is_brief: bool) -> (Vec<Span>, Vec<Span>) {
        let Self { chart, profile, .. } = *self;
        let merged = |are_calls: bool, is_telling: &dyn Fn(&Label) -> bool| {
            let mut merger =
                SpanMerger::new(if is_brief { chart.length / MERGED_BELOW } else { 0 });
            bars(chart, are_calls)
                .filter(|(bar, _)| !is_brief || is_telling(&chart.labels[bar.label]))
                .for_each(|(bar, _)| merger.add(bar.span, |_| Kind::Unknown));
            merger.spans
        };
        let is_the_applications = |label: &Label| {
            let function = label.function.map(|id| &profile.functions[id]);
            function.is_some_and(|function| match function.kind {
                Kind::Template | Kind::Event | Kind::Job => true,
                Kind::User => function.is_application(),
                _ => false,
            })
        };
        // The calls that wait for transfers tell nothing that those do not.
        let only_waits =
            |label: &Label| label.kind == Kind::Http && label.role == Some(Role::Support);
        (merged(true, &is_the_applications), merged(false, &|label| !only_waits(label)))
    }

    fn is_estimate(&self, span: &Span) -> bool {
        self.interval > 0 && matches!(span.subject, Subject::Call(_))
    }

    /// A sampled call's ends are estimates, so the stack says whether an exact span was in it.
    fn has_on_its_stack(&self, exact: &Span, call: &Span) -> bool {
        let frames = &self.profile.io.frames;
        let outer = |&frame: &NodeId| (frame != NodeId::ROOT).then(|| frames[frame.index()].parent);
        let own = self.chart.labels[self.known[&exact.subject].0].frame;
        std::iter::successors(own, outer)
            .any(|frame| Subject::Call(frames[frame.index()].function) == call.subject)
    }

    /// Each comes before those inside it. A sampled call starts no later than the I/O that it made.
    fn in_order(&self, mut calls: Vec<Span>, exact: Vec<Span>) -> Vec<Span> {
        calls.sort_by_key(|call| call.start);
        let mut starts: Vec<i64> = calls.iter().map(|call| call.start).collect();
        for span in exact.iter().filter(|_| self.interval > 0) {
            let [first, end] = [span.start, span.start.saturating_add(self.interval)]
                .map(|time| calls.partition_point(|call| call.start <= time));
            for (call, start) in calls[first..end].iter().zip(&mut starts[first..end]) {
                if self.has_on_its_stack(span, call) {
                    *start = span.start.min(*start);
                }
            }
        }
        let calls = calls.into_iter().zip(starts).map(|(call, start)| Span { start, ..call });
        let mut spans: Vec<_> = calls.chain(exact).collect();
        spans.sort_by_key(|span| (span.start, !self.is_estimate(span), Reverse(span.end)));
        spans
    }

    fn nest(&self, spans: Vec<Span>) -> Vec<Step> {
        let mut lanes = HashMap::<u64, Vec<Span>>::new();
        let step = |span: Span| {
            let open = lanes.entry(span.lane).or_default();
            while open.pop_if(|outer| outer.end <= span.start).is_some() {}
            let holds = |outer: &Span| match self.is_estimate(outer) && !self.is_estimate(&span) {
                true => self.has_on_its_stack(&span, outer),
                false => outer.end > span.start.midpoint(span.end),
            };
            let depth = open.iter().rposition(holds).map_or(0, |outer| outer + 1);
            let holds_others = matches!(span.subject, Subject::Call(_) | Subject::Section(_));
            open.extend(holds_others.then_some(span));
            let (label, content) = self.known[&span.subject];
            Step { span, label, depth, content }
        };
        spans.into_iter().map(step).collect()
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
