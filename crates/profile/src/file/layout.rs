//! The file's tables, and their way to and from the model.

use std::borrow::Cow;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::{
    columns::{column, row_count},
    error::{Error, require},
    facts::RunFacts,
    heap::HeapFacts,
    io::IoTables,
    timeline::{LastSeenFacts, SpanTables},
};
use crate::{
    Capture, Cost, Detail, DetailKind, Dialect, Edge, Frame, Function, FunctionId, Functions, Kind,
    Line, Metric, Metrics, Mode, Node, NodeId, Profile, Run, SampleRun, Samples, Text, guess,
};

const MAX_PATH_BYTES: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
pub(super) struct Document<'a> {
    pub(super) xhprof_format: u32,
    mode: Mode,
    metrics: Vec<Metric>,
    #[serde(default)]
    capture: Capture,
    pub(super) run: RunFacts,
    files: Vec<Cow<'a, Text>>,
    #[serde(default)]
    kinds: Vec<Kind>,
    functions: FunctionColumns<'a>,
    #[serde(default)]
    details: DetailColumns,
    #[serde(default)]
    compiled_names: Vec<(u32, Cow<'a, Text>)>,
    /// `tree.rs` writes it.
    #[serde(skip_serializing)]
    tree: TreeColumns,
    folded_edges: EdgeColumns,
    io: Option<IoTables>,
    lines: Option<LineColumns>,
    heap: Option<HeapFacts>,
    spans: Option<SpanTables>,
    last_seen: Option<LastSeenFacts>,
    #[serde(rename = "timeline")]
    samples: Option<SampleColumns>,
}

#[derive(Serialize, Deserialize)]
struct FunctionColumns<'a> {
    name: Vec<Cow<'a, Text>>,
    detail: Vec<Option<Cow<'a, Text>>>,
    file: Vec<Option<u32>>,
    line: Vec<u32>,
    #[serde(default)]
    kind: Vec<u8>,
}

/// A row for each function that has a detail.
#[derive(Default, Serialize, Deserialize)]
struct DetailColumns {
    function: Vec<u32>,
    kind: Vec<DetailName>,
    dialect: Vec<Option<Dialect>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum DetailName {
    Sql,
    Url,
    Key,
    Hidden,
    Overflow,
}

impl DetailColumns {
    fn new(functions: &[Function]) -> Self {
        let mut columns = Self::default();
        for (function, index) in functions.iter().zip(0..) {
            let Some(detail) = &function.detail else { continue };
            let (name, dialect) = match detail.kind {
                DetailKind::Sql(dialect) => (DetailName::Sql, Some(dialect)),
                DetailKind::Url => (DetailName::Url, None),
                DetailKind::Key => (DetailName::Key, None),
                DetailKind::Hidden => (DetailName::Hidden, None),
                DetailKind::Overflow => (DetailName::Overflow, None),
            };
            columns.function.push(index);
            columns.kind.push(name);
            columns.dialect.push(dialect);
        }
        columns
    }

