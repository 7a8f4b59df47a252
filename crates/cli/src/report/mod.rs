//! Picks the rows of a report. `text` and `json` then print the same ones.

mod annotations;
mod budget;
mod changes;
mod heap;
mod io;
mod json;
mod lines;
mod routes;
mod summary;
mod text;
mod timeline;

pub use annotations::write_annotations;
use anyhow::{bail, ensure};
pub use budget::{BudgetReport, Judged};
pub use changes::ChangeReport;
pub use routes::print_routes;
pub use summary::request_line;
use xhprof_analysis::{
    CallTree, Figures, Finding, Neighbours, Pattern, Sum,
    branches::{Branch, branches},
    findings,
    io::Operation,
    lines::{costliest, lack, of_function},
    neighbours,
    ranking::{Order, find, ranked},
    timeline::{Chart, Waterfall},
    units,
};
use xhprof_profile::{FunctionId, Line, Metric, Profile};

use crate::source::SourceFolder;

pub struct Settings {
    pub view: View,
    pub metric: Metric,
    pub rows: usize,
    pub source: Option<SourceFolder>,
}

pub enum View {
    Top {
        order: Order,
        only: Vec<Pattern>,
        hide: Vec<Pattern>,
    },
    Tree {
        smallest_share: f64,
    },
    Function(String),
    Queries,
    Io,
    /// Those of one function, or the costliest.
    Lines(Option<String>),
    Holders,
    Timeline,
}

pub struct Report<'a> {
    sum: &'a Sum,
    profile: &'a Profile,
    figures: &'a Figures,
    skipped: usize,
    metric: Metric,
    rows: usize,
    source: Option<SourceFolder>,
    body: Body<'a>,
    findings: Vec<Finding>,
}

enum Body<'a> {
    Top {
        order: Order,
        functions: Vec<FunctionId>,
        lines: Vec<Line>,
        repeated: Vec<&'a Operation>,
        slow: Vec<&'a Operation>,
    },
    Tree {
        rows: Vec<Branch>,
        estimated: bool,
        smallest_share: f64,
    },
    Functions(Vec<Neighbours>),
    Queries(Vec<&'a Operation>),
    Io(Vec<&'a Operation>),
    Lines(Vec<Line>),
    Listings(Vec<(FunctionId, Vec<Line>)>),
    Holders,
    Timeline(Chart<'a>, Waterfall),
}

impl<'a> Report<'a> {
    pub fn new(
        sum: &'a Sum,
        skipped: usize,
        Settings { view, metric, rows, source }: Settings,
    ) -> anyhow::Result<Self> {
        let Sum { profile, figures, operations, repeats, .. } = sum;
        let body = match view {
            View::Top { order, only, hide } => {
                let mut functions = ranked(figures, metric, order);
                functions.retain(|&id| {
                    let occurs = |pattern: &Pattern| pattern.occurs_in(&profile.functions[id]);
                    (only.is_empty() || only.iter().any(occurs)) && !hide.iter().any(occurs)
                });
                // Most functions have no sample of the heap.
                functions
                    .retain(|&id| !metric.is_of_heap() || order.size(&figures[id], metric) > 0);
                let (repeated, slow) =
                    repeats.notable(profile, sum.totals.wall.unwrap_or(0), operations);
                let lines = if lack(profile, metric).is_none() {
                    costliest(profile, metric)
                } else {
                    Vec::new()
                };
                Body::Top { order, functions, lines, repeated, slow }
            }
            View::Tree { smallest_share } => {
                let tree = CallTree::new(profile);
                let rows = branches(&tree.nodes, metric, smallest_share);
                Body::Tree { rows, estimated: tree.estimated, smallest_share }
            }
            View::Function(name) => {
                let found = find(profile, &ranked(figures, metric, Order::Inclusive), &name)?;
                Body::Functions(neighbours(profile, &found, metric))
            }
            View::Queries => {
                Body::Queries(operations.iter().filter(|one| one.is_query()).collect())
            }
            View::Io => {
                let mut all = Vec::from_iter(operations);
                all.sort_by_key(|operation| std::cmp::Reverse(operation.wall));
                Body::Io(all)
            }
            View::Lines(name) => match (lack(profile, metric), name) {
                (Some(cause), _) => bail!(cause),
                (None, None) => Body::Lines(costliest(profile, metric)),
                (None, Some(name)) => {
                    let found = find(profile, &ranked(figures, metric, Order::Inclusive), &name)?;
                    let listing = |id| (id, of_function(profile, id, metric));
                    Body::Listings(found.into_iter().take(rows).map(listing).collect())
                }
            },
            View::Timeline => {
                let chart = Chart::new(sum).map_err(anyhow::Error::msg)?;
                let waterfall =
                    Waterfall::new(&chart, profile, Some(rows).filter(|&rows| rows < usize::MAX));
                Body::Timeline(chart, waterfall)
            }
            View::Holders => {
                ensure!(profile.metrics.contains(Metric::Live), units::not_measured(Metric::Live));
                ensure!(sum.runs == 1, "holders are those of one run; name one file");
                ensure!(
                    profile.heap.is_some(),
                    "the profile has no holders, since its run did not get to walk the heap"
                );
                Body::Holders
            }
        };
        Ok(Self {
            sum,
            profile,
            figures,
            skipped,
            metric,
            rows,
            source,
            body,
            findings: findings(sum),
        })
    }
}
