//! Sums runs one at a time, in memory that grows only with the distinct call paths.

use crate::identity::SharedFunctions;
use xhprof_profile::{
    Capture, Collections, Cost, Edge, EdgeTable, End, Frame, FunctionId, IoBuilder, Line,
    LineTable, Metric, Metrics, Mode, NodeId, Profile, Run, TreeBuilder,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("sampled and hierarchical profiles do not mix, since they measure in different ways")]
pub struct MixedModes;

/// The mode of several runs, and the metrics that all of them measured.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Measured(pub(crate) Option<(Mode, Metrics)>);

impl Measured {
    pub(crate) fn add(&mut self, mode: Mode, metrics: Metrics) -> Result<(), MixedModes> {
        let (known_mode, shared) = self.0.get_or_insert((mode, metrics));
        if *known_mode != mode {
            return Err(MixedModes);
        }
        *shared = shared.iter().filter(|&metric| metrics.contains(metric)).collect();
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub struct Merger {
    measured: Measured,
    facts: Option<(Run, Capture)>,
    runs: usize,
    functions: SharedFunctions,
    tree: TreeBuilder,
    edges: EdgeTable,
    io: IoBuilder,
    lines: LineTable,
    rounding: fastrand::Rng,
}

impl Default for Merger {
    fn default() -> Self {
        Self {
            measured: Measured::default(),
            facts: None,
            runs: 0,
            functions: SharedFunctions::default(),
            tree: TreeBuilder::default(),
            edges: EdgeTable::default(),
            io: IoBuilder::default(),
            lines: LineTable::default(),
            rounding: fastrand::Rng::with_seed(0),
        }
    }
}

impl Merger {
    pub fn add(&mut self, profile: &Profile) -> Result<(), MixedModes> {
        self.adopt(profile).map(drop)
    }

    /// Adds the run, and returns the shared id of each of its functions.
    pub(crate) fn adopt(&mut self, profile: &Profile) -> Result<Vec<FunctionId>, MixedModes> {
        let function_ids = self.add_tree(profile, 1.0)?;
        self.io.merge(&profile.io, &function_ids);
        for line in &profile.lines {
            self.lines.add(Line { function: function_ids[line.function.index()], ..*line });
        }
        Ok(function_ids)
    }

    /// Counts the run `weight` times: `1.0 / rate` estimates all traffic from the runs drawn.
    /// It adds the tree, and not the I/O or the lines. A refused run changes nothing.
    pub fn add_weighted(&mut self, profile: &Profile, weight: f64) -> Result<(), MixedModes> {
        self.add_tree(profile, weight).map(drop)
    }

    /// Returns the shared id of each of the run's functions.
    fn add_tree(&mut self, profile: &Profile, weight: f64) -> Result<Vec<FunctionId>, MixedModes> {
        self.measured.add(profile.mode, profile.metrics)?;
        self.runs += 1;
        match &mut self.facts {
            Some((run, capture)) => {
                keep_shared_facts(run, &profile.run);
                keep_shared_capture(capture, &profile.capture);
            }
            None => self.facts = Some((profile.run.clone(), profile.capture.clone())),
        }

        let function_ids = self.functions.adopt(&profile.functions);
        let mut node_ids: Vec<NodeId> = Vec::with_capacity(profile.nodes.len());
        for node in &profile.nodes {
            let id = node_ids.get(node.parent.index()).map_or(NodeId::ROOT, |&parent| {
                self.tree.child(parent, function_ids[node.function.index()])
            });
            self.tree.charge(id, scale(node.cost, weight, &mut self.rounding));
            node_ids.push(id);
        }

        let shared =
            |frame: Frame| Frame { function: function_ids[frame.function.index()], ..frame };
        for edge in &profile.folded_edges {
            self.edges.add(Edge {
                caller: shared(edge.caller),
                callee: shared(edge.callee),
                reentrant: edge.reentrant,
                cost: scale(edge.cost, weight, &mut self.rounding),
            });
        }
        Ok(function_ids)
    }

    pub fn runs(&self) -> usize {
        self.runs
    }

    /// The sum, with the metrics and facts that all runs share. `None` without runs.
    pub fn finish(self) -> Option<Profile> {
        let (mode, metrics) = self.measured.0?;
        let mut nodes = self.tree.into_nodes();
        let mut folded_edges = self.edges.into_edges();
        let mut lines = self.lines.lines;
        for metric in Metric::ALL.into_iter().filter(|&metric| !metrics.contains(metric)) {
            lines.iter_mut().for_each(|line| (line.own[metric], line.inclusive[metric]) = (0, 0));
            nodes.iter_mut().for_each(|node| node.cost[metric] = 0);
            folded_edges.iter_mut().for_each(|edge| edge.cost[metric] = 0);
        }
        let (run, capture) = self.facts?;
        Some(Profile {
            run,
            capture,
            folded_edges,
            io: self.io.finish(),
            lines,
            ..Profile::new(mode, metrics, self.functions.functions, nodes)
        })
    }
}

/// Rounds up as often as the fraction says, so that many single calls of weight 2.5 stay unbiased.
fn scale(mut cost: Cost, weight: f64, rounding: &mut fastrand::Rng) -> Cost {
    if weight != 1.0 {
        let offset = rounding.f64();
        for metric in Metric::ALL {
            let exact = cost[metric] as f64 * weight;
            cost[metric] = (exact.floor() + f64::from(offset < exact - exact.floor())) as i64;
        }
    }
    cost
}

fn keep_if_equal<T: PartialEq + Default>(merged: &mut T, other: &T) {
    if merged != other {
        *merged = T::default();
    }
}

/// The sum lacks whatever any run lacks.
fn keep_shared_capture(merged: &mut Capture, capture: &Capture) {
    keep_if_equal(&mut merged.builtins, &capture.builtins);
    merged.io &= capture.io;
    merged.jit |= capture.jit;
    merged.no_heap = merged.no_heap.take().or_else(|| capture.no_heap.clone());
    keep_if_equal(&mut merged.details, &capture.details);
    keep_if_equal(&mut merged.interval_us, &capture.interval_us);
    keep_if_equal(&mut merged.opcache, &capture.opcache);
    keep_if_equal(&mut merged.hooks, &capture.hooks);
    merged.ignored.extend_from_slice(&capture.ignored);
    merged.ignored.sort_unstable();
    merged.ignored.dedup();
    if merged.flaws.is_empty() {
        merged.flaws.clone_from(&capture.flaws);
    }
}

/// The merged run starts with the earliest one and lasts as long as all together.
fn keep_shared_facts(merged: &mut Run, run: &Run) {
    keep_if_equal(&mut merged.command, &run.command);
    keep_if_equal(&mut merged.parent_pid, &run.parent_pid);
    keep_if_equal(&mut merged.id, &run.id);
    keep_if_equal(&mut merged.host, &run.host);
    keep_if_equal(&mut merged.pid, &run.pid);
    keep_if_equal(&mut merged.php_version, &run.php_version);
    keep_if_equal(&mut merged.script, &run.script);
    keep_if_equal(&mut merged.method, &run.method);
    keep_if_equal(&mut merged.url, &run.url);
    keep_if_equal(&mut merged.status, &run.status);
    // Without a URL it would read as a command's exit status.
    merged.status.take_if(|_| merged.url.is_none() && run.url.is_some());
    keep_if_equal(&mut merged.part, &run.part);
    keep_if_equal(&mut merged.reason, &run.reason);
    keep_if_equal(&mut merged.min_duration_us, &run.min_duration_us);
    merged.labels.retain(|(name, value)| run.label(name) == Some(value));
    let known_starts = [merged.started_us, run.started_us].into_iter().filter(|&time| time > 0);
    merged.started_us = known_starts.min().unwrap_or(0);
    merged.duration_us = merged.duration_us.saturating_add(run.duration_us);
    merged.cpu_us = merged.cpu_us.zip(run.cpu_us).map(|(a, b)| a.saturating_add(b));
    merged.gc = merged.gc.into_iter().chain(run.gc).reduce(Collections::plus);
    keep_if_equal(&mut merged.memory_limit, &run.memory_limit);
    (merged.response_us, merged.peak) = (None, None);
    // The end that says most about what is missing stays.
    let gravity = |end: &End| match end {
        End::Normal | End::Unknown => 0,
        End::Flushed => 1,
        End::Fatal { .. } => 2,
        _ => 3,
    };
    if !merged.end.is_cut_short() && !run.end.is_cut_short() {
        keep_if_equal(&mut merged.end, &run.end);
    } else if gravity(&run.end) >= gravity(&merged.end) {
        merged.end = run.end.clone();
    }
}
