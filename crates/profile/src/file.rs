//! The `.xhprof.json` format, which `docs/file-format.md` describes.

use std::{borrow::Cow, io};

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::{
    Cost, Edge, Frame, Function, FunctionId, Functions, Metric, Metrics, Mode, Node, NodeId,
    Profile, Run, SampleRun, Text, Timeline,
};

pub const EXTENSION: &str = ".xhprof.json";
pub const VERSION: u32 = 1;
const MAX_PATH_BYTES: u64 = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "format version {0} is newer than this xhprof, which reads up to {VERSION}; upgrade it"
    )]
    Newer(u32),
    #[error("the file is cut short")]
    Cut,
    #[error("not a valid profile: {0}")]
    Json(serde_json::Error),
    #[error("not a valid profile: {0}")]
    Invalid(&'static str),
}

pub fn write(profile: &Profile, out: impl io::Write) -> io::Result<()> {
    Ok(serde_json::to_writer(out, &Document::from(profile))?)
}

/// Checks every index, so that no code which takes a [`Profile`] has to.
pub fn read(json: &[u8]) -> Result<Profile, Error> {
    #[derive(Deserialize)]
    struct Versioned {
        xhprof_format: u32,
    }
    match serde_json::from_slice::<Document>(json) {
        Ok(document) if document.xhprof_format > VERSION => {
            Err(Error::Newer(document.xhprof_format))
        }
        Ok(document) => document.into_profile(),
        Err(error) if error.is_eof() => Err(Error::Cut),
        Err(error) => Err(match serde_json::from_slice(json) {
            Ok(Versioned { xhprof_format }) if xhprof_format > VERSION => {
                Error::Newer(xhprof_format)
            }
            _ => Error::Json(error),
        }),
    }
}

#[derive(Serialize, Deserialize)]
struct Document<'a> {
    xhprof_format: u32,
    mode: Mode,
    metrics: Vec<Metric>,
    run: Cow<'a, Run>,
    files: Vec<Cow<'a, Text>>,
    functions: FunctionColumns<'a>,
    tree: TreeColumns,
    folded_edges: EdgeColumns,
    timeline: Option<TimelineColumns>,
}

#[derive(Serialize, Deserialize)]
struct FunctionColumns<'a> {
    name: Vec<Cow<'a, Text>>,
    detail: Vec<Option<Cow<'a, Text>>>,
    file: Vec<Option<u32>>,
    line: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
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
struct TimelineColumns {
    interval_us: u64,
    depth: u32,
    dropped: u64,
    first_tick: Vec<u64>,
    count: Vec<u32>,
    node: Vec<u32>,
}

/// One column for each of the document's metrics, in their order.
type CostColumns = Vec<Vec<i64>>;

fn column<'a, Row, Cell>(rows: &'a [Row], cell: impl FnMut(&'a Row) -> Cell) -> Vec<Cell> {
    rows.iter().map(cell).collect()
}

fn cost_columns<Row>(rows: &[Row], metrics: Metrics, cost: impl Fn(&Row) -> &Cost) -> CostColumns {
    metrics.iter().map(|metric| column(rows, |row| cost(row)[metric])).collect()
}

impl<'a> From<&'a Profile> for Document<'a> {
    fn from(profile: &'a Profile) -> Self {
        let Profile { nodes, folded_edges: edges, metrics, .. } = profile;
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
        Self {
            xhprof_format: VERSION,
            mode: profile.mode,
            metrics: metrics.iter().collect(),
            run: Cow::Borrowed(&profile.run),
            files,
            functions: FunctionColumns {
                name: column(functions, |function| Cow::Borrowed(&function.name)),
                detail: column(functions, |function| function.detail.as_ref().map(Cow::Borrowed)),
                file,
                line: column(functions, |function| function.line),
            },
            tree: TreeColumns {
                parent: column(nodes, |node| node.parent.0),
                function: column(nodes, |node| node.function.0),
                costs: cost_columns(nodes, *metrics, |node| &node.cost),
            },
            folded_edges: EdgeColumns {
                caller: column(edges, |edge| edge.caller.function.0),
                caller_level: column(edges, |edge| edge.caller.level),
                callee: column(edges, |edge| edge.callee.function.0),
                callee_level: column(edges, |edge| edge.callee.level),
                reentrant: column(edges, |edge| edge.reentrant),
                costs: cost_columns(edges, *metrics, |edge| &edge.cost),
            },
            timeline: profile.timeline.as_ref().map(|timeline| TimelineColumns {
                interval_us: timeline.interval_us,
                depth: timeline.depth,
                dropped: timeline.dropped,
                first_tick: column(&timeline.runs, |run| run.first_tick),
                count: column(&timeline.runs, |run| run.count),
                node: column(&timeline.runs, |run| run.node.0),
            }),
        }
    }
}

