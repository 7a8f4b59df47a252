//! The branches of a call tree that are worth a line, in the order of printing.

use std::cmp::Reverse;

use xhprof_profile::{Cost, FunctionId, Metric, Node, inclusive_costs};

pub struct Branch {
    pub function: FunctionId,
    pub own: Cost,
    pub inclusive: Cost,
    pub depth: usize,
    pub is_first: bool,
    pub is_last: bool,
}

pub fn branches(nodes: &[Node], metric: Metric, smallest_share: f64) -> Vec<Branch> {
    let inclusive = inclusive_costs(nodes);
    // A caller may free what its callees took, so memory goes by the largest figure below a node.
    let mut sizes: Vec<u64> = inclusive.iter().map(|cost| cost[metric].unsigned_abs()).collect();
    for (index, node) in nodes.iter().enumerate().skip(1).rev() {
        sizes[node.parent.index()] = sizes[node.parent.index()].max(sizes[index]);
    }
    let smallest = sizes[0] as f64 * smallest_share;
    let mut shown: Vec<usize> =
        (1..nodes.len()).filter(|&index| sizes[index] as f64 >= smallest).collect();
    shown.sort_by_key(|&index| (nodes[index].parent, Reverse(sizes[index])));

    let mut rows = Vec::new();
    let mut pending = vec![(0, 0, true, true)];
    while let Some((index, depth, is_first, is_last)) = pending.pop() {
        let Node { function, cost: own, .. } = nodes[index];
        rows.push(Branch { function, own, inclusive: inclusive[index], depth, is_first, is_last });
        let start = shown.partition_point(|&child| nodes[child].parent.index() < index);
        let end = shown.partition_point(|&child| nodes[child].parent.index() <= index);
        pending.extend(
            (start..end).rev().map(|at| (shown[at], depth + 1, at == start, at + 1 == end)),
        );
    }
    rows
}
