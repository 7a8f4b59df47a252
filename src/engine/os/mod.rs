//! What the extension needs from Linux. Nothing here knows of PHP.

pub mod clock;
pub mod cpu_timer;
pub mod descriptors;
pub mod memory;
pub mod segments;
pub mod signals;
pub mod system;
pub mod time_limit;
