//! Collects sampled stacks into a call tree and a list by time, within fixed caps.

use std::{mem::take, ops::Range};

use xhprof_profile::{
    Cost, FunctionId, Functions, LineTable, Metric, Mode, NodeId, Position, Profile,
    SamplesBuilder, TreeBuilder,
};

use crate::{memory::UsageCurve, time::Scale};

/// Past this many call paths, a new path's samples go to a marked leaf under its known part.
pub const MAX_SAMPLED_PATHS: usize = 200_000;

/// A stack that was seen.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    /// Outermost first, and without `main()`.
    pub functions: Vec<FunctionId>,
    /// Those of its frames that run PHP code, innermost first.
    pub lines: Vec<Position>,
}

impl Sample {
    /// Outermost first, with the main script.
    pub fn positions(&self) -> Vec<Position> {
        let mut lines = self.lines.iter().copied().rev().peekable();
        let script = lines.next_if(|(function, _)| !self.functions.contains(function));
        let calls = self.functions.iter().map(|&function| {
            lines.next_if(|(known, _)| *known == function).unwrap_or((function, 0))
        });
        script.into_iter().chain(calls).collect()
    }
}

#[derive(Clone)]
pub struct SampleLog {
    pub measures_cpu: bool,
    /// By nanoseconds.
    pub memory: UsageCurve,
    lines: LineTable,
    pub functions: Functions,
    tree: TreeBuilder,
    samples: SamplesBuilder,
}

impl SampleLog {
    pub fn new(interval_us: u64, depth: u32) -> Self {
        let samples = SamplesBuilder::new(interval_us, depth);
        let (memory, lines, functions, tree) = Default::default();
        Self { measures_cpu: false, memory, lines, functions, tree, samples }
    }

    /// Gives a range of ticks to a node. Ranges may come in any order.
    pub fn record(&mut self, node: NodeId, ticks: Range<u64>, is_on_cpu: bool) {
        self.tree.charge(node, self.cost(&ticks, is_on_cpu));
        self.samples.add(node, ticks);
    }

    pub fn record_lines(&mut self, lines: &[Position], ticks: &Range<u64>, is_on_cpu: bool) {
        self.lines.add_stack(lines.iter().copied(), self.cost(ticks, is_on_cpu));
    }

    fn cost(&self, ticks: &Range<u64>, is_on_cpu: bool) -> Cost {
        let wall = ((ticks.end - ticks.start) * self.samples.interval_us() * 1000) as i64;
        Cost::of(Metric::Wall, wall)
            .with(Metric::Cpu, if is_on_cpu && self.measures_cpu { wall } else { 0 })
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

    /// Leaves the log with nothing but its functions, so that every node is gone.
    pub fn cut(&mut self) -> Profile {
        let part = self.finish();
        self.functions = part.functions.clone();
        part
    }

    /// Leaves the log empty.
    pub fn finish(&mut self) -> Profile {
        let (functions, tree) = (take(&mut self.functions), take(&mut self.tree));
        let metrics =
            std::iter::once(Metric::Wall).chain(self.measures_cpu.then_some(Metric::Cpu)).collect();
        Profile {
            lines: take(&mut self.lines).lines,
            samples: Some(self.samples.finish()),
            timeline: Some(Scale::IDENTITY.timeline(Vec::new(), &take(&mut self.memory).points)),
            ..Profile::new(Mode::Sampled, metrics, functions, tree.into_nodes())
        }
    }
}
