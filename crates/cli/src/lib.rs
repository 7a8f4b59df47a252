//! The `xhprof` command. It needs no PHP to read profiles.

#![forbid(unsafe_code)]

pub mod catalog;
pub mod commands;
pub mod doctor;
pub mod export;
mod folders;
pub mod import;
pub mod input;
pub mod json;
pub mod launch;
pub mod page;
pub mod php;
pub mod push;
mod read_ahead;
pub mod report;
mod running;
pub mod siblings;
mod source;
pub mod terminal;
pub mod viewer;
