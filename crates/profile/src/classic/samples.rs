use super::{ARROW, write_frame};
use crate::{
    Cost, Frame, NodeId, Profile, SampleRun, Samples, Step, edges::visit_tree_edges, walk,
};

/// The distinct stacks together. The tree holds a frame once, but each string has all of its own.
const MAX_STACK_BYTES: usize = 32 << 20;
/// Heads a stack that lost its outer frames, and stands for the samples that were dropped.
const MARKER: &[u8] = b"main()==>(truncated)";

/// The sampled array: one `seconds.microseconds` key per tick, each with its stack.
pub struct SampleArray<'a> {
    profile: &'a Profile,
    samples: &'a Samples,
    frames: Vec<Frame>,
    /// A stack is cut to this many bytes, besides the marker and its innermost frame.
    longest: usize,
}

impl<'a> SampleArray<'a> {
    /// `None` for a profile that does not know when its samples were taken.
    pub fn new(profile: &'a Profile) -> Option<Self> {
        let samples = profile.samples.as_ref()?;
        let mut frames = vec![Frame::default(); profile.nodes.len()];
        visit_tree_edges(
            &profile.nodes,
            &profile.functions.namesakes(),
            |_| Cost::default(),
            |id, edge| frames[id.index()] = edge.callee,
        );
        let mut array = Self { profile, samples, frames, longest: usize::MAX };
        array.longest = longest_that_fits(array.lengths_of_listed_stacks());
        Some(array)
    }

    /// Each tick's key and the node whose [`stack`](Self::stack) is its value. Where samples were
    /// dropped for want of room, the last entry has no node.
    pub fn entries(&self) -> impl Iterator<Item = (String, Option<NodeId>)> {
        let ticks = self.samples.runs.iter().flat_map(|&SampleRun { first_tick, count, node }| {
            (0..u64::from(count)).map(move |offset| (first_tick.saturating_add(offset), node))
        });
        ticks.zip(1..).map(|((tick, node), number)| {
            let time = tick.saturating_mul(self.samples.interval_us);
            let marks_the_rest = number == Samples::MAX_SAMPLES && self.samples.dropped > 0;
            let key = format!("{}.{:06}", time / 1_000_000, time % 1_000_000);
            (key, (!marks_the_rest).then_some(node))
        })
    }

    /// `main()==>a==>a@1==>usleep`, cut to the sampling depth from the inside.
    pub fn stack(&self, leaf: Option<NodeId>) -> Vec<u8> {
        let parent =
            |&id: &NodeId| (id != NodeId::ROOT).then(|| self.profile.nodes[id.index()].parent);
        let (mut path, mut length, mut scratch) = (Vec::new(), 0, Vec::new());
        let mut is_cut = leaf.is_none();
        let calls = std::iter::successors(leaf, parent).filter(|&id| self.is_call(id));
        for id in calls.take(self.samples.depth as usize) {
            length += self.length_of_frame(id, &mut scratch);
            if length > self.longest && !path.is_empty() {
                is_cut = true;
                break;
            }
            path.push(id);
        }
        let mut stack = if is_cut { MARKER.to_vec() } else { Vec::new() };
        for id in path.into_iter().rev() {
            if !stack.is_empty() {
                stack.extend_from_slice(ARROW);
            }
            write_frame(&self.profile.functions, self.frames[id.index()], &mut stack);
        }
        stack
    }

    fn is_call(&self, id: NodeId) -> bool {
        self.profile.functions[self.profile.nodes[id.index()].function].is_call()
    }

    /// With its arrow.
    fn length_of_frame(&self, id: NodeId, scratch: &mut Vec<u8>) -> usize {
        scratch.clear();
        write_frame(&self.profile.functions, self.frames[id.index()], scratch);
        scratch.len() + ARROW.len()
    }

    fn lengths_of_listed_stacks(&self) -> Vec<usize> {
        let mut is_listed = vec![false; self.frames.len()];
        self.samples.runs.iter().for_each(|run| is_listed[run.node.index()] = true);
        let (mut lengths, mut scratch) = (Vec::new(), Vec::new());
        // The length of the open path up to each depth.
        let mut sums = vec![0];
        for step in walk(&self.profile.nodes) {
            let (Step::Enter(id) | Step::Leave(id)) = step;
            match step {
                _ if !self.is_call(id) => {}
                Step::Enter(_) => {
                    sums.push(sums[sums.len() - 1] + self.length_of_frame(id, &mut scratch))
                }
                Step::Leave(_) => drop(sums.pop()),
            }
            if step == Step::Enter(id) && is_listed[id.index()] {
                let whole = sums[sums.len() - 1];
                let hidden = (sums.len() - 1).saturating_sub(self.samples.depth as usize);
                lengths.push(whole - sums[hidden]);
            }
        }
        lengths
    }
}

/// Short stacks stay whole, and the others share what is left equally.
fn longest_that_fits(mut lengths: Vec<usize>) -> usize {
    lengths.sort_unstable();
    let mut left = MAX_STACK_BYTES;
    for (index, &length) in lengths.iter().enumerate() {
        let share = left / (lengths.len() - index);
        if length > share {
            return share;
        }
        left -= length;
    }
    usize::MAX
}
