//! The two ways of profiling.

mod catalog;
pub mod details;
mod hierarchical;
mod sampled;

pub use hierarchical::{Flags, Hierarchical};
pub use sampled::Sampled;
use xhprof_profile::recorder::{CallSite, FiberId, FrameId};

use crate::engine::{Compile, Frame, Mode};

/// An enum and not a trait object, so that `begin` and `end` inline into the proxies.
pub enum Profiler {
    Hierarchical(Hierarchical),
    Sampled(Sampled),
}

macro_rules! forward {
    ($($event:ident($($name:ident: $type:ty),*);)*) => {$(
        #[inline(always)]
        fn $event(&mut self, $($name: $type),*) {
            match self {
                Self::Hierarchical(mode) => mode.$event($($name),*),
                Self::Sampled(mode) => mode.$event($($name),*),
            }
        }
    )*};
}

impl Mode for Profiler {
    forward! {
        begin(frame: Frame<'_>);
        end(frame: FrameId);
        begin_compile(source: Compile<'_>, site: CallSite);
        end_compile(frame: FrameId);
        switch_fiber(from: FiberId, to: FiberId);
        forget_fiber(fiber: FiberId);
        interrupt();
    }
}