    fn apply(&self, functions: &mut [Function]) -> Result<(), Error> {
        for row in 0..row_count(&[self.function.len(), self.kind.len(), self.dialect.len()], &[])? {
            let function = functions.get_mut(self.function[row] as usize);
            let detail = function.and_then(|function| function.detail.as_mut());
            detail.ok_or(Error::Invalid("a detail's kind names no known detail"))?.kind = match self
                .kind[row]
            {
                DetailName::Sql => DetailKind::Sql(self.dialect[row].unwrap_or(Dialect::Unknown)),
                DetailName::Url => DetailKind::Url,
                DetailName::Key => DetailKind::Key,
                DetailName::Hidden => DetailKind::Hidden,
                DetailName::Overflow => DetailKind::Overflow,
            };
        }
        Ok(())
    }
}

#[derive(Default, Deserialize)]
struct TreeColumns {
    parent: Vec<u32>,
    function: Vec<u32>,
    costs: CostColumns,
}

#[derive(Serialize, Deserialize)]
struct EdgeColumns {
    caller: Vec<u32>,
    caller_level: Vec<u32>,
    callee: Vec<u32>,
    callee_level: Vec<u32>,
    reentrant: Vec<bool>,
    costs: CostColumns,
}

#[derive(Serialize, Deserialize)]
struct LineColumns {
    function: Vec<u32>,
    line: Vec<u32>,
    costs: CostColumns,
    inclusive: CostColumns,
}

#[derive(Serialize, Deserialize)]
struct SampleColumns {
    interval_us: u64,
    depth: u32,
    dropped: u64,
    first_tick: Vec<u64>,
    count: Vec<u32>,
    node: Vec<u32>,
}

/// One column for each of the document's metrics, in their order.
type CostColumns = Vec<Vec<i64>>;

fn cost_columns<Row>(rows: &[Row], metrics: Metrics, cost: impl Fn(&Row) -> &Cost) -> CostColumns {
    metrics.iter().map(|metric| column(rows, |row| cost(row)[metric])).collect()
}

impl<'a> Document<'a> {
    pub(super) fn new(xhprof_format: u32, profile: &'a Profile) -> Self {
        let Profile { folded_edges: edges, metrics, .. } = profile;
        let functions = profile.functions.as_slice();
        let mut files = Vec::new();
        let mut file_indices = HashMap::new();
        let file = column(functions, |function| {
            let file = function.file.as_ref()?;
            Some(*file_indices.entry(file).or_insert_with(|| {
                files.push(Cow::Borrowed(file));
                files.len() as u32 - 1
            }))
        });
        let mut kinds = Vec::new();
        let kind = column(functions, |function| {
            kinds.iter().position(|&kind| kind == function.kind).unwrap_or_else(|| {
                kinds.push(function.kind);
                kinds.len() - 1
            }) as u8
        });
        Self {
            xhprof_format,
            mode: profile.mode,
            metrics: metrics.iter().collect(),
            capture: profile.capture.clone(),
            run: profile.run.clone().into(),
            files,
            kinds,
            details: DetailColumns::new(functions),
            compiled_names: ((0..).zip(functions))
                .filter_map(|(id, function)| {
                    Some((id, Cow::Borrowed(function.compiled_name.as_ref()?)))
                })
                .collect(),
            lines: Some(&profile.lines).filter(|lines| !lines.is_empty()).map(|lines| {
                LineColumns {
                    function: column(lines, |line| line.function.0),
                    line: column(lines, |line| line.number),
                    costs: cost_columns(lines, *metrics, |line| &line.own),
                    inclusive: cost_columns(lines, *metrics, |line| &line.inclusive),
                }
            }),
            heap: profile.heap.as_ref().map(HeapFacts::new),
            io: profile.capture.io.then(|| IoTables::new(&profile.io)),
            functions: FunctionColumns {
                name: column(functions, |function| Cow::Borrowed(&function.name)),
                detail: column(functions, |function| function.detail_text().map(Cow::Borrowed)),
                file,
                line: column(functions, |function| function.line),
                kind,
            },
            tree: TreeColumns::default(),
            folded_edges: EdgeColumns {
                caller: column(edges, |edge| edge.caller.function.0),
                caller_level: column(edges, |edge| edge.caller.level),
                callee: column(edges, |edge| edge.callee.function.0),
                callee_level: column(edges, |edge| edge.callee.level),
                reentrant: column(edges, |edge| edge.reentrant),
                costs: cost_columns(edges, *metrics, |edge| &edge.cost),
            },
            spans: profile.timeline.as_ref().map(SpanTables::new),
            last_seen: profile.last_seen.as_ref().map(LastSeenFacts::new),
            samples: profile.samples.as_ref().map(|samples| SampleColumns {
                interval_us: samples.interval_us,
                depth: samples.depth,
                dropped: samples.dropped,
                first_tick: column(&samples.runs, |run| run.first_tick),
                count: column(&samples.runs, |run| run.count),
                node: column(&samples.runs, |run| run.node.0),
            }),
        }
    }
}

impl Document<'_> {
    pub(super) fn into_profile(mut self) -> Result<Profile, Error> {
        let mut functions = self.bare_functions()?;
        row_count(&[functions.len(), self.functions.kind.len()], &[])?;
        for (function, &index) in functions.iter_mut().zip(&self.functions.kind) {
            let kind = self.kinds.get(usize::from(index));
            function.kind = *kind.ok_or(Error::Invalid("a function names no known kind"))?;
        }
        self.details.apply(&mut functions)?;
        for (id, name) in &self.compiled_names {
            let unknown = Error::Invalid("a compiled name belongs to no known function");
            functions.get_mut(*id as usize).ok_or(unknown)?.compiled_name =
                Some(name.as_ref().clone());
        }
        let io = self.io.as_ref().map(|tables| tables.read(functions.len())).transpose()?;
        let last_seen = self.last_seen.take().map(|seen| seen.read(functions.len())).transpose()?;
        let spans = self.spans.take();
        let mut profile = Profile { last_seen, ..self.into_profile_with(functions)? };
        profile.capture.io = io.is_some();
        profile.io = io.unwrap_or_else(|| guess::io(&profile));
        profile.timeline = spans.map(|spans| spans.read(&profile)).transpose()?;
        Ok(profile)
    }

