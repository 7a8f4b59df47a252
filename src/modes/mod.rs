//! The two ways of profiling.

mod catalog;
pub mod details;
mod hierarchical;
mod sampled;

pub use hierarchical::{Flags, Hierarchical};
pub use sampled::Sampled;
use xhprof_profile::recorder::{CallSite, FiberId, FrameId, cold_path};

use crate::engine::{Compile, Frame, Mode};

/// An enum and not a trait object, so that `begin` and `end` inline into the proxies.
#[repr(u8)]
pub enum Profiler {
    Hierarchical(Hierarchical),
    Sampled(Sampled),
}

macro_rules! forward {
    ($($event:ident($($name:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        #[inline(always)]
        fn $event(&mut self, $($name: $type),*) $(-> $result)? {
            match self {
                Self::Hierarchical(mode) => mode.$event($($name),*),
                Self::Sampled(mode) => {
                    cold_path();
                    mode.$event($($name),*)
                }
            }
        }
    )*};
}

impl Mode for Profiler {
    forward! {
        begin(frame: Frame<'_>);
        end(frame: FrameId);
        try_begin(frame: Frame<'_>) -> bool;
        try_end(frame: FrameId) -> bool;
        begin_compile(source: Compile<'_>, site: CallSite);
        end_compile(frame: FrameId);
        switch_fiber(from: FiberId, to: FiberId);
        forget_fiber(fiber: FiberId);
        interrupt();
    }
}
