//! A lane is the way that most calls take through one kind of profile. Each gets proxies of its
//! own, which hold no code for any other kind.
//!
//! A lane runs without marking the slot as borrowed. That is sound because it calls only the
//! instruments and the recorder, and so neither PHP nor any code that could name the slot.

use xhprof_record::recorder::{FrameId, cold_path};

use super::{Profiler, RUNNING};
use crate::engine::Frame;

/// # Safety
/// Its functions reach neither for the slot, nor for PHP, nor for any `Callbacks`.
pub(in crate::engine) unsafe trait Lane {
    /// Does all that `begin` would, or nothing and returns false. The frame may be one that is no
    /// call, and the profile may be of another kind.
    fn begin_in(profiler: &mut Profiler, frame: Frame<'_>) -> bool;

    /// Likewise for `end`.
    fn end_in(profiler: &mut Profiler, frame: FrameId) -> bool;

    /// `None` where no profile runs.
    ///
    /// # Safety
    /// PHP has called us, which it never does while the slot is borrowed.
    #[inline(always)]
    unsafe fn try_begin(frame: Frame<'_>) -> Option<bool> {
        // SAFETY: the caller's promise, and the trait's.
        unsafe {
            take(
                #[inline(always)]
                |profiler| Self::begin_in(profiler, frame),
            )
        }
    }

    /// # Safety
    /// As for `try_begin`.
    #[inline(always)]
    unsafe fn try_end(frame: FrameId) -> Option<bool> {
        // SAFETY: the caller's promise, and the trait's.
        unsafe {
            take(
                #[inline(always)]
                |profiler| Self::end_in(profiler, frame),
            )
        }
    }
}

#[inline(always)]
unsafe fn take(lane: impl FnOnce(&mut Profiler) -> bool) -> Option<bool> {
    let unwinding = CannotPanic;
    let outcome = RUNNING.with(
        #[inline(always)]
        // SAFETY: the promises made to `Lane`.
        |slot| unsafe { slot.with_unchecked(lane) },
    );
    std::mem::forget(unwinding);
    outcome
}

/// Catching panics would slow every call. So the build that tests them does not compile unless the
/// optimiser has proved that nothing drops this.
struct CannotPanic;

impl Drop for CannotPanic {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: it never assembles.
        #[cfg(feature = "fault-injection")]
        unsafe {
            std::arch::asm!(".error \"a lane can panic\"");
        }
    }
}

macro_rules! lane {
    ($(#[$doc:meta])* $name:ident for $kind:ident $(::<$measures:literal>)?, else $otherwise:ty) => {
        $(#[$doc])*
        pub(in crate::engine) struct $name;

        // SAFETY: it calls only the instrument, and the other lane.
        unsafe impl Lane for $name {
            #[inline(always)]
            fn begin_in(profiler: &mut Profiler, frame: Frame<'_>) -> bool {
                let Profiler::$kind(instrument, _) = profiler else {
                    cold_path();
                    return <$otherwise>::begin_in(profiler, frame);
                };
                instrument.try_begin$(::<$measures>)?(frame)
            }

            #[inline(always)]
            fn end_in(profiler: &mut Profiler, frame: FrameId) -> bool {
                let Profiler::$kind(instrument, _) = profiler else {
                    cold_path();
                    return <$otherwise>::end_in(profiler, frame);
                };
                instrument.try_end$(::<$measures>)?(frame)
            }
        }
    };
}

lane!(Timed for Timed::<false>, else Closed);
lane!(Measured for Measured::<true>, else Closed);
lane!(Sampled for Sampled, else Closed);
lane! {
    /// For the hooks that are set once and serve every profile. `Measured` is left out, since its
    /// calls would make the others save registers.
    Any for Timed::<false>, else Sampled
}

/// Sends every call to the mode.
pub(in crate::engine) struct Closed;

// SAFETY: it calls nothing.
unsafe impl Lane for Closed {
    fn begin_in(_: &mut Profiler, _: Frame<'_>) -> bool {
        false
    }

    fn end_in(_: &mut Profiler, _: FrameId) -> bool {
        false
    }
}
