use xhprof_record::recorder::{CallSite, FiberId, FiberSwitch, FrameId};

use crate::engine::{Frame, Frameless};

/// What a way of profiling is told, whether by the proxies or by the observer. `I` is its
/// instrument, which belongs to the engine: a `Stopwatch` or a `Sampler`.
///
/// Most calls never get here. They take a lane, which needs nothing but the instrument.
pub trait Callbacks<I> {
    /// Prepares the lane for a frame that it has refused. The lane tries again for as long as this
    /// returns true, so it must not do so twice for one frame.
    fn pave(&mut self, _: &mut I, _frame: Frame<'_>) -> bool {
        false
    }

    /// A function starts, or a generator resumes.
    fn begin(&mut self, instrument: &mut I, frame: Frame<'_>);

    /// It returned, threw or yielded. The frame may be freed already, and may be one that began
    /// before this profile did.
    fn end(&mut self, instrument: &mut I, frame: FrameId);

    /// Observers hear that a throw has ended a call before the call has freed its temporaries.
    fn end_early(&mut self, instrument: &mut I, frame: FrameId) {
        self.end(instrument, frame);
    }

    fn begin_frameless(&mut self, instrument: &mut I, source: Frameless<'_>, site: CallSite);

    fn end_frameless(&mut self, instrument: &mut I, frame: FrameId);

    /// Pins the node of the running call path, and returns its number.
    fn place(&mut self, instrument: &mut I) -> usize;

    /// Inside `xhprof_span()`, whichever calls are hooked. An `end` follows.
    fn begin_span(&mut self, _: &mut I, _site: CallSite, _name: &[u8]) {}

    /// Around a builtin that is named by its detail, whichever calls are hooked.
    fn begin_watched(&mut self, _: &mut I, _frame: FrameId) {}

    fn end_watched(&mut self, _: &mut I, _frame: FrameId) {}

    /// Coroutines count as fibers.
    fn switch_fiber(&mut self, _: &mut I, _switch: FiberSwitch) {}

    /// The switch happened some time after the last event, and the scheduler ran in between.
    fn notice_switch(&mut self, _: &mut I, _from: FiberId, _to: FiberId, _scheduler: FiberId) {}

    fn forget_fiber(&mut self, _: &mut I, _fiber: FiberId) {}

    /// The engine stopped at a safe point because somebody asked it to.
    fn interrupt(&mut self, _: &mut I) {}

    /// The last event.
    fn finish(&mut self, _: &mut I) {}
}
