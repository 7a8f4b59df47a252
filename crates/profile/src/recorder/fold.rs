//! Bounds the tree: cheap subtrees become edges, which stay exact, and one marked leaf each.

use super::Recorder;
use crate::{Cost, FunctionId, Node, NodeId, edges::visit_tree_edges};

/// A fold keeps the costliest eighth of the paths, so that the flame graph keeps its shape.
const KEPT_SHARE: usize = 8;

impl Recorder {
    #[inline]
    pub fn is_full(&self) -> bool {
        self.paths.len() >= self.fold_at
    }

    #[cold]
    pub fn fold(&mut self, nanoseconds_per_tick: f64) {
        self.count_last_call();
        let nodes = self.paths.to_nodes(self.metrics, nanoseconds_per_tick, &self.folded_costs);
        let kept = self.choose_kept(&nodes);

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
                if kept[id.index()] {
                    return;
                }
                if edge.callee.function != FunctionId::FOLDED {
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
        self.shortcuts.clear();
        self.for_each_open_node(|node| *node = new_ids[node.index()]);
        for (parent, _) in &mut self.folded_costs {
            *parent = new_ids[parent.index()];
        }
        // Open calls cannot be folded. Where they alone fill the tree, it has to grow.
        self.fold_at = self.max_paths.max(2 * self.paths.len());
    }

    /// Leaves out the time up to `ticks`. A fold is none of the program's doing.
    pub fn skip_time(&mut self, ticks: u64) {
        self.meter.last_ticks = ticks;
    }

    fn choose_kept(&mut self, nodes: &[Node]) -> Vec<bool> {
        let mut walls: Vec<i64> = nodes.iter().map(|node| node.cost.wall).collect();
        for (index, node) in nodes.iter().enumerate().skip(1).rev() {
            walls[node.parent.index()] += walls[index];
        }
        // The marked leaves at the end are made anew by every fold.
        walls.truncate(self.paths.len());
        let rank = walls.len() - 1 - (self.max_paths / KEPT_SHARE).min(walls.len() - 1);
        let threshold = *walls.clone().select_nth_unstable(rank).1;
        let mut kept: Vec<bool> = walls.iter().map(|&wall| wall > threshold).collect();
        kept.resize(nodes.len(), false);

        self.for_each_open_node(|node| kept[node.index()] = true);
        for (index, node) in nodes.iter().enumerate().rev() {
            kept[node.parent.index()] |= kept[index];
        }
        kept
    }

    fn for_each_open_node(&mut self, visit: impl FnMut(&mut NodeId)) {
        let fibers = self.suspended.values_mut().chain([&mut self.calls]);
        fibers.flat_map(|calls| calls.nodes_mut()).for_each(visit);
    }
}
