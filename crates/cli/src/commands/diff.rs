use std::{path::PathBuf, process::ExitCode};

use anyhow::ensure;
use xhprof_analysis::{Diff, MixedModes, Notable, Tally, labels, selection::shared_mode, units};
use xhprof_profile::Mode;

use super::{
    choice::{RunOptions, mention_other_mode},
    options::{MetricName, percentage, row_limit},
};
use crate::{
    report::ChangeReport,
    terminal::{self, Page},
};

/// Show what got slower or faster, and which queries and calls were added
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
    #[arg(long, value_name = "PERCENT", default_value_t = Diff::USUAL_MINIMUM, value_parser = percentage)]
    min: f64,

    /// Print JSON, with times in nanoseconds
    #[arg(long)]
    json: bool,

    /// Print Markdown, for a pull request or the summary of a job
    #[arg(long, conflicts_with = "json")]
    markdown: bool,

    #[command(flatten)]
    selection: RunOptions,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let metric = args.metric.into();
    let tally = |path: &PathBuf| {
        let (mut tallies, mut counts) = (Mode::ALL.map(|_| Tally::new(metric)), [0; 2]);
        args.selection.for_each_process(std::slice::from_ref(path), |file, profile| {
            ensure!(profile.metrics.contains(metric), units::not_measured(metric));
            if let Some(how) = labels::early_end(&profile.run) {
                terminal::warning(format_args!("{} {how}", file.display()));
            }
            counts[profile.mode as usize] += 1;
            Ok(tallies[profile.mode as usize].add(&profile)?)
        })?;
        anyhow::Ok((tallies, counts))
    };
    let ((mut before, old), (mut after, new)) = (tally(&args.before)?, tally(&args.after)?);
    let mode = shared_mode([old, new]).ok_or(MixedModes)?;
    mention_other_mode(mode, [old[0] + new[0], old[1] + new[1]]);
    let diff = Diff::new(&mut before[mode as usize], &mut after[mode as usize], args.min)?;
    let rows = row_limit(args.top, args.json, 10);
    let report = ChangeReport { diff: &diff, notable: Notable::new(&diff), rows };
    if args.json {
        report.print_json()?;
    } else {
        let mut page = Page::stdout_as(args.markdown);
        report.print(&mut page, [&args.before, &args.after])?;
        page.finish()?;
    }
    Ok(ExitCode::SUCCESS)
}
