//! The hierarchical classic array: `caller==>callee` keys with inclusive costs.

use std::sync::LazyLock;

use bstr::{ByteSlice, Finder};
use hashbrown::HashSet;
use xhprof_analysis::repair;
use xhprof_profile::{
    Capture, Cost, Edge, EdgeTable, Frame, FunctionId, Metric, Metrics, Mode, Node, NodeId,
    Profile, Run, classic::ARROW,
};

use super::{
    Error,
    names::{Names, split_detail},
    tideways,
};

/// The value of one entry. Averaged runs have fractions.
#[derive(Default)]
pub(super) struct Measures {
    values: [Option<f64>; Metric::COUNT],
    /// The oldest files split CPU time into `ut` and `st`.
    user_and_system: Option<f64>,
}

impl Measures {
    /// Metrics that xhprof does not know, such as `samples`, are left out.
    pub(super) fn set(&mut self, key: &[u8], value: f64) {
        if let Some(metric) =
            Metric::ALL.iter().find(|metric| metric.definition().classic_key.as_bytes() == key)
        {
            self.values[*metric as usize] = Some(value);
        } else if key == b"ut" || key == b"st" {
            *self.user_and_system.get_or_insert(0.0) += value;
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        Metric::ALL.into_iter().all(|metric| self.get(metric).is_none())
    }

    fn get(&self, metric: Metric) -> Option<i64> {
        let value = self.values[metric as usize];
        let value = match metric {
            // An edge that only some of the averaged runs had was still called.
            Metric::Calls => value.map(|calls| if calls > 0.0 { calls.max(1.0) } else { calls }),
            Metric::Wall => value.map(|microseconds| microseconds * 1000.0),
            Metric::Cpu => value.or(self.user_and_system).map(|microseconds| microseconds * 1000.0),
            _ => value,
        };
        value.map(|value| value.round() as i64)
    }
}

#[derive(Default)]
pub(super) struct EdgeImporter {
    names: Names,
    table: EdgeTable,
    main: Option<Cost>,
    /// How many entries have each metric.
    counts: [usize; Metric::COUNT],
    entries: usize,
    has_arrow: bool,
    has_bare_callee: bool,
}

impl EdgeImporter {
    pub(super) fn is_empty(&self) -> bool {
        self.entries == 0
    }

    pub(super) fn add(&mut self, key: &[u8], measures: &Measures) {
        let mut cost = Cost::default();
        for metric in Metric::ALL {
            let value = measures.get(metric);
            self.counts[metric as usize] += usize::from(value.is_some());
            cost[metric] = value.unwrap_or(0);
        }
        self.entries += 1;
        let names = split_key(key);
        self.has_arrow |= names.is_some();
        let (caller, callee) = match names {
            Some((caller, callee)) => (self.names.frame(caller), self.names.frame(callee)),
            None if key == b"main()" => return self.main = Some(cost),
            // tideways_xhprof leaves out `main()==>`.
            None => {
                self.has_bare_callee = true;
                (Frame::default(), self.names.frame(key))
            }
        };
        let reentrant =
            callee.level > 0 || [caller.function, FunctionId::MAIN].contains(&callee.function);
        self.table.add(Edge { caller, callee, reentrant, cost });
    }

    pub(super) fn finish(self, mut run: Run) -> Result<Profile, Error> {
        // `__pruned__()` entries and the `main()` of some profilers lack metrics that others have.
        let metrics: Metrics =
            Metric::ALL.into_iter().filter(|&metric| self.counts[metric as usize] > 0).collect();
        if self.main.is_none() && !self.has_arrow {
            return Err(Error::Foreign);
        }
        if !metrics.contains(metrics.primary()) {
            return Err(Error::Invalid("its entries have no ct, wt or cpu".into()));
        }
        let mut edges = self.table.into_edges();
        if self.has_bare_callee {
            tideways::undo_doubling(&mut edges);
        }
        // On PHP 8, tideways_xhprof ends `main()` at once.
        let is_main_lost = self.main.is_none() || self.has_bare_callee;
        if is_main_lost {
            adopt_orphans(&mut edges, metrics);
        }
        let mut total =
            self.main.unwrap_or(Cost::of(Metric::Calls, metrics.contains(Metric::Calls).into()));
        let callees = cost_of_callees(&edges);
        if self.main.is_none()
            || (is_main_lost && total[metrics.primary()] < callees[metrics.primary()])
        {
            total = callees.with(Metric::Calls, total[Metric::Calls]);
        }
        let flaws = repair(&self.names.functions, &mut edges, &mut total);
        let mut callees = cost_of_callees(&edges);
        for metric in Metric::ALL.into_iter().filter(|metric| metric.is_time()) {
            // Rounding alone can lift the callees a little above their caller.
            match flaws.is_empty() {
                true => callees[metric] = callees[metric].min(total[metric]),
                false => total[metric] = total[metric].max(callees[metric]),
            }
        }
        let mut nodes = vec![Node { cost: total, ..Node::default() }];
        if !edges.is_empty() {
            nodes[0].cost -= callees;
            nodes.push(Node { parent: NodeId::ROOT, function: FunctionId::FOLDED, cost: callees });
        }
        run.duration_us = u64::try_from(total[Metric::Wall] / 1000).unwrap_or(0);
        Ok(Profile {
            run,
            capture: Capture { flaws, ..Capture::default() },
            folded_edges: edges,
            ..Profile::new(Mode::Hierarchical, metrics, self.names.functions, nodes)
        })
    }
}

/// Those of `main()`.
fn cost_of_callees(edges: &[Edge]) -> Cost {
    let mut sum = Cost::default();
    edges
        .iter()
        .filter(|edge| edge.caller == Frame::default())
        .for_each(|edge| sum += edge.cost.without_calls());
    sum
}

/// A caller's detail may itself hold an arrow, which must not start the callee's name.
fn split_key(key: &[u8]) -> Option<(&[u8], &[u8])> {
    static ARROWS: LazyLock<Finder> = LazyLock::new(|| Finder::new(ARROW));
    let at = ARROWS.find(key)?;
    let (caller, callee) = (&key[..at], &key[at + ARROW.len()..]);
    if split_detail(caller).is_some() { key.rsplit_once_str(ARROW) } else { Some((caller, callee)) }
}

/// Where `main()` was lost, it must have called those callers that nobody else called.
fn adopt_orphans(edges: &mut Vec<Edge>, metrics: Metrics) {
    let mut called: HashSet<Frame> = edges.iter().map(|edge| edge.callee).collect();
    called.insert(Frame::default());
    let mut adopted = EdgeTable::default();
    for edge in edges.iter().filter(|edge| !called.contains(&edge.caller)) {
        adopted.add(Edge {
            caller: Frame::default(),
            callee: edge.caller,
            reentrant: false,
            ..*edge
        });
    }
    for mut edge in adopted.into_edges() {
        edge.cost[Metric::Calls] = i64::from(metrics.contains(Metric::Calls));
        edges.push(edge);
    }
}
