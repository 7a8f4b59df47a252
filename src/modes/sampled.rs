//! Says which frame the ticks belong to that PHP's own thread takes.

use std::ops::Range;

use hashbrown::HashSet;
use xhprof_profile::{FunctionId, Functions};
use xhprof_record::recorder::{CallSite, FrameId};

use crate::{
    engine::{Callbacks, Frame, Frameless, Naming, Sampler, Stack},
    probes::{Catalog, Resolved},
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Blame {
    Innermost,
    /// The innermost frame is only just starting.
    Caller,
    /// The innermost frame, unless it has run nothing yet. The engine checks for interrupts on
    /// entering a function, and would blame it for the straight-line code before.
    WhoeverRan,
    /// The innermost frame, unless it is the call that stops the profile.
    Program,
    /// One of the open pieces of frameless work.
    Frameless(usize),
}

pub struct Sampled {
    catalog: Catalog,
    with_details: bool,
    /// Innermost last: a compile can run an autoloader that starts another.
    open: Vec<Open>,
    /// Their paths in a row. Few compiles get a sample, so few are worth a name.
    paths: Vec<u8>,
}

struct Open {
    frame: FrameId,
    /// Without its path.
    work: Frameless<'static>,
    path: Range<usize>,
}

impl Sampled {
    pub fn new(with_details: bool) -> Self {
        let catalog = Catalog::new(HashSet::new(), with_details);
        Self { catalog, with_details, open: Vec::new(), paths: Vec::new() }
    }

    fn blaming(&mut self, blame: Blame) -> impl Naming {
        (self, blame)
    }

    fn name_of(&self, index: usize, functions: &mut Functions) -> FunctionId {
        let (open, path) = (&self.open[index], &self.paths[self.open[index].path.clone()]);
        let work = match open.work {
            Frameless::File(_) => Frameless::File(path),
            Frameless::Eval(_) => Frameless::Eval(path),
            Frameless::Collection => Frameless::Collection,
        };
        functions.record(work.function())
    }
}

impl Naming for (&mut Sampled, Blame) {
    fn stack(&mut self, found: Stack<'_>, functions: &mut Functions) -> Vec<FunctionId> {
        let (mode, blame) = (&mut *self.0, self.1);
        let is_innocent = found.frames().next().is_some_and(|innermost| match blame {
            Blame::Innermost | Blame::Frameless(_) => false,
            Blame::Caller => true,
            Blame::WhoeverRan => innermost.has_run_nothing(),
            Blame::Program => innermost.is_ours(),
        });
        // A collection runs destructors, and the first of them takes the ticks so far.
        let collection =
            mode.open.iter().rposition(|open| matches!(open.work, Frameless::Collection));
        let collection = collection.filter(|&index| blame != Blame::Frameless(index));
        let mut stack = Vec::from_iter(found.is_truncated.then_some(FunctionId::TRUNCATED));
        for frame in found.frames().skip(usize::from(is_innocent)).rev() {
            let resolved = frame.is_recorded().then(|| mode.catalog.resolve(frame, functions));
            stack.extend(resolved.flatten().into_iter().flat_map(Resolved::functions));
            let set_off = collection.filter(|&index| mode.open[index].frame == frame.site().frame);
            stack.extend(set_off.map(|index| mode.name_of(index, functions)));
        }
        if let Blame::Frameless(index) = blame {
            stack.push(mode.name_of(index, functions));
        }
        stack
    }

    fn frame(&mut self, frame: Frame<'_>, functions: &mut Functions) -> Option<FunctionId> {
        self.0.catalog.function(frame, functions)
    }

    fn is_frameless(&self) -> bool {
        matches!(self.1, Blame::Frameless(_))
    }
}

impl Callbacks<Sampler> for Sampled {
    fn begin(&mut self, sampler: &mut Sampler, _: Frame<'_>) {
        sampler.sample_if_due(self.blaming(Blame::Caller));
    }

    fn end(&mut self, sampler: &mut Sampler, _: FrameId) {
        sampler.sample_if_due(self.blaming(Blame::Innermost));
    }

    fn begin_frameless(&mut self, sampler: &mut Sampler, work: Frameless<'_>, site: CallSite) {
        sampler.sample_if_due(self.blaming(Blame::Innermost));
        let (work, path) = match work {
            Frameless::File(path) => (Frameless::File(&[]), path),
            Frameless::Eval(path) => (Frameless::Eval(&[]), path),
            Frameless::Collection => (Frameless::Collection, &[][..]),
        };
        let start = self.paths.len();
        self.paths.extend_from_slice(path);
        self.open.push(Open { frame: site.frame, work, path: start..self.paths.len() });
        sampler.claim(site.frame);
    }

    fn end_frameless(&mut self, sampler: &mut Sampler, frame: FrameId) {
        if let Some(index) = self.open.iter().rposition(|open| open.frame == frame) {
            sampler.release(frame, self.blaming(Blame::Frameless(index)));
            self.open.remove(index);
            self.paths.truncate(self.open.last().map_or(0, |open| open.path.end));
        }
    }

    fn place(&mut self, sampler: &mut Sampler) -> usize {
        sampler.pin(self.blaming(Blame::Innermost))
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
