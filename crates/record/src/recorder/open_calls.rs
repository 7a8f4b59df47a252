use super::cold_path;
use xhprof_profile::NodeId;

/// The address of one of the engine's frames. It is compared and never followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameId(pub usize);

const NO_FRAME: FrameId = FrameId(usize::MAX);

#[derive(Clone, Copy, Debug)]
pub struct CallSite {
    pub frame: FrameId,
    pub caller: FrameId,
}

/// What to go back to when a call ends.
#[derive(Clone, Copy, Debug)]
struct Outer {
    node: NodeId,
    top: FrameId,
    /// Differs from `top` where frames that are not recorded lie between.
    caller: FrameId,
    /// When the call began, in ticks.
    started: u64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct OpenCall {
    pub(super) node: NodeId,
    /// The same node for a call that is left out.
    pub(super) outer: NodeId,
    pub(super) started: u64,
}

/// A call that has ended, but may still be running destructors.
#[derive(Clone, Copy, Debug)]
struct LeftEarly {
    frame: FrameId,
    node: NodeId,
    depth: usize,
}

/// The calls that one fiber has entered and not yet left.
#[derive(Debug)]
pub(super) struct OpenCalls {
    pub(super) current: NodeId,
    /// The innermost call's frame.
    top: FrameId,
    depth: usize,
    /// Filled beyond `depth`, so that a push needs no code for growing.
    stack: Vec<Outer>,
    left_early: Vec<LeftEarly>,
    /// How many calls of other fibers this one hangs under.
    pub(super) base_depth: usize,
}

impl OpenCalls {
    pub(super) fn under(node: NodeId, base_depth: usize) -> Self {
        let (stack, left_early) = (Vec::new(), Vec::new());
        Self { current: node, top: NO_FRAME, depth: 0, stack, left_early, base_depth }
    }

    pub(super) fn for_new_fiber(&self) -> Self {
        Self::under(self.current, self.base_depth + self.depth)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.depth == 0
    }

    #[inline(always)]
    pub(super) fn has_room_for_callee_of(&self, caller: FrameId) -> bool {
        self.top == caller && self.depth < self.stack.len()
    }

    /// Prepares a push that needs neither [`align`](Self::align) nor more room.
    #[inline(always)]
    pub(super) fn try_push(&mut self, site: CallSite) -> Option<impl FnOnce(NodeId, u64)> {
        if self.top != site.caller {
            cold_path();
            (self.depth == 0).then_some(())?;
        }
        self.prepare_push(site)
    }

    /// `None` where the stack is full.
    #[inline(always)]
    fn prepare_push(&mut self, site: CallSite) -> Option<impl FnOnce(NodeId, u64)> {
        let Self { current, top, depth, stack, .. } = self;
        let (node, outer_top, deeper) = (*current, *top, *depth + 1);
        let free = stack.get_mut(*depth)?;
        Some(move |child, started| {
            *free = Outer { node, top: outer_top, caller: site.caller, started };
            (*current, *top, *depth) = (child, site.frame, deeper);
        })
    }

    #[inline]
    pub(super) fn push(&mut self, site: CallSite, node: NodeId, started: u64) {
        if self.depth == self.stack.len() {
            self.stack.extend([Outer { node, top: NO_FRAME, caller: NO_FRAME, started }; 16]);
        }
        self.prepare_push(site).expect("there is room")(node, started);
    }

    /// Innermost first.
    #[inline]
    pub(super) fn calls(&self) -> impl Iterator<Item = OpenCall> {
        self.open().iter().rev().scan(self.current, |node, &Outer { node: outer, started, .. }| {
            Some(OpenCall { node: std::mem::replace(node, outer), outer, started })
        })
    }

    pub(super) fn start_over(&mut self, now: u64) {
        self.stack.iter_mut().for_each(|outer| outer.started = now);
    }

    fn open(&self) -> &[Outer] {
        &self.stack[..self.depth]
    }

    #[inline(always)]
    pub(super) fn is_top(&self, frame: FrameId) -> bool {
        self.top == frame
    }

    /// When the top call began, and a way to end it.
    #[inline(always)]
    pub(super) fn prepare_pop(&mut self) -> Option<(u64, impl FnOnce())> {
        let depth = self.depth.wrapping_sub(1);
        let &Outer { node, top, started, .. } = self.stack.get(depth)?;
        Some((started, move || (self.current, self.top, self.depth) = (node, top, depth)))
    }

    /// Also ends the calls above `frame`, whose own ends a caught fatal error has jumped over.
    #[inline]
    pub(super) fn pop(&mut self, frame: FrameId, mut ended: impl FnMut(OpenCall)) {
        let mut is_open =
            self.is_top(frame) || self.open().iter().rev().any(|outer| outer.top == frame);
        while is_open {
            is_open = !self.is_top(frame);
            self.calls().take(1).for_each(&mut ended);
            self.prepare_pop().into_iter().for_each(|(_, pop)| pop());
        }
    }

    /// Remembers the top call, and forgets those whose clean-up its own end proves to be over.
    pub(super) fn remember_top(&mut self) {
        let Some(&Outer { caller, .. }) = self.open().last() else { return };
        let is_over = |left: &mut LeftEarly| left.depth >= self.depth && left.frame != caller;
        while self.left_early.pop_if(is_over).is_some() {}
        self.left_early.push(LeftEarly { frame: self.top, node: self.current, depth: self.depth });
    }

    #[inline(always)]
    pub(super) fn remembered(&self, frame: FrameId) -> Option<NodeId> {
        (!self.is_top(frame)).then_some(())?;
        let mut above = self.left_early.iter().rev().take_while(|left| left.depth > self.depth);
        above.find(|left| left.frame == frame).map(|left| left.node)
    }

    #[inline(always)]
    pub(super) fn align(
        &mut self,
        site: CallSite,
        mut callers: impl Iterator<Item = FrameId>,
        ended: impl FnMut(OpenCall),
    ) {
        let Some(&outer) = self.open().last().filter(|_| self.top != site.caller) else { return };
        match callers.find(|&frame| frame == self.top || frame == outer.caller) {
            // Only frames that are not recorded lie between, such as an included file's.
            Some(frame) if frame == self.top => {}
            // The top call has returned and is freeing its variables. PHP's backtraces and its
            // observers both put the destructors that this runs under the caller.
            Some(_) => {
                self.calls().take(1).for_each(ended);
                self.current = outer.node;
            }
            // A fatal error ended every call, and this one is a shutdown function.
            None => {
                self.calls().for_each(ended);
                *self = Self::under(self.stack[0].node, self.base_depth);
            }
        }
    }

    /// The nodes that this fiber is in or will return to.
    pub(super) fn nodes_mut(&mut self) -> impl Iterator<Item = &mut NodeId> {
        let left_early = self.left_early.iter_mut().map(|left| &mut left.node);
        self.stack[..self.depth]
            .iter_mut()
            .map(|outer| &mut outer.node)
            .chain(left_early)
            .chain([&mut self.current])
    }
}