    pub(super) fn into_profile_with(self, listed: Vec<Function>) -> Result<Profile, Error> {
        let costs = [&self.tree.costs, &self.folded_edges.costs];
        require(
            costs.iter().all(|costs| costs.len() == self.metrics.len()),
            "the cost columns do not match the metrics",
        )?;
        let mut functions = Functions::default();
        require(listed.len() >= functions.as_slice().len(), "the reserved functions are missing")?;
        for (row, function) in listed.into_iter().enumerate() {
            let id = functions.intern(function);
            require(id.index() == row, "a function is listed twice or out of place")?;
        }
        let (nodes, folded_edges) = (self.read_nodes()?, self.read_edges()?);
        let samples =
            self.samples.as_ref().map(|columns| self.read_samples(columns)).transpose()?;
        let lines =
            self.lines.as_ref().map_or(Ok(Vec::new()), |columns| self.read_lines(columns))?;
        let heap = self.heap.map(|heap| heap.read(functions.as_slice().len())).transpose()?;
        let run = Run::from(self.run);
        let are_shares =
            [run.rate, run.mode_share].iter().all(|&share| share > 0.0 && share <= 1.0);
        require(are_shares, "the rate is not above 0 and at most 1")?;
        let (mode, metrics) = (self.mode, self.metrics.into_iter().collect());
        Ok(Profile {
            capture: self.capture,
            run,
            folded_edges,
            lines,
            heap,
            samples,
            ..Profile::new(mode, metrics, functions, nodes)
        })
    }

    /// Without their kinds, and those of their details.
    pub(super) fn bare_functions(&self) -> Result<Vec<Function>, Error> {
        let FunctionColumns { name, detail, file, line, .. } = &self.functions;
        let rows = row_count(&[name.len(), detail.len(), file.len(), line.len()], &[])?;
        // Each function gets its own copy of a path that the file states once.
        let paths = file.iter().flatten().filter_map(|&index| self.files.get(index as usize));
        require(
            paths.map(|path| path.len() as u64).sum::<u64>() <= MAX_PATH_BYTES,
            "the functions' paths add up to more than 256 MiB",
        )?;
        let function = |row: usize| {
            let unknown = || Error::Invalid("a function names no known file");
            let path = file[row].map(|index| self.files.get(index as usize).ok_or_else(unknown));
            let text = detail[row].as_deref().cloned();
            Ok(Function {
                name: name[row].as_ref().clone(),
                compiled_name: None,
                kind: Kind::Unknown,
                detail: text.map(|text| Detail { kind: DetailKind::Hidden, text }),
                file: path.transpose()?.map(|path| path.as_ref().clone()),
                line: line[row],
            })
        };
        (0..rows).map(function).collect()
    }

