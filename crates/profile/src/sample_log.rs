//! Collects sampled stacks into a call tree and a timeline, within fixed caps.

use crate::{
    Cost, FunctionId, Functions, Metric, Mode, NodeId, Profile, Run, SampleRun, Timeline,
    TreeBuilder,
};

/// Past this many call paths, a new path's samples go to a marked leaf under its known part.
pub const MAX_SAMPLED_PATHS: usize = 200_000;

pub struct SampleLog {
    pub functions: Functions,
    tree: TreeBuilder,
    timeline: Timeline,
    samples_in_timeline: u64,
}

impl SampleLog {
    pub fn new(interval_us: u64, depth: u32) -> Self {
        Self {
            functions: Functions::default(),
            tree: TreeBuilder::default(),
            timeline: Timeline { interval_us, depth, runs: Vec::new(), dropped: 0 },
            samples_in_timeline: 0,
        }
    }

    /// Records one stack, outermost frame first and without `main()`, for a range of ticks.
    pub fn record(
        &mut self,
        stack: impl IntoIterator<Item = FunctionId>,
        ticks: std::ops::Range<u64>,
    ) {
        let node = self.node_of(stack);
        let count = ticks.end - ticks.start;
        let wall = (count * self.timeline.interval_us * 1000) as i64;
        self.tree.charge(node, Cost { wall, ..Cost::default() });

        let listed = count.min(Timeline::MAX_SAMPLES - self.samples_in_timeline);
        self.samples_in_timeline += listed;
        self.timeline.dropped += count - listed;
        match self.timeline.runs.last_mut() {
            _ if listed == 0 => {}
            Some(last)
                if last.node == node && last.first_tick + u64::from(last.count) == ticks.start =>
            {
                last.count += listed as u32;
            }
            _ => self.timeline.runs.push(SampleRun {
                first_tick: ticks.start,
                count: listed as u32,
                node,
            }),
        }
    }

    fn node_of(&mut self, stack: impl IntoIterator<Item = FunctionId>) -> NodeId {
        let mut node = NodeId::ROOT;
        for function in stack {
            let is_full = self.tree.nodes().len() >= MAX_SAMPLED_PATHS;
            if is_full && self.tree.find_child(node, function).is_none() {
                return self.tree.child(node, FunctionId::FOLDED);
            }
            node = self.tree.child(node, function);
        }
        node
    }

    pub fn finish(self) -> Profile {
        Profile {
            mode: Mode::Sampled,
            metrics: [Metric::Wall].into_iter().collect(),
            run: Run::default(),
            functions: self.functions,
            nodes: self.tree.into_nodes(),
            folded_edges: Vec::new(),
            timeline: Some(self.timeline),
        }
    }
}
