//! What is known of a run besides its calls: its facts, and what it cost in all.

use xhprof_profile::{Capture, Collections, Profile, Run, store};
use xhprof_record::{handover::Divisible, memory::PeakMeter};

use crate::engine::{self, CpuClock, Php};

#[derive(Clone)]
pub struct Record {
    pub run: Run,
    pub capture: Capture,
    started: i64,
    cpu_clock: CpuClock,
    cpu_started: u64,
    /// A copy of the process has another CPU clock.
    process: u32,
    /// PHP's peak cannot be told apart for the parts of a run.
    peak: Option<PeakMeter>,
    memory_at_start: Option<i64>,
}

impl Record {
    pub fn start(php: Php<'_>, run: Run, capture: Capture) -> Self {
        let (cpu_clock, memory) = (CpuClock::of_this_thread(), php.memory());
        let started_us = engine::unix_nanoseconds() as u64 / 1000;
        Self {
            run: Run { started_us, gc: Some(Collections::default()), ..run },
            capture,
            process: std::process::id(),
            peak: Some(PeakMeter::new(memory)),
            memory_at_start: Some(memory.used),
            started: engine::monotonic_nanoseconds(),
            cpu_started: cpu_clock.nanoseconds(),
            cpu_clock,
        }
    }

    fn elapsed_us(&self) -> u64 {
        (engine::monotonic_nanoseconds() - self.started) as u64 / 1000
    }

    pub fn note_response(&mut self) {
        self.run.response_us = self.run.response_us.or(Some(self.elapsed_us()));
    }

    pub fn before_peak_reset(&mut self, php: Php<'_>) {
        self.peak.iter_mut().for_each(|peak| peak.before_reset(php.memory()));
    }

    pub fn read_clocks(&mut self) {
        let cpu_us = self.cpu_clock.nanoseconds().saturating_sub(self.cpu_started) / 1000;
        self.run.duration_us = self.elapsed_us();
        self.run.cpu_us =
            (self.process == std::process::id()).then_some(cpu_us.min(self.run.duration_us));
    }

    /// The profile must still be running.
    pub fn read_peak(&mut self, php: Php<'_>) {
        self.run.peak =
            self.peak.and_then(|peak| peak.finish(php.memory(), php.highest_memory_seen()));
    }

    /// Gives the profile its facts.
    pub fn describe(&self, profile: Profile) -> Profile {
        Profile { run: self.run.clone(), capture: self.capture.clone(), ..profile }
    }

    /// The last step, once the probes have added their spans.
    pub fn arrange_timeline(&self, profile: &mut Profile) {
        let timeline = profile.timeline.get_or_insert_default();
        timeline.memory.extend(self.memory_at_start.map(|bytes| (self.started, bytes)));
        timeline.arrange(self.started, self.run.duration_us as i64 * 1000);
    }

    /// A part of a long run is a run of its own, and none of a command's processes.
    pub fn become_part(&mut self) {
        (self.run.part, self.run.command) = (self.run.part.max(1), None);
    }
}

impl Divisible for Record {
    fn start_over(&mut self) {
        self.become_part();
        let run = &mut self.run;
        (run.id, run.part, run.response_us) = (store::new_run_id(), run.part + 1, None);
        run.started_us = engine::unix_nanoseconds() as u64 / 1000;
        (self.started, self.cpu_started) =
            (engine::monotonic_nanoseconds(), self.cpu_clock.nanoseconds());
        (self.peak, self.memory_at_start) = (None, None);
    }
}
