//! Says which frame the ticks belong to that PHP's own thread takes.

use hashbrown::HashSet;
use xhprof_profile::{Function, FunctionId, Functions};
use xhprof_record::recorder::{CallSite, FrameId};

use super::catalog::Catalog;
use crate::engine::{Callbacks, Compile, Frame, Sampler, Stack};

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
        move |Stack { frames, is_truncated }, functions| {
            let is_innocent = frames.first().is_some_and(|innermost| match blame {
                Blame::Innermost | Blame::Compile(_) => false,
                Blame::Caller => true,
                Blame::WhoeverRan => innermost.has_run_nothing(),
                Blame::Program => innermost.is_ours(),
            });
            let calls =
                frames[usize::from(is_innocent)..].iter().rev().filter(|frame| frame.is_call());
            let mut stack = Vec::from_iter(is_truncated.then_some(FunctionId::TRUNCATED));
            stack.extend(
                calls.filter_map(|&call| Some(self.catalog.resolve(call, functions)?.function)),
            );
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
