//! The tree to draw. Where a profile has only edges, its paths are estimated from them.

use std::{borrow::Cow, cmp::Reverse, collections::BinaryHeap};

use hashbrown::HashMap;

use super::figures::stands_for_edges;
use crate::{
    Cost, Edge, Frame, FunctionId, Metric, Node, NodeId, Profile, TreeBuilder,
    edges::visit_tree_edges,
};

/// Edges can spell out endless paths, so the heaviest get this many nodes, and two per edge.
const SPARE_NODES: usize = 50_000;
/// An estimated path below this share of the run stays folded.
const SMALLEST_SHARE: f64 = 1e-6;

#[derive(Clone, Debug)]
pub struct CallTree<'a> {
    /// They add up to the profile's total. Function ids are the profile's.
    pub nodes: Cow<'a, [Node]>,
    /// Some paths rest on the assumption that a function does the same work for every caller.
    /// Whatever shows the tree must say so.
    pub estimated: bool,
}

impl<'a> CallTree<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        if profile.folded_edges.is_empty() {
            return Self { nodes: Cow::Borrowed(&profile.nodes), estimated: false };
        }
        Self { nodes: Cow::Owned(Estimator::new(profile).grow()), estimated: true }
    }

    /// Keeps stacks to `limit` frames (at least 3). What lay deeper hangs, by function, under one
    /// `(truncated)` frame, so that self costs stay right.
    pub fn limit_depth(self, limit: usize) -> Self {
        let mut depths = vec![1; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate().skip(1) {
            depths[index] = depths[node.parent.index()] + 1;
        }
        if depths.iter().all(|&depth| depth <= limit) {
            return self;
        }
        let mut tree = TreeBuilder::default();
        tree.charge(NodeId::ROOT, self.nodes[0].cost);
        // For each node, the new node under which its callees go.
        let mut homes = vec![NodeId::ROOT; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate().skip(1) {
            let mut parent = homes[node.parent.index()];
            if depths[index] == limit - 1 {
                parent = tree.child(parent, FunctionId::TRUNCATED);
            }
            let id = tree.child(parent, node.function);
            tree.charge(id, node.cost);
            homes[index] = if depths[index] < limit - 1 { id } else { parent };
        }
        Self { nodes: Cow::Owned(tree.into_nodes()), ..self }
    }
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

    fn grow(mut self) -> Vec<Node> {
        let junctions = std::mem::take(&mut self.junctions);
        while let Some((_, Reverse(index))) = self.heaviest.pop() {
            let Bud { node, frame, cost, is_leaf } = self.buds[index];
            let junction = &junctions[&frame];
            let shares = junction.shares(cost, is_leaf);
            let mut rest = if is_leaf { cost } else { part(junction.outgoing, shares) };
            rest.calls = 0;
            let mut own = cost;
            own -= rest;
            self.tree.charge(node, own);

            let mut unplaced = junction.callees.len();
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
                rest -= cost.without_calls();
                unplaced -= 1;
            }
            // With every callee placed, the rest is only what rounding left over.
            let is_folded = rest[self.metric] > 0 && (unplaced > 0 || junction.callees.is_empty());
            let home = if is_folded { self.tree.child(node, FunctionId::FOLDED) } else { node };
            self.tree.charge(home, rest);
        }
        self.tree.into_nodes()
    }
}

impl Junction<'_> {
    /// For each metric, the share of every outgoing edge that falls to a node of this cost.
    fn shares(&self, cost: Cost, is_leaf: bool) -> [f64; 5] {
        let share = |metric: Metric| {
            let (incoming, outgoing) = (self.incoming[metric] as f64, self.outgoing[metric] as f64);
            let passed_on = (outgoing - self.from_tree[metric] as f64) / incoming;
            let passed_on = if is_leaf { 1.0 } else { passed_on.clamp(0.0, 1.0) };
            let share = cost[metric] as f64 * passed_on / outgoing;
            // The division may fall a hair short of a true 1.
            let share = if share > 1.0 - 1e-12 { 1.0 } else { share.max(0.0) };
            (outgoing > 0.0 && (is_leaf || incoming > 0.0)).then_some(share)
        };
        let by_calls = if is_leaf { 1.0 } else { cost.calls as f64 / self.incoming.calls as f64 };
        let by_calls = if by_calls.is_nan() { 0.0 } else { by_calls.clamp(0.0, 1.0) };
        let cpu = share(Metric::Cpu);
        let wall = share(Metric::Wall).or(cpu).unwrap_or(by_calls);
        // Memory can be negative, so its own ratios mean nothing.
        Metric::ALL.map(|metric| if metric == Metric::Cpu { cpu.unwrap_or(wall) } else { wall })
    }
}

/// Times round down, so that the parts never exceed the whole.
fn part(mut cost: Cost, shares: [f64; 5]) -> Cost {
    for metric in Metric::ALL {
        let exact = cost[metric] as f64 * shares[metric as usize];
        cost[metric] = if metric == Metric::Calls { exact.ceil() } else { exact } as i64;
    }
    cost
}
