//! Collects sampled stacks into a call tree and a timeline, within fixed caps.

use std::ops::Range;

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

    /// Gives a range of ticks to a node. Ranges may come in any order.
    pub fn record(&mut self, node: NodeId, ticks: Range<u64>) {
        let count = ticks.end - ticks.start;
        let wall = (count * self.timeline.interval_us * 1000) as i64;
        self.tree.charge(node, Cost { wall, ..Cost::default() });

        let listed = count.min(Timeline::MAX_SAMPLES - self.samples_in_timeline);
        self.samples_in_timeline += listed;
        self.timeline.dropped += count - listed;
        let run = SampleRun { first_tick: ticks.start, count: listed as u32, node };
        if listed > 0 && !self.timeline.runs.last_mut().is_some_and(|last| join(last, run)) {
            self.timeline.runs.push(run);
        }
    }

    /// The node of a stack, which is given outermost frame first and without `main()`.
    pub fn node_of(&mut self, stack: impl IntoIterator<Item = FunctionId>) -> NodeId {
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

    /// Leaves the log empty.
    pub fn finish(&mut self) -> Profile {
        let empty = Self::new(self.timeline.interval_us, self.timeline.depth);
        let Self { functions, tree, mut timeline, .. } = std::mem::replace(self, empty);
        timeline.runs.sort_unstable_by_key(|run| run.first_tick);
        timeline.runs.dedup_by(|next, run| join(run, *next));
        Profile {
            mode: Mode::Sampled,
            metrics: [Metric::Wall].into_iter().collect(),
            run: Run::default(),
            functions,
            nodes: tree.into_nodes(),
            folded_edges: Vec::new(),
            timeline: Some(timeline),
        }
    }
}

/// False where `next` does not simply go on from `run`.
fn join(run: &mut SampleRun, next: SampleRun) -> bool {
    let goes_on = run.node == next.node && run.first_tick + u64::from(run.count) == next.first_tick;
    if goes_on {
        run.count += next.count;
    }
    goes_on
}
