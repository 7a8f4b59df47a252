//! Finds the running stack among those that were recorded, and the loops on it.

use xhprof_profile::{Functions, Loop, NodeId, StackBuilder, StackFrame, is_application};
use xhprof_record::{
    io::{Ledger, Pass, Progress, Row},
    recorder::Key,
};

use crate::{
    engine::{self, Frame, Stack},
    probes::catalog::{Catalog, Resolved},
};

/// A deeper stack keeps its innermost frames.
pub const MAX_DEPTH: usize = 512;

/// They call a function once for each element.
const ITERATING: [&[u8]; 7] = [
    b"array_map",
    b"array_filter",
    b"array_reduce",
    b"array_walk",
    b"array_walk_recursive",
    b"iterator_apply",
    b"preg_replace_callback",
];

#[derive(Clone, Copy, Default)]
struct Step {
    parent: NodeId,
    /// Zero where that is not enough to know the frame again, and likewise the identity.
    spot: [usize; 2],
    identity: Key,
    line: u32,
    own: NodeId,
    /// Its section's, if it starts one.
    innermost: NodeId,
}

#[derive(Default)]
pub struct Stacks {
    pub catalog: Catalog,
    /// The last stack, outermost first. The next mostly shares its start.
    last: Vec<Step>,
}

impl Stacks {
    /// The node of all frames but the `skipped` innermost.
    #[inline]
    pub fn locate(
        &mut self,
        stack: Stack<'_>,
        skipped: usize,
        (frames, functions): (&mut StackBuilder, &mut Functions),
    ) -> NodeId {
        let mut node = if stack.is_truncated { frames.truncated() } else { NodeId::ROOT };
        let running = stack.frames().skip(skipped);
        if self.last.len() < running.len() {
            self.last.resize(running.len(), Step::default());
        }
        for (step, frame) in self.last.iter_mut().zip(running.rev()) {
            let is_known = step.parent == node
                && (step.spot == frame.spot()
                    || (step.identity, step.line) == (frame.identity(), frame.line()));
            if !is_known {
                *step = new_step(node, frame, &mut self.catalog, frames, functions);
            }
            node = step.innermost;
        }
        node
    }

    /// For a moment at which the innermost frame's arguments may be half freed. `instruction` is
    /// for [`Frame::line_at`].
    pub fn locate_anywhere(
        &mut self,
        stack: Stack<'_>,
        instruction: usize,
        (frames, functions): (&mut StackBuilder, &mut Functions),
    ) -> NodeId {
        let parent = self.locate(stack, 1, (frames, functions));
        let innermost = stack.frames().next().filter(|frame| frame.is_call() || frame.is_file());
        let named =
            innermost.and_then(|frame| Some((frame, self.catalog.function(frame, functions)?)));
        named.map_or(parent, |(frame, function)| {
            let is_known = !engine::choice().may_run_jit_code;
            let line =
                if is_known { frame.line_at(instruction).unwrap_or(frame.line()) } else { 0 };
            frames.record(StackFrame { parent, function, line })
        })
    }

    /// For the stack that was located last.
    #[cold]
    pub fn show_loops(&self, stack: Stack<'_>, skipped: usize, row: Row, ledger: &mut Ledger) {
        let frames = stack.frames().skip(skipped);
        let steps = self.last[..frames.len()].iter().rev();
        let mut callee = None;
        let passes = frames.zip(steps).flat_map(move |(frame, step)| {
            let element = callee.replace(frame).and_then(Frame::first_argument_bits);
            let iterates = frame.builtin_name().is_some_and(|name| ITERATING.contains(&name));
            let mapping = element.filter(|_| iterates).map(|bits| (0, Progress::Hint(bits)));
            // The lines of `eval()`'s code are no file's.
            let loops = frame.open_loops().filter(move |_| step.own != step.parent);
            loops.chain(mapping).map(move |(line, progress)| Pass {
                at: Loop { frame: step.own, line },
                progress,
                is_in_application: !matches!(progress, Progress::Position(_))
                    && frame.file().is_some_and(is_application),
            })
        });
        ledger.see_loops(row, passes);
    }
}

#[inline(never)]
fn new_step(
    parent: NodeId,
    frame: Frame<'_>,
    catalog: &mut Catalog,
    frames: &mut StackBuilder,
    functions: &mut Functions,
) -> Step {
    let (identity, line) = (frame.identity(), frame.line());
    let spot = if frame.spot_lasts() { frame.spot() } else { [0; 2] };
    let mut step = Step { parent, spot, identity, line, own: parent, innermost: parent };
    let has_name = frame.is_call() || frame.is_file();
    let Some(resolved) = has_name.then(|| catalog.resolve(frame, functions)).flatten() else {
        return step;
    };
    step.own = frames.record(StackFrame { parent, function: resolved.function(), line });
    step.innermost = step.own;
    if let Resolved::Starts(_, section) = resolved {
        (step.spot, step.identity) = Default::default();
        if let Some(function) = section {
            step.innermost = frames.record(StackFrame { parent: step.own, function, line: 0 });
        }
    }
    step
}
