//! The call tree: a flat list in which node 0 is `main()` and a parent precedes its children.

use hashbrown::HashMap;

use crate::{Cost, FunctionId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

impl NodeId {
    pub const ROOT: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One call path. The default is the root, which is its own parent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Node {
    pub parent: NodeId,
    pub function: FunctionId,
    /// Self cost: what was spent in this path's callees is in their nodes.
    pub cost: Cost,
}

/// Each node's cost with that of everything below it. `calls` stays the node's own.
pub fn inclusive_costs(nodes: &[Node]) -> Vec<Cost> {
    let mut costs: Vec<Cost> = nodes.iter().map(|node| node.cost).collect();
    for (index, node) in nodes.iter().enumerate().skip(1).rev() {
        let subtree = costs[index].without_calls();
        costs[node.parent.index()] += subtree;
    }
    costs
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Enter(NodeId),
    Leave(NodeId),
}

/// Walks the tree depth first, siblings in list order, without recursion.
pub fn walk(nodes: &[Node]) -> impl Iterator<Item = Step> {
    // The root is nobody's child or sibling, so its id means "none".
    const NONE: NodeId = NodeId::ROOT;
    let mut first_child = vec![NONE; nodes.len()];
    let mut next_sibling = vec![NONE; nodes.len()];
    for (index, node) in nodes.iter().enumerate().skip(1).rev() {
        let first = &mut first_child[node.parent.index()];
        next_sibling[index] = std::mem::replace(first, NodeId(index as u32));
    }
    std::iter::successors(Some(Step::Enter(NodeId::ROOT)), move |&step| match step {
        Step::Enter(id) => Some(match first_child[id.index()] {
            NONE => Step::Leave(id),
            child => Step::Enter(child),
        }),
        Step::Leave(NodeId::ROOT) => None,
        Step::Leave(id) => Some(match next_sibling[id.index()] {
            NONE => Step::Leave(nodes[id.index()].parent),
            sibling => Step::Enter(sibling),
        }),
    })
}

/// Grows a tree in which each call path has one node.
#[derive(Clone, Debug)]
pub struct TreeBuilder {
    nodes: Vec<Node>,
    children: HashMap<(NodeId, FunctionId), NodeId>,
}

impl Default for TreeBuilder {
    fn default() -> Self {
        Self { nodes: vec![Node::default()], children: HashMap::new() }
    }
}

impl TreeBuilder {
    pub fn find_child(&self, parent: NodeId, function: FunctionId) -> Option<NodeId> {
        self.children.get(&(parent, function)).copied()
    }

    /// Adds the child if it is new.
    pub fn child(&mut self, parent: NodeId, function: FunctionId) -> NodeId {
        *self.children.entry((parent, function)).or_insert_with(|| {
            self.nodes.push(Node { parent, function, cost: Cost::default() });
            NodeId(self.nodes.len() as u32 - 1)
        })
    }

    pub fn charge(&mut self, node: NodeId, cost: Cost) {
        self.nodes[node.index()].cost += cost;
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn into_nodes(self) -> Vec<Node> {
        self.nodes
    }
}
