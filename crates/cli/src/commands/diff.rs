use std::{path::PathBuf, process::ExitCode};

use anyhow::ensure;
use xhprof_analysis::{Diff, Findings, Tally, labels, units};

use super::options::{MetricName, RunOptions, explain_mixed_modes, percentage, row_limit};
use crate::{
    report::ChangeReport,
    terminal::{self, Page},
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
    #[arg(long, value_name = "PERCENT", default_value_t = Findings::USUAL_MINIMUM, value_parser = percentage)]
    min: f64,

    /// Print JSON, with times in nanoseconds
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    selection: RunOptions,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let metric = args.metric.into();
    let tally = |path: &PathBuf| {
        let mut tally = Tally::new(metric);
        args.selection.for_each_process(std::slice::from_ref(path), |file, profile| {
            ensure!(profile.metrics.contains(metric), units::not_measured(metric));
            if let Some(how) = labels::early_end(&profile.run) {
                terminal::warning(format_args!("{} {how}", file.display()));
            }
            tally.add(&profile).map_err(explain_mixed_modes)
        })?;
        anyhow::Ok(tally)
    };
    let (mut before, mut after) = (tally(&args.before)?, tally(&args.after)?);
    let diff = Diff::new(&mut before, &mut after)?;
    let rows = row_limit(args.top, args.json, 10);
    let report = ChangeReport { diff: &diff, findings: Findings::new(&diff, args.min), rows };
    if args.json {
        report.print_json()?;
    } else {
        let mut page = Page::stdout();
        report.print(&mut page, [&args.before, &args.after])?;
        page.finish()?;
    }
    Ok(ExitCode::SUCCESS)
}
