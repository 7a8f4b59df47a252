use xhprof_profile::{Metric, Node, Profile, analysis::CallTree};

use crate::labels;

/// Formats that spell out each stack grow with the square of its depth. Pyroscope cuts here too.
pub const MAX_DEPTH: usize = 1000;

/// A profile's call paths, ready for a format that holds stacks.
pub struct Stacks<'a> {
    pub profile: &'a Profile,
    pub tree: CallTree<'a>,
}

impl<'a> Stacks<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        Self { profile, tree: CallTree::new(profile).limit_depth(MAX_DEPTH) }
    }

    pub fn nodes(&self) -> &[Node] {
        &self.tree.nodes
    }

    pub(super) fn title(&self) -> String {
        let subject = labels::subject(&self.profile.run).unwrap_or_else(|| "PHP profile".into());
        if self.tree.estimated { format!("{subject} (call paths estimated)") } else { subject }
    }

    /// Each node's self cost as a width, so a path that freed memory has none.
    pub(super) fn widths(&self, metric: Metric) -> Vec<i64> {
        self.nodes().iter().map(|node| node.cost[metric].max(0)).collect()
    }

    /// Each node's width with that of everything below it.
    pub(super) fn spans(&self, widths: &[i64]) -> Vec<i64> {
        let mut spans = widths.to_vec();
        for (index, node) in self.nodes().iter().enumerate().skip(1).rev() {
            spans[node.parent.index()] = spans[node.parent.index()].saturating_add(spans[index]);
        }
        spans
    }
}