    fn read_nodes(&self) -> Result<Vec<Node>, Error> {
        let TreeColumns { parent, function, costs } = &self.tree;
        let rows = row_count(&[parent.len(), function.len()], costs)?;
        require(
            rows > 0 && parent[0] == 0 && function[0] == 0,
            "the tree does not start at main()",
        )?;
        let mut nodes = Vec::with_capacity(rows);
        for row in 0..rows {
            require(row == 0 || (parent[row] as usize) < row, "a node precedes its parent")?;
            nodes.push(Node {
                parent: NodeId(parent[row]),
                function: self.function_id(function[row])?,
                cost: self.cost(costs, row),
            });
        }
        Ok(nodes)
    }

    fn read_edges(&self) -> Result<Vec<Edge>, Error> {
        let EdgeColumns { caller, caller_level, callee, callee_level, reentrant, costs } =
            &self.folded_edges;
        let lengths =
            [caller.len(), caller_level.len(), callee.len(), callee_level.len(), reentrant.len()];
        let frame =
            |function, level| self.function_id(function).map(|function| Frame { function, level });
        (0..row_count(&lengths, costs)?)
            .map(|row| {
                Ok(Edge {
                    caller: frame(caller[row], caller_level[row])?,
                    callee: frame(callee[row], callee_level[row])?,
                    reentrant: reentrant[row],
                    cost: self.cost(costs, row),
                })
            })
            .collect()
    }

    fn read_lines(&self, columns: &LineColumns) -> Result<Vec<Line>, Error> {
        let LineColumns { function, line, costs, inclusive } = columns;
        let has_each_metric =
            [costs, inclusive].iter().all(|costs| costs.len() == self.metrics.len());
        require(has_each_metric, "the cost columns do not match the metrics")?;
        let rows = row_count(&[row_count(&[function.len()], costs)?, line.len()], inclusive)?;
        let read = |row: usize| {
            let (own, inclusive) = (self.cost(costs, row), self.cost(inclusive, row));
            Ok(Line {
                function: self.function_id(function[row])?,
                number: line[row],
                own,
                inclusive,
            })
        };
        (0..rows).map(read).collect()
    }

    fn read_samples(&self, columns: &SampleColumns) -> Result<Samples, Error> {
        let &SampleColumns { interval_us, depth, dropped, ref first_tick, ref count, ref node } =
            columns;
        let rows = row_count(&[first_tick.len(), count.len(), node.len()], &[])?;
        require(interval_us > 0 && depth > 0, "the sampling interval or depth is zero")?;
        require(
            node.iter().all(|&id| (id as usize) < self.tree.parent.len()),
            "a sample names no known node",
        )?;
        require(
            count.iter().map(|&count| u64::from(count)).sum::<u64>() <= Samples::MAX_SAMPLES,
            "the timeline has more samples than the format allows",
        )?;
        let runs = (0..rows)
            .map(|row| SampleRun {
                first_tick: first_tick[row],
                count: count[row],
                node: NodeId(node[row]),
            })
            .collect();
        Ok(Samples { interval_us, depth, runs, dropped })
    }

    fn function_id(&self, index: u32) -> Result<FunctionId, Error> {
        require((index as usize) < self.functions.name.len(), "a call names no known function")?;
        Ok(FunctionId(index))
    }

    fn cost(&self, columns: &CostColumns, row: usize) -> Cost {
        let mut cost = Cost::default();
        for (&metric, column) in self.metrics.iter().zip(columns) {
            cost[metric] = column[row];
        }
        cost
    }
}
