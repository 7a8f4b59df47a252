//! Widths for formats that cannot draw a negative cost.

use std::collections::BTreeSet;

use xhprof_profile::{Metric, Node};

/// Each node's own width. None is negative, and they add up to the total if that is positive.
///
/// What a call freed is taken from its callees, first from the one that gained most nearly as much:
/// a caller usually frees what one callee has returned.
pub fn widths(nodes: &[Node], metric: Metric) -> Vec<i64> {
    let mut own: Vec<i64> = nodes.iter().map(|node| node.cost[metric]).collect();
    if own.iter().all(|&cost| cost >= 0) {
        return own;
    }
    let mut left = spans(nodes, &own);
    let mut children: Vec<usize> = (1..nodes.len()).collect();
    children.sort_by_key(|&index| nodes[index].parent);
    let mut families = children.chunk_by(|&a, &b| nodes[a].parent == nodes[b].parent).peekable();

    left[0] = left[0].max(0);
    for index in 0..nodes.len() {
        let family = families.next_if(|family| nodes[family[0]].parent.index() == index);
        let family = family.unwrap_or_default();
        family.iter().for_each(|&child| left[child] = left[child].max(0));
        let gained = family.iter().fold(0, |sum, &child| left[child].saturating_add(sum));
        // Its own gain makes way first, so that as many callees as possible keep their figures.
        own[index] = (left[index] - gained).max(0);
        let freed = (gained - left[index]).max(0);
        take_from(family, &mut left, freed);
    }
    own
}

fn take_from(family: &[usize], left: &mut [i64], mut freed: i64) {
    if freed == 0 {
        return;
    }
    let mut gains: BTreeSet<(i64, usize)> =
        family.iter().map(|&child| (left[child], child)).collect();
    while freed > 0 {
        let around = [gains.range((freed, 0)..).next(), gains.range(..(freed, 0)).next_back()];
        let nearest = around.into_iter().flatten().min_by_key(|(gain, _)| gain.abs_diff(freed));
        let Some(&(gain, child)) = nearest else { return };
        gains.remove(&(gain, child));
        left[child] -= gain.min(freed);
        freed -= gain.min(freed);
    }
}

/// Each node's width with that of everything below it.
pub fn spans(nodes: &[Node], widths: &[i64]) -> Vec<i64> {
    let mut spans = widths.to_vec();
    for (index, node) in nodes.iter().enumerate().skip(1).rev() {
        spans[node.parent.index()] = spans[node.parent.index()].saturating_add(spans[index]);
    }
    spans
}

#[cfg(test)]
mod tests {
    use xhprof_profile::{Cost, NodeId};

    use super::*;

    fn tree(rows: impl IntoIterator<Item = (u32, i64)>) -> Vec<Node> {
        let node = |(parent, bytes)| Node {
            parent: NodeId(parent),
            cost: Cost::of(Metric::Memory, bytes),
            ..Node::default()
        };
        rows.into_iter().map(node).collect()
    }

    #[test]
    fn a_free_is_taken_from_the_callee_that_it_fits() {
        let leak_beside_a_buffer = tree([(0, -103), (0, 5), (0, 103)]);
        assert_eq!(widths(&leak_beside_a_buffer, Metric::Memory), [0, 5, 0]);
        let freed_by_a_sibling = tree([(0, 1), (0, 60), (0, 10), (0, -10)]);
        assert_eq!(widths(&freed_by_a_sibling, Metric::Memory), [0, 60, 1, 0]);
    }

    #[test]
    fn widths_add_up_and_no_frame_is_wider_than_its_figure() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let nodes =
                tree((0..30).map(|index| (random.u32(..index.max(1)), random.i64(-80..100))));
            let own: Vec<i64> = nodes.iter().map(|node| node.cost[Metric::Memory]).collect();
            let (figures, widths) = (spans(&nodes, &own), widths(&nodes, Metric::Memory));
            let drawn = spans(&nodes, &widths);
            assert!(widths.iter().all(|&width| width >= 0));
            assert_eq!(drawn[0], figures[0].max(0));
            assert!(drawn.iter().zip(figures).all(|(&drawn, figure)| drawn <= figure.max(0)));
        }
    }
}
