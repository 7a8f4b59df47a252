//! What a run cost in all, whichever mode and flags it has.

use xhprof_profile::Run;
use xhprof_record::memory::PeakMeter;

use crate::engine::{self, Php};

pub struct Totals {
    started: i64,
    cpu_started: i64,
    /// The CPU clock starts again in a copy of the process.
    process: u32,
    peak: PeakMeter,
    response_us: Option<u64>,
}

impl Totals {
    pub fn start(php: Php<'_>) -> Self {
        php.take_collections();
        Self {
            process: std::process::id(),
            peak: PeakMeter::new(php.memory()),
            started: engine::monotonic_nanoseconds(),
            cpu_started: engine::thread_cpu_nanoseconds(),
            response_us: None,
        }
    }

    fn elapsed_us(&self) -> u64 {
        (engine::monotonic_nanoseconds() - self.started) as u64 / 1000
    }

    pub fn note_response(&mut self) {
        self.response_us = self.response_us.or(Some(self.elapsed_us()));
    }

    pub fn before_peak_reset(&mut self, php: Php<'_>) {
        self.peak.before_reset(php.memory());
    }

    /// The profile must still be running.
    pub fn finish(self, php: Php<'_>, run: &mut Run) {
        let cpu_us = (engine::thread_cpu_nanoseconds() - self.cpu_started) as u64 / 1000;
        run.duration_us = self.elapsed_us();
        run.response_us = self.response_us;
        run.cpu_us = (self.process == std::process::id()).then_some(cpu_us.min(run.duration_us));
        run.gc = Some(php.take_collections());
        run.peak = self.peak.finish(php.memory(), php.highest_memory_seen());
    }
}
