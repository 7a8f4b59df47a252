use std::{path::PathBuf, process::ExitCode};

use anyhow::ensure;
use xhprof_profile::analysis::{Diff, Tally};

use super::options::{MetricName, Selection, explain_mixed_modes, percentage, row_limit};
use crate::{
    report::Findings,
    terminal::{self, Page},
    units,
};

/// Show what got slower or faster, and which call counts changed
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  xhprof diff before.xhprof.json after.xhprof.json

  # With five or more runs a side, it tells change from noise:
  for i in 1 2 3 4 5; do xhprof run -q -o before/ -- php job.php; done
  xhprof diff before/ after/")]
pub struct Args {
    /// A profile, or a folder of runs
    before: PathBuf,

    /// A profile, or a folder of runs
    after: PathBuf,

    /// What to compare
    #[arg(short, long, default_value = "wall")]
    metric: MetricName,

    /// How many rows each table shows; 0 is all [default: 10, or all with --json]
    #[arg(short = 'n', long, value_name = "ROWS")]
    top: Option<usize>,

    /// Leave out changes below this share of the run
    #[arg(long, value_name = "PERCENT", default_value = "0.5", value_parser = percentage)]
    min: f64,

    /// Print JSON, with times in nanoseconds
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let metric = args.metric.into();
    let tally = |path: &PathBuf| {
        let mut tally = Tally::new(metric);
        args.selection.for_each(std::slice::from_ref(path), |file, profile| {
            ensure!(profile.metrics.contains(metric), units::not_measured(metric));
            if profile.run.cut_short {
                terminal::warning(format_args!("{} was cut short", file.display()));
            }
            tally.add(&profile).map_err(explain_mixed_modes)
        })?;
        anyhow::Ok(tally)
    };
    let (before, after) = (tally(&args.before)?, tally(&args.after)?);
    let diff = Diff::new(&before, &after)?;
    let rows = row_limit(args.top, args.json, 10);
    let findings = Findings::new(&diff, metric, args.min / 100.0, rows);
    if args.json {
        findings.print_json([before.runs(), after.runs()])?;
    } else {
        let mut page = Page::stdout();
        findings.print(&mut page, [(&args.before, before.runs()), (&args.after, after.runs())])?;
        page.finish()?;
    }
    Ok(ExitCode::SUCCESS)
}
