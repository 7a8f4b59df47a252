use std::{io, process::ExitCode};

use xhprof_cli::{commands::Cli, terminal};

/// As with `grep` and `diff`, 1 is an answer ("no") and 2 means that there is none.
const TROUBLE: u8 = 2;

fn main() -> ExitCode {
    match Cli::from_the_environment().run() {
        Ok(status) => status,
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::error(format_args!("{error:#}"));
            ExitCode::from(TROUBLE)
        }
    }
}

/// Only a bare write error counts. One with a context, such as a socket's, is real trouble.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    let outermost = error.chain().next().and_then(|cause| cause.downcast_ref::<io::Error>());
    outermost.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
