//! A report as JSON, with the rows that the tables would have.

use std::{collections::BTreeMap, io};

use serde::Serialize;
use xhprof_analysis::{
    Finding, Presence,
    io::{Operation, Part, Site},
    lines::has_lines,
};
use xhprof_profile::{
    Capture, Cost, FunctionId, Heap, IoKind, Line, Metric, Metrics, Mode, file::RunFacts,
};

use super::{Body, Report, timeline::TimelineJson};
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
    capture: Capture,
    total: CostJson,
    /// Summed over the runs.
    peak_memory: Option<PeakJson>,
    split: Option<Vec<PartJson>>,
    last_seen: Option<Presence>,
    findings: Vec<Finding>,
    #[serde(flatten)]
    body: BodyJson,
}

#[derive(Serialize)]
struct PartJson {
    kind: Part,
    wall_ns: i64,
    percent: u32,
    count: Option<i64>,
}

#[derive(Serialize)]
struct PeakJson {
    bytes: i64,
    is_lower_bound: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
enum BodyJson {
    Top {
        functions: Vec<FiguresJson>,
        lines: Vec<LineJson>,
        repeated_queries: Vec<OperationJson>,
        repeated_io: Vec<OperationJson>,
        slow_io: Vec<OperationJson>,
    },
    Tree {
        estimated: bool,
        tree: Vec<BranchJson>,
    },
    Functions {
        functions: Vec<NeighboursJson>,
    },
    Queries {
        queries: Vec<OperationJson>,
    },
    Io {
        io: Vec<OperationJson>,
    },
    Lines {
        lines: Vec<LineJson>,
    },
    Timeline(TimelineJson),
    Holders {
        bytes: i64,
        is_complete: bool,
        holders: Vec<HolderJson>,
        classes: Vec<ClassJson>,
        usage: Vec<(u64, i64)>,
    },
}

#[derive(Serialize)]
struct LineJson {
    #[serde(flatten)]
    row: FiguresJson,
    number: Option<u32>,
}

#[derive(Serialize)]
struct HolderJson {
    name: String,
    elements: Option<u64>,
    class: Option<String>,
    bytes: i64,
    allocated_in: Option<FunctionJson>,
    allocated_line: Option<u32>,
}

#[derive(Serialize)]
struct ClassJson {
    name: String,
    objects: u64,
    bytes: i64,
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
struct OperationJson {
    kind: IoKind,
    shape: String,
    cost: CostJson,
    most_in_a_run: i64,
    statuses: BTreeMap<u16, i64>,
    issuers: Vec<IssuerJson>,
}

#[derive(Serialize)]
struct IssuerJson {
    #[serde(flatten)]
    call: CallJson,
    call_line: Option<u32>,
    looped_in: Option<FunctionJson>,
    loop_line: Option<u32>,
}

impl Report<'_> {
    pub fn print_json(&self) -> io::Result<()> {
        let figures = |id| self.row(id, self.figures[id].own, self.figures[id].inclusive);
        let calls = |calls: &[(FunctionId, Cost)]| {
            calls.iter().take(self.rows).map(|&(id, cost)| self.call(id, cost)).collect()
        };
        let body = match &self.body {
            Body::Top { functions, lines, repeated, slow, .. } => BodyJson::Top {
                functions: functions.iter().copied().take(self.rows).map(figures).collect(),
                lines: self.lines(lines.iter().take(self.rows)),
                repeated_queries: self
                    .operations(repeated.iter().copied().filter(|one| one.is_query())),
                repeated_io: self
                    .operations(repeated.iter().copied().filter(|one| !one.is_query())),
                slow_io: self.operations(slow.iter().copied()),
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
            Body::Queries(queries) => {
                BodyJson::Queries { queries: self.operations(queries.iter().copied()) }
            }
            Body::Io(all) => BodyJson::Io { io: self.operations(all.iter().copied()) },
            Body::Lines(lines) => {
                BodyJson::Lines { lines: self.lines(lines.iter().take(self.rows)) }
            }
            Body::Listings(all) => {
                BodyJson::Lines { lines: self.lines(all.iter().flat_map(|(_, lines)| lines)) }
            }
            Body::Timeline(chart, waterfall) => {
                BodyJson::Timeline(TimelineJson::new(chart, waterfall))
            }
            Body::Holders => self.holders(self.profile.heap.clone().unwrap_or_default()),
        };
        terminal::print_json(&Document {
            mode: self.profile.mode,
            runs: self.sum.processes,
            commands: self.sum.runs,
            skipped: self.skipped,
            run: self.profile.run.clone().into(),
            capture: self.profile.capture.clone(),
            total: self.cost(Cost::from_fn(|metric| self.sum.totals.of(metric).unwrap_or(0))),
            peak_memory: self
                .sum
                .totals
                .peak_memory
                .map(|peak| PeakJson { bytes: peak.at_least, is_lower_bound: !peak.is_exact() }),
            split: self.sum.totals.split.map(|split| {
                let part = |(kind, percent): (Part, u32)| {
                    let count = kind.io().and_then(|kind| self.sum.totals.count(kind));
                    PartJson { kind, wall_ns: split.time(kind), percent, count }
                };
                Part::ALL.into_iter().zip(split.percents()).map(part).collect()
            }),
            last_seen: Presence::new(self.profile),
            findings: self.findings.clone(),
            body,
        })
    }

    fn lines<'a>(&self, lines: impl Iterator<Item = &'a Line>) -> Vec<LineJson> {
        let metrics: Metrics =
            Metric::ALL.into_iter().filter(|&metric| has_lines(self.profile, metric)).collect();
        let describe = |line: &Line| LineJson {
            row: FiguresJson {
                function: self.function(line.function),
                own: CostJson(line.own, metrics),
                inclusive: CostJson(line.inclusive, metrics),
            },
            number: Some(line.number).filter(|&number| number > 0),
        };
        lines.map(describe).collect()
    }

