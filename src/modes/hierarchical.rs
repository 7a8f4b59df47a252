//! Counts and times every call.

use hashbrown::HashSet;
use xhprof_profile::{Flags, Text};
use xhprof_record::recorder::{CallSite, FiberId, FiberSwitch, FrameId, Recorder};

use crate::{
    engine::{Callbacks, Frame, Frameless, Stopwatch},
    probes::{Catalog, Resolved, SPAN},
};

pub struct Hierarchical {
    flags: Flags,
    catalog: Catalog,
}

impl Hierarchical {
    pub fn new(flags: Flags, ignored: HashSet<Text>, with_details: bool) -> Self {
        Self { flags, catalog: Catalog::new(ignored, with_details) }
    }

    /// A file, a call from a frame that is not recorded, or a function that is ignored, has a detail or starts a section.
    #[inline]
    fn enter_by_name(&mut self, stopwatch: &mut Stopwatch, frame: Frame<'_>) {
        let (recorder, site) = (&mut stopwatch.recorder, frame.site());
        match self.resolve(frame, recorder) {
            None => return recorder.enter_ignored(site),
            Some(Resolved::Plain(function)) => {
                recorder.enter(function, frame.key().filter(|_| frame.key_lasts()), site)
            }
            // A span is told by itself, since it counts even where builtins do not.
            Some(Resolved::Starts(function, Some(section))) if !frame.is_builtin() => {
                recorder.enter_with_section(function, section, site)
            }
            Some(Resolved::Starts(function, _)) => recorder.enter(function, None, site),
            Some(Resolved::Detailed(function)) => {
                recorder.enter(function, None, site);
                stopwatch.skip_time();
            }
        }
        stopwatch.fold_if_full();
    }

    #[cold]
    fn enter_under_left_call(&mut self, recorder: &mut Recorder, frame: Frame<'_>) {
        match self.resolve(frame, recorder) {
            Some(resolved) => recorder.enter_under_left_call(resolved.function(), frame.site()),
            None => recorder.enter_ignored(frame.site()),
        }
    }

    #[inline]
    fn resolve(&mut self, frame: Frame<'_>, recorder: &mut Recorder) -> Option<Resolved> {
        (!self.leaves_out(frame)).then(|| self.catalog.resolve(frame, &mut recorder.functions))?
    }

    #[inline]
    fn leaves_out(&self, frame: Frame<'_>) -> bool {
        self.flags.no_builtins && frame.is_builtin()
    }
}

impl Callbacks<Stopwatch> for Hierarchical {
    fn pave(&mut self, stopwatch: &mut Stopwatch, frame: Frame<'_>) -> bool {
        let recorder = &mut stopwatch.recorder;
        let lacks_step =
            |&key: &_| recorder.lacks_only_step(key, frame.site()) && frame.key_lasts();
        let Some(key) = frame.key().filter(lacks_step) else { return false };
        frame.is_call()
            && !self.leaves_out(frame)
            && (self.catalog.plain(frame, &mut recorder.functions))
                .map(|function| recorder.add_step(key, function))
                .is_some()
    }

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
        stopwatch.look_around();
    }

    fn end_early(&mut self, stopwatch: &mut Stopwatch, frame: FrameId) {
        stopwatch.charge();
        stopwatch.recorder.leave_early(frame);
    }

    fn begin_frameless(
        &mut self,
        stopwatch: &mut Stopwatch,
        source: Frameless<'_>,
        site: CallSite,
    ) {
        stopwatch.charge();
        let recorder = &mut stopwatch.recorder;
        match self.catalog.frameless(source, &mut recorder.functions) {
            Some(function) => recorder.enter(function, None, site),
            None => recorder.enter_ignored(site),
        }
        stopwatch.fold_if_full();
    }

    fn end_frameless(&mut self, stopwatch: &mut Stopwatch, frame: FrameId) {
        self.end(stopwatch, frame);
    }

    fn place(&mut self, stopwatch: &mut Stopwatch) -> usize {
        stopwatch.recorder.pin()
    }

    fn begin_span(&mut self, stopwatch: &mut Stopwatch, site: CallSite, name: &[u8]) {
        stopwatch.charge();
        let span = stopwatch.recorder.functions.record_section(SPAN.kind, SPAN.word, name);
        stopwatch.recorder.enter(span, None, site);
        stopwatch.fold_if_full();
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
