//! Counts and times I/O calls by their stacks, and notes when they, the program's spans and the
//! collections happened. All has fixed caps. Times are ticks until the end.

mod loops;
mod spans;

use std::ops::Range;

use hashbrown::HashMap;
use xhprof_profile::{
    Collections, Function, FunctionId, Functions, IoBuilder, IoKey, IoKind, NodeId, Profile, Role,
    Span, StackBuilder, StackFrame, Subject, Verb,
};

use crate::{
    memory::UsageCurve,
    recorder::{FiberId, FiberSwitch},
    time::Scale,
};
use loops::LoopFinder;
pub use loops::{Pass, Progress};
use spans::SpanLog;

/// Past this a new call is still counted and timed, but under `(truncated)`.
const MAX_ROWS: usize = 20_000;

/// Stands for like calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Row(usize);

impl From<Row> for Subject {
    fn from(Row(index): Row) -> Self {
        Self::Io(index as u32)
    }
}

/// What is known of an HTTP request only once it is over.
#[derive(Clone, Copy, Debug, Default)]
pub struct Answer {
    pub method: Verb,
    pub status: u16,
}

/// A call that has ended, and is not on the timeline yet.
#[must_use]
#[derive(Clone, Copy, Debug)]
pub struct Ended {
    pub row: Row,
    /// Without other I/O inside it.
    own: u64,
    span: Span,
}

impl Ended {
    pub fn started(&self) -> u64 {
        self.span.start as u64
    }
}

#[derive(Clone)]
struct OpenCall {
    /// Any number that no other open call has.
    id: usize,
    row: Row,
    started: u64,
    /// False for a prepare or a fetch, which only adds time to its row.
    is_counted: bool,
    /// Not inside the call before it, whose coroutine was left without our being told.
    is_apart: bool,
    /// Spent in other I/O inside it, as in a session handler's query.
    nested: u64,
}

#[derive(Clone, Default)]
pub struct Ledger {
    pub functions: Functions,
    pub collections: Collections,
    pub memory: UsageCurve,
    table: IoBuilder,
    /// For each row.
    loops: Vec<LoopFinder>,
    /// Those of the running fiber, innermost last.
    open: Vec<OpenCall>,
    suspended: HashMap<FiberId, Vec<OpenCall>>,
    fiber: FiberId,
    last_event: u64,
    last_counted: Option<Row>,
    /// When the figures were last forgotten.
    started_over: u64,
    spans: SpanLog,
    open_sections: HashMap<usize, Span>,
}

impl Ledger {
    /// With room for a usual request, which would spend more on growing the tables than on filling them.
    pub fn new(fiber: FiberId, ticks_per_microsecond: u64) -> Self {
        let (spans, memory) =
            (SpanLog::new(ticks_per_microsecond), UsageCurve::new(250 * ticks_per_microsecond));
        let mut ledger = Self { fiber, spans, memory, ..Self::default() };
        ledger.functions.reserve(400);
        ledger.table.stacks.reserve(800);
        ledger
    }

    pub fn stacks(&mut self) -> (&mut StackBuilder, &mut Functions) {
        (&mut self.table.stacks, &mut self.functions)
    }

    /// The row for calls of `builtin` from `key.frame`.
    #[inline]
    pub fn row(&mut self, builtin: FunctionId, key: IoKey) -> Row {
        let leaf = StackFrame { parent: key.frame, function: builtin, line: 0 };
        let known = self.table.stacks.find(leaf).map(|frame| IoKey { frame, ..key });
        known.and_then(|key| self.table.find_row(&key)).map_or_else(|| self.add_row(leaf, key), Row)
    }

    #[cold]
    fn add_row(&mut self, mut leaf: StackFrame, mut key: IoKey) -> Row {
        if self.table.calls.len() >= MAX_ROWS {
            (leaf.parent, key.verb, key.status) =
                (self.table.stacks.truncated(), Verb::default(), 0);
        }
        key.frame = self.table.stacks.intern(leaf);
        let row = self.table.row(key);
        self.loops.resize_with(self.table.calls.len(), LoopFinder::default);
        Row(row)
    }

    pub fn kind(&self, row: Row) -> IoKind {
        self.table.calls[row.0].key.kind
    }

