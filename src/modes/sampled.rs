//! Says which frame the ticks belong to that PHP's own thread takes.

use std::ops::Range;

use hashbrown::HashSet;
use xhprof_profile::{FunctionId, Functions};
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
    /// One of the open compiles.
    Compile(usize),
}

pub struct Sampled {
    catalog: Catalog,
    with_details: bool,
    /// The open compiles, innermost last: one can run an autoloader that starts another.
    compiles: Vec<OpenCompile>,
    /// Their paths in a row. Few compiles get a sample, so few are worth a name.
    paths: Vec<u8>,
}

struct OpenCompile {
    frame: FrameId,
    is_eval: bool,
    path: Range<usize>,
}

impl Sampled {
    pub fn new(with_details: bool) -> Self {
        Self {
            catalog: Catalog::new(HashSet::new(), with_details),
            with_details,
            compiles: Vec::new(),
            paths: Vec::new(),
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
            if let Blame::Compile(index) = blame {
                let (open, paths) = (&self.compiles[index], &self.paths);
                let compile = if open.is_eval { Compile::Eval } else { Compile::File };
                stack.push(functions.record(compile(&paths[open.path.clone()]).function()));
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
        let (Compile::File(path) | Compile::Eval(path), start) = (source, self.paths.len());
        self.paths.extend_from_slice(path);
        let is_eval = matches!(source, Compile::Eval(_));
        self.compiles.push(OpenCompile {
            frame: site.frame,
            is_eval,
            path: start..self.paths.len(),
        });
        sampler.claim(site.frame);
    }

    fn end_compile(&mut self, sampler: &mut Sampler, frame: FrameId) {
        if let Some(index) = self.compiles.iter().rposition(|open| open.frame == frame) {
            sampler.release(frame, self.blaming(Blame::Compile(index)));
            self.compiles.remove(index);
            self.paths.truncate(self.compiles.last().map_or(0, |open| open.path.end));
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
