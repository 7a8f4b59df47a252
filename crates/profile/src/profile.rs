use serde::{Deserialize, Serialize};

use crate::{
    Capture, Cost, Edge, EdgeTable, Function, FunctionId, Functions, Heap, Io, LastSeen, Line,
    Metrics, Node, NodeId, Run, Samples, Subject, Timeline, edges::visit_tree_edges,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Every call was counted and timed.
    Hierarchical,
    /// Stacks were sampled. A time is samples times their interval.
    Sampled,
}

impl Mode {
    pub const ALL: [Self; 2] = [Self::Hierarchical, Self::Sampled];

    /// As in settings, tokens and labels.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hierarchical => "hierarchical",
            Self::Sampled => "sampled",
        }
    }
}

/// What every recorder and importer produces, and every report and export reads.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    pub mode: Mode,
    pub metrics: Metrics,
    pub capture: Capture,
    pub run: Run,
    pub functions: Functions,
    /// The call tree. Node 0 is `main()`, and a parent precedes its children.
    pub nodes: Vec<Node>,
    /// The calls behind the tree's [`FunctionId::FOLDED`] leaves. A classic file has no call
    /// paths, so it becomes `main()`, one such leaf, and all of its edges here.
    pub folded_edges: Vec<Edge>,
    pub io: Io,
    /// The samples' times, and the heap's metrics.
    pub lines: Vec<Line>,
    /// Only a single run has one.
    pub heap: Option<Heap>,
    /// When each sample was taken. Only a single sampled run has one.
    pub samples: Option<Samples>,
    /// Only a single run has one.
    pub timeline: Option<Timeline>,
    /// Only a checkpoint has it.
    pub last_seen: Option<LastSeen>,
}

impl Profile {
    /// One that has only a tree so far.
    pub fn new(mode: Mode, metrics: Metrics, functions: Functions, nodes: Vec<Node>) -> Self {
        let (capture, run) = Default::default();
        Self {
            mode,
            metrics,
            capture,
            run,
            functions,
            nodes,
            folded_edges: Vec::new(),
            io: Io::default(),
            lines: Vec::new(),
            heap: None,
            samples: None,
            timeline: None,
            last_seen: None,
        }
    }

    /// Functions that become equal become one.
    pub fn change_functions(&mut self, change: impl Fn(&Function) -> Function) {
        let mut functions = Functions::default();
        let ids: Vec<FunctionId> =
            self.functions.as_slice().iter().map(|old| functions.intern(change(old))).collect();
        self.functions = functions;
        self.function_ids().for_each(|id| *id = ids[id.index()]);
    }

    /// Every place that names a function.
    pub(crate) fn function_ids(&mut self) -> impl Iterator<Item = &mut FunctionId> {
        let in_tree = self.nodes.iter_mut().map(|node| &mut node.function);
        let in_edges = (self.folded_edges.iter_mut())
            .flat_map(|edge| [&mut edge.caller.function, &mut edge.callee.function]);
        let in_io = self.io.frames.iter_mut().map(|frame| &mut frame.function);
        let in_lines = self.lines.iter_mut().map(|line| &mut line.function);
        let holders = self.heap.iter_mut().flat_map(|heap| &mut heap.holders);
        let origins = holders.filter_map(|holder| Some(&mut holder.origin.as_mut()?.0));
        let spans = self.timeline.iter_mut().flat_map(|timeline| &mut timeline.spans);
        let in_spans = spans.filter_map(|span| match &mut span.subject {
            Subject::Call(function) => Some(function),
            _ => None,
        });
        let seen = self.last_seen.iter_mut().flat_map(|seen| &mut seen.stack).map(|(id, _)| id);
        in_tree
            .chain(in_edges)
            .chain(in_io)
            .chain(in_lines)
            .chain(origins)
            .chain(in_spans)
            .chain(seen)
    }

    /// The inclusive cost of `main()`.
    pub fn total(&self) -> Cost {
        let mut total = self.nodes[0].cost;
        for node in &self.nodes[1..] {
            total += node.cost.without_calls();
        }
        total
    }

    /// Every caller-callee pair, from the tree and from what was folded. These are exact.
    pub fn edges(&self) -> Vec<Edge> {
        let mut table = EdgeTable::default();
        self.visit_edges(
            &self.functions.namesakes(),
            |id| self.nodes[id.index()].cost,
            |edge| table.add(edge),
        );
        table.into_edges()
    }

    /// Visits callees before their callers, and returns the inclusive cost of `main()`.
    pub(crate) fn visit_edges(
        &self,
        namesakes: &[Option<FunctionId>],
        self_cost: impl FnMut(NodeId) -> Cost,
        mut visit: impl FnMut(Edge),
    ) -> Cost {
        self.folded_edges.iter().copied().for_each(&mut visit);
        visit_tree_edges(&self.nodes, namesakes, self_cost, |_, edge| {
            // A sampled profile has no edges that could stand in for its folded leaves.
            if namesakes[edge.callee.function.index()].is_some()
                && (edge.callee.function != FunctionId::FOLDED || self.mode == Mode::Sampled)
            {
                visit(edge);
            }
        })
    }
}
