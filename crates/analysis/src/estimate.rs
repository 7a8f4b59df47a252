//! Call paths for the part of a profile that has only edges.

use std::{cmp::Reverse, collections::BinaryHeap};

use hashbrown::HashMap;

use crate::{
    calibrate::{Guess, calibrate},
    figures::stands_for_edges,
};
use xhprof_profile::{
    Cost, Edge, Frame, Metric, Node, NodeId, Profile, TreeBuilder, visit_tree_edges,
};

/// Edges can spell out endless paths, so the heaviest get this many nodes, and two per edge.
const SPARE_NODES: usize = 50_000;
/// An estimated path below this share of the run is not drawn.
const SMALLEST_SHARE: f64 = 1e-6;

pub(crate) fn estimate(profile: &Profile) -> Vec<Node> {
    let mut estimator = Estimator::new(profile);
    let guesses = estimator.grow();
    calibrate(profile, estimator.tree, guesses)
}

/// What the edge table knows of one frame.
#[derive(Default)]
struct Junction<'a> {
    /// Heaviest first.
    callees: Vec<&'a Edge>,
    incoming: Cost,
    outgoing: Cost,
    /// The part of `outgoing` that began at nodes of the real tree.
    from_tree: Cost,
}

/// A node that is still to be split among its frame's callees.
struct Bud {
    node: NodeId,
    frame: Frame,
    cost: Cost,
    /// `cost` is that of a folded leaf, so all of it belongs to callees.
    is_leaf: bool,
}

struct Estimator<'a> {
    junctions: HashMap<Frame, Junction<'a>>,
    tree: TreeBuilder,
    buds: Vec<Bud>,
    heaviest: BinaryHeap<(i64, Reverse<usize>)>,
    metric: Metric,
    smallest: i64,
    max_buds: usize,
}

impl<'a> Estimator<'a> {
    fn new(profile: &'a Profile) -> Self {
        let metric = profile.metrics.primary();
        let mut junctions = HashMap::<Frame, Junction>::new();
        for edge in &profile.folded_edges {
            junctions.entry(edge.callee).or_default().incoming += edge.cost;
            let caller = junctions.entry(edge.caller).or_default();
            caller.outgoing += edge.cost;
            caller.callees.push(edge);
        }
        for junction in junctions.values_mut() {
            junction.callees.sort_by_key(|edge| Reverse(edge.cost[metric]));
        }
        let mut estimator = Self {
            junctions,
            tree: TreeBuilder::default(),
            buds: Vec::new(),
            heaviest: BinaryHeap::new(),
            metric,
            smallest: ((profile.total()[metric] as f64 * SMALLEST_SHARE) as i64).max(1),
            max_buds: SPARE_NODES + 2 * profile.folded_edges.len() + profile.nodes.len(),
        };
        estimator.copy_real_tree(profile);
        estimator
    }

    fn copy_real_tree(&mut self, profile: &Profile) {
        let mut callers = vec![Frame::default(); profile.nodes.len()];
        let note_caller = |id: NodeId, edge: Edge| callers[id.index()] = edge.caller;
        visit_tree_edges(
            &profile.nodes,
            &profile.functions.namesakes(),
            |_| Cost::default(),
            note_caller,
        );
        let mut copies = vec![NodeId::ROOT; profile.nodes.len()];
        self.tree.charge(NodeId::ROOT, profile.nodes[0].cost);
        for (index, node) in profile.nodes.iter().enumerate().skip(1) {
            let parent = copies[node.parent.index()];
            if stands_for_edges(profile, node) {
                let (frame, cost) = (callers[index], node.cost.without_calls());
                self.junctions.entry(frame).or_default().from_tree += cost;
                self.push(Bud { node: parent, frame, cost, is_leaf: true });
            } else {
                copies[index] = self.tree.child(parent, node.function);
                self.tree.charge(copies[index], node.cost);
            }
        }
    }

    fn push(&mut self, bud: Bud) {
        self.heaviest.push((bud.cost[self.metric], Reverse(self.buds.len())));
        self.buds.push(bud);
    }

    /// Adds the paths, but leaves their costs to `calibrate`.
    fn grow(&mut self) -> Vec<Guess> {
        let junctions = std::mem::take(&mut self.junctions);
        let mut guesses = Vec::new();
        while let Some((_, Reverse(index))) = self.heaviest.pop() {
            let Bud { node, frame, cost, is_leaf } = self.buds[index];
            let junction = &junctions[&frame];
            let shares = junction.shares(cost, is_leaf);
            if !is_leaf {
                let mut own = cost;
                own -= part(junction.outgoing, shares).without_calls();
                guesses.push(Guess { node, own });
            }
            for edge in &junction.callees {
                let cost = part(edge.cost, shares);
                let is_certain = shares[self.metric as usize] >= 1.0;
                if self.buds.len() >= self.max_buds
                    || (cost[self.metric] < self.smallest && !is_certain)
                {
                    break;
                }
                let child = self.tree.child(node, edge.callee.function);
                self.push(Bud { node: child, frame: edge.callee, cost, is_leaf: false });
            }
        }
        guesses
    }
}

impl Junction<'_> {
    /// For each metric, the share of every outgoing edge that falls to a node of this cost.
    fn shares(&self, cost: Cost, is_leaf: bool) -> [f64; Metric::COUNT] {
        let share = |metric: Metric| {
            let (incoming, outgoing) = (self.incoming[metric] as f64, self.outgoing[metric] as f64);
            let passed_on = (outgoing - self.from_tree[metric] as f64) / incoming;
            let passed_on = if is_leaf { 1.0 } else { passed_on.clamp(0.0, 1.0) };
            let share = cost[metric] as f64 * passed_on / outgoing;
            // The division may fall a hair short of a true 1.
            let share = if share > 1.0 - 1e-12 { 1.0 } else { share.max(0.0) };
            (outgoing > 0.0 && (is_leaf || incoming > 0.0)).then_some(share)
        };
        let by_calls = if is_leaf {
            1.0
        } else {
            cost[Metric::Calls] as f64 / self.incoming[Metric::Calls] as f64
        };
        let by_calls = if by_calls.is_nan() { 0.0 } else { by_calls.clamp(0.0, 1.0) };
        let cpu = share(Metric::Cpu);
        let wall = share(Metric::Wall).or(cpu).unwrap_or(by_calls);
        // Memory can be negative, so its own ratios mean nothing.
        Metric::ALL.map(|metric| if metric == Metric::Cpu { cpu.unwrap_or(wall) } else { wall })
    }
}

/// Times round down, so that the parts never exceed the whole.
fn part(mut cost: Cost, shares: [f64; Metric::COUNT]) -> Cost {
    for metric in Metric::ALL {
        let exact = cost[metric] as f64 * shares[metric as usize];
        cost[metric] = if metric == Metric::Calls { exact.ceil() } else { exact } as i64;
    }
    cost
}