fn require(holds: bool, fault: &'static str) -> Result<(), Error> {
    holds.then_some(()).ok_or(Error::Invalid(fault))
}

/// The length that all columns of one table must share.
fn row_count(lengths: &[usize], costs: &[Vec<i64>]) -> Result<usize, Error> {
    let mut all = lengths.iter().copied().chain(costs.iter().map(Vec::len));
    require(all.all(|length| length == lengths[0]), "a table's columns differ in length")?;
    Ok(lengths[0])
}

impl Document<'_> {
    fn into_profile(self) -> Result<Profile, Error> {
        let run = self.run.as_ref();
        require(run.rate > 0.0 && run.rate <= 1.0, "the rate is not above 0 and at most 1")?;
        require(
            [&self.tree.costs, &self.folded_edges.costs]
                .iter()
                .all(|costs| costs.len() == self.metrics.len()),
            "the cost columns do not match the metrics",
        )?;
        let functions = self.read_functions()?;
        Ok(Profile {
            mode: self.mode,
            metrics: self.metrics.iter().copied().collect(),
            functions,
            nodes: self.read_nodes()?,
            folded_edges: self.read_edges()?,
            timeline: self
                .timeline
                .as_ref()
                .map(|columns| self.read_timeline(columns))
                .transpose()?,
            run: self.run.into_owned(),
        })
    }

    fn read_functions(&self) -> Result<Functions, Error> {
        let FunctionColumns { name, detail, file, line } = &self.functions;
        let rows = row_count(&[name.len(), detail.len(), file.len(), line.len()], &[])?;
        // Each function gets its own copy of a path that the file states once.
        let paths = file.iter().flatten().filter_map(|&index| self.files.get(index as usize));
        require(
            paths.map(|path| path.len() as u64).sum::<u64>() <= MAX_PATH_BYTES,
            "the functions' paths add up to more than 256 MiB",
        )?;
        let mut functions = Functions::default();
        require(rows >= functions.as_slice().len(), "the reserved functions are missing")?;
        for row in 0..rows {
            let path = file[row].map(|index| {
                self.files
                    .get(index as usize)
                    .ok_or(Error::Invalid("a function names no known file"))
            });
            let id = functions.intern(Function {
                name: name[row].as_ref().clone(),
                detail: detail[row].as_deref().cloned(),
                file: path.transpose()?.map(|path| path.as_ref().clone()),
                line: line[row],
            });
            require(id.index() == row, "a function is listed twice or out of place")?;
        }
        Ok(functions)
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

    fn read_timeline(&self, columns: &TimelineColumns) -> Result<Timeline, Error> {
        let &TimelineColumns { interval_us, depth, dropped, ref first_tick, ref count, ref node } =
            columns;
        let rows = row_count(&[first_tick.len(), count.len(), node.len()], &[])?;
        require(interval_us > 0 && depth > 0, "the sampling interval or depth is zero")?;
        require(
            node.iter().all(|&id| (id as usize) < self.tree.parent.len()),
            "a sample names no known node",
        )?;
        require(
            count.iter().map(|&count| u64::from(count)).sum::<u64>() <= Timeline::MAX_SAMPLES,
            "the timeline has more samples than the format allows",
        )?;
        let runs = (0..rows)
            .map(|row| SampleRun {
                first_tick: first_tick[row],
                count: count[row],
                node: NodeId(node[row]),
            })
            .collect();
        Ok(Timeline { interval_us, depth, runs, dropped })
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
