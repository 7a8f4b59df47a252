//! What happened when in one run.

mod merger;

use std::{cmp::Reverse, collections::BinaryHeap};

use hashbrown::HashMap;
pub use merger::SpanMerger;

use crate::{FunctionId, Kind, NodeId, Position};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// A row of the profile's I/O calls.
    Io(u32),
    /// A span of the program's or a collection, by its frame in the profile's I/O.
    Section(NodeId),
    /// Its callers are the calls around it in its lane.
    Call(FunctionId),
    /// Short ones that a long run had no room to tell apart.
    Various(Kind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub subject: Subject,
    /// Zero is the main program, and the others hold fibers.
    pub lane: u64,
    pub start: i64,
    pub end: i64,
    /// Less than its length where there are gaps, as between fetches or merged calls.
    pub busy: i64,
    /// More than one where neighbours were merged. Zero for a prepare or for fetches on their own.
    pub count: u32,
}

impl Span {
    pub fn new(subject: Subject, lane: u64, start: i64, end: i64) -> Self {
        let end = end.max(start);
        Self { subject, lane, start, end, busy: end - start, count: 1 }
    }

    pub fn length(&self) -> i64 {
        self.end - self.start
    }

    pub fn absorb(&mut self, other: Self) {
        (self.start, self.end) = (self.start.min(other.start), self.end.max(other.end));
        self.busy = self.busy.saturating_add(other.busy);
        self.count = self.count.saturating_add(other.count);
    }
}

/// Times are nanoseconds since the run's start.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Timeline {
    /// By their starts, and a caller before its callees.
    pub spans: Vec<Span>,
    /// Times, and the bytes that PHP had in use.
    pub memory: Vec<(i64, i64)>,
    /// Calls that took less have no span. Zero in a sampled run, whose calls are in its samples.
    pub shortest_call: i64,
}

impl Timeline {
    pub fn extend(&mut self, other: Self) {
        self.spans.extend(other.spans);
        self.memory.extend(other.memory);
        self.shortest_call = self.shortest_call.max(other.shortest_call);
    }

    /// Takes spans as they were recorded: in the order of their ends, with a lane for each fiber,
    /// and on a clock that showed `start` at the run's start.
    pub fn arrange(&mut self, start: i64, length: i64) {
        let within = |time: i64| (time - start).clamp(0, length);
        for span in &mut self.spans {
            (span.start, span.end) = (within(span.start), within(span.end));
        }
        self.spans.reverse();
        self.spans.sort_by_key(|span| (span.start, Reverse(span.end)));
        self.memory.iter_mut().for_each(|(time, _)| *time = within(*time));
        self.memory.sort_by_key(|&(time, _)| time);
        self.memory.dedup_by_key(|&mut (_, bytes)| bytes);
        self.share_lanes();
    }

    /// Fibers that never overlap get one lane.
    fn share_lanes(&mut self) {
        let mut ends = HashMap::<u64, i64>::new();
        for span in self.spans.iter().filter(|span| span.lane != 0) {
            let end = ends.entry(span.lane).or_default();
            *end = span.end.max(*end);
        }
        let (mut lanes, mut rows) = (HashMap::new(), Rows::default());
        for span in self.spans.iter_mut().filter(|span| span.lane != 0) {
            let place = || rows.place(span.start, ends[&span.lane]) as u64 + 1;
            span.lane = *lanes.entry(span.lane).or_insert_with(place);
        }
    }
}

/// Puts each stretch of time in the first row that is free. They must come by their starts.
#[derive(Default)]
pub struct Rows {
    taken: BinaryHeap<Reverse<(i64, usize)>>,
    free: BinaryHeap<Reverse<usize>>,
}

impl Rows {
    pub fn place(&mut self, start: i64, end: i64) -> usize {
        while let Some(&Reverse((_, row))) = self.taken.peek().filter(|first| first.0.0 <= start) {
            self.taken.pop();
            self.free.push(Reverse(row));
        }
        let row = self.free.pop().map_or(self.taken.len(), |Reverse(row)| row);
        self.taken.push(Reverse((end, row)));
        row
    }
}

/// Where a process stood when its checkpoint was written.
#[derive(Clone, Debug, PartialEq)]
pub struct LastSeen {
    /// Outermost first.
    pub stack: Vec<Position>,
    /// How long its samples had shown this stack.
    pub for_us: u64,
    /// How long it had been profiled, in all of its parts.
    pub age_us: u64,
    /// How much of the time since the checkpoint before it was spent on the CPU, from 0 to 1.
    pub cpu_share: f64,
}
