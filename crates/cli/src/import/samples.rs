//! The sampled classic array: `seconds.microseconds` keys, each with a stack.

use bstr::ByteSlice;
use xhprof_profile::{
    Cost, FunctionId, Metric, Mode, NodeId, Profile, Run, Samples, SamplesBuilder, TreeBuilder,
    classic::ARROW,
};

use super::names::Names;

/// The default of `xhprof.sampling_interval`. A single sample does not show another.
const DEFAULT_INTERVAL_US: u64 = 100_000;

#[derive(Default)]
pub(super) struct SampleImporter {
    names: Names,
    tree: TreeBuilder,
    samples: Vec<(u64, NodeId)>,
    /// The length of the stacks that `xhprof.sampling_depth` cut.
    cut_depth: Option<u32>,
}

impl SampleImporter {
    pub(super) fn is_empty(&self) -> bool {
        self.samples.is_empty()
    }

    /// `None` if the key is no time.
    pub(super) fn add(&mut self, time: &[u8], stack: &[u8]) -> Option<()> {
        let time = microseconds(time.to_str().ok()?)?;
        let mut frames = stack.split_str(ARROW).peekable();
        let mut node = NodeId::ROOT;
        if frames.next_if_eq(&b"main()".as_slice()).is_none() {
            node = self.tree.child(node, FunctionId::TRUNCATED);
            self.cut_depth = self.cut_depth.max(u32::try_from(stack.split_str(ARROW).count()).ok());
        }
        for frame in frames {
            node = self.tree.child(node, self.names.frame(frame).function);
        }
        self.samples.push((time, node));
        Some(())
    }

    pub(super) fn finish(mut self, mut run: Run) -> Profile {
        self.samples.sort_by_key(|&(time, _)| time);
        let interval_us = usual_gap(&self.samples).unwrap_or(DEFAULT_INTERVAL_US);
        let wall = i64::try_from(interval_us).unwrap_or(i64::MAX).saturating_mul(1000);
        for &(_, node) in &self.samples {
            self.tree.charge(node, Cost::of(Metric::Wall, wall));
        }
        run.started_us = self.samples[0].0;
        run.duration_us = interval_us.saturating_mul(self.samples.len() as u64);
        let (samples, metrics) = (self.samples(interval_us), [Metric::Wall].into_iter().collect());
        Profile {
            run,
            samples,
            ..Profile::new(Mode::Sampled, metrics, self.names.functions, self.tree.into_nodes())
        }
    }

    /// A time between two ticks counts at the earlier one.
    fn samples(&self, interval_us: u64) -> Option<Samples> {
        let mut samples =
            SamplesBuilder::new(interval_us, self.cut_depth.unwrap_or(i32::MAX as u32));
        let mut next_tick = 0;
        for &(time, node) in &self.samples {
            let tick = (time / interval_us).max(next_tick);
            next_tick = tick.checked_add(1)?;
            samples.add(node, tick..next_tick);
        }
        Some(samples.finish())
    }
}

fn microseconds(time: &str) -> Option<u64> {
    let (seconds, fraction) = time.split_once('.').filter(|(_, fraction)| fraction.len() == 6)?;
    seconds.parse::<u64>().ok()?.checked_mul(1_000_000)?.checked_add(fraction.parse().ok()?)
}

fn usual_gap(samples: &[(u64, NodeId)]) -> Option<u64> {
    let gaps = samples.windows(2).map(|pair| pair[1].0 - pair[0].0);
    let mut gaps: Vec<u64> = gaps.filter(|&gap| gap > 0).collect();
    let middle = gaps.len().checked_sub(1)? / 2;
    Some(*gaps.select_nth_unstable(middle).1)
}
