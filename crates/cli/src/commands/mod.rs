//! One module per command, each with an `Args` and a `run`.
//!
//! An `Err` is printed as one line and exits with 2.

mod completions;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Find where a PHP program spends its time
#[derive(Debug, Parser)]
#[command(name = "xhprof", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Completions(completions::Args),
}

impl Cli {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {
            Command::Completions(args) => completions::run(args),
        }
    }
}
