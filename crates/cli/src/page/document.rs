//! What the page gets for a profile. `web/app/types.d.ts` has the same shapes.
//!
//! Tables are sent as columns, which the browser parses many times faster than rows.

use serde::{Serialize, Serializer};
use xhprof_analysis::{
    Call, CallGraph, CallTree, Finding, Presence, Sum, findings,
    groups::{By, Groups},
    knows_files, lines, memory, overlapping, timeline, widths,
};
use xhprof_profile::{Cost, FunctionId, Metric, Metrics, Node, Profile};

use super::{
    facts::{Facts, Source},
    functions::FunctionTable,
    io::{OperationRow, operation_rows},
    memory::HeapView,
};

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

fn cost_columns<T>(metrics: Metrics, rows: &[T], cost: impl Fn(&T) -> Cost) -> CostColumns {
    let column = |metric| (metric, rows.iter().map(|row| cost(row)[metric]).collect());
    ByMetric(metrics.iter().map(column).collect())
}

#[derive(Serialize)]
struct Groupings {
    package: Grouping,
    namespace: Grouping,
    folder: Grouping,
}

#[derive(Serialize)]
struct Grouping {
    name: Vec<String>,
    /// Each function's group.
    group: Vec<usize>,
    own: CostColumns,
    /// Missing where the profile lacks the call paths that it takes.
    inclusive: Option<CostColumns>,
}

impl Grouping {
    fn new(profile: &Profile, by: By) -> Self {
        let Groups { names, figures, membership } = Groups::new(profile, by);
        let inclusive = (figures.iter().all(|row| row.inclusive_is_exact))
            .then(|| cost_columns(profile.metrics, &figures, |row| row.figures.inclusive));
        let own = cost_columns(profile.metrics, &figures, |row| row.figures.own);
        Self { name: names, group: membership, own, inclusive }
    }
}

/// Costs are sums over the source's runs.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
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
    io: Vec<OperationRow>,
    lines: Lines,
    heap: Option<HeapView>,
    /// Sentences for the top of the page.
    notices: Vec<String>,
    findings: Vec<FindingRow>,
    overlapping: Vec<u32>,
    has_details: bool,
    has_timeline: bool,
    /// Each function says whose code it is, so that the framework's can be folded.
    knows_files: bool,
    flaws: Vec<String>,
}

#[derive(Serialize)]
struct FindingRow {
    function: Option<u32>,
    #[serde(flatten)]
    finding: Finding,
}

#[derive(Serialize)]
struct Lines {
    function: Vec<u32>,
    number: Vec<u32>,
    inclusive: CostColumns,
    caveat: Option<&'static str>,
}

impl Lines {
    fn new(profile: &Profile) -> Self {
        let metrics = Metric::ALL.into_iter().filter(|&metric| lines::has_lines(profile, metric));
        Self {
            function: profile.lines.iter().map(|line| line.function.0).collect(),
            number: profile.lines.iter().map(|line| line.number).collect(),
            inclusive: cost_columns(metrics.collect(), &profile.lines, |line| line.inclusive),
            caveat: lines::caveat(profile),
        }
    }
}

#[derive(Serialize)]
pub struct Tree<Costs> {
    estimated: bool,
    parent: Vec<u32>,
    function: Vec<u32>,
    own: Costs,
    /// What to draw in place of `own`, where some of that is negative.
    width: Costs,
}

impl<Costs> Tree<Costs> {
    pub fn new(nodes: &[Node], estimated: bool, own: Costs, width: Costs) -> Self {
        let parent = nodes.iter().map(|node| node.parent.0).collect();
        let function = nodes.iter().map(|node| node.function.0).collect();
        Self { estimated, parent, function, own, width }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Calls {
    caller: Vec<u32>,
    callee: Vec<u32>,
    cost: CostColumns,
    /// Only recursive calls enter their callee with less than their cost. These are their rows.
    recursive: Vec<usize>,
    entering: CostColumns,
    as_callee: CostColumns,
}

impl Calls {
    fn new(profile: &Profile, calls: &[Call]) -> Self {
        let recursive: Vec<_> =
            (0..calls.len()).filter(|&row| calls[row].entering != calls[row].cost).collect();
        Self {
            caller: calls.iter().map(|call| call.caller.0).collect(),
            callee: calls.iter().map(|call| call.callee.0).collect(),
            cost: cost_columns(profile.metrics, calls, |call| call.cost),
            entering: cost_columns(profile.metrics, &recursive, |&row| calls[row].entering),
            as_callee: cost_columns(profile.metrics, &recursive, |&row| calls[row].as_callee()),
            recursive,
        }
    }
}

impl Document {
    pub fn new(sum: &Sum, source: Source) -> Self {
        let Sum { profile, figures, .. } = sum;
        let metrics = profile.metrics;
        let functions = profile.functions.as_slice();
        let rows: Vec<_> = (0..functions.len() as u32).map(|id| figures[FunctionId(id)]).collect();
        let CallTree { nodes, estimated } = CallTree::new(profile);
        let own = cost_columns(metrics, &nodes, |node| node.cost);
        let signed = own.0.iter().filter(|(_, column)| column.iter().any(|&cost| cost < 0));
        let width = ByMetric(signed.map(|&(metric, _)| (metric, widths(&nodes, metric))).collect());
        let calls = CallGraph::new(profile).into_calls();
        let finding =
            |finding: Finding| FindingRow { function: finding.function.map(|id| id.0), finding };
        Self {
            source,
            facts: Facts::of(sum),
            metrics: metrics.iter().collect(),
            primary: metrics.primary(),
            total: amounts(metrics, figures.total),
            functions: FunctionTable::new(functions),
            own: cost_columns(metrics, &rows, |row| row.own),
            inclusive: cost_columns(metrics, &rows, |row| row.inclusive),
            listed: figures.iter().map(|(id, _)| id.0).collect(),
            tree: Tree::new(&nodes, estimated, own, width),
            calls: Calls::new(profile, &calls),
            findings: findings(sum).into_iter().map(finding).collect(),
            overlapping: overlapping(&calls, figures).into_iter().map(|id| id.0).collect(),
            groupings: Groupings {
                package: Grouping::new(profile, By::Package),
                namespace: Grouping::new(profile, By::Namespace),
                folder: Grouping::new(profile, By::Folder),
            },
            io: operation_rows(sum),
            lines: Lines::new(profile),
            heap: HeapView::new(profile),
            notices: (Presence::new(profile).map(|seen| seen.sentence()).into_iter())
                .chain(memory::collections(sum))
                .chain(memory::advice(profile))
                .collect(),
            has_details: profile.capture.details == Some(true),
            has_timeline: timeline::lack(sum).is_none(),
            knows_files: knows_files(profile),
            flaws: profile.capture.flaws.clone(),
        }
    }
}
