//! The arrays that `xhprof_disable()` and `xhprof_sample_disable()` return.

mod samples;

pub use samples::SampleArray;

use crate::{
    Cost, Edge, EdgeTable, Frame, FunctionId, Functions, Profile, cost::MicrosecondRounding,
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
        let by_name = |frame: Frame| Frame {
            function: namesakes[frame.function.index()].unwrap_or(frame.function),
            ..frame
        };
        // Rounding self times, not edges, keeps every function's exclusive time at zero or above.
        let mut rounding = MicrosecondRounding::default();
        let mut table = EdgeTable::for_tree(profile.nodes.len(), namesakes.len());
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
        let in_microseconds = |cost: Cost| {
            Cost::from_fn(|metric| cost[metric] / if metric.is_time() { 1000 } else { 1 })
        };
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

fn write_frame(functions: &Functions, frame: Frame, out: &mut Vec<u8>) {
    out.extend_from_slice(functions[frame.function].classic_name());
    functions[frame.function].write_detail(out);
    if frame.level > 0 {
        out.push(b'@');
        out.extend_from_slice(itoa::Buffer::new().format(frame.level).as_bytes());
    }
}