    /// Returns whether [`see_loops`](Self::see_loops) could tell more about the row.
    #[inline]
    pub fn count(&mut self, row: Row) -> bool {
        self.table.calls[row.0].count += 1;
        self.last_counted = Some(row);
        self.loops[row.0].wants_a_look()
    }

    /// Takes the loops that are open around a call, innermost first.
    pub fn see_loops(&mut self, row: Row, passes: impl Iterator<Item = Pass>) {
        self.loops[row.0].look(passes);
    }

    #[inline]
    fn charge(&mut self, now: u64) {
        if let Some(call) = self.open.last() {
            let kind = self.kind(call.row);
            self.table.times[kind as usize] += now.saturating_sub(self.last_event) as i64;
        }
        self.last_event = now;
    }

    /// The call's time will go to the row. `is_inside` says whether the call with an id is running.
    #[inline]
    pub fn begin(&mut self, id: usize, row: Row, now: u64, is_inside: impl FnOnce(usize) -> bool) {
        let is_apart = self.open.last().is_some_and(|outer| !is_inside(outer.id));
        self.charge(now);
        let is_counted = self.last_counted.take() == Some(row);
        self.open.push(OpenCall { id, row, started: now, is_counted, is_apart, nested: 0 });
    }

    /// One that began before the ledger did is passed over.
    #[inline]
    pub fn end(&mut self, id: usize, now: u64) -> Option<Ended> {
        let index = self.open.iter().rposition(|call| call.id == id)?;
        self.charge(now);
        let OpenCall { row, started, is_counted, is_apart, nested, .. } = self.open.remove(index);
        let whole = now.saturating_sub(started);
        if let Some(outer) = self.open[..index].last_mut().filter(|_| !is_apart) {
            outer.nested += whole;
        }
        let own = whole.saturating_sub(nested);
        self.table.calls[row.0].wall += own as i64;
        let span = Span { count: is_counted.into(), ..self.span(row.into(), started, now) };
        Some(Ended { row, own, span })
    }

    fn span(&self, subject: Subject, start: u64, end: u64) -> Span {
        Span::new(subject, self.fiber as u64, start as i64, end as i64)
    }

    /// Puts it on the timeline, once its row is certain.
    #[inline]
    pub fn close(&mut self, Ended { row, span, .. }: Ended) {
        self.log(Span { subject: row.into(), ..span });
    }

    #[inline]
    fn log(&mut self, span: Span) {
        if span.end >= self.started_over as i64 {
            self.spans.add(span, &self.table, &self.functions);
        }
    }

    /// The running fiber's innermost call, and its row.
    pub fn innermost(&self) -> Option<(usize, Row)> {
        self.open.last().map(|call| (call.id, call.row))
    }

    /// The builtin that the running fiber is in, with its detail.
    pub fn waiting_in(&self) -> Option<&Function> {
        let frame = self.table.calls[self.innermost()?.1.0].key.frame;
        Some(&self.functions[self.table.stacks.frames[frame.index()].function])
    }

    /// Moves one call to the row of its answer.
    pub fn settle(&mut self, call: &mut Ended, answer: Answer) {
        let answered = self.answered(call.row, answer);
        self.move_time(call, answered);
    }

    fn answered(&mut self, row: Row, answer: Answer) -> Row {
        let key = self.table.calls[row.0].key;
        let StackFrame { parent, function, .. } = self.table.stacks.frames[key.frame.index()];
        let key = IoKey { frame: parent, verb: answer.method, status: answer.status, ..key };
        let answered = self.row(function, key);
        // An earlier part of the run may have counted it.
        let count = self.table.calls[row.0].count.min(1);
        self.table.calls[row.0].count -= count;
        self.table.calls[answered.0].count += count;
        answered
    }

    pub fn move_time(&mut self, call: &mut Ended, to: Row) {
        if call.span.end >= self.started_over as i64 {
            self.table.calls[call.row.0].wall -= call.own as i64;
            self.table.calls[to.0].wall += call.own as i64;
        }
        call.row = to;
    }

    /// A transfer is timed by whoever runs it. `ticks` only places it on the timeline.
    pub fn settle_transfer(
        &mut self,
        row: Row,
        answer: Answer,
        nanoseconds: i64,
        ticks: Range<u64>,
    ) {
        let answered = self.answered(row, answer);
        self.table.calls[answered.0].wall += nanoseconds.max(0);
        self.log(self.span(answered.into(), ticks.start, ticks.end));
    }

