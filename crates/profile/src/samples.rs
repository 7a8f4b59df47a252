//! When each sample was taken.

use std::ops::Range;

use crate::NodeId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Samples {
    pub interval_us: u64,
    /// The classic array shows this many innermost frames. The tree has whole stacks.
    pub depth: u32,
    pub runs: Vec<SampleRun>,
    /// Samples that came after `runs` was full. The tree has them all the same.
    pub dropped: u64,
}

impl Samples {
    /// More than a day at the default interval, and as many as a PHP array can sensibly hold.
    pub const MAX_SAMPLES: u64 = 1_000_000;
}

/// Samples of one stack at consecutive ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SampleRun {
    /// Tick `n` falls `n * interval_us` microseconds after the Unix epoch.
    pub first_tick: u64,
    pub count: u32,
    pub node: NodeId,
}

impl SampleRun {
    /// False where `next` does not simply go on from this one.
    fn join(&mut self, next: Self) -> bool {
        let goes_on =
            self.node == next.node && self.first_tick + u64::from(self.count) == next.first_tick;
        if goes_on {
            self.count += next.count;
        }
        goes_on
    }
}

#[derive(Clone)]
pub struct SamplesBuilder {
    samples: Samples,
    listed: u64,
}

impl SamplesBuilder {
    pub fn new(interval_us: u64, depth: u32) -> Self {
        Self { samples: Samples { interval_us, depth, runs: Vec::new(), dropped: 0 }, listed: 0 }
    }

    pub fn interval_us(&self) -> u64 {
        self.samples.interval_us
    }

    /// Ranges may come in any order.
    pub fn add(&mut self, node: NodeId, ticks: Range<u64>) {
        let count = ticks.end - ticks.start;
        let listed = count.min(Samples::MAX_SAMPLES - self.listed);
        self.listed += listed;
        self.samples.dropped += count - listed;
        let run = SampleRun { first_tick: ticks.start, count: listed as u32, node };
        if listed > 0 && !self.samples.runs.last_mut().is_some_and(|last| last.join(run)) {
            self.samples.runs.push(run);
        }
    }

    /// Leaves the builder empty.
    pub fn finish(&mut self) -> Samples {
        let empty = Self::new(self.samples.interval_us, self.samples.depth);
        let mut samples = std::mem::replace(self, empty).samples;
        samples.runs.sort_unstable_by_key(|run| run.first_tick);
        samples.runs.dedup_by(|next, run| run.join(*next));
        samples
    }
}
