//! Finds which of the loops around a call repeats it: the innermost that moves on between two calls.

use xhprof_profile::Loop;

/// A look reads all the code on the stack, and fewer than five calls are no repeat.
const CALLS_LOOKED_AT: std::ops::RangeInclusive<u8> = 4..=8;
const MAX_PASSES: usize = 32;

/// How far a loop has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// A `foreach` knows.
    Position(u64),
    /// The bits of the variables in its condition, which may stay the same while it moves.
    Hint(u64),
    Unknown,
}

/// One pass through an open loop.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub at: Loop,
    pub progress: Progress,
    /// Of no account for a `foreach`.
    pub is_in_application: bool,
}

#[derive(Clone, Default)]
pub(super) struct LoopFinder {
    calls: u8,
    last_look: Vec<Pass>,
    moved: Option<Loop>,
}

impl LoopFinder {
    /// Once for each call.
    #[inline]
    pub(super) fn wants_a_look(&mut self) -> bool {
        self.calls = self.calls.saturating_add(1);
        self.moved.is_none() && CALLS_LOOKED_AT.contains(&self.calls)
    }

    pub(super) fn look(&mut self, passes: impl Iterator<Item = Pass>) {
        let earlier = std::mem::take(&mut self.last_look);
        for pass in passes.take(MAX_PASSES) {
            if earlier.iter().any(|known| known.at == pass.at && known.progress != pass.progress) {
                self.moved = Some(pass.at);
                return;
            }
            self.last_look.push(pass);
        }
    }

    /// The same stack came again, so where no loop was seen to move, one has moved unseen.
    pub(super) fn verdict(&self) -> Option<Loop> {
        let own = || self.last_look.iter().filter(|pass| pass.is_in_application);
        let unseen = (own().find(|pass| pass.progress == Progress::Unknown))
            .or_else(|| own().find(|pass| matches!(pass.progress, Progress::Hint(_))));
        self.moved.or(unseen.filter(|_| self.calls > *CALLS_LOOKED_AT.start()).map(|pass| pass.at))
    }
}
