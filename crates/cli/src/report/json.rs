//! A report as JSON, with the rows that the tables would have.

use std::io;

use serde::Serialize;
use xhprof_analysis::Query;
use xhprof_profile::{
    Cost, FunctionId, Mode,
    file::{CaptureFacts, RunFacts},
};

use super::{Body, Report};
use crate::{
    json::{CostJson, FunctionJson},
    terminal,
};

#[derive(Serialize)]
struct Document {
    mode: Mode,
    runs: usize,
    /// Runs that are processes of one command count once here.
    commands: usize,
    skipped: usize,
    run: RunFacts,
    capture: CaptureFacts,
    total: CostJson,
    /// Summed over the runs.
    peak_memory: Option<PeakJson>,
    #[serde(flatten)]
    body: BodyJson,
}

#[derive(Serialize)]
struct PeakJson {
    bytes: i64,
    is_lower_bound: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
enum BodyJson {
    Top { functions: Vec<FiguresJson>, repeated_queries: Vec<QueryJson> },
    Tree { estimated: bool, tree: Vec<BranchJson> },
    Functions { functions: Vec<NeighboursJson> },
    Queries { queries: Vec<QueryJson> },
}

#[derive(Serialize)]
struct FiguresJson {
    #[serde(flatten)]
    function: FunctionJson,
    #[serde(rename = "self")]
    own: CostJson,
    inclusive: CostJson,
}

#[derive(Serialize)]
struct BranchJson {
    depth: usize,
    #[serde(flatten)]
    row: FiguresJson,
}

#[derive(Serialize)]
struct NeighboursJson {
    #[serde(flatten)]
    row: FiguresJson,
    callers: Vec<CallJson>,
    callees: Vec<CallJson>,
}

#[derive(Serialize)]
struct CallJson {
    #[serde(flatten)]
    function: FunctionJson,
    cost: CostJson,
}

#[derive(Serialize)]
struct QueryJson {
    shape: String,
    cost: CostJson,
    most_in_a_run: i64,
    issuers: Vec<IssuerJson>,
}

#[derive(Serialize)]
struct IssuerJson {
    #[serde(flatten)]
    call: CallJson,
    looped_in: Option<FunctionJson>,
}

impl Report<'_> {
    pub fn print_json(&self) -> io::Result<()> {
        let figures = |id| self.row(id, self.figures[id].own, self.figures[id].inclusive);
        let calls = |calls: &[(FunctionId, Cost)]| {
            calls.iter().take(self.rows).map(|&(id, cost)| self.call(id, cost)).collect()
        };
        let body = match &self.body {
            Body::Top { functions, repeated, .. } => BodyJson::Top {
                functions: functions.iter().copied().take(self.rows).map(figures).collect(),
                repeated_queries: self.queries(repeated),
            },
            Body::Tree { rows, estimated, .. } => BodyJson::Tree {
                estimated: *estimated,
                tree: (rows.iter())
                    .map(|row| BranchJson {
                        depth: row.depth,
                        row: self.row(row.function, row.own, row.inclusive),
                    })
                    .collect(),
            },
            Body::Functions(all) => BodyJson::Functions {
                functions: (all.iter())
                    .map(|one| NeighboursJson {
                        row: figures(one.function),
                        callers: calls(&one.callers),
                        callees: calls(&one.callees),
                    })
                    .collect(),
            },
            Body::Queries(queries) => BodyJson::Queries { queries: self.queries(queries) },
        };
        terminal::print_json(&Document {
            mode: self.profile.mode,
            runs: self.sum.processes,
            commands: self.sum.runs,
            skipped: self.skipped,
            run: self.profile.run.clone().into(),
            capture: self.profile.capture.clone().into(),
            total: self.cost(Cost::from_fn(|metric| self.sum.totals.of(metric).unwrap_or(0))),
            peak_memory: self
                .sum
                .totals
                .peak_memory
                .map(|peak| PeakJson { bytes: peak.at_least, is_lower_bound: !peak.is_exact() }),
            body,
        })
    }

    fn cost(&self, cost: Cost) -> CostJson {
        CostJson(cost, self.profile.metrics)
    }

    fn function(&self, id: FunctionId) -> FunctionJson {
        (&self.profile.functions[id]).into()
    }

    fn row(&self, id: FunctionId, own: Cost, inclusive: Cost) -> FiguresJson {
        FiguresJson {
            function: self.function(id),
            own: self.cost(own),
            inclusive: self.cost(inclusive),
        }
    }

    fn call(&self, id: FunctionId, cost: Cost) -> CallJson {
        CallJson { function: self.function(id), cost: self.cost(cost) }
    }

    fn queries(&self, queries: &[Query]) -> Vec<QueryJson> {
        let describe = |query: &Query| QueryJson {
            shape: query.shape.to_string(),
            cost: self.cost(query.cost),
            most_in_a_run: self.sum.repeats.most(query),
            issuers: (query.issuers.iter())
                .map(|issuer| IssuerJson {
                    call: self.call(issuer.caller, issuer.cost),
                    looped_in: issuer.looped_in.map(|id| self.function(id)),
                })
                .collect(),
        };
        queries.iter().take(self.rows).map(describe).collect()
    }
}
