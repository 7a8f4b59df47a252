//! The two ways of profiling.

mod catalog;
pub mod details;
mod hierarchical;
pub mod lanes;
mod sampled;

pub use hierarchical::{Flags, Hierarchical};
pub use sampled::Sampled;
use xhprof_profile::recorder::{CallSite, FiberId, FiberSwitch, FrameId};

use crate::engine::{Compile, Frame, Mode};

/// An enum and not a trait object, so that `begin` and `end` inline into the proxies.
#[repr(u8)]
pub enum Profiler {
    /// A hierarchical profile that reads nothing but the CPU's counter. As a variant of its own, it
    /// takes its lane one comparison to recognise.
    Quick(Hierarchical),
    Hierarchical(Hierarchical),
    Sampled(Sampled),
}

impl From<Hierarchical> for Profiler {
    fn from(mode: Hierarchical) -> Self {
        if mode.reads_only_the_counter() { Self::Quick(mode) } else { Self::Hierarchical(mode) }
    }
}

macro_rules! forward {
    ($($event:ident($($name:ident: $type:ty),*);)*) => {$(
        #[inline(always)]
        fn $event(&mut self, $($name: $type),*) {
            match self {
                Self::Quick(mode) | Self::Hierarchical(mode) => mode.$event($($name),*),
                Self::Sampled(mode) => mode.$event($($name),*),
            }
        }
    )*};
}

impl Mode for Profiler {
    forward! {
        begin(frame: Frame<'_>);
        end(frame: FrameId);
        end_early(frame: FrameId);
        begin_compile(source: Compile<'_>, site: CallSite);
        end_compile(frame: FrameId);
        switch_fiber(switch: FiberSwitch);
        forget_fiber(fiber: FiberId);
        interrupt();
    }
}
