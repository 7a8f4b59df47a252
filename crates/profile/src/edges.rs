//! Caller-callee pairs, as the classic array has them.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::{Cost, FunctionId, Node, NodeId, Step, walk};

/// A function at one depth of recursion: `f@2` is level 2. Levels count by name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Frame {
    pub function: FunctionId,
    pub level: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub caller: Frame,
    pub callee: Frame,
    /// This very function was already running, so an outer call's cost includes this one.
    /// A level above zero does not say so: two closures can share a name.
    pub reentrant: bool,
    /// The callee's inclusive cost.
    pub cost: Cost,
}

impl Edge {
    /// In two words, which hash and compare in one step each.
    fn key(&self) -> (u64, u64) {
        let word = |frame: Frame| u64::from(frame.function.0) << 32 | u64::from(frame.level);
        // No profile has 2^31 functions, so the top bit is free.
        (word(self.caller), word(self.callee) | u64::from(self.reentrant) << 63)
    }
}

/// Sums equal edges and keeps them in the order of their first arrival.
#[derive(Clone, Debug, Default)]
pub struct EdgeTable {
    edges: Vec<Edge>,
    indices: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl EdgeTable {
    /// With room for the edges of a usual program. Most of its paths share theirs with others.
    pub fn for_tree(nodes: usize, functions: usize) -> Self {
        let expected = nodes.min(3 * functions);
        let (edges, indices) = (Vec::with_capacity(expected), HashTable::with_capacity(expected));
        Self { edges, indices, ..Self::default() }
    }

    /// Always inlined: an edge that is passed through memory stalls the loads of its key.
    #[inline(always)]
    pub fn add(&mut self, edge: Edge) {
        let Self { edges, indices, hasher } = self;
        indices
            .entry(
                hasher.hash_one(edge.key()),
                |&index| edges[index as usize].key() == edge.key(),
                |&index| hasher.hash_one(edges[index as usize].key()),
            )
            .and_modify(|&mut index| edges[index as usize].cost += edge.cost)
            .or_insert_with(|| {
                edges.push(edge);
                edges.len() as u32 - 1
            });
    }

    pub fn count(&self) -> usize {
        self.edges.len()
    }

    pub fn contains(&self, edge: &Edge) -> bool {
        let is_same = |&index: &u32| self.edges[index as usize].key() == edge.key();
        self.indices.find(self.hasher.hash_one(edge.key()), is_same).is_some()
    }

    pub fn into_edges(self) -> Vec<Edge> {
        self.edges
    }
}

/// Gives each node's edge to `visit`, callees before their callers, and returns the root's inclusive
/// cost. `self_cost` is asked once per node, in depth-first order.
///
/// A node that has no namesake is no call. It gets an edge, but is passed over as a caller.
pub fn visit_tree_edges(
    nodes: &[Node],
    namesakes: &[Option<FunctionId>],
    mut self_cost: impl FnMut(NodeId) -> Cost,
    mut visit: impl FnMut(NodeId, Edge),
) -> Cost {
    let mut open_by_name = vec![0u32; namesakes.len()];
    let mut open_by_function = vec![0u32; namesakes.len()];
    // For each open node, the innermost call and the node's own inclusive cost.
    let mut path: Vec<(Frame, Cost)> = Vec::new();
    let mut total = Cost::default();
    for step in walk(nodes) {
        match step {
            Step::Enter(id) => {
                let function = nodes[id.index()].function;
                let call = match namesakes[function.index()] {
                    Some(name) => {
                        open_by_name[name.index()] += 1;
                        Frame { function, level: open_by_name[name.index()] - 1 }
                    }
                    None => path.last().map(|outer| outer.0).unwrap_or_default(),
                };
                path.push((call, self_cost(id)));
                open_by_function[function.index()] += 1;
            }
            Step::Leave(id) => {
                let (mut callee, cost) = path.pop().expect("a node is entered before it is left");
                let function = nodes[id.index()].function;
                match namesakes[function.index()] {
                    Some(name) => open_by_name[name.index()] -= 1,
                    None => callee = Frame { function, level: 0 },
                }
                open_by_function[function.index()] -= 1;
                let Some((caller, callers_cost)) = path.last_mut() else {
                    total = cost;
                    break;
                };
                *callers_cost += cost.without_calls();
                let reentrant = open_by_function[function.index()] > 0;
                visit(id, Edge { caller: *caller, callee, reentrant, cost });
            }
        }
    }
    total
}
