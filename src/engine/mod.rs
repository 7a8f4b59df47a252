//! Everything that touches PHP's internals, and so all of the `unsafe`.
//!
//! What is exported here is all that the rest of the extension can do, and none of it runs PHP
//! code. So a [`Frame`] and its bytes stay valid, and no fatal error jumps over safe code.

#![allow(unsafe_code)]

mod api;
mod chore;
mod control;
mod dying;
mod entry;
mod extension;
mod fatal;
mod fork;
mod frames;
mod hooks;
mod ini;
mod interrupter;
mod lifecycle;
mod listener;
mod os;
mod profiler;
mod report;
mod request;
mod sampler;
mod sys;
mod thread;

pub use api::{Api, Refusal, Reply};
pub use chore::{Chore, Progress};
pub use entry::{Php, Request};
pub use extension::Extension;
pub use frames::{
    ArrayKey, Class, Curl, Declaration, Frame, Frameless, Object, Stack, Stream, Value,
    holders::{FileVariables, HeapWalk, Place},
    names::without_path,
    section::{Holder, Reading, Section},
};
pub use hooks::{
    Preference, Watch, choice,
    watch::{After, Builtins},
};
pub use ini::{Access, Definition, Setting, is_on};
pub(crate) use lifecycle::export;
pub use lifecycle::register;
pub use listener::Listener;
pub use os::{
    clock::{CpuClock, WallClock, describe as clock_name, monotonic_nanoseconds, unix_nanoseconds},
    descriptors::KeptOpen,
    memory::prefetch,
    signals::{while_signals_wait, without_file_size_signal},
    system::{host_name, random_fraction},
};
pub use profiler::{Callbacks, Stopwatch};
pub use sampler::{Naming, Sampler, Sampling};

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
compile_error!("xhprof needs x86-64 or arm64");
