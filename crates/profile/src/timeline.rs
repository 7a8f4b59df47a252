//! When each sample was taken.

use std::ops::Range;

use crate::NodeId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Timeline {
    pub interval_us: u64,
    /// The classic array shows this many innermost frames. The tree has whole stacks.
    pub depth: u32,
    pub runs: Vec<SampleRun>,
    /// Samples that came after `runs` was full. The tree has them all the same.
    pub dropped: u64,
}

impl Timeline {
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

pub struct TimelineBuilder {
    timeline: Timeline,
    listed: u64,
}

impl TimelineBuilder {
    pub fn new(interval_us: u64, depth: u32) -> Self {
        Self { timeline: Timeline { interval_us, depth, runs: Vec::new(), dropped: 0 }, listed: 0 }
    }

    pub fn interval_us(&self) -> u64 {
        self.timeline.interval_us
    }

    /// Ranges may come in any order.
    pub fn add(&mut self, node: NodeId, ticks: Range<u64>) {
        let count = ticks.end - ticks.start;
        let listed = count.min(Timeline::MAX_SAMPLES - self.listed);
        self.listed += listed;
        self.timeline.dropped += count - listed;
        let run = SampleRun { first_tick: ticks.start, count: listed as u32, node };
        if listed > 0 && !self.timeline.runs.last_mut().is_some_and(|last| last.join(run)) {
            self.timeline.runs.push(run);
        }
    }

    /// Leaves the builder empty.
    pub fn finish(&mut self) -> Timeline {
        let empty = Self::new(self.timeline.interval_us, self.timeline.depth);
        let mut timeline = std::mem::replace(self, empty).timeline;
        timeline.runs.sort_unstable_by_key(|run| run.first_tick);
        timeline.runs.dedup_by(|next, run| run.join(*next));
        timeline
    }
}
