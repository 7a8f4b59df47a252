use std::{
    fs::{self, File, Permissions},
    io::{self, IsTerminal, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, bail, ensure};
use clap::ValueEnum;
use xhprof_analysis::{only_application, timeline, units};

use super::{
    choice::RunOptions,
    options::{MetricName, measured_metric},
};
use crate::{
    export::{self, Format},
    terminal,
};

/// Write profiles as a flame graph, or for another tool
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  xhprof export run.xhprof.json -o flame.svg
  xhprof export run.xhprof.json -o run.html
  xhprof export profiles/ --format pprof -o all.pb.gz
  xhprof export run.xhprof.json --format dot | dot -Tpng > graph.png")]
pub struct Args {
    /// Profiles, folders of them or runs' ids, to merge; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The format [default: by the output's name]
    #[arg(short, long)]
    format: Option<Format>,

    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// What a width stands for, where the format holds one metric [default: wall]
    #[arg(short, long)]
    metric: Option<MetricName>,

    /// Fold each run of framework frames into one
    #[arg(long)]
    app: bool,

    #[command(flatten)]
    selection: RunOptions,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let output = args.output.as_deref().filter(|&path| path != Path::new("-"));
    let format = args.format.or_else(|| format_of(output?));
    let format = format.with_context(|| {
        let endings: Vec<_> =
            Format::value_variants().iter().map(|format| format.suffix()).collect();
        format!("name a --format, or an output that ends in one of {}", endings.join(" "))
    })?;
    match output {
        Some(path) => refuse_to_replace_input(path, &args.files)?,
        None if io::stdout().is_terminal() && !format.is_printable() => {
            bail!("this format is not for a terminal; add `-o profile{}`", format.suffix())
        }
        None => {}
    }

    let write_to = |write: &dyn Fn(&mut dyn Write) -> anyhow::Result<()>| match output {
        None => write(&mut io::stdout().lock()),
        Some(path) => write_whole(path, write).map_err(|error| match error.is::<io::Error>() {
            true => error.context(format!("cannot write {}", path.display())),
            false => error,
        }),
    };
    if format == Format::Xhgui {
        return write_to(&|out| {
            let each = |_: &Path, mut run| {
                args.app.then(|| only_application(&mut run)).transpose()?;
                Ok(export::write_xhgui_line(&run, &mut *out)?)
            };
            args.selection.for_each(&args.files, each).map(drop)
        })
        .map(|()| ExitCode::SUCCESS);
    }
    let (sum, _) = args.selection.sum(&args.files)?;
    let is_estimate = !sum.profile.folded_edges.is_empty() && (args.app || format.has_paths());
    let sum = if args.app { sum.only_application()? } else { sum };
    if let Some(cause) = timeline::lack(&sum).filter(|_| format == Format::Trace) {
        bail!(cause);
    }
    let metric = measured_metric(args.metric, sum.profile.metrics)?;
    write_to(&|out| Ok(export::write(&sum, format, metric, out)?))?;
    if sum.runs > 1 {
        terminal::status(format_args!(
            "The export is the sum of {}.",
            units::counted(sum.runs, "run")
        ));
    }
    if is_estimate {
        terminal::status(
            "The call paths are an estimate: the profile has only caller-callee pairs for some calls.",
        );
    }
    Ok(ExitCode::SUCCESS)
}

fn format_of(path: &Path) -> Option<Format> {
    let name = format!(".{}", path.file_name()?.to_string_lossy().to_lowercase());
    Format::value_variants().iter().copied().find(|format| name.ends_with(format.suffix()))
}

fn refuse_to_replace_input(output: &Path, inputs: &[PathBuf]) -> anyhow::Result<()> {
    let Ok(target) = output.canonicalize() else { return Ok(()) };
    let is_input =
        inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == target));
    ensure!(!is_input, "{} is both read and written; name another output", output.display());
    Ok(())
}

/// A failed write leaves an earlier file as it was. A device, pipe or link is written through.
fn write_whole(
    path: &Path,
    write: &dyn Fn(&mut dyn Write) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let earlier = fs::symlink_metadata(path).ok();
    if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
        return write(&mut File::create(path)?);
    }
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    // This names the cause without the temporary file's name.
    fs::metadata(folder)?;
    let permissions =
        earlier.map_or(Permissions::from_mode(0o666), |earlier| earlier.permissions());
    let file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
    write(&mut file.as_file())?;
    file.persist(path)?;
    Ok(())
}
