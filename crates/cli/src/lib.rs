//! The `xhprof` command. It needs no PHP to read profiles.

#![forbid(unsafe_code)]

pub mod commands;
pub mod doctor;
pub mod export;
pub mod import;
pub mod input;
pub mod json;
pub mod launch;
pub mod page;
pub mod php;
pub mod push;
pub mod report;
pub mod siblings;
mod source;
pub mod terminal;
pub mod viewer;
