//! The frames that are running.

use super::{
    Frame,
    walk::{self, Extent, Found},
};
use crate::engine::{
    Request,
    os::memory::Trusted,
    sys,
    thread::{Slot, per_thread},
};

per_thread! { static FOUND: Slot<Vec<Found>> = Slot::empty() }

#[derive(Clone, Copy)]
pub struct Stack<'a> {
    found: &'a [Found],
    /// There were more, further out.
    pub is_truncated: bool,
}

impl<'a> Stack<'a> {
    /// Innermost first.
    #[inline]
    pub fn frames(self) -> impl DoubleEndedIterator<Item = Frame<'a>> + ExactSizeIterator {
        // SAFETY: the promise made to `with_running`.
        (self.found.iter())
            .map(|found| unsafe { Frame::new(std::ptr::with_exposed_provenance_mut(found.frame)) })
    }

    /// The main script's frame, if it is still running.
    pub fn script(self) -> Option<Frame<'a>> {
        self.frames().next_back().filter(|frame| frame.is_file() && !frame.is_recorded())
    }

    /// Gives it at most `limit` frames.
    ///
    /// # Safety
    /// PHP is stopped in one of our callbacks, and `use_it` runs no PHP code.
    #[inline]
    pub(in crate::engine) unsafe fn with_running<R>(
        limit: usize,
        use_it: impl FnOnce(Stack<'_>) -> R,
    ) -> R {
        let mut found = FOUND.with(Slot::take).unwrap_or_default();
        // SAFETY: the caller's promise makes the whole chain live.
        let extent = unsafe {
            let innermost = (*sys::eg()).current_execute_data.expose_provenance();
            walk::walk(&mut Trusted::new(), innermost, limit, &mut found)
        };
        let result =
            use_it(Stack { found: &found, is_truncated: extent == Some(Extent::Truncated) });
        FOUND.with(|slot| slot.fill(found));
        result
    }
}

pub(in crate::engine) fn end_request() {
    drop(FOUND.with(Slot::take));
}

impl Request<'_> {
    #[inline]
    pub fn with_stack<R>(self, limit: usize, use_it: impl FnOnce(Stack<'_>) -> R) -> R {
        // SAFETY: `self` is the proof, and safe code cannot run PHP code.
        unsafe { Stack::with_running(limit, use_it) }
    }
}
