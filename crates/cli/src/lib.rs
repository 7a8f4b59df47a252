//! The `xhprof` command. It needs no PHP to read profiles.

#![forbid(unsafe_code)]

pub mod budget;
pub mod commands;
pub mod doctor;
pub mod export;
pub mod import;
pub mod input;
pub mod json;
pub mod labels;
pub mod launch;
pub mod pattern;
pub mod php;
pub mod push;
pub mod report;
pub mod terminal;
pub mod units;
pub mod viewer;
