//! Records a call tree from calls and readings that it is told about.
//!
//! The state is the current node and the last reading of each metric. Before every move the
//! caller charges what has passed to the current node, as self cost.

mod fold;
mod long_calls;
mod open_calls;
mod paths;
mod step_cache;

use hashbrown::HashMap;

use crate::{memory::MemoryReading, time::Scale};
use long_calls::LongCalls;
use open_calls::OpenCalls;
pub use open_calls::{CallSite, FrameId};
pub use paths::MAX_KEPT_PATHS;
use paths::{Paths, Tally};
pub use step_cache::Key;
use step_cache::StepCache;
use xhprof_profile::{
    Cost, EdgeTable, FunctionId, Functions, Metric, Metrics, MicrosecondRounding, Mode, Node,
    NodeId, Profile,
};

/// What bounds a recorder's memory.
#[derive(Clone, Copy, Debug)]
pub struct Caps {
    /// The tree is folded when it has this many call paths.
    pub paths: usize,
    /// Once folding has left this many edges, a new callee becomes `(other)`.
    pub folded_edges: usize,
    /// Fibers that each start the next make an ever longer path, and none of it can be folded. So
    /// a fiber that hangs this deep starts its own under `(truncated)`.
    pub fiber_depth: usize,
}

impl Default for Caps {
    /// Hash tables grow at seven eighths of a power of two, so one more would double an allocation.
    fn default() -> Self {
        Self { paths: 458_752, folded_edges: 229_376, fiber_depth: 20_000 }
    }
}

/// Any number that no other live fiber has.
pub type FiberId = usize;

#[derive(Clone, Copy, Debug)]
pub struct FiberSwitch {
    pub from: FiberId,
    pub to: FiberId,
    /// `from` has suspended or ended, and `to` is what had started or resumed it.
    pub is_return: bool,
}

/// Time that was just given to a node.
#[derive(Clone, Copy, Debug)]
pub struct Charge {
    pub node: NodeId,
    pub ticks: u64,
    /// The reading that it ran up to.
    pub until: u64,
}

/// Moves the branch that calls it out of the straight line.
#[cold]
#[inline(always)]
pub fn cold_path() {}

/// The tables of a finished recorder. A server's next request is much like its last, and
/// would spend more on growing new ones than on filling them.
#[derive(Default)]
pub struct Spare {
    paths: Paths,
    steps: StepCache,
    /// How many functions to expect.
    functions: usize,
    /// Those of its profile, once that has been saved.
    pub nodes: Vec<Node>,
}

/// What has not been charged to the current node yet.
#[derive(Default)]
struct Meter {
    last_ticks: u64,
    /// A call is counted with its first charge. Counting it at once would make everything after
    /// it wait for the look-up of its node.
    uncounted_calls: u64,
}

impl Meter {
    #[inline(always)]
    fn charge(&mut self, node: NodeId, tally: &mut Tally, ticks: u64) -> Charge {
        let elapsed = ticks.wrapping_sub(self.last_ticks);
        *tally = Tally {
            ticks: tally.ticks.wrapping_add(elapsed),
            calls: tally.calls + self.uncounted_calls,
        };
        *self = Self { last_ticks: ticks, uncounted_calls: 0 };
        Charge { node, ticks: elapsed, until: ticks }
    }
}

pub struct Recorder {
    meter: Meter,
    calls: OpenCalls,
    steps: StepCache,
    long_calls: LongCalls,
    paths: Paths,
    fiber: FiberId,
    ticks_per_microsecond: u64,
    last_memory: MemoryReading,
    highest_used: i64,
    metrics: Metrics,
    pub functions: Functions,
    suspended: HashMap<FiberId, OpenCalls>,
    caps: Caps,
    fold_at: usize,
    /// The paths that the last fold kept come first.
    paths_kept: usize,
    folded_edges: EdgeTable,
    /// What was folded beneath each node, in nanoseconds already.
    folded_costs: Vec<(NodeId, Cost)>,
    rounding: MicrosecondRounding,
    /// Nodes that are never folded, since somebody will ask for them at the end.
    pinned: Vec<NodeId>,
    spare_nodes: Vec<Node>,
}

