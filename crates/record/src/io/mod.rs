//! Counts and times I/O calls by their stacks, within fixed caps. Times are ticks until the end.

mod loops;

use hashbrown::HashMap;
use xhprof_profile::{
    FunctionId, Functions, IoBuilder, IoKey, IoKind, Profile, Role, StackBuilder, StackFrame, Verb,
};

use crate::recorder::{FiberId, FiberSwitch};
use loops::LoopFinder;
pub use loops::{Pass, Progress};

/// Past this a new call is still counted and timed, but under `(truncated)`.
const MAX_ROWS: usize = 20_000;

/// Stands for like calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Row(usize);

/// What is known of an HTTP request only once it is over.
#[derive(Clone, Copy, Debug, Default)]
pub struct Answer {
    pub method: Verb,
    pub status: u16,
}

struct OpenCall {
    /// Any number that no other open call has.
    id: usize,
    row: Row,
    started: u64,
    /// Not inside the call before it, whose coroutine was left without our being told.
    is_apart: bool,
    /// Spent in other I/O inside it, as in a session handler's query.
    nested: u64,
}

#[derive(Default)]
pub struct Ledger {
    pub functions: Functions,
    table: IoBuilder,
    /// For each row.
    loops: Vec<LoopFinder>,
    /// Those of the running fiber, innermost last.
    open: Vec<OpenCall>,
    suspended: HashMap<FiberId, Vec<OpenCall>>,
    last_event: u64,
}

impl Ledger {
    /// With room for a usual request, which would spend more on growing the tables than on filling them.
    pub fn new() -> Self {
        let mut ledger = Self::default();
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
        self.open.push(OpenCall { id, row, started: now, is_apart, nested: 0 });
    }

    /// Gives the call's row and its time. One that began before the ledger did is passed over.
    #[inline]
    pub fn end(&mut self, id: usize, now: u64) -> Option<(Row, u64)> {
        let index = self.open.iter().rposition(|call| call.id == id)?;
        self.charge(now);
        let OpenCall { row, started, is_apart, nested, .. } = self.open.remove(index);
        let whole = now.saturating_sub(started);
        if let Some(outer) = self.open[..index].last_mut().filter(|_| !is_apart) {
            outer.nested += whole;
        }
        let own = whole.saturating_sub(nested);
        self.table.calls[row.0].wall += own as i64;
        Some((row, own))
    }

    /// The running fiber's innermost call, and its row.
    pub fn innermost(&self) -> Option<(usize, Row)> {
        self.open.last().map(|call| (call.id, call.row))
    }

    /// Moves one call, which has taken `ticks`, to the row of its answer.
    pub fn settle(&mut self, row: Row, answer: Answer, ticks: u64) -> Row {
        let key = self.table.calls[row.0].key;
        let StackFrame { parent, function, .. } = self.table.stacks.frames[key.frame.index()];
        let key = IoKey { frame: parent, verb: answer.method, status: answer.status, ..key };
        let answered = self.row(function, key);
        self.table.calls[row.0].count -= 1;
        self.table.calls[answered.0].count += 1;
        self.move_time(row, answered, ticks);
        answered
    }

    pub fn move_time(&mut self, from: Row, to: Row, ticks: u64) {
        self.table.calls[from.0].wall -= ticks as i64;
        self.table.calls[to.0].wall += ticks as i64;
    }

    /// A transfer is timed by whoever runs it, and not in ticks.
    pub fn settle_transfer(&mut self, row: Row, answer: Answer, nanoseconds: i64) {
        let answered = self.settle(row, answer, 0);
        self.table.calls[answered.0].wall += nanoseconds.max(0);
    }

    /// While a fiber waits in its call, the time is that of whatever runs.
    pub fn switch_fiber(&mut self, switch: FiberSwitch, now: u64) {
        self.charge(now);
        let resumed = self.suspended.remove(&switch.to).unwrap_or_default();
        let left = std::mem::replace(&mut self.open, resumed);
        if !left.is_empty() {
            self.suspended.insert(switch.from, left);
        }
    }

    /// For a fatal error, after which no open call returns.
    pub fn end_all(&mut self, now: u64) {
        for waiting in
            std::iter::once(Vec::new()).chain(std::mem::take(&mut self.suspended).into_values())
        {
            self.open.extend(waiting);
            while let Some((id, _)) = self.innermost() {
                self.end(id, now);
            }
        }
    }

    /// Makes this the profile's I/O.
    pub fn finish(mut self, now: u64, nanoseconds_per_tick: f64, profile: &mut Profile) {
        self.end_all(now);
        for row in 0..self.loops.len() {
            let key = self.table.calls[row].key;
            let unanswered = IoKey { verb: Verb::default(), status: 0, ..key };
            let looked_at = self.table.find_row(&unanswered).filter(|_| key.kind == IoKind::Http);
            self.table.calls[row].repeated_by = self.loops[looked_at.unwrap_or(row)].verdict();
        }
        let mut io = self.table.finish();
        io.calls.retain(|calls| calls.count > 0 || calls.wall > 0);
        let in_ticks = io.calls.iter_mut().filter(|calls| calls.key.role != Role::Transfer);
        for time in in_ticks.map(|calls| &mut calls.wall).chain(&mut io.times) {
            *time = (*time as f64 * nanoseconds_per_tick).round() as i64;
        }
        let ids = profile.functions.absorb(self.functions);
        io.frames.iter_mut().for_each(|frame| frame.function = ids[frame.function.index()]);
        profile.io = io;
    }
}
