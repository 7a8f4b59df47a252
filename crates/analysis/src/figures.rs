//! Each function's self and inclusive cost. These are exact: no estimated tree is involved.

use crate::reach::Reach;
use xhprof_profile::{
    Cost, Function, FunctionId, Metric, Mode, Node, Profile, Step, inclusive_costs, walk,
};

/// Both costs have the same `calls`, recursive ones included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FunctionFigures {
    /// Self cost: without that of its callees.
    pub own: Cost,
    /// With its callees. A call inside another call of the same function counts once.
    pub inclusive: Cost,
}

impl FunctionFigures {
    /// `callees` is their wall time together.
    pub fn is_exceeded_by(&self, callees: i64) -> bool {
        self.own[Metric::Wall].saturating_add(callees) > self.inclusive[Metric::Wall]
    }
}

#[derive(Clone, Debug)]
pub struct Figures {
    /// The whole run's cost. `calls` counts every call of every function.
    pub total: Cost,
    by_function: Vec<FunctionFigures>,
}

impl Figures {
    pub fn new(profile: &Profile) -> Self {
        let count = profile.functions.as_slice().len();
        let by_function = sum_by_group(profile, count, FunctionId::index);
        Self { total: total(profile), by_function }
    }

    /// The functions that ran, and `main()`.
    pub fn iter(&self) -> impl Iterator<Item = (FunctionId, &FunctionFigures)> {
        (0..).map(FunctionId).zip(&self.by_function).filter(|&(id, figures)| {
            id == FunctionId::MAIN || *figures != FunctionFigures::default()
        })
    }
}

impl std::ops::Index<FunctionId> for Figures {
    type Output = FunctionFigures;

    fn index(&self, id: FunctionId) -> &FunctionFigures {
        &self.by_function[id.index()]
    }
}

/// The whole run's cost, with every call of every function.
pub(crate) fn total(profile: &Profile) -> Cost {
    profile.total().with(Metric::Calls, count_calls(profile))
}

fn count_calls(profile: &Profile) -> i64 {
    let counts = |id| id != FunctionId::TRUNCATED && profile.functions[id].is_call();
    let in_tree = profile.nodes.iter().filter(|node| !stands_for_edges(profile, node));
    let in_edges = profile.folded_edges.iter().map(|edge| (edge.callee.function, &edge.cost));
    (in_tree.map(|node| (node.function, &node.cost)).chain(in_edges))
        .filter(|&(function, _)| counts(function))
        .fold(0, |sum, (_, cost)| cost[Metric::Calls].saturating_add(sum))
}

/// The figures of several functions taken as one, such as a namespace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GroupFigures {
    pub figures: FunctionFigures,
    /// False where the profile lacks the call paths that tell whether one member ran inside
    /// another. Calls and self cost are exact even then.
    pub inclusive_is_exact: bool,
}

impl GroupFigures {
    /// `members` has one entry for each of the profile's functions.
    pub fn new(profile: &Profile, members: &[bool]) -> Self {
        let figures = sum_by_group(profile, 2, |id| usize::from(members[id.index()]))[1];
        Self { figures, inclusive_is_exact: !may_nest_unseen(profile, members) }
    }

    /// All groups in one pass. `groups` has the group of each function, numbered from zero.
    pub fn partition(profile: &Profile, groups: &[usize]) -> Vec<Self> {
        let count = groups.iter().max().map_or(0, |last| last + 1);
        let inclusive_is_exact = profile.folded_edges.is_empty();
        let rows = sum_by_group(profile, count, |id| groups[id.index()]);
        rows.into_iter().map(|figures| Self { figures, inclusive_is_exact }).collect()
    }
}

/// Whether a folded call of a member may lie inside another member, by way of an outsider.
fn may_nest_unseen(profile: &Profile, members: &[bool]) -> bool {
    if profile.folded_edges.is_empty() || members.iter().filter(|&&member| member).count() < 2 {
        return false;
    }
    let reach = Reach::new(profile, members);
    profile.folded_edges.iter().any(|edge| {
        let enters =
            members[edge.callee.function.index()] && !members[edge.caller.function.index()];
        enters && !edge.reentrant && reach.runs_inside(edge.caller.function) != Some(false)
    })
}

/// A leaf whose calls are in the profile's edge table.
pub(crate) fn stands_for_edges(profile: &Profile, node: &Node) -> bool {
    node.function == FunctionId::FOLDED && profile.mode == Mode::Hierarchical
}

fn sum_by_group(
    profile: &Profile,
    groups: usize,
    group_of: impl Fn(FunctionId) -> usize,
) -> Vec<FunctionFigures> {
    let nodes = &profile.nodes;
    let mut rows = vec![FunctionFigures::default(); groups];
    let mut open = vec![0u32; groups];
    let subtrees = inclusive_costs(nodes);
    // The open ones. An edge's caller is never a section.
    let mut calls = Vec::new();
    let is_call: Vec<bool> = profile.functions.as_slice().iter().map(Function::is_call).collect();
    for step in walk(nodes) {
        let (Step::Enter(id) | Step::Leave(id)) = step;
        let node = &nodes[id.index()];
        let group = group_of(node.function);
        match step {
            // The edges below take this back from the parent and hand it to its callees.
            Step::Enter(_) if stands_for_edges(profile, node) => {
                let parent = group_of(calls.last().copied().unwrap_or_default());
                rows[parent].own += node.cost.without_calls();
            }
            Step::Leave(_) if stands_for_edges(profile, node) => {}
            Step::Enter(_) => {
                rows[group].own += node.cost;
                if open[group] == 0 {
                    rows[group].inclusive += subtrees[id.index()];
                }
                open[group] += 1;
                calls.extend(is_call[node.function.index()].then_some(node.function));
            }
            Step::Leave(_) => {
                open[group] -= 1;
                calls.pop_if(|_| is_call[node.function.index()]);
            }
        }
    }
    for edge in &profile.folded_edges {
        let (caller, callee) = (group_of(edge.caller.function), group_of(edge.callee.function));
        rows[caller].own -= edge.cost.without_calls();
        rows[callee].own += edge.cost;
        if !edge.reentrant && caller != callee {
            rows[callee].inclusive += edge.cost;
        }
    }
    for FunctionFigures { own, inclusive } in &mut rows {
        inclusive[Metric::Calls] = own[Metric::Calls];
        // Other profilers round each edge by itself, which can leave a caller less than nothing.
        own[Metric::Wall] = own[Metric::Wall].max(0);
        own[Metric::Cpu] = own[Metric::Cpu].max(0);
    }
    rows
}
