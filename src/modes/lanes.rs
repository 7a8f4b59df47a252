//! The quick way through each kind of profile.

use xhprof_profile::recorder::{FrameId, cold_path};

use super::Profiler;
use crate::engine::{Frame, Lane};

macro_rules! lane {
    ($(#[$doc:meta])* $name:ident for $variant:ident $(::<$measures:literal>)?, else $otherwise:ty) => {
        $(#[$doc])*
        pub struct $name;

        impl Lane<Profiler> for $name {
            #[inline(always)]
            fn try_begin(profiler: &mut Profiler, frame: Frame<'_>) -> bool {
                let Profiler::$variant(mode) = profiler else {
                    cold_path();
                    return <$otherwise>::try_begin(profiler, frame);
                };
                mode.try_begin$(::<$measures>)?(frame)
            }

            #[inline(always)]
            fn try_end(profiler: &mut Profiler, frame: FrameId) -> bool {
                let Profiler::$variant(mode) = profiler else {
                    cold_path();
                    return <$otherwise>::try_end(profiler, frame);
                };
                mode.try_end$(::<$measures>)?(frame)
            }
        }
    };
}

lane!(Counting for Quick::<false>, else Closed);
lane!(Measuring for Hierarchical::<true>, else Closed);
lane!(Sampling for Sampled, else Closed);
lane! {
    /// Measuring is left out, since its calls would make the others save registers.
    Any for Quick::<false>, else Sampling
}

struct Closed;

impl Lane<Profiler> for Closed {
    fn try_begin(_: &mut Profiler, _: Frame<'_>) -> bool {
        false
    }

    fn try_end(_: &mut Profiler, _: FrameId) -> bool {
        false
    }
}
