//! The `xhprof` command. It needs no PHP to read profiles.

#![forbid(unsafe_code)]

pub mod commands;
pub mod terminal;
