use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::CommandFactory;
use clap_complete::Shell;

/// Print a shell's completion script
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  source <(xhprof completions bash)
  xhprof completions fish > ~/.config/fish/completions/xhprof.fish")]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    // The generator panics on a failed write.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Cli::command(), "xhprof", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