impl Recorder {
    pub fn new(metrics: Metrics, caps: Caps, ticks_per_microsecond: u64, spare: Spare) -> Self {
        let Spare { mut paths, mut steps, functions: expected, nodes: spare_nodes } = spare;
        // Only now, since it also brings them back into the CPU's cache.
        steps.start_over(paths.len());
        paths.clear();
        let mut functions = Functions::default();
        functions.reserve(expected);
        paths.add_root(metrics.contains(Metric::Cpu) || metrics.contains(Metric::Memory));
        Self {
            meter: Meter::default(),
            calls: OpenCalls::under(NodeId::ROOT, 0),
            steps,
            long_calls: LongCalls::new(ticks_per_microsecond),
            paths,
            fiber: 0,
            ticks_per_microsecond,
            last_memory: MemoryReading::default(),
            highest_used: 0,
            metrics,
            functions,
            suspended: HashMap::new(),
            caps,
            fold_at: caps.paths,
            paths_kept: 0,
            folded_edges: EdgeTable::default(),
            folded_costs: Vec::new(),
            rounding: MicrosecondRounding::default(),
            pinned: Vec::new(),
            spare_nodes,
        }
    }

    /// Sets the readings that the first charge counts from.
    pub fn start(&mut self, ticks: u64, memory: MemoryReading, fiber: FiberId) {
        (self.meter.last_ticks, self.last_memory, self.fiber) = (ticks, memory, fiber);
        self.long_calls.note_memory(ticks, memory.used);
    }

    /// Just after a charge. `used` is asked only now and then, and the result says whether it was.
    #[inline]
    pub fn follow_memory(&mut self, used: impl FnOnce() -> i64) -> bool {
        let is_wanted = self.long_calls.wants_a_reading(self.meter.last_ticks);
        if is_wanted {
            self.long_calls.note_memory(self.meter.last_ticks, used());
        }
        is_wanted
    }

    #[inline(always)]
    pub fn charge_time(&mut self, now: u64) -> Charge {
        let node = self.calls.current;
        self.meter.charge(node, &mut self.paths.tallies[node.index()], now)
    }

    #[inline(always)]
    pub fn charge_memory(&mut self, node: NodeId, reading: MemoryReading) {
        let last = std::mem::replace(&mut self.last_memory, reading);
        self.highest_used = self.highest_used.max(reading.used);
        if let Some(resources) = self.paths.resources.get_mut(node.index()) {
            resources.memory += reading.used - last.used;
            resources.peak += reading.peak - last.peak;
        }
    }

    /// Of the readings of memory that it was charged with.
    pub fn highest_used(&self) -> i64 {
        self.highest_used
    }

    /// Says how much of the charged time was spent off the CPU. The rest counts as CPU time.
    #[inline]
    pub fn charge_wait(&mut self, node: NodeId, nanoseconds: i64) {
        if let Some(resources) = self.paths.resources.get_mut(node.index()) {
            resources.wait += nanoseconds;
        }
    }

    /// Leaves out time that has passed since the last charge, and was the profiler's own.
    pub fn leave_out(&mut self, ticks: u64) {
        self.meter.last_ticks = self.meter.last_ticks.wrapping_add(ticks);
    }

    /// Makes sure that the current node is that of the call's real caller. `callers` gives the
    /// engine's frames from that caller outwards; it is read only if they differ from ours.
    #[inline(always)]
    pub fn align(&mut self, site: CallSite, callers: impl Iterator<Item = FrameId>) {
        let Self { calls, long_calls, fiber, meter, paths, .. } = self;
        calls.align(site, callers, |call| long_calls.end(call, *fiber, meter.last_ticks, paths));
    }

