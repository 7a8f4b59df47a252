//! The tree to draw.

use std::borrow::Cow;

use xhprof_profile::{FunctionId, Node, NodeId, Profile, TreeBuilder};

use crate::estimate::estimate;

#[derive(Clone, Debug)]
pub struct CallTree<'a> {
    /// They add up to the profile's total. Function ids are the profile's.
    pub nodes: Cow<'a, [Node]>,
    /// Some paths rest on the assumption that a function does the same work for every caller.
    /// Whatever shows the tree must say so.
    pub estimated: bool,
}

impl<'a> CallTree<'a> {
    /// Formats that spell out each stack grow with the square of its depth. Pyroscope cuts here too.
    pub const MAX_DEPTH: usize = 1000;

    pub fn new(profile: &'a Profile) -> Self {
        Self::whole(profile).limit_depth(Self::MAX_DEPTH)
    }

    pub(crate) fn whole(profile: &'a Profile) -> Self {
        if profile.folded_edges.is_empty() {
            return Self {
                nodes: Cow::Borrowed(&profile.nodes),
                estimated: profile.capture.has_estimated_paths,
            };
        }
        Self { nodes: Cow::Owned(estimate(profile)), estimated: true }
    }

    /// Keeps stacks to `limit` frames (at least 3). What lay deeper hangs, by function, under one
    /// `(truncated)` frame, so that self costs stay right.
    pub(crate) fn limit_depth(self, limit: usize) -> Self {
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
