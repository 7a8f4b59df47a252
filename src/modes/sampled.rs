//! Says which frame the ticks belong to that PHP's own thread takes.

use hashbrown::HashSet;
use xhprof_profile::{Function, FunctionId, Functions};
use xhprof_record::recorder::{CallSite, FrameId};

use crate::{
    engine::{Callbacks, Compile, Frame, Sampler, Stack},
    probes::{Catalog, Resolved},
};

enum Blame {
    Innermost,
    /// The innermost frame is only just starting.
    Caller,
    /// The innermost frame, unless it has run nothing yet. The engine checks for interrupts on
    /// entering a function, and would blame it for the straight-line code before.
    WhoeverRan,
    /// The innermost frame, unless it is the call that stops the profile.
    Program,
    Compile(Function),
}

pub struct Sampled {
    catalog: Catalog,
    with_details: bool,
    /// The open compiles, innermost last: one can run an autoloader that starts another.
    compiles: Vec<(FrameId, Function)>,
}

impl Sampled {
    pub fn new(with_details: bool) -> Self {
        Self {
            catalog: Catalog::new(HashSet::new(), with_details),
            with_details,
            compiles: Vec::new(),
        }
    }

    /// What names a stack, outermost frame first.
    fn blaming(
        &mut self,
        blame: Blame,
    ) -> impl FnOnce(Stack<'_>, &mut Functions) -> Vec<FunctionId> {
        move |found, functions| {
            let is_innocent = found.frames().next().is_some_and(|innermost| match blame {
                Blame::Innermost | Blame::Compile(_) => false,
                Blame::Caller => true,
                Blame::WhoeverRan => innermost.has_run_nothing(),
                Blame::Program => innermost.is_ours(),
            });
            let frames = found.frames().skip(usize::from(is_innocent)).rev();
            let mut stack = Vec::from_iter(found.is_truncated.then_some(FunctionId::TRUNCATED));
            for frame in frames.filter(|frame| frame.is_recorded()) {
                stack.extend(
                    self.catalog
                        .resolve(frame, functions)
                        .into_iter()
                        .flat_map(Resolved::functions),
                );
            }
            if let Blame::Compile(compile) = blame {
                stack.push(functions.record(compile));
            }
            stack
        }
    }
}

impl Callbacks<Sampler> for Sampled {
    fn begin(&mut self, sampler: &mut Sampler, _: Frame<'_>) {
        sampler.sample_if_due(self.blaming(Blame::Caller));
    }

    fn end(&mut self, sampler: &mut Sampler, _: FrameId) {
        sampler.sample_if_due(self.blaming(Blame::Innermost));
    }

    fn begin_compile(&mut self, sampler: &mut Sampler, source: Compile<'_>, site: CallSite) {
        sampler.sample_if_due(self.blaming(Blame::Innermost));
        self.compiles.push((site.frame, source.function()));
        sampler.claim(site.frame);
    }

    fn end_compile(&mut self, sampler: &mut Sampler, frame: FrameId) {
        if let Some(index) = self.compiles.iter().rposition(|&(open, _)| open == frame) {
            let (_, compile) = self.compiles.remove(index);
            sampler.release(frame, self.blaming(Blame::Compile(compile)));
        }
    }

    fn begin_watched(&mut self, sampler: &mut Sampler, frame: FrameId) {
        if self.with_details {
            sampler.sample_if_due(self.blaming(Blame::Caller));
            sampler.claim(frame);
        }
    }

    fn end_watched(&mut self, sampler: &mut Sampler, frame: FrameId) {
        if self.with_details {
            sampler.release(frame, self.blaming(Blame::Innermost));
        }
    }

    fn interrupt(&mut self, sampler: &mut Sampler) {
        sampler.sample_if_due(self.blaming(Blame::WhoeverRan));
    }

    fn finish(&mut self, sampler: &mut Sampler) {
        sampler.sample_the_rest(self.blaming(Blame::Program));
    }
}
