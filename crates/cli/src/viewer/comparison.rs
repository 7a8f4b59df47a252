//! Two selections side by side: the figures of `xhprof diff`, and both trees as one.

use serde::Serialize;
use xhprof_analysis::{
    CallTree, Change, Diff, FunctionChange, Notable, PartChange, Tally,
    selection::{commoner_mode, shared_mode},
    widths,
};
use xhprof_profile::{Function, FunctionId, Functions, Metric, NodeId, Profile, TreeBuilder};

use super::{
    index::Index,
    refusal::Refusal,
    selection::{Chosen, Search},
};
use crate::page::{Facts, FunctionTable, Source, Tree};

#[derive(Serialize)]
pub struct Comparison {
    sides: [Side; 2],
    metrics: Vec<Metric>,
    metric: Metric,
    total: Change,
    calls: Change,
    verdict: String,
    advice: Option<String>,
    parts: Vec<PartChange>,
    io: serde_json::Value,
    functions: FunctionTable,
    changes: Vec<ChangeJson>,
    /// The functions whose change is neither tiny nor noise, the largest first.
    worse: Vec<u32>,
    better: Vec<u32>,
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
struct ChangeJson {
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
        selections: &[Search; 2],
        wish: Option<Metric>,
    ) -> Result<Self, Refusal> {
        let metric = wish.unwrap_or(Metric::Wall);
        let snapshots = [selections[0].snapshot(index)?, selections[1].snapshot(index)?];
        let sides = Chosen::apart(
            selections[0].choose(&snapshots[0])?,
            selections[1].choose(&snapshots[1])?,
        )?;
        let mode = shared_mode(sides.each_ref().map(Chosen::modes));
        let mode = mode.ok_or_else(|| Refusal::mixed_modes(commoner_mode(sides[0].modes())))?;
        let [before, after] = sides.map(|side| side.of_one_mode(Some(mode)));
        let load = |chosen: Chosen| {
            let mut tally = Tally::new(metric);
            tally.are_outliers = chosen.are_outliers;
            let sum = chosen.sum(&index.catalog.folder, |profile| tally.add(profile))?;
            let side = Side { source: chosen.source(&sum), facts: Facts::of(&sum) };
            Ok::<_, Refusal>((tally, sum, side))
        };
        let (mut old_tally, old, before) = load(before)?;
        let (mut new_tally, new, after) = load(after)?;
        let diff = Diff::new(&mut old_tally, &mut new_tally, Diff::USUAL_MINIMUM)
            .map_err(Refusal::bad_request)?;
        if !diff.metrics.contains(metric) && metric != diff.metrics.primary() {
            return Self::new(index, selections, Some(diff.metrics.primary()));
        }

        let profiles = [&old.profile, &new.profile];
        let mut pairs = Pairs::new(profiles);
        let ids: Vec<_> = diff.functions.iter().map(|change| pairs.ids_of(change)).collect();
        let changes = (diff.functions.iter().zip(ids))
            .map(|(change, ids)| ChangeJson {
                function: pairs.add(ids).0,
                is_new: change.earlier.is_none(),
                is_gone: change.is_gone,
                calls: change.calls,
                own: change.own,
                inclusive: change.inclusive,
            })
            .collect();
        let Notable { worse, better, .. } = Notable::new(&diff);
        let [worse, better] = [worse, better].map(|changes| {
            changes.iter().map(|change| pairs.add(pairs.ids_of(change)).0).collect()
        });
        let tree = pairs.join_trees(metric);
        Ok(Self {
            sides: [before, after],
            metrics: diff.metrics.iter().collect(),
            metric,
            total: diff.total,
            calls: diff.calls,
            verdict: diff.verdict(),
            advice: diff.advice(),
            parts: diff.parts.clone(),
            io: serde_json::json!(diff.io),
            functions: FunctionTable::new(&pairs.functions),
            changes,
            worse,
            better,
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
        let [mut own, mut width] = <[[Vec<i64>; 2]; 2]>::default();
        let mut estimated = false;
        for (side, profile) in self.profiles.into_iter().enumerate() {
            let CallTree { nodes, estimated: is_estimated } = CallTree::new(profile);
            estimated |= is_estimated;
            let mut homes: Vec<NodeId> = Vec::with_capacity(nodes.len());
            for node in nodes.iter() {
                // A function that cost nothing is in no change, and gets its entry here.
                let function = self.add([0, 1].map(|one| (one == side).then_some(node.function)));
                let parent = homes.get(node.parent.index());
                homes.push(parent.map_or(NodeId::ROOT, |&parent| tree.child(parent, function)));
            }
            let column = |values: Vec<i64>| {
                let mut column = vec![0i64; tree.nodes().len()];
                for (value, home) in values.into_iter().zip(&homes) {
                    column[home.index()] = column[home.index()].saturating_add(value);
                }
                column
            };
            own[side] = column(nodes.iter().map(|node| node.cost[metric]).collect());
            if nodes.iter().any(|node| node.cost[metric] < 0) {
                width[side] = column(widths(&nodes, metric));
            }
        }
        let columns = own.iter_mut().chain(width.iter_mut().filter(|column| !column.is_empty()));
        columns.for_each(|column| column.resize(tree.nodes().len(), 0));
        Tree::new(tree.nodes(), estimated, own, width)
    }
}
