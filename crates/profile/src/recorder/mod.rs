//! Records a call tree from calls and readings that it is told about.
//!
//! The state is the current node and the last reading of each metric. Before every move the
//! caller charges what has passed to the current node, as self cost.

mod fold;
mod open_calls;
mod paths;

use hashbrown::HashMap;

use crate::{
    Cost, EdgeTable, Function, FunctionId, Functions, Metric, Metrics, Mode, NodeId, Profile, Run,
    cost::MicrosecondRounding,
};
use open_calls::OpenCalls;
pub use open_calls::{CallSite, FrameId};
pub use paths::Key;
use paths::Paths;

/// The tree is folded when it has this many call paths. Hash tables grow at seven eighths of a
/// power of two, so one more path would double the largest allocation.
pub const MAX_PATHS: usize = 458_752;

/// Any number that no other live fiber has.
pub type FiberId = usize;

/// A function as [`Recorder::register`] knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Callee {
    function: FunctionId,
    key: Key,
}

/// PHP's heap, in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct MemoryReading {
    pub used: i64,
    pub peak: i64,
}

pub struct Recorder {
    last_ticks: u64,
    calls: OpenCalls,
    paths: Paths,
    last_memory: MemoryReading,
    metrics: Metrics,
    functions: Functions,
    /// By function: the key under which its nodes are found.
    keys: Vec<Key>,
    suspended: HashMap<FiberId, OpenCalls>,
    max_paths: usize,
    fold_at: usize,
    folded_edges: EdgeTable,
    /// What was folded beneath each node, in nanoseconds already.
    folded_costs: Vec<(NodeId, Cost)>,
    rounding: MicrosecondRounding,
}

impl Recorder {
    pub fn new(metrics: Metrics, max_paths: usize) -> Self {
        let functions = Functions::default();
        let keys = (0..functions.as_slice().len() as u32).map(FunctionId).map(Key::of).collect();
        Self {
            last_ticks: 0,
            calls: OpenCalls::under(NodeId::ROOT),
            paths: Paths::new(metrics.contains(Metric::Cpu) || metrics.contains(Metric::Memory)),
            last_memory: MemoryReading::default(),
            metrics,
            functions,
            keys,
            suspended: HashMap::new(),
            max_paths,
            fold_at: max_paths,
            folded_edges: EdgeTable::default(),
            folded_costs: Vec::new(),
            rounding: MicrosecondRounding::default(),
        }
    }

    /// Sets the readings that the first charge counts from.
    pub fn start(&mut self, ticks: u64, memory: MemoryReading) {
        (self.last_ticks, self.last_memory) = (ticks, memory);
    }

    /// Returns the ticks that it charged.
    #[inline(always)]
    pub fn charge_time(&mut self, ticks: u64) -> u64 {
        let elapsed = ticks.wrapping_sub(self.last_ticks);
        self.last_ticks = ticks;
        self.paths.add_ticks(self.calls.current, elapsed);
        elapsed
    }

    #[inline(always)]
    pub fn charge_memory(&mut self, reading: MemoryReading) {
        let resources = self.paths.resources(self.calls.current);
        resources.memory += reading.used - self.last_memory.used;
        resources.peak += reading.peak - self.last_memory.peak;
        self.last_memory = reading;
    }

    /// Says how much of the charged time was spent off the CPU. The rest counts as CPU time.
    pub fn charge_wait(&mut self, nanoseconds: i64) {
        self.paths.resources(self.calls.current).wait += nanoseconds;
    }

    /// `key` lets [`try_enter`](Self::try_enter) find the function without its name.
    pub fn register(&mut self, function: Function, key: Option<Key>) -> Callee {
        let function = self.functions.intern(function);
        if function.index() == self.keys.len() {
            self.keys.push(key.unwrap_or(Key::of(function)));
        }
        Callee { function, key: self.keys[function.index()] }
    }

    /// Makes sure that the current node is that of the call's real caller. `callers` gives the
    /// engine's frames from that caller outwards; it is read only if they differ from ours.
    #[inline(always)]
    pub fn align(&mut self, site: CallSite, callers: impl Iterator<Item = FrameId>) {
        self.calls.align(site, callers);
    }

    /// The way of an ordinary call. False, with nothing done, where the call path is new.
    #[inline(always)]
    pub fn try_enter(&mut self, key: Key, site: CallSite) -> bool {
        let child = self.paths.find(self.calls.current, key);
        child.map(|child| self.open(child, site)).is_some()
    }

    #[inline]
    pub fn enter(&mut self, callee: Callee, site: CallSite) {
        let parent = self.calls.current;
        let known = self.paths.find(parent, callee.key);
        let child = known.unwrap_or_else(|| self.paths.add(parent, callee.function, callee.key));
        self.open(child, site);
    }

    /// Enters a call that is left out: its cost and its callees go to its caller.
    #[inline]
    pub fn enter_ignored(&mut self, site: CallSite) {
        self.calls.push(site, self.calls.current);
    }

    #[inline(always)]
    fn open(&mut self, node: NodeId, site: CallSite) {
        self.paths.count_call(node);
        self.calls.push(site, node);
    }

    /// A frame that was entered before the profile began is passed over.
    #[inline(always)]
    pub fn leave(&mut self, frame: FrameId) {
        self.calls.pop(frame);
    }

    /// A fiber that was not seen before hangs under the current call.
    pub fn switch_fiber(&mut self, from: FiberId, to: FiberId) {
        let resumed = self.suspended.remove(&to).unwrap_or(OpenCalls::under(self.calls.current));
        self.suspended.insert(from, std::mem::replace(&mut self.calls, resumed));
    }

    pub fn forget_fiber(&mut self, fiber: FiberId) {
        self.suspended.remove(&fiber);
    }

    pub fn finish(self, nanoseconds_per_tick: f64) -> Profile {
        let nodes = self.paths.to_nodes(self.metrics, nanoseconds_per_tick, &self.folded_costs);
        Profile {
            mode: Mode::Hierarchical,
            metrics: self.metrics,
            run: Run::default(),
            functions: self.functions,
            nodes,
            folded_edges: self.folded_edges.into_edges(),
            timeline: None,
        }
    }
}
