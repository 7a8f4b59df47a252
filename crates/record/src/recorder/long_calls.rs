//! The calls that last long enough for the timeline, and the memory along it.

use xhprof_profile::{Span, Subject, Timeline};

use super::{FiberId, open_calls::OpenCall, paths::Paths};
use crate::{memory::UsageCurve, time::Scale};

/// At first. It doubles whenever there are too many.
const SHORTEST_US: u64 = 200;
const MAX_CALLS: usize = 40_000;

#[derive(Clone)]
pub(super) struct LongCalls {
    /// In ticks.
    shortest: u64,
    next_reading: u64,
    spans: Vec<Span>,
    memory: UsageCurve,
}

impl LongCalls {
    pub(super) fn new(ticks_per_microsecond: u64) -> Self {
        let shortest = SHORTEST_US.saturating_mul(ticks_per_microsecond);
        Self { shortest, next_reading: 0, spans: Vec::new(), memory: UsageCurve::new(shortest) }
    }

    /// Whether there is anything to note at the end of a call.
    #[inline(always)]
    pub(super) fn is_due(&self, started: u64, now: u64) -> bool {
        now >= started.wrapping_add(self.shortest).min(self.next_reading)
    }

    #[inline]
    pub(super) fn wants_a_reading(&self, now: u64) -> bool {
        now >= self.next_reading
    }

    pub(super) fn note_memory(&mut self, now: u64, used: i64) {
        /// A reading is also the moment for other work that is due, so they must not get rare.
        const LONGEST_PAUSE: u64 = 256;
        self.memory.note(now, used);
        let pause = self.memory.step().min(self.shortest.saturating_mul(LONGEST_PAUSE));
        self.next_reading = now.saturating_add(pause);
    }

    #[inline]
    pub(super) fn end(&mut self, call: OpenCall, fiber: FiberId, now: u64, paths: &Paths) {
        if now.saturating_sub(call.started) >= self.shortest && call.node != call.outer {
            self.add(call, fiber, now, paths);
        }
    }

    fn add(&mut self, call: OpenCall, fiber: FiberId, now: u64, paths: &Paths) {
        let (parent, function) = paths.link(call.node);
        // A call and the section that it starts are entered as one.
        let starter = Some(paths.link(parent))
            .filter(|&(above, _)| above == call.outer && parent != call.outer);
        for function in [function].into_iter().chain(starter.map(|(_, function)| function)) {
            let (start, end) = (call.started as i64, now as i64);
            self.spans.push(Span::new(Subject::Call(function), fiber as u64, start, end));
        }
        if self.spans.len() >= MAX_CALLS {
            while self.spans.len() > MAX_CALLS / 2 {
                self.shortest *= 2;
                self.spans.retain(|span| span.length() as u64 >= self.shortest);
            }
        }
    }

    pub(super) fn finish(self, scale: Scale) -> Timeline {
        let shortest_call = scale.length(self.shortest as i64);
        Timeline { shortest_call, ..scale.timeline(self.spans, &self.memory.points) }
    }
}