    fn holders(&self, Heap { bytes, is_complete, holders, classes, usage }: Heap) -> BodyJson {
        let holders = holders.into_iter().take(self.rows).map(|holder| HolderJson {
            name: holder.name.to_string(),
            elements: holder.elements,
            class: holder.class.map(|class| class.to_string()),
            bytes: holder.bytes,
            allocated_in: holder.origin.map(|(id, _)| self.function(id)),
            allocated_line: holder.origin.map(|(_, line)| line).filter(|&line| line > 0),
        });
        let classes = classes.into_iter().take(self.rows).map(|class| ClassJson {
            name: class.name.to_string(),
            objects: class.objects,
            bytes: class.bytes,
        });
        BodyJson::Holders {
            bytes,
            is_complete,
            holders: holders.collect(),
            classes: classes.collect(),
            usage,
        }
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

    fn operations<'a>(&self, all: impl IntoIterator<Item = &'a Operation>) -> Vec<OperationJson> {
        let counted = self.sum.totals.io.map(|_| Metric::Calls);
        let line = |site: Site| Some(site.line).filter(|&line| line > 0);
        // Only a query has a function of its own in the tree, and so its other metrics.
        let cost = |count, wall, query: Option<FunctionId>| {
            let others = self.profile.metrics.iter().filter(|_| query.is_some());
            let in_tree = query.map(|id| self.figures[id].inclusive).unwrap_or_default();
            let metrics = others.chain(counted).chain([Metric::Wall]).collect();
            CostJson(in_tree.with(Metric::Calls, count).with(Metric::Wall, wall), metrics)
        };
        let describe = |operation: &Operation| OperationJson {
            kind: operation.kind,
            shape: operation.label.to_string(),
            cost: cost(
                operation.count,
                operation.wall,
                operation.is_query().then_some(operation.function),
            ),
            most_in_a_run: self.sum.repeats.most(self.profile, operation),
            statuses: operation.statuses.clone(),
            issuers: (operation.issuers.iter())
                .map(|issuer| IssuerJson {
                    call: CallJson {
                        function: self.function(issuer.site.function),
                        cost: cost(issuer.count, issuer.wall, None),
                    },
                    call_line: line(issuer.site),
                    looped_in: issuer.repeated_by.map(|site| self.function(site.function)),
                    loop_line: issuer.repeated_by.and_then(line),
                })
                .collect(),
        };
        all.into_iter().take(self.rows).map(describe).collect()
    }
}
