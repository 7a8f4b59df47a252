//! Two selections side by side: the figures of `xhprof diff`, and both trees as one.

use serde::Serialize;
use xhprof_profile::{
    Function, FunctionId, Functions, Metric, NodeId, Profile, TreeBuilder,
    analysis::{Change, Diff, Figures, FunctionChange, Tally},
};

use super::{FunctionTable, Source, Tree};
use crate::{
    export::Stacks,
    viewer::{index::Index, refusal::Refusal, row::Facts, selection::Selection},
};

#[derive(Serialize)]
pub struct Comparison {
    sides: [Side; 2],
    metrics: Vec<Metric>,
    metric: Metric,
    total: Change,
    calls: Change,
    functions: FunctionTable,
    changes: Vec<Row>,
    /// Each side's self costs, as sums over its runs.
    tree: Tree<[Vec<i64>; 2]>,
}

#[derive(Serialize)]
struct Side {
    source: Source,
    facts: Facts,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    function: u32,
    is_new: bool,
    is_gone: bool,
    calls: Change,
    own: Change,
    inclusive: Change,
}

impl Comparison {
    /// Falls back to the primary metric if some run lacks the one wished for.
    pub fn new(
        index: &Index,
        selections: &[Selection; 2],
        wish: Option<Metric>,
    ) -> Result<Self, Refusal> {
        let metric = wish.unwrap_or(Metric::Wall);
        let snapshot = index.snapshot();
        let load = |selection: &Selection| {
            let mut tally = Tally::new(metric);
            let loaded = selection.load(&index.folder, &snapshot, |profile| tally.add(profile))?;
            Ok::<_, Refusal>((tally, loaded))
        };
        let ((old_tally, old), (new_tally, new)) = (load(&selections[0])?, load(&selections[1])?);
        let diff = Diff::new(&old_tally, &new_tally)?;
        if !diff.metrics.contains(metric) && metric != diff.metrics.primary() {
            return Self::new(index, selections, Some(diff.metrics.primary()));
        }

        let profiles = [&old.profile, &new.profile];
        let mut pairs = Pairs::new(profiles);
        let ids: Vec<_> = diff.functions.iter().map(|change| pairs.ids_of(change)).collect();
        // The changes are ordered by the metric, but an address must name the same function in any.
        let mut in_order = ids.clone();
        in_order.sort_unstable();
        for ids in in_order {
            pairs.add(ids);
        }
        let changes = (diff.functions.iter().zip(ids))
            .map(|(change, ids)| Row {
                function: pairs.add(ids).0,
                is_new: change.earlier.is_none(),
                is_gone: change.is_gone,
                calls: change.calls,
                own: change.own,
                inclusive: change.inclusive,
            })
            .collect();
        let tree = pairs.join_trees(metric);
        Ok(Self {
            sides: [&old, &new].map(|side| Side {
                source: Source::of(side, &snapshot),
                facts: Facts::new(&side.profile, &Figures::new(&side.profile)),
            }),
            metrics: diff.metrics.iter().collect(),
            metric,
            total: diff.total,
            calls: diff.calls,
            functions: FunctionTable::new(&pairs.functions),
            changes,
            tree,
        })
    }
}

/// One list of both sides' functions, in which counterparts are one entry.
struct Pairs<'a> {
    profiles: [&'a Profile; 2],
    functions: Vec<Function>,
    /// For each side, where its functions are in that list.
    entries: [Vec<Option<FunctionId>>; 2],
}

impl<'a> Pairs<'a> {
    fn new(profiles: [&'a Profile; 2]) -> Self {
        let functions = Functions::default().as_slice().to_vec();
        let entries = profiles.map(|profile| {
            let mut entries: Vec<_> =
                (0..).map(FunctionId).map(Some).take(functions.len()).collect();
            entries.resize(profile.functions.as_slice().len(), None);
            entries
        });
        Self { profiles, functions, entries }
    }

    fn ids_of(&self, change: &FunctionChange) -> [Option<FunctionId>; 2] {
        let pair = [change.earlier, (!change.is_gone).then_some(change.function)];
        [0, 1].map(|side| self.profiles[side].functions.find(pair[side]?))
    }

    /// The entry of a function that has these ids on the two sides, made if it is new.
    fn add(&mut self, ids: [Option<FunctionId>; 2]) -> FunctionId {
        let known = || (0..2).filter_map(|side| Some((side, ids[side]?)));
        let found = known().find_map(|(side, id)| self.entries[side][id.index()]);
        let entry = found.unwrap_or_else(|| {
            let latest = known().next_back().map(|(side, id)| &self.profiles[side].functions[id]);
            self.functions.push(latest.cloned().unwrap_or_default());
            FunctionId(self.functions.len() as u32 - 1)
        });
        for (side, id) in known() {
            self.entries[side][id.index()] = Some(entry);
        }
        entry
    }

    fn join_trees(&mut self, metric: Metric) -> Tree<[Vec<i64>; 2]> {
        let mut tree = TreeBuilder::default();
        let mut own = [Vec::<i64>::new(), Vec::new()];
        let mut estimated = false;
        for (side, profile) in self.profiles.into_iter().enumerate() {
            let stacks = Stacks::new(profile);
            estimated |= stacks.tree.estimated;
            let mut homes: Vec<NodeId> = Vec::with_capacity(stacks.nodes().len());
            for node in stacks.nodes() {
                // A function that cost nothing is in no change, and gets its entry here.
                let function = self.add([0, 1].map(|one| (one == side).then_some(node.function)));
                let parent = homes.get(node.parent.index());
                homes.push(parent.map_or(NodeId::ROOT, |&parent| tree.child(parent, function)));
            }
            own.iter_mut().for_each(|column| column.resize(tree.nodes().len(), 0));
            for (node, home) in stacks.nodes().iter().zip(homes) {
                let cell = &mut own[side][home.index()];
                *cell = cell.saturating_add(node.cost[metric]);
            }
        }
        Tree::new(tree.nodes(), estimated, own)
    }
}
