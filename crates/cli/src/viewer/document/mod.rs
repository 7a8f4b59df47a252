//! What the page gets for a profile or a comparison. `web/app/types.d.ts` has the same shapes.
//!
//! Tables are sent as columns, which the browser parses many times faster than rows.

mod comparison;
mod functions;
mod groups;

pub use comparison::Comparison;
use functions::FunctionTable;
use groups::Groupings;
use hashbrown::HashMap;
use serde::{Serialize, Serializer};
use xhprof_profile::{
    Cost, FunctionId, Metric, Metrics, Node, Profile,
    analysis::{self, CallGraph, Figures},
};

use super::{
    index::Snapshot,
    row::{Facts, Row},
    selection::Loaded,
};
use crate::{export::Stacks, report::Repeats};

/// Something for each metric that was measured.
struct ByMetric<T>(Vec<(Metric, T)>);

impl<T: Serialize> Serialize for ByMetric<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(metric, value)| (metric, value)))
    }
}

type Amounts = ByMetric<i64>;
type CostColumns = ByMetric<Vec<i64>>;

fn amounts(metrics: Metrics, cost: Cost) -> Amounts {
    ByMetric(metrics.iter().map(|metric| (metric, cost[metric])).collect())
}

fn cost_columns<Row>(metrics: Metrics, rows: &[Row], cost: impl Fn(&Row) -> Cost) -> CostColumns {
    let column = |metric| (metric, rows.iter().map(|row| cost(row)[metric]).collect());
    ByMetric(metrics.iter().map(column).collect())
}

/// Which runs a profile stands for.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    runs: usize,
    matched: usize,
    is_partial: bool,
    /// What all of the runs share.
    id: Option<String>,
    route: Option<String>,
    file: Option<String>,
    /// The route has other typical runs of this mode to compare with.
    has_peers: bool,
    /// The starts of the oldest and the newest run.
    first: u64,
    last: u64,
}

impl Source {
    pub fn of(loaded: &Loaded, snapshot: &Snapshot) -> Self {
        let (newest, oldest) = (loaded.rows[0], loaded.rows[loaded.rows.len() - 1]);
        let only = (loaded.rows.len() == 1).then_some(newest);
        let has_one_route = loaded.rows.iter().all(|row| row.route == newest.route);
        let is_peer = |row: &Row| {
            (&row.route, row.facts().mode) == (&newest.route, newest.facts().mode)
                && row.facts().is_typical()
                && row.id != newest.id
        };
        Self {
            has_peers: has_one_route && snapshot.rows.iter().any(is_peer),
            runs: loaded.origin.runs,
            matched: loaded.matched,
            is_partial: loaded.is_partial,
            id: only.map(|row| row.id.clone()),
            route: has_one_route.then(|| newest.route.clone()),
            file: only.map(|row| row.summary.place.file.display().to_string()),
            first: oldest.facts().started,
            last: newest.facts().started,
        }
    }

    pub fn unlisted(profile: &Profile, runs: usize) -> Self {
        let (first, last) = (profile.run.started_us / 1000, profile.run.started_us / 1000);
        Self { runs, matched: runs, first, last, ..Self::default() }
    }
}

/// Costs are sums over the source's runs.
#[derive(Serialize)]
pub struct Document {
    source: Source,
    facts: Facts,
    metrics: Vec<Metric>,
    primary: Metric,
    total: Amounts,
    functions: FunctionTable,
    own: CostColumns,
    inclusive: CostColumns,
    /// The functions that ran.
    listed: Vec<u32>,
    tree: Tree<CostColumns>,
    calls: Calls,
    groupings: Groupings,
    queries: Vec<Query>,
}

#[derive(Serialize)]
struct Tree<Costs> {
    estimated: bool,
    parent: Vec<u32>,
    function: Vec<u32>,
    own: Costs,
}

impl<Costs> Tree<Costs> {
    fn new(nodes: &[Node], estimated: bool, own: Costs) -> Self {
        let parent = nodes.iter().map(|node| node.parent.0).collect();
        let function = nodes.iter().map(|node| node.function.0).collect();
        Self { estimated, parent, function, own }
    }
}

#[derive(Serialize)]
struct Calls {
    caller: Vec<u32>,
    callee: Vec<u32>,
    cost: CostColumns,
    /// Only recursive calls enter their callee with less than their cost. These are their rows.
    recursive: Vec<usize>,
    entering: CostColumns,
}

impl Calls {
    fn new(profile: &Profile) -> Self {
        let calls = CallGraph::new(profile).into_calls();
        let recursive: Vec<_> =
            (0..calls.len()).filter(|&row| calls[row].entering != calls[row].cost).collect();
        Self {
            caller: calls.iter().map(|call| call.caller.0).collect(),
            callee: calls.iter().map(|call| call.callee.0).collect(),
            cost: cost_columns(profile.metrics, &calls, |call| call.cost),
            entering: cost_columns(profile.metrics, &recursive, |&row| calls[row].entering),
            recursive,
        }
    }
}

#[derive(Serialize)]
struct Query {
    shape: String,
    /// A function that sent this shape.
    function: Option<usize>,
    /// How often one run sent it at most, and whether that is often enough to point out.
    most: i64,
    repeated: bool,
    cost: Amounts,
    issuers: Vec<Issuer>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Issuer {
    caller: u32,
    looped_in: Option<u32>,
    cost: Amounts,
}

fn queries(profile: &Profile, repeats: &Repeats) -> Vec<Query> {
    let issuer = |issuer: &analysis::Issuer| Issuer {
        caller: issuer.caller.0,
        looped_in: issuer.looped_in.map(|function| function.0),
        cost: amounts(profile.metrics, issuer.cost),
    };
    let senders: HashMap<_, _> = (profile.functions.as_slice().iter().enumerate())
        .filter_map(|(index, function)| Some((function.detail.as_ref()?, index)))
        .collect();
    (analysis::queries(profile).iter())
        .map(|query| Query {
            shape: query.shape.to_string(),
            function: senders.get(&query.shape).copied(),
            most: repeats.most(query),
            repeated: repeats.is_repeated(query),
            cost: amounts(profile.metrics, query.cost),
            issuers: query.issuers.iter().map(issuer).collect(),
        })
        .collect()
}

impl Document {
    pub fn new(profile: &Profile, source: Source, repeats: &Repeats) -> Self {
        let metrics = profile.metrics;
        let figures = Figures::new(profile);
        let functions = profile.functions.as_slice();
        let rows: Vec<_> = (0..functions.len() as u32).map(|id| figures[FunctionId(id)]).collect();
        let stacks = Stacks::new(profile);
        let own = cost_columns(metrics, stacks.nodes(), |node| node.cost);
        Self {
            source,
            facts: Facts::new(profile, &figures),
            metrics: metrics.iter().collect(),
            primary: metrics.primary(),
            total: amounts(metrics, figures.total),
            functions: FunctionTable::new(functions),
            own: cost_columns(metrics, &rows, |row| row.own),
            inclusive: cost_columns(metrics, &rows, |row| row.inclusive),
            listed: figures.iter().map(|(id, _)| id.0).collect(),
            tree: Tree::new(stacks.nodes(), stacks.tree.estimated, own),
            calls: Calls::new(profile),
            groupings: Groupings::new(profile),
            queries: queries(profile, repeats),
        }
    }
}
