//! Picks the rows of a report. `text` and `json` then print the same ones.

mod changes;
mod io;
mod json;
mod summary;
mod text;

pub use changes::ChangeReport;
use xhprof_analysis::{
    CallTree, Figures, Neighbours, Pattern, Sum,
    branches::{Branch, branches},
    io::{Operation, operations},
    neighbours,
    ranking::{Order, find, ranked},
};
use xhprof_profile::{FunctionId, Metric, Profile};

pub struct Settings {
    pub view: View,
    pub metric: Metric,
    pub rows: usize,
}

pub enum View {
    Top { order: Order, only: Vec<Pattern>, hide: Vec<Pattern> },
    Tree { smallest_share: f64 },
    Function(String),
    Queries,
    Io,
}

pub struct Report<'a> {
    sum: &'a Sum,
    profile: &'a Profile,
    figures: &'a Figures,
    skipped: usize,
    metric: Metric,
    rows: usize,
    body: Body,
}

enum Body {
    Top { order: Order, functions: Vec<FunctionId>, repeated: Vec<Operation>, slow: Vec<Operation> },
    Tree { rows: Vec<Branch>, estimated: bool, smallest_share: f64 },
    Functions(Vec<Neighbours>),
    Queries(Vec<Operation>),
    Io(Vec<Operation>),
}

impl<'a> Report<'a> {
    pub fn new(
        sum: &'a Sum,
        skipped: usize,
        Settings { view, metric, rows }: Settings,
    ) -> anyhow::Result<Self> {
        let Sum { profile, figures, repeats, .. } = sum;
        let body = match view {
            View::Top { order, only, hide } => {
                let mut functions = ranked(figures, metric, order);
                functions.retain(|&id| {
                    let occurs = |pattern: &Pattern| pattern.occurs_in(&profile.functions[id]);
                    (only.is_empty() || only.iter().any(occurs)) && !hide.iter().any(occurs)
                });
                let (repeated, slow) = repeats.notable(profile, sum.totals.wall.unwrap_or(0));
                Body::Top { order, functions, repeated, slow }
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
                Body::Queries(operations(profile).into_iter().filter(Operation::is_query).collect())
            }
            View::Io => {
                let mut all = operations(profile);
                all.sort_by_key(|operation| std::cmp::Reverse(operation.wall));
                Body::Io(all)
            }
        };
        Ok(Self { sum, profile, figures, skipped, metric, rows, body })
    }
}
