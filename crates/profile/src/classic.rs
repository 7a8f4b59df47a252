//! The arrays that `xhprof_disable()` and `xhprof_sample_disable()` return.

use crate::{
    Cost, Edge, EdgeTable, Frame, FunctionId, Functions, NodeId, Profile, SampleRun, Timeline,
    cost::MicrosecondRounding, edges::visit_tree_edges,
};

pub const ARROW: &[u8] = b"==>";

/// The hierarchical array: `caller==>callee` keys, callees first, then `main()`.
pub struct EdgeArray<'a> {
    functions: &'a Functions,
    edges: Vec<Edge>,
    total: Cost,
}

impl<'a> EdgeArray<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        let namesakes = profile.functions.namesakes();
        let by_name = |frame: Frame| Frame { function: namesakes[frame.function.index()], ..frame };
        // Rounding self times, not edges, keeps every function's exclusive time at zero or above.
        let mut rounding = MicrosecondRounding::default();
        let mut table = EdgeTable::default();
        let total = profile.visit_edges(
            &namesakes,
            |id| rounding.round(profile.nodes[id.index()].cost),
            |edge| {
                let (caller, callee) = (by_name(edge.caller), by_name(edge.callee));
                table.add(Edge { caller, callee, reentrant: false, cost: edge.cost });
            },
        );
        Self { functions: &profile.functions, edges: table.into_edges(), total }
    }

    pub fn key_count(&self) -> usize {
        self.edges.len() + 1
    }

    /// Gives each key and its inclusive cost, with times in microseconds.
    pub fn for_each(&self, mut visit: impl FnMut(&[u8], Cost)) {
        let in_microseconds =
            |cost: Cost| Cost { wall: cost.wall / 1000, cpu: cost.cpu / 1000, ..cost };
        let mut key = Vec::new();
        for edge in &self.edges {
            key.clear();
            write_frame(self.functions, edge.caller, &mut key);
            key.extend_from_slice(ARROW);
            write_frame(self.functions, edge.callee, &mut key);
            visit(&key, in_microseconds(edge.cost));
        }
        visit(&self.functions[FunctionId::MAIN].name, in_microseconds(self.total));
    }
}

/// The sampled array: one `seconds.microseconds` key per tick, each with its stack.
pub struct SampleArray<'a> {
    profile: &'a Profile,
    timeline: &'a Timeline,
    frames: Vec<Frame>,
}

impl<'a> SampleArray<'a> {
    /// `None` for a profile without a timeline.
    pub fn new(profile: &'a Profile) -> Option<Self> {
        let timeline = profile.timeline.as_ref()?;
        let mut frames = vec![Frame::default(); profile.nodes.len()];
        visit_tree_edges(
            &profile.nodes,
            &profile.functions.namesakes(),
            |_| Cost::default(),
            |id, edge| frames[id.index()] = edge.callee,
        );
        Some(Self { profile, timeline, frames })
    }

    /// Each tick's key and the node whose [`stack`](Self::stack) is its value.
    pub fn entries(&self) -> impl Iterator<Item = (String, NodeId)> {
        self.timeline.runs.iter().flat_map(move |&SampleRun { first_tick, count, node }| {
            (0..u64::from(count)).map(move |offset| {
                let tick = first_tick.saturating_add(offset);
                let time = tick.saturating_mul(self.timeline.interval_us);
                (format!("{}.{:06}", time / 1_000_000, time % 1_000_000), node)
            })
        })
    }

    /// `main()==>a==>a@1==>usleep`, cut to the timeline's depth from the inside.
    pub fn stack(&self, leaf: NodeId) -> Vec<u8> {
        let parent =
            |&id: &NodeId| (id != NodeId::ROOT).then(|| self.profile.nodes[id.index()].parent);
        let path: Vec<NodeId> =
            std::iter::successors(Some(leaf), parent).take(self.timeline.depth as usize).collect();
        let mut stack = Vec::new();
        for id in path.into_iter().rev() {
            if !stack.is_empty() {
                stack.extend_from_slice(ARROW);
            }
            write_frame(&self.profile.functions, self.frames[id.index()], &mut stack);
        }
        stack
    }
}

fn write_frame(functions: &Functions, frame: Frame, out: &mut Vec<u8>) {
    functions[frame.function].write_name(out);
    if frame.level > 0 {
        out.push(b'@');
        out.extend_from_slice(itoa::Buffer::new().format(frame.level).as_bytes());
    }
}
