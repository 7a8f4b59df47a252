//! Picks the rows of a report. `text` and `json` then print the same ones.

mod findings;
mod json;
mod summary;
mod text;
mod tree;

use std::cmp::Reverse;

use anyhow::bail;
pub use findings::Findings;
use hashbrown::HashMap;
use xhprof_profile::{
    Cost, FunctionId, Metric, Profile, Text,
    analysis::{self, CallGraph, CallTree, Figures, Query},
};

use crate::{export::MAX_DEPTH, input::Counts, pattern::Pattern};

/// A query that one run sent this often is pointed out.
const REPEATED: i64 = 5;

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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Order {
    /// A function's cost without its callees
    #[value(name = "self")]
    Own,
    /// A function's cost with its callees
    Inclusive,
    /// How often it was called
    Calls,
}

/// The most that any one run sent of each query. A sum of runs no longer shows it.
#[derive(Default)]
pub struct Repeats(HashMap<Text, i64>);

impl Repeats {
    pub fn add(&mut self, run: &Profile) {
        for query in analysis::queries(run) {
            let most = self.0.entry(query.shape).or_default();
            *most = query.cost.calls.max(*most);
        }
    }

    pub fn most(&self, query: &Query) -> i64 {
        self.0.get(&query.shape).copied().unwrap_or(0)
    }

    pub fn is_repeated(&self, query: &Query) -> bool {
        self.most(query) >= REPEATED
    }
}

pub struct Report<'a> {
    profile: &'a Profile,
    counts: Counts,
    repeats: &'a Repeats,
    figures: Figures,
    metric: Metric,
    rows: usize,
    body: Body,
}

enum Body {
    Top { order: Order, functions: Vec<FunctionId>, repeated: Vec<Query> },
    Tree { rows: Vec<tree::Row>, estimated: bool, smallest_share: f64 },
    Functions(Vec<Neighbours>),
    Queries(Vec<Query>),
}

/// Each list has the costliest first.
struct Neighbours {
    function: FunctionId,
    callers: Vec<(FunctionId, Cost)>,
    callees: Vec<(FunctionId, Cost)>,
}

impl<'a> Report<'a> {
    pub fn new(
        profile: &'a Profile,
        counts: Counts,
        repeats: &'a Repeats,
        Settings { view, metric, rows }: Settings,
    ) -> anyhow::Result<Self> {
        let figures = Figures::new(profile);
        let body = match view {
            View::Top { order, only, hide } => {
                let mut functions = ranked(&figures, metric, order);
                functions.retain(|&id| {
                    let occurs = |pattern: &Pattern| pattern.occurs_in(&profile.functions[id]);
                    (only.is_empty() || only.iter().any(occurs)) && !hide.iter().any(occurs)
                });
                let mut repeated = analysis::queries(profile);
                repeated.retain(|query| repeats.is_repeated(query));
                repeated.sort_by_key(|query| Reverse(repeats.most(query)));
                Body::Top { order, functions, repeated }
            }
            View::Tree { smallest_share } => {
                let tree = CallTree::new(profile).limit_depth(MAX_DEPTH);
                let rows = tree::rows(&tree.nodes, metric, smallest_share);
                Body::Tree { rows, estimated: tree.estimated, smallest_share }
            }
            View::Function(name) => {
                let found = find(profile, &ranked(&figures, metric, Order::Inclusive), &name)?;
                Body::Functions(neighbours(profile, &found, metric))
            }
            View::Queries => Body::Queries(analysis::queries(profile)),
        };
        Ok(Self { profile, counts, repeats, figures, metric, rows, body })
    }
}

fn ranked(figures: &Figures, metric: Metric, order: Order) -> Vec<FunctionId> {
    let mut ranks: Vec<_> = (figures.iter())
        .map(|(id, row)| match order {
            Order::Own => (Reverse(row.own[metric]), id),
            Order::Inclusive => (Reverse(row.inclusive[metric]), id),
            Order::Calls => (Reverse(row.own.calls), id),
        })
        .collect();
    ranks.sort_unstable();
    ranks.into_iter().map(|(_, id)| id).collect()
}

/// The functions of that name or, without any, those that have it in their name or path.
fn find(profile: &Profile, all: &[FunctionId], name: &str) -> anyhow::Result<Vec<FunctionId>> {
    let pattern = Pattern::new(name);
    for test in [Pattern::matches, Pattern::occurs_in] {
        let passes = |id: &FunctionId| test(&pattern, &profile.functions[*id]);
        let found: Vec<FunctionId> = all.iter().copied().filter(passes).collect();
        if !found.is_empty() {
            return Ok(found);
        }
    }
    match pattern.nearest(all.iter().map(|&id| &profile.functions[id])) {
        Some(nearest) => bail!("no function matches {name}; did you mean {nearest}?"),
        None => bail!("no function matches {name}"),
    }
}

fn neighbours(profile: &Profile, functions: &[FunctionId], metric: Metric) -> Vec<Neighbours> {
    let positions: HashMap<FunctionId, usize> = functions.iter().copied().zip(0..).collect();
    let empty = |&function| Neighbours { function, callers: Vec::new(), callees: Vec::new() };
    let mut all: Vec<Neighbours> = functions.iter().map(empty).collect();
    for call in CallGraph::new(profile).into_calls() {
        if let Some(&position) = positions.get(&call.callee) {
            all[position].callers.push((call.caller, call.entering));
        }
        if let Some(&position) = positions.get(&call.caller) {
            // What a function spends in itself is in its other rows already.
            let cost = if call.callee == call.caller { call.entering } else { call.cost };
            all[position].callees.push((call.callee, cost));
        }
    }
    for list in all.iter_mut().flat_map(|one| [&mut one.callers, &mut one.callees]) {
        list.sort_by_key(|(_, cost)| Reverse(cost[metric]));
    }
    all
}
