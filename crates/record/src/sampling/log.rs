//! Collects sampled stacks into a call tree and a timeline, within fixed caps.

use std::{mem::take, ops::Range};

use xhprof_profile::{
    Cost, FunctionId, Functions, Metric, Mode, NodeId, Profile, TimelineBuilder, TreeBuilder,
};

/// Past this many call paths, a new path's samples go to a marked leaf under its known part.
pub const MAX_SAMPLED_PATHS: usize = 200_000;

pub struct SampleLog {
    pub functions: Functions,
    tree: TreeBuilder,
    timeline: TimelineBuilder,
}

impl SampleLog {
    pub fn new(interval_us: u64, depth: u32) -> Self {
        let timeline = TimelineBuilder::new(interval_us, depth);
        Self { functions: Functions::default(), tree: TreeBuilder::default(), timeline }
    }

    /// Gives a range of ticks to a node. Ranges may come in any order.
    pub fn record(&mut self, node: NodeId, ticks: Range<u64>) {
        let wall = (ticks.end - ticks.start) * self.timeline.interval_us() * 1000;
        self.tree.charge(node, Cost::of(Metric::Wall, wall as i64));
        self.timeline.add(node, ticks);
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
        let (functions, tree) = (take(&mut self.functions), take(&mut self.tree));
        let metrics = [Metric::Wall].into_iter().collect();
        Profile {
            timeline: Some(self.timeline.finish()),
            ..Profile::new(Mode::Sampled, metrics, functions, tree.into_nodes())
        }
    }
}
