//! Notes when the program's spans and the collections happen, and where.

use xhprof_profile::{Collections, StackFrame};

use super::recorder::IoRecorder;
use crate::{
    engine::{Frameless, Request},
    probes::stacks::MAX_DEPTH,
};

impl IoRecorder<'_> {
    pub fn span_starts(&mut self, request: Request<'_>, id: usize) {
        let (stacks, started) = (&mut self.known.stacks, self.clock.ticks());
        let frame =
            request.with_stack(MAX_DEPTH, |stack| stacks.locate(stack, 0, self.ledger.stacks()));
        self.ledger.begin_section(id, frame, self.clock.ticks());
        request.leave_out(self.clock.ticks().wrapping_sub(started));
    }

    pub fn collection_starts(&mut self, request: Request<'_>, id: usize) {
        let (frames, functions) = self.ledger.stacks();
        let parent = request.with_stack(MAX_DEPTH, |stack| {
            self.known.stacks.locate_anywhere(stack, 0, (frames, functions))
        });
        let function = functions.record(Frameless::Collection.function());
        let frame = frames.record(StackFrame { parent, function, line: 0 });
        self.ledger.memory.note(self.clock.ticks(), request.memory().used);
        self.ledger.begin_section(id, frame, self.clock.ticks());
    }

    pub fn section_ends(&mut self, request: Request<'_>, id: usize) -> Option<u64> {
        let now = self.clock.ticks();
        self.ledger.memory.note(now, request.memory().used);
        self.ledger.end_section(id, now)
    }

    pub fn collection_ends(&mut self, request: Request<'_>, id: usize, runs: u64, collected: u64) {
        if runs == 0 {
            self.ledger.forget_section(id);
        } else if let Some(ticks) = self.section_ends(request, id) {
            let this = Collections { runs, wall_ns: ticks, collected };
            self.ledger.collections = self.ledger.collections.plus(this);
        }
    }
}
