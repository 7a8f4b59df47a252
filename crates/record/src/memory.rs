//! A run's memory: its course, and its peak.

use xhprof_profile::Peak;

/// PHP's heap, in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct MemoryReading {
    pub used: i64,
    pub peak: i64,
}

/// Times, and the highest usage in each step of time. The steps grow with the run.
#[derive(Clone, Debug, Default)]
pub struct UsageCurve {
    pub points: Vec<(u64, i64)>,
    step: u64,
}

impl UsageCurve {
    const MAX_POINTS: usize = 256;

    pub fn new(step: u64) -> Self {
        Self { points: Vec::new(), step }
    }

    pub fn step(&self) -> u64 {
        self.step
    }

    /// The first point stays as it is.
    pub fn note(&mut self, time: u64, used: i64) {
        let step = self.step.max(1);
        match &mut self.points[..] {
            [_, .., last] if last.0 / step == time / step => *last = (time, used.max(last.1)),
            _ => self.points.push((time, used)),
        }
        if self.points.len() > Self::MAX_POINTS {
            self.step = 2 * step;
            self.points.split_off(1).into_iter().for_each(|(time, used)| self.note(time, used));
        }
    }
}

/// PHP keeps one peak for the whole process. That is the run's only once the run has raised it. Until then it is an upper bound, and
/// the highest usage seen is a lower one.
#[derive(Clone, Copy, Debug)]
pub struct PeakMeter {
    start: MemoryReading,
    /// What PHP's peak has to pass to be of the run's making.
    inherited: i64,
    at_least: i64,
    at_most: i64,
    was_reset: bool,
}

impl PeakMeter {
    pub fn new(start: MemoryReading) -> Self {
        let MemoryReading { used, peak } = start;
        Self { start, inherited: peak, at_least: used, at_most: peak, was_reset: false }
    }

    /// The program is about to lower PHP's peak to its usage.
    pub fn before_reset(&mut self, reading: MemoryReading) {
        self.read(reading);
        (self.inherited, self.was_reset) = (reading.used, true);
    }

    fn read(&mut self, MemoryReading { used, peak }: MemoryReading) {
        self.at_least = self.at_least.max(if peak > self.inherited { peak } else { used });
        self.at_most = self.at_most.max(peak);
    }

    /// `highest_used` is the most that any other reading showed. `None` where PHP counts nothing,
    /// as under `USE_ZEND_ALLOC=0`.
    pub fn finish(mut self, end: MemoryReading, highest_used: i64) -> Option<Peak> {
        self.read(end);
        let above_start = |bytes: i64| bytes - self.start.used;
        (self.at_most > 0).then(|| Peak {
            bytes: above_start(self.at_least.max(highest_used)),
            at_most: Some(above_start(self.at_most)),
            inherited: Some(above_start(self.start.peak)),
            was_reset: self.was_reset,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading(used: i64, peak: i64) -> MemoryReading {
        MemoryReading { used, peak }
    }

    fn bounds(meter: PeakMeter, end: MemoryReading, highest_used: i64) -> (i64, Option<i64>) {
        meter.finish(end, highest_used).map(|peak| (peak.bytes, peak.at_most)).unwrap()
    }

    #[test]
    fn the_peak_is_exact_only_once_the_run_has_passed_the_earlier_one() {
        let meter = PeakMeter::new(reading(10, 50));
        assert_eq!(bounds(meter, reading(12, 70), 30), (60, Some(60)));
        assert_eq!(bounds(meter, reading(12, 50), 30), (20, Some(40)));
        assert_eq!(bounds(meter, reading(5, 50), 0), (0, Some(40)));
    }

    #[test]
    fn a_reset_forgets_nothing() {
        let mut meter = PeakMeter::new(reading(10, 50));
        meter.before_reset(reading(15, 90));
        assert_eq!(bounds(meter, reading(12, 20), 0), (80, Some(80)));

        let mut meter = PeakMeter::new(reading(10, 50));
        meter.before_reset(reading(15, 50));
        assert_eq!(bounds(meter, reading(12, 30), 0), (20, Some(40)));
    }
}
