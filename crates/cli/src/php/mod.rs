//! Finds the PHP that a command will use, asks it about itself, and finds the extension for it.

mod command;
mod extension;
mod info;

pub use command::{Php, ini_line};
pub use extension::{Extension, Files, Loaded, find_extension};
pub use info::PhpInfo;
