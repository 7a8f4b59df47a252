//! Who calls whom, with all levels of a recursion as one function.

use std::cmp::Reverse;

use hashbrown::HashMap;

use crate::{Figures, figures::stands_for_edges};
use xhprof_profile::{Cost, FunctionId, Metric, NodeId, Profile, Step, inclusive_costs, walk};

/// All calls from one function to another. Both costs have the same `calls`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Call {
    pub caller: FunctionId,
    pub callee: FunctionId,
    /// What was spent while such a call was open.
    pub cost: Cost,
    /// The same without calls that re-entered the callee. Over a function's callers it adds up
    /// to that function's inclusive cost, so this is the figure for a list of callers.
    pub entering: Cost,
}

impl Call {
    /// The figure for a list of callees. What a function spends in itself is in its other rows already.
    pub fn as_callee(&self) -> Cost {
        if self.callee == self.caller { self.entering } else { self.cost }
    }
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
        let only_calls = Cost::of(Metric::Calls, cost[Metric::Calls]);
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
}

/// Each list has the largest first.
pub struct Neighbours {
    pub function: FunctionId,
    pub callers: Vec<(FunctionId, Cost)>,
    pub callees: Vec<(FunctionId, Cost)>,
}

pub fn neighbours(profile: &Profile, functions: &[FunctionId], metric: Metric) -> Vec<Neighbours> {
    let positions: HashMap<FunctionId, usize> = functions.iter().copied().zip(0..).collect();
    let empty = |&function| Neighbours { function, callers: Vec::new(), callees: Vec::new() };
    let mut all: Vec<Neighbours> = functions.iter().map(empty).collect();
    for call in CallGraph::new(profile).into_calls() {
        if let Some(&position) = positions.get(&call.callee) {
            all[position].callers.push((call.caller, call.entering));
        }
        if let Some(&position) = positions.get(&call.caller) {
            all[position].callees.push((call.callee, call.as_callee()));
        }
    }
    for list in all.iter_mut().flat_map(|one| [&mut one.callers, &mut one.callees]) {
        list.sort_by_key(|(_, cost)| Reverse(cost[metric].unsigned_abs()));
    }
    all
}

/// The functions whose callees add up to more than they do, since some of those call them again.
pub fn overlapping(calls: &[Call], figures: &Figures) -> Vec<FunctionId> {
    let mut callees = HashMap::<FunctionId, i64>::new();
    for call in calls {
        let sum = callees.entry(call.caller).or_default();
        *sum = sum.saturating_add(call.as_callee()[Metric::Wall]);
    }
    let overlaps = figures
        .iter()
        .filter(|(id, row)| row.is_exceeded_by(callees.get(id).copied().unwrap_or(0)));
    overlaps.map(|(id, _)| id).collect()
}