    /// The way of an ordinary call, which neither allocates nor panics. It charges the time up to
    /// `now`, unless it returns `None`: then the call needs [`enter`](Self::enter).
    ///
    /// Every load comes before the first store. Cloud hosts switch off speculative store bypass,
    /// and then a load waits until the addresses of all earlier stores are known.
    #[inline(always)]
    pub fn try_enter(
        &mut self,
        key: Key,
        site: CallSite,
        now: impl FnOnce() -> u64,
    ) -> Option<Charge> {
        let parent = self.calls.current;
        let child = self.steps.find(parent, key)?;
        let tally = self.paths.tallies.get_mut(parent.index())?;
        let push = self.calls.try_push(site)?;
        let charge = self.meter.charge(parent, tally, now());
        self.meter.uncounted_calls = 1;
        push(child, charge.until);
        Some(charge)
    }

    /// Like [`try_enter`](Self::try_enter), for [`leave`](Self::leave).
    #[inline(always)]
    pub fn try_leave(&mut self, frame: FrameId, now: impl FnOnce() -> u64) -> Option<Charge> {
        self.calls.is_top(frame).then_some(())?;
        let node = self.calls.current;
        let tally = self.paths.tallies.get_mut(node.index())?;
        let ((started, pop), now) = (self.calls.prepare_pop()?, now());
        if self.long_calls.is_due(started, now) {
            cold_path();
            return None;
        }
        pop();
        Some(self.meter.charge(node, tally, now))
    }

    /// False, with nothing done, where the key is not known at this place in the tree.
    #[inline(always)]
    pub fn enter_known(&mut self, key: Key, site: CallSite) -> bool {
        self.steps.find(self.calls.current, key).map(|child| self.open(child, site)).is_some()
    }

    /// Whether [`add_step`](Self::add_step) is what [`try_enter`](Self::try_enter) needs for this call.
    #[inline(always)]
    pub fn lacks_only_step(&self, key: Key, site: CallSite) -> bool {
        self.calls.has_room_for_callee_of(site.caller)
            && !self.is_full()
            && self.steps.find(self.calls.current, key).is_none()
    }

    /// From now on `key` is enough to enter the function from here. A call of it must follow.
    #[inline(always)]
    pub fn add_step(&mut self, key: Key, function: FunctionId) -> NodeId {
        let known = self.paths.len();
        let child = self.paths.child(self.calls.current, function);
        self.steps.insert(self.calls.current, key, child, child.index() == known);
        child
    }

    /// With a key, it adds the step too.
    pub fn enter(&mut self, function: FunctionId, key: Option<Key>, site: CallSite) {
        let child = match key {
            Some(key) => self.add_step(key, function),
            None => self.paths.child(self.calls.current, function),
        };
        self.open(child, site);
    }

    /// Enters a call, and inside it a section that gets all of its cost and ends with it.
    pub fn enter_with_section(
        &mut self,
        function: FunctionId,
        section: FunctionId,
        site: CallSite,
    ) {
        let call = self.paths.child(self.calls.current, function);
        self.paths.tallies[call.index()].calls += 1;
        let section = self.paths.child(call, section);
        self.open(section, site);
    }

    /// Enters a call that is left out: its cost and its callees go to its caller.
    #[inline]
    pub fn enter_ignored(&mut self, site: CallSite) {
        self.calls.push(site, self.calls.current, self.meter.last_ticks);
    }

    #[inline(always)]
    fn open(&mut self, node: NodeId, site: CallSite) {
        self.calls.push(site, node, self.meter.last_ticks);
        self.meter.uncounted_calls = 1;
    }

    /// A frame that was entered before the profile began is passed over.
    #[inline(always)]
    pub fn leave(&mut self, frame: FrameId) {
        let Self { calls, long_calls, fiber, meter, paths, .. } = self;
        calls.pop(frame, |call| long_calls.end(call, *fiber, meter.last_ticks, paths));
    }

    /// For a call that may still make calls after its end.
    pub fn leave_early(&mut self, frame: FrameId) {
        if self.calls.is_top(frame) {
            self.calls.remember_top();
        }
        self.leave(frame);
    }

    #[inline(always)]
    pub fn was_left_early(&self, frame: FrameId) -> bool {
        self.calls.remembered(frame).is_some()
    }

