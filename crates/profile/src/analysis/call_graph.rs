//! Who calls whom, with all levels of a recursion as one function.

use hashbrown::HashMap;

use super::figures::stands_for_edges;
use crate::{Cost, FunctionId, NodeId, Profile, Step, inclusive_costs, walk};

/// All calls from one function to another. Both costs have the same `calls`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Call {
    pub caller: FunctionId,
    pub callee: FunctionId,
    /// What was spent while such a call was open. This is the figure for a list of callees.
    pub cost: Cost,
    /// The same without calls that re-entered the callee. Over a function's callers it adds up
    /// to that function's inclusive cost, so this is the figure for a list of callers.
    pub entering: Cost,
}

#[derive(Clone, Debug)]
pub struct CallGraph {
    calls: Vec<Call>,
}

#[derive(Default)]
struct CallTable {
    calls: Vec<Call>,
    open: Vec<u32>,
    indices: HashMap<(FunctionId, FunctionId), u32>,
}

impl CallTable {
    fn index(&mut self, caller: FunctionId, callee: FunctionId) -> usize {
        *self.indices.entry((caller, callee)).or_insert_with(|| {
            self.calls.push(Call { caller, callee, ..Call::default() });
            self.open.push(0);
            self.calls.len() as u32 - 1
        }) as usize
    }

    fn charge(&mut self, index: usize, cost: Cost, is_outermost: bool, is_entering: bool) {
        let only_calls = Cost { calls: cost.calls, ..Cost::default() };
        self.calls[index].cost += if is_outermost { cost } else { only_calls };
        self.calls[index].entering += if is_entering { cost } else { only_calls };
    }
}

impl CallGraph {
    pub fn new(profile: &Profile) -> Self {
        let nodes = &profile.nodes;
        let subtrees = inclusive_costs(nodes);
        let mut table = CallTable::default();
        let mut open_functions = vec![0u32; profile.functions.as_slice().len()];
        open_functions[FunctionId::MAIN.index()] = 1;
        let mut path = Vec::new();
        for step in walk(nodes) {
            let (Step::Enter(id) | Step::Leave(id)) = step;
            let node = &nodes[id.index()];
            if id == NodeId::ROOT || stands_for_edges(profile, node) {
                continue;
            }
            let open = &mut open_functions[node.function.index()];
            if step == Step::Enter(id) {
                let index = table.index(nodes[node.parent.index()].function, node.function);
                table.charge(index, subtrees[id.index()], table.open[index] == 0, *open == 0);
                table.open[index] += 1;
                *open += 1;
                path.push(index);
            } else if let Some(index) = path.pop() {
                table.open[index] -= 1;
                *open -= 1;
            }
        }
        for edge in &profile.folded_edges {
            let index = table.index(edge.caller.function, edge.callee.function);
            let is_outermost = !edge.reentrant || edge.caller.level == 0;
            table.charge(index, edge.cost, is_outermost, !edge.reentrant);
        }
        Self { calls: table.calls }
    }

    pub fn into_calls(self) -> Vec<Call> {
        self.calls
    }

    pub fn callers(&self, function: FunctionId) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(move |call| call.callee == function)
    }

    pub fn callees(&self, function: FunctionId) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(move |call| call.caller == function)
    }
}
