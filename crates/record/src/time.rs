//! From a clock's ticks to nanoseconds.

use xhprof_profile::{Span, Timeline};

/// One moment on both clocks, and a tick's length.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub ticks: u64,
    pub nanoseconds: i64,
    pub nanoseconds_per_tick: f64,
}

impl Scale {
    pub const IDENTITY: Self = Self { ticks: 0, nanoseconds: 0, nanoseconds_per_tick: 1.0 };

    pub fn length(self, ticks: i64) -> i64 {
        (ticks as f64 * self.nanoseconds_per_tick).round() as i64
    }

    fn time(self, ticks: i64) -> i64 {
        self.nanoseconds + self.length(ticks.wrapping_sub(self.ticks as i64))
    }

    pub(crate) fn timeline(self, mut spans: Vec<Span>, memory: &[(u64, i64)]) -> Timeline {
        for span in &mut spans {
            let idle = self.length(span.length() - span.busy);
            (span.start, span.end) = (self.time(span.start), self.time(span.end));
            span.busy = (span.length() - idle).max(0);
        }
        let memory = memory.iter().map(|&(time, bytes)| (self.time(time as i64), bytes)).collect();
        Timeline { spans, memory, shortest_call: 0 }
    }
}
