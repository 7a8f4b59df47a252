//! Bounds the tree: cheap subtrees become edges, exact up to their own cap, and one marked leaf each.

use super::Recorder;
use xhprof_profile::{
    Cost, Edge, Frame, FunctionId, Functions, Metric, Node, NodeId, visit_tree_edges,
};

/// A fold keeps the costliest eighth of the paths, so that the flame graph keeps its shape.
const KEPT_SHARE: usize = 8;

/// The cost of a section that is folded goes to the call around it.
fn is_edge(functions: &Functions, callee: Frame) -> bool {
    callee.function != FunctionId::FOLDED && functions[callee.function].is_call()
}

impl Recorder {
    #[inline]
    pub fn is_full(&self) -> bool {
        self.paths.len() >= self.fold_at
    }

    #[cold]
    pub fn fold(&mut self, nanoseconds_per_tick: f64) {
        self.count_last_call();
        let mut nodes: Vec<Node> =
            self.paths.nodes(self.metrics, nanoseconds_per_tick, &self.folded_costs).collect();
        let kept = self.choose_kept(&nodes);
        let merged = self.merge_what_has_no_room(&mut nodes, &kept);

        self.folded_costs.clear();
        visit_tree_edges(
            &nodes,
            &self.functions.namesakes(),
            // Whole microseconds, so that the classic array has nothing left to round in them.
            |id| match kept[id.index()] {
                true => Cost::default(),
                false => self.rounding.round(nodes[id.index()].cost),
            },
            |id, edge| {
                if kept[id.index()] || merged[id.index()] {
                    return;
                }
                if is_edge(&self.functions, edge.callee) {
                    self.folded_edges.add(edge);
                }
                let parent = nodes[id.index()].parent;
                if kept[parent.index()] {
                    self.folded_costs.push((parent, edge.cost.without_calls()));
                }
            },
        );
        self.folded_costs.sort_unstable_by_key(|&(parent, _)| parent);
        self.folded_costs.dedup_by(|(parent, cost), (first_parent, sum)| {
            let same = parent == first_parent;
            if same {
                *sum += *cost;
            }
            same
        });

        let new_ids = self.paths.retain(&kept);
        self.steps.clear();
        self.for_each_open_node(|node| *node = new_ids[node.index()]);
        for (parent, _) in &mut self.folded_costs {
            *parent = new_ids[parent.index()];
        }
        self.paths_kept = self.paths.len();
        // Open calls cannot be folded. Where they alone fill the tree, it has to grow.
        self.fold_at = self.caps.paths.max(2 * self.paths.len());
    }

    /// Turns each subtree whose edge does not fit in the table into one `(other)` node, with all of
    /// its calls and cost. Returns which nodes were merged into those.
    fn merge_what_has_no_room(&mut self, nodes: &mut [Node], kept: &[bool]) -> Vec<bool> {
        let mut merged = vec![false; nodes.len()];
        if self.folded_edges.count() + nodes.len() <= self.caps.folded_edges {
            return merged;
        }
        let mut frames = vec![Default::default(); nodes.len()];
        visit_tree_edges(
            nodes,
            &self.functions.namesakes(),
            |_| Cost::default(),
            |id, edge| frames[id.index()] = (edge.caller, edge.callee, edge.reentrant),
        );
        let mut is_other = vec![false; nodes.len()];
        for index in (0..nodes.len()).filter(|&index| !kept[index]) {
            let (parent, (caller, callee, reentrant)) =
                (nodes[index].parent.index(), frames[index]);
            let edge = Edge { caller, callee, reentrant, cost: Cost::default() };
            if is_other[parent] || merged[parent] {
                merged[index] = true;
            } else if !is_edge(&self.functions, callee) || self.folded_edges.contains(&edge) {
                continue;
            } else if !self.is_out_of_edges() || index < self.paths_kept {
                // What an earlier fold kept may be a caller in the table already.
                self.folded_edges.add(edge);
            } else {
                is_other[index] = true;
            }
        }
        for (node, _) in nodes.iter_mut().zip(&merged).filter(|&(_, &is_merged)| is_merged) {
            if !self.functions[node.function].is_call() {
                node.cost = node.cost.without_calls();
            }
        }
        for index in (0..nodes.len()).rev() {
            if merged[index] {
                let cost = std::mem::take(&mut nodes[index].cost);
                nodes[nodes[index].parent.index()].cost += cost;
            } else if is_other[index] {
                nodes[index].function = self.functions.other();
            }
        }
        merged
    }

    /// Leaves out the time up to `ticks`. A fold is none of the program's doing.
    pub fn skip_time(&mut self, ticks: u64) {
        self.meter.last_ticks = ticks;
    }

    fn is_out_of_edges(&self) -> bool {
        self.folded_edges.count() >= self.caps.folded_edges
    }

    fn choose_kept(&mut self, nodes: &[Node]) -> Vec<bool> {
        let mut walls: Vec<i64> = nodes.iter().map(|node| node.cost[Metric::Wall]).collect();
        for (index, node) in nodes.iter().enumerate().skip(1).rev() {
            walls[node.parent.index()] += walls[index];
        }
        // The marked leaves at the end are made anew by every fold.
        walls.truncate(self.paths.len());
        let rank = walls.len() - 1 - (self.caps.paths / KEPT_SHARE).min(walls.len() - 1);
        let threshold = *walls.clone().select_nth_unstable(rank).1;
        let mut kept: Vec<bool> = match self.is_out_of_edges() {
            false => walls.iter().map(|&wall| wall > threshold).collect(),
            // Each path that made way for another would need an edge.
            true => vec![true; self.paths_kept],
        };
        kept.resize(nodes.len(), false);

        self.for_each_open_node(|node| kept[node.index()] = true);
        for (index, node) in nodes.iter().enumerate().rev() {
            kept[node.parent.index()] |= kept[index];
        }
        kept
    }

    fn for_each_open_node(&mut self, visit: impl FnMut(&mut NodeId)) {
        let fibers = self.suspended.values_mut().chain([&mut self.calls]);
        fibers.flat_map(|calls| calls.nodes_mut()).chain(&mut self.pinned).for_each(visit);
    }
}
