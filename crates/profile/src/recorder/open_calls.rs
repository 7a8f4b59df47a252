use crate::NodeId;

/// The address of one of the engine's frames. It is compared and never followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameId(pub usize);

#[derive(Clone, Copy, Debug)]
pub struct CallSite {
    pub frame: FrameId,
    pub caller: FrameId,
}

#[derive(Clone, Copy, Debug)]
struct OpenCall {
    site: CallSite,
    /// The node that was current before this call.
    outer: NodeId,
}

/// The calls that one fiber has entered and not yet left.
#[derive(Debug)]
pub(super) struct OpenCalls {
    pub(super) current: NodeId,
    stack: Vec<OpenCall>,
}

impl OpenCalls {
    pub(super) fn under(node: NodeId) -> Self {
        Self { current: node, stack: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, site: CallSite, node: NodeId) {
        let outer = std::mem::replace(&mut self.current, node);
        self.stack.push(OpenCall { site, outer });
    }

    #[inline(always)]
    pub(super) fn pop(&mut self, frame: FrameId) {
        match self.stack.pop_if(|top| top.site.frame == frame) {
            Some(top) => self.current = top.outer,
            None => self.unwind_through(frame),
        }
    }

    /// A fatal error that the engine caught skips the ends of the calls that it jumps over.
    #[cold]
    fn unwind_through(&mut self, frame: FrameId) {
        if let Some(depth) = self.stack.iter().rposition(|call| call.site.frame == frame) {
            self.truncate(depth);
        }
    }

    fn truncate(&mut self, depth: usize) {
        self.current = self.stack[depth].outer;
        self.stack.truncate(depth);
    }

    #[inline(always)]
    pub(super) fn align(&mut self, site: CallSite, callers: impl Iterator<Item = FrameId>) {
        if self.stack.last().is_some_and(|top| top.site.frame != site.caller) {
            self.search_callers(callers);
        }
    }

    #[cold]
    fn search_callers(&mut self, mut callers: impl Iterator<Item = FrameId>) {
        let Some(&top) = self.stack.last() else { return };
        match callers.find(|&frame| frame == top.site.frame || frame == top.site.caller) {
            // Only frames that are not recorded lie between, such as an included file's.
            Some(frame) if frame == top.site.frame => {}
            // The top call has returned and is freeing its variables. PHP's backtraces and its
            // observers both put the destructors that this runs under the caller.
            Some(_) => self.current = top.outer,
            // A fatal error ended every call, and this one is a shutdown function.
            None => self.truncate(0),
        }
    }

    /// The nodes that this fiber is in or will return to.
    pub(super) fn nodes_mut(&mut self) -> impl Iterator<Item = &mut NodeId> {
        self.stack.iter_mut().map(|call| &mut call.outer).chain([&mut self.current])
    }
}