    /// Enters a callee of a call that was left early, and afterwards comes back here.
    pub fn enter_under_left_call(&mut self, function: FunctionId, site: CallSite) {
        let parent = self.calls.remembered(site.caller).unwrap_or(self.calls.current);
        let child = self.paths.child(parent, function);
        self.open(child, site);
    }

    /// A fiber that was not seen before hangs under the call that starts or resumes it. What had
    /// resumed the fiber in which the profile began goes on under `main()`.
    pub fn switch_fiber(&mut self, FiberSwitch { from, to, is_return }: FiberSwitch) {
        self.count_last_call();
        let resumed = self.suspended.remove(&to).unwrap_or_else(|| match is_return {
            true => OpenCalls::under(NodeId::ROOT, 0),
            false => self.place_for_new_fiber(),
        });
        self.suspended.insert(from, std::mem::replace(&mut self.calls, resumed));
        self.fiber = to;
    }

    fn place_for_new_fiber(&mut self) -> OpenCalls {
        if self.calls.base_depth < self.caps.fiber_depth {
            return self.calls.for_new_fiber();
        }
        let marker = self.paths.child(NodeId::ROOT, FunctionId::TRUNCATED);
        // The classic array's readers divide by an edge's count.
        self.paths.tallies[marker.index()].calls += 1;
        OpenCalls::under(marker, 0)
    }

    /// Whether the running fiber is in a call that began during the profile.
    pub fn has_open_calls(&self) -> bool {
        !self.calls.is_empty()
    }

    pub fn forget_fiber(&mut self, fiber: FiberId) {
        self.suspended.remove(&fiber);
    }

    /// Returns the current node's index in [`take_pinned`](Self::take_pinned).
    pub fn pin(&mut self) -> usize {
        self.pinned.push(self.calls.current);
        self.pinned.len() - 1
    }

    /// The ids that they will have in the profile.
    pub fn take_pinned(&mut self) -> Vec<NodeId> {
        std::mem::take(&mut self.pinned)
    }

    fn count_last_call(&mut self) {
        self.charge_time(self.meter.last_ticks);
    }

    /// Gives away all figures so far. The open calls go on, and count in this part only.
    pub fn cut(&mut self, scale: Scale) -> Profile {
        let functions = self.functions.clone();
        let part = self.take_profile(functions, scale);
        self.paths.forget_costs();
        self.folded_costs.clear();
        self.paths_kept = 0;
        let fibers = self.suspended.values_mut().chain([&mut self.calls]);
        fibers.for_each(|calls| calls.start_over(self.meter.last_ticks));
        part
    }

    fn take_profile(&mut self, functions: Functions, scale: Scale) -> Profile {
        self.count_last_call();
        let mut nodes = std::mem::take(&mut self.spare_nodes);
        nodes.clear();
        nodes.extend(self.paths.nodes(
            self.metrics,
            scale.nanoseconds_per_tick,
            &self.folded_costs,
        ));
        let fresh = LongCalls::new(self.ticks_per_microsecond);
        let mut long_calls = std::mem::replace(&mut self.long_calls, fresh);
        for (&fiber, calls) in self.suspended.iter().chain([(&self.fiber, &self.calls)]) {
            calls
                .calls()
                .for_each(|call| long_calls.end(call, fiber, self.meter.last_ticks, &self.paths));
        }
        Profile {
            folded_edges: std::mem::take(&mut self.folded_edges).into_edges(),
            timeline: Some(long_calls.finish(scale)),
            ..Profile::new(Mode::Hierarchical, self.metrics, functions, nodes)
        }
    }

    pub fn finish(mut self, scale: Scale) -> (Profile, Spare) {
        let functions = std::mem::take(&mut self.functions);
        let profile = self.take_profile(functions, scale);
        if !self.paths.is_worth_keeping() {
            return (profile, Spare::default());
        }
        // A health check between two pages must not make the second start small.
        let functions = profile.functions.as_slice().len().max(profile.functions.capacity() / 2);
        (profile, Spare { paths: self.paths, steps: self.steps, functions, nodes: Vec::new() })
    }
}
