//! Turns the calls, samples and readings that it is told about into a profile. It knows no PHP.

#![forbid(unsafe_code)]

pub mod blade;
pub mod handover;
pub mod heap;
pub mod io;
pub mod memory;
pub mod recorder;
pub mod sampling;
pub mod time;
