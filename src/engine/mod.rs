//! Everything that touches PHP's internals, and so all of the `unsafe`.

#![allow(unsafe_code)]

pub mod clock;
mod curl;
mod frame;
pub mod hooks;
pub mod ini;
mod lifecycle;
pub mod memory;
mod mode;
pub mod report;
pub mod request;
pub mod signals;
mod slot;
mod stack;
mod sys;
pub mod timer;
pub mod values;
mod watch;

pub use frame::{Frame, Object};
pub use lifecycle::{Extension, contain, register};
pub use mode::{Compile, Lane, Mode};
#[cfg(not(php_zts))]
pub use slot::OnlyThread;
pub use slot::Slot;
pub(crate) use slot::per_thread;
pub use watch::Watcher;
