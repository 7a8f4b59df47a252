//! Counts and times every call.

use hashbrown::HashSet;
use xhprof_profile::{Flags, Text};
use xhprof_record::recorder::{CallSite, FiberId, FiberSwitch, FrameId, Recorder};

use super::catalog::{Catalog, Resolved};
use crate::engine::{Callbacks, Compile, Frame, Stopwatch};

pub struct Hierarchical {
    flags: Flags,
    catalog: Catalog,
}

impl Hierarchical {
    pub fn new(flags: Flags, ignored: HashSet<Text>, with_details: bool) -> Self {
        Self { flags, catalog: Catalog::new(ignored, with_details) }
    }

    /// A new call path, or a function that is ignored or has a detail.
    #[inline]
    fn enter_by_name(&mut self, stopwatch: &mut Stopwatch, frame: Frame<'_>) {
        match self.resolve(frame, &mut stopwatch.recorder) {
            Some(Resolved { function, key }) => {
                stopwatch.recorder.enter(function, key, frame.site());
                stopwatch.fold_if_full();
            }
            None => stopwatch.recorder.enter_ignored(frame.site()),
        }
    }

    #[cold]
    fn enter_under_left_call(&mut self, recorder: &mut Recorder, frame: Frame<'_>) {
        match self.resolve(frame, recorder) {
            Some(Resolved { function, .. }) => {
                recorder.enter_under_left_call(function, frame.site())
            }
            None => recorder.enter_ignored(frame.site()),
        }
    }

    #[inline]
    fn resolve(&mut self, frame: Frame<'_>, recorder: &mut Recorder) -> Option<Resolved> {
        let is_left_out = frame.is_builtin() && self.flags.no_builtins;
        (!is_left_out).then(|| self.catalog.resolve(frame, &mut recorder.functions))?
    }
}

impl Callbacks<Stopwatch> for Hierarchical {
    fn begin(&mut self, stopwatch: &mut Stopwatch, frame: Frame<'_>) {
        stopwatch.charge();
        let (recorder, site) = (&mut stopwatch.recorder, frame.site());
        if recorder.was_left_early(site.caller) && frame.is_called_by_php_function() {
            return self.enter_under_left_call(recorder, frame);
        }
        recorder.align(site, frame.callers());
        if !frame.key().is_some_and(|key| recorder.enter_known(key, site)) {
            self.enter_by_name(stopwatch, frame);
        }
    }

    fn end(&mut self, stopwatch: &mut Stopwatch, frame: FrameId) {
        stopwatch.charge();
        stopwatch.recorder.leave(frame);
    }

    fn end_early(&mut self, stopwatch: &mut Stopwatch, frame: FrameId) {
        stopwatch.charge();
        stopwatch.recorder.leave_early(frame);
    }

    fn begin_compile(&mut self, stopwatch: &mut Stopwatch, source: Compile<'_>, site: CallSite) {
        stopwatch.charge();
        let function = source.function();
        if self.catalog.ignores(&function) {
            return stopwatch.recorder.enter_ignored(site);
        }
        let function = stopwatch.recorder.functions.record(function);
        stopwatch.recorder.enter(function, None, site);
        stopwatch.fold_if_full();
    }

    fn end_compile(&mut self, stopwatch: &mut Stopwatch, frame: FrameId) {
        self.end(stopwatch, frame);
    }

    fn switch_fiber(&mut self, stopwatch: &mut Stopwatch, switch: FiberSwitch) {
        stopwatch.charge();
        stopwatch.recorder.switch_fiber(switch);
    }

    /// The time since the last event goes to the scheduler, and a new coroutine hangs under it.
    fn notice_switch(
        &mut self,
        stopwatch: &mut Stopwatch,
        from: FiberId,
        to: FiberId,
        scheduler: FiberId,
    ) {
        let recorder = &mut stopwatch.recorder;
        if from != scheduler {
            let has_ended = !recorder.has_open_calls();
            recorder.switch_fiber(FiberSwitch { from, to: scheduler, is_return: true });
            if has_ended {
                recorder.forget_fiber(from);
            }
        }
        if to != scheduler {
            self.switch_fiber(stopwatch, FiberSwitch { from: scheduler, to, is_return: false });
        }
    }

    fn forget_fiber(&mut self, stopwatch: &mut Stopwatch, fiber: FiberId) {
        stopwatch.recorder.forget_fiber(fiber);
    }
}
