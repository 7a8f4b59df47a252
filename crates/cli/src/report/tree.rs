//! The branches of a call tree that are worth a line, in the order of printing.

use std::cmp::Reverse;

use xhprof_profile::{Cost, FunctionId, Metric, Node, inclusive_costs};

pub(super) struct Row {
    pub(super) function: FunctionId,
    pub(super) own: Cost,
    pub(super) inclusive: Cost,
    pub(super) depth: usize,
    pub(super) is_first: bool,
    pub(super) is_last: bool,
}

pub(super) fn rows(nodes: &[Node], metric: Metric, smallest_share: f64) -> Vec<Row> {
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
        rows.push(Row { function, own, inclusive: inclusive[index], depth, is_first, is_last });
        let start = shown.partition_point(|&child| nodes[child].parent.index() < index);
        let end = shown.partition_point(|&child| nodes[child].parent.index() <= index);
        pending.extend(
            (start..end).rev().map(|at| (shown[at], depth + 1, at == start, at + 1 == end)),
        );
    }
    rows
}

/// The lines that lead to each row. An only child stays in its parent's column, since a
/// framework's stack is far deeper than a terminal is wide.
pub(super) fn guides(rows: &[Row]) -> impl Iterator<Item = String> {
    let mut indents: Vec<String> = Vec::new();
    rows.iter().map(move |row| {
        indents.truncate(row.depth);
        let indent = indents.last().cloned().unwrap_or_default();
        let (own, below) = match (row.is_first, row.is_last) {
            _ if row.depth == 0 => ("", ""),
            (true, true) => ("↳ ", ""),
            (_, false) => ("├─", "│ "),
            (false, true) => ("└─", "  "),
        };
        indents.push(format!("{indent}{below}"));
        indent + own
    })
}
