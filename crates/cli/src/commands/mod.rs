//! One module per command, each with an `Args` and a `run`.
//!
//! An `Err` is printed as one line and exits with 2.

mod check;
mod choice;
mod completions;
mod diff;
mod doctor;
mod export;
mod options;
mod push;
mod report;
mod routes;
mod run;
mod serve;
mod token;
mod top;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

/// Find where a PHP program spends its time
#[derive(Debug, Parser)]
#[command(name = "xhprof", version, max_term_width = 100)]
#[command(after_help = "Examples:
  xhprof run -o run.xhprof.json -- php script.php
  xhprof report run.xhprof.json --tree
  xhprof export run.xhprof.json -o flame.svg
  xhprof routes /var/lib/xhprof --since 1h
  xhprof serve profiles/
  xhprof check run.xhprof.json --rule 'queries <= 20'")]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Run(run::Args),
    Report(report::Args),
    Routes(routes::Args),
    Top(top::Args),
    Diff(diff::Args),
    Check(check::Args),
    Export(export::Args),
    Serve(serve::Args),
    Push(push::Args),
    Token(token::Args),
    Doctor(doctor::Args),
    Completions(completions::Args),
}

impl Cli {
    /// A settings file leaves unused variables empty, so an empty one counts as unset.
    pub fn from_the_environment() -> Self {
        let unless_empty = |option: clap::Arg| match option.get_env().and_then(std::env::var_os) {
            Some(value) if value.is_empty() => option.env(None),
            _ => option,
        };
        let mut command = Self::command().mut_subcommands(|command| command.mut_args(unless_empty));
        Self::from_arg_matches(&command.get_matches_mut())
            .unwrap_or_else(|error| error.format(&mut command).exit())
    }

    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {
            Command::Run(args) => run::run(args),
            Command::Report(args) => report::run(args),
            Command::Routes(args) => routes::run(args),
            Command::Top(args) => top::run(args),
            Command::Diff(args) => diff::run(args),
            Command::Check(args) => check::run(args),
            Command::Export(args) => export::run(args),
            Command::Serve(args) => serve::run(args),
            Command::Push(args) => push::run(args),
            Command::Token(args) => token::run(args),
            Command::Doctor(args) => doctor::run(args),
            Command::Completions(args) => completions::run(args),
        }
    }
}
