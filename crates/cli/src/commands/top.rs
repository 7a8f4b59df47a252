use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    process::ExitCode,
    time::Duration,
};

use anyhow::Context;
use console::Term;
use xhprof_analysis::{Presence, units};

use crate::{
    folders,
    running::Running,
    terminal::{
        self, BOLD, Cell,
        Column::{Fixed, Name, Number, Path},
        Page, Table,
    },
};

const REFRESH: Duration = Duration::from_secs(1);

/// Show what long-running PHP processes are doing now
///
/// A process shows once its sampled automatic profile has run for five seconds.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  xhprof top /var/lib/xhprof
  xhprof top --once --stacks")]
pub struct Args {
    /// The extension's output folder [default: $XHPROF_FOLDER, or the usual folders]
    folder: Option<PathBuf>,

    /// Print it once and exit, as it does in a pipe
    #[arg(long)]
    once: bool,

    /// Show whole stacks
    #[arg(long)]
    stacks: bool,

    /// Print JSON once, with times in nanoseconds
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if let Some(folder) = &args.folder {
        folder
            .read_dir()
            .with_context(|| format!("cannot read the folder {}", folder.display()))?;
    }
    let mut running = Running::new(args.folder.map_or_else(folders::usual, |folder| vec![folder]));
    let is_live = !args.once && !args.json && io::stdout().is_terminal();
    loop {
        let (processes, trouble) = running.look();
        let mut rows = usize::MAX;
        if is_live {
            Term::stdout().clear_screen()?;
            rows = usize::from(Term::stdout().size().0).saturating_sub(4);
        }
        trouble.into_iter().for_each(terminal::warning);
        match args.json {
            true => terminal::print_json(&serde_json::json!({ "processes": processes }))?,
            false => print(&processes, args.stacks, rows)?,
        }
        if !is_live {
            return Ok(ExitCode::SUCCESS);
        }
        std::thread::sleep(REFRESH);
    }
}

fn print(processes: &[Presence], with_stacks: bool, rows: usize) -> io::Result<()> {
    if processes.is_empty() {
        terminal::status("No sampled automatic profile has been running for five seconds.");
        return Ok(());
    }
    let mut page = Page::stdout();
    let has_several_hosts = processes.iter().any(|process| process.host != processes[0].host);
    let lines = processes.iter().flat_map(|process| {
        let first = [
            Cell::plain(process.host.as_deref().filter(|_| has_several_hosts).unwrap_or_default()),
            Cell::plain(process.pid.map(|pid| pid.to_string()).unwrap_or_default()),
            Cell::plain(page.relative(&process.task)),
            Cell::plain(units::duration(process.age_ns as f64)),
            Cell::plain(&process.state),
            Cell::styled(process.describe(), BOLD),
            Cell::dim(process.place.as_deref().unwrap_or_default()),
            Cell::dim(&process.id),
        ];
        let frames = process.stack.iter().filter(move |_| with_stacks).map(|(name, place)| {
            let mut row = <[Cell; 8]>::default();
            (row[5], row[6]) = (
                Cell::plain(format_args!("  {name}")),
                Cell::dim(place.as_deref().unwrap_or_default()),
            );
            row
        });
        std::iter::once(first).chain(frames)
    });
    let mut table = Table::new([
        Fixed("Host"),
        Number("PID"),
        Path("Route or job"),
        Number("Age"),
        Fixed("State"),
        Name("Now in"),
        Path("Where"),
        Fixed("Run"),
    ]);
    let lines: Vec<_> = lines.collect();
    let count = lines.len();
    lines.into_iter().take(rows).for_each(|line| table.row(line));
    page.table(&table)?;
    page.note_more(count, rows, "--once shows all")?;
    page.finish()
}
