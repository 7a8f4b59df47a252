use std::{
    ffi::OsString,
    io,
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
    process::{ExitCode, ExitStatus},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use anyhow::{anyhow, ensure};
use xhprof_analysis::{Sum, labels, memory, ranking::Order, units};
use xhprof_profile::{Flags, Mode, quantity};

use super::options::ModeName;
use crate::{
    launch::{Destination, Requests, Saved, Session, exit_like, is_server},
    php::{Php, find_extension},
    report::{Report, Settings, View, request_line},
    source::SourceFolder,
    terminal::{self, Cell, Column, DIM, Page, Table, printable},
    viewer,
};

/// A shell that Ctrl-C ended does not wait while its PHP saves.
const PATIENCE_AFTER_SIGNAL: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(100);
const OTHERS_LISTED: usize = 5;

/// Profile a PHP program, and show where its time went
///
/// The program's input, output and exit status pass through, and the report goes to stderr.
/// Every PHP process that it starts gets a profile of its own, and so does each request to a
/// development server.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  xhprof run -- php script.php
  xhprof run --open -- php script.php
  xhprof run -o tests.xhprof.json -- vendor/bin/phpunit
  xhprof run --open -- php artisan serve
  xhprof run --heap -- php import.php
  xhprof run --mode sampled -- composer update")]
pub struct Args {
    /// The file to save, or a folder if it ends in `/` [default: a private folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Time every call, or sample the stack at almost no cost
    #[arg(long, default_value = "hierarchical")]
    mode: ModeName,

    /// The time between samples [default: 1ms]
    #[arg(long, value_name = "TIME", value_parser = interval_us)]
    interval: Option<u64>,

    /// Measure CPU time too
    #[arg(long)]
    cpu: bool,

    /// Find what allocates memory, and what holds it
    #[arg(long)]
    heap: bool,

    /// Show source only from this folder [default: the working folder]
    #[arg(long, value_name = "FOLDER")]
    source: Option<PathBuf>,

    /// Do not measure memory
    #[arg(long)]
    no_memory: bool,

    /// Count builtins as part of their callers
    #[arg(long)]
    no_builtins: bool,

    /// The PHP that the command uses [default: the one it names, else `php`]
    #[arg(long, value_name = "PROGRAM")]
    php: Option<OsString>,

    /// How many functions to show; 0 is all
    #[arg(short = 'n', long, value_name = "ROWS", default_value = "15")]
    top: usize,

    /// Fold each run of framework frames into one in the report
    #[arg(long)]
    app: bool,

    /// Show the profile in the browser too
    #[arg(long)]
    open: bool,

    /// Print no report
    #[arg(short, long)]
    quiet: bool,

    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

fn interval_us(text: &str) -> anyhow::Result<u64> {
    let microseconds = quantity::duration(text, None)?.as_micros() as u64;
    ensure!((100..=60_000_000).contains(&microseconds), "it must lie between 100us and 1min");
    Ok(microseconds)
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let settings = args.settings()?;
    let source = SourceFolder::named_or_here(args.source.as_deref())?;
    let destination = Destination::new(args.output.as_deref())?;
    let php = args.php.as_ref().map_or_else(|| Php::used_by(&args.command), Php::new);
    let session = Session::new(&find_extension(&php)?, &settings)?;
    let is_server = is_server(&args.command);
    let viewer = (is_server && args.open)
        .then(|| viewer::start_live(destination.folder(), source.clone()))
        .transpose()?;
    let (status, requests) = follow(&session, &destination, &args);
    let status = match status {
        Ok(status) => status,
        Err(error) => {
            session.clean_up();
            return Ok(report_failed_start(args.command[0].as_ref(), &error));
        }
    };

    let has_ended =
        session.has_ended(status.signal().map_or(Duration::ZERO, |_| PATIENCE_AFTER_SIGNAL));
    let collected = session
        .collect(&destination, requests.moved, is_server)
        .and_then(|collected| collected.ok_or_else(|| no_profile(&args.command, status)));
    let outcome = collected.and_then(|(profile, saved)| {
        let sum = Sum::of(profile);
        let sum = if args.app { sum.only_application()? } else { sum };
        if !args.quiet {
            // With stderr gone, the program's own status is still what counts.
            let _ = print(&sum, &saved, args.top, source);
        }
        if args.open && viewer.is_none() { viewer::show(&sum) } else { Ok(()) }
    });
    let folder = session.folder().display();
    if !has_ended {
        terminal::status(format_args!(
            "Some processes are still running. Any that are PHP will save to {folder}"
        ));
    } else if !session.clean_up() {
        terminal::status(format_args!("More profiles are in {folder}"));
    }
    match outcome {
        Err(error) if status.success() => return Err(error),
        Err(error) => terminal::error(format_args!("{error:#}")),
        Ok(()) => {}
    }
    Ok(exit_like(status))
}

/// Runs the command, and meanwhile saves and prints each web request that it serves.
fn follow(
    session: &Session,
    destination: &Destination,
    args: &Args,
) -> (io::Result<ExitStatus>, Requests) {
    let (running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let follower = scope.spawn(move || {
            let (mut requests, mut is_over) = (Requests::default(), false);
            while !is_over {
                is_over = ended.recv_timeout(POLL) != Err(RecvTimeoutError::Timeout);
                for profile in
                    requests.take_new(session, destination).iter().filter(|_| !args.quiet)
                {
                    terminal::status(request_line(profile));
                }
            }
            requests
        });
        let status = session.run(&args.command);
        drop(running);
        (status, follower.join().unwrap_or_default())
    })
}

impl Args {
    fn settings(&self) -> anyhow::Result<Vec<(&'static str, String)>> {
        let is_sampled = self.mode == ModeName::Sampled;
        ensure!(is_sampled || self.interval.is_none(), "--interval needs --mode sampled");
        ensure!(!is_sampled || !self.no_builtins, "--no-builtins is for the hierarchical mode");
        let Self { no_builtins, cpu, heap, .. } = *self;
        let flags = Flags { no_builtins, cpu, memory: !self.no_memory, heap };
        let mut settings = vec![
            ("auto_start", Mode::from(self.mode).name().into()),
            ("auto_flags", flags.bits().to_string()),
            ("collect_additional_info", "1".into()),
            ("auto_save_on_signal", "1".into()),
            // A server's own settings must not thin out these runs.
            ("auto_rate", "1".into()),
            ("auto_min_duration", "0".into()),
            ("auto_hierarchical_share", "0".into()),
            ("auto_flush", "0".into()),
            ("auto_max_size", "0".into()),
        ];
        if is_sampled {
            settings.push(("sampling_interval", self.interval.unwrap_or(1000).to_string()));
        }
        Ok(settings)
    }
}

/// Exits as a shell would.
fn report_failed_start(program: &Path, error: &io::Error) -> ExitCode {
    let name = program.display();
    let is_script = program.is_file()
        && program.extension().is_some_and(|suffix| suffix == "php" || suffix == "phar");
    let hint = if is_script { format!("; try `xhprof run -- php {name}`") } else { String::new() };
    terminal::error(format_args!("cannot start {name}: {error}{hint}"));
    ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
}

fn no_profile(command: &[OsString], status: ExitStatus) -> anyhow::Error {
    let names_php = Php::named_by(command).is_some();
    if names_php && command.iter().any(|word| word == "-S") {
        return anyhow!("no profile: PHP's server finished no request, or could not save one");
    }
    if let Some(signal) = status.signal() {
        let name = signal_hook::low_level::signal_name(signal).unwrap_or("a signal");
        return anyhow!("no profile: {name} ended the command before PHP could save one");
    }
    if names_php {
        return anyhow!(
            "no profile: PHP ran no script, could not save, or was ended with no shutdown, as by \
             hard_timeout; see its messages above"
        );
    }
    anyhow!(
        "no profile: the command ran no PHP script that got our settings. They do not reach \
         `php -n`, a container or a cleared environment (sudo, env -i). If it uses another PHP \
         version, name that with --php"
    )
}

fn print(
    sum: &Sum,
    saved: &[Saved],
    top: usize,
    source: Option<SourceFolder>,
) -> anyhow::Result<()> {
    let settings = Settings {
        view: View::Top { order: Order::Own, only: Vec::new(), hide: Vec::new() },
        metric: memory::first_metric(&sum.profile),
        source,
        rows: if top == 0 { usize::MAX } else { top },
    };
    let mut page = Page::stderr();
    page.line("")?;
    Report::new(sum, 0, settings)?.print(&mut page)?;

    if let [_, others @ ..] = saved
        && !others.is_empty()
    {
        page.heading(if saved[0].run.method.is_some() {
            "Other runs"
        } else {
            "Other PHP processes"
        })?;
        let mut table = Table::new([Column::Number(""), Column::Path(""), Column::Fixed("")]);
        for Saved { path, run } in others.iter().take(OTHERS_LISTED) {
            table.row([
                Cell::plain(units::duration(run.duration_us as f64 * 1000.0)),
                Cell::plain(page.relative(&labels::subject(run).unwrap_or_default())),
                Cell::dim(path.display()),
            ]);
        }
        page.table(&table)?;
        if others.len() > OTHERS_LISTED {
            page.note(format_args!(
                "… and {} more in the same folder.",
                others.len() - OTHERS_LISTED
            ))?;
        }
    }
    page.line(format_args!("\nSaved {}", printable(saved[0].path.display())))?;
    page.line(format_args!(
        "{DIM}Next: xhprof report FILE --tree --app, or xhprof export FILE -o flame.svg{DIM:#}"
    ))?;
    Ok(page.finish()?)
}
