//! One module per command, each with an `Args` and a `run`.
//!
//! An `Err` is printed as one line and exits with 2.

mod completions;
mod doctor;
mod push;
mod token;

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
    Push(push::Args),
    Token(token::Args),
    Doctor(doctor::Args),
    Completions(completions::Args),
}

impl Cli {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {
            Command::Push(args) => push::run(args),
            Command::Token(args) => token::run(args),
            Command::Doctor(args) => doctor::run(args),
            Command::Completions(args) => completions::run(args),
        }
    }
}