    /// `id` is any number that no other open section has.
    pub fn begin_section(&mut self, id: usize, frame: NodeId, now: u64) {
        self.open_sections.insert(id, self.span(Subject::Section(frame), now, now));
    }

    /// Returns its ticks.
    pub fn end_section(&mut self, id: usize, now: u64) -> Option<u64> {
        let Span { subject, lane, start, .. } = self.open_sections.remove(&id)?;
        let span = Span::new(subject, lane, start, now as i64);
        self.log(span);
        Some(span.busy as u64)
    }

    pub fn forget_section(&mut self, id: usize) {
        self.open_sections.remove(&id);
    }

    /// While a fiber waits in its call, the time is that of whatever runs.
    pub fn switch_fiber(&mut self, switch: FiberSwitch, now: u64) {
        self.charge(now);
        let resumed = self.suspended.remove(&switch.to).unwrap_or_default();
        let left = std::mem::replace(&mut self.open, resumed);
        if !left.is_empty() {
            self.suspended.insert(switch.from, left);
        }
        self.fiber = switch.to;
    }

    /// For a fatal error, after which no open call returns.
    pub fn end_all(&mut self, now: u64) {
        let running = (self.fiber, Vec::new());
        for (fiber, waiting) in [running.clone()]
            .into_iter()
            .chain(std::mem::take(&mut self.suspended))
            .chain([running])
        {
            self.fiber = fiber;
            self.open.extend(waiting);
            while let Some(call) = self.innermost().and_then(|(id, _)| self.end(id, now)) {
                self.close(call);
            }
        }
        for id in Vec::from_iter(self.open_sections.keys().copied()) {
            self.end_section(id, now);
        }
    }

    /// Forgets all figures, and keeps the rows and the open calls.
    pub fn start_over(&mut self, now: u64) {
        self.table.calls.iter_mut().for_each(|calls| (calls.count, calls.wall) = (0, 0));
        for call in self.suspended.values_mut().flatten().chain(&mut self.open) {
            (call.started, call.is_counted, call.nested) = (now, false, 0);
        }
        self.open_sections.values_mut().for_each(|span| span.start = now as i64);
        (self.table.times, self.collections) = Default::default();
        (self.last_event, self.started_over) = (now, now);
        self.spans.clear();
        self.memory.points.clear();
    }

    /// Makes this the profile's I/O, and adds it to its timeline.
    pub fn finish(mut self, now: u64, scale: Scale, profile: &mut Profile) {
        self.end_all(now);
        for row in 0..self.loops.len() {
            let key = self.table.calls[row].key;
            let unanswered = IoKey { verb: Verb::default(), status: 0, ..key };
            let looked_at = self.table.find_row(&unanswered).filter(|_| key.kind == IoKind::Http);
            self.table.calls[row].repeated_by = self.loops[looked_at.unwrap_or(row)].verdict();
        }
        let mut io = self.table.finish();
        let (mut new_rows, mut kept) = (Vec::with_capacity(io.calls.len()), 0..);
        io.calls.retain(|calls| {
            new_rows.push((calls.count > 0 || calls.wall > 0).then(|| kept.next()).flatten());
            new_rows[new_rows.len() - 1].is_some()
        });
        let in_ticks = io.calls.iter_mut().filter(|calls| calls.key.role != Role::Transfer);
        for time in in_ticks.map(|calls| &mut calls.wall).chain(&mut io.times) {
            *time = scale.length(*time);
        }
        let ids = profile.functions.absorb(self.functions);
        io.frames.iter_mut().for_each(|frame| frame.function = ids[frame.function.index()]);
        profile.io = io;

        let mut spans = self.spans.into_spans();
        spans.retain_mut(|span| match &mut span.subject {
            Subject::Io(row) => new_rows[*row as usize].map(|new| *row = new).is_some(),
            _ => true,
        });
        profile.timeline.get_or_insert_default().extend(scale.timeline(spans, &self.memory.points));
        let wall_ns = scale.length(self.collections.wall_ns as i64) as u64;
        profile.run.gc = Some(Collections { wall_ns, ..self.collections });
    }
}
