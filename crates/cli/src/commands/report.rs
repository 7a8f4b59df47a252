use std::{path::PathBuf, process::ExitCode};

use xhprof_analysis::{Pattern, lines::has_lines, memory, ranking::Order};
use xhprof_profile::Metric;

use super::choice::RunOptions;
use super::options::{MetricName, measured_metric, percentage, row_limit};
use crate::{
    report::{Report, Settings, View},
    source::SourceFolder,
    terminal::Page,
};

/// Show where the time went
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  xhprof report run.xhprof.json
  xhprof report run.xhprof.json --tree --app
  xhprof report run.xhprof.json --function Cart::total
  xhprof report run.xhprof.json --lines --function Cart::total
  xhprof report 3f9c2a71d04be856 --timeline
  xhprof report profiles/ --url /checkout --sort inclusive --hide vendor/")]
pub struct Args {
    /// Profiles, folders of them or runs' ids, to merge; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Show the call tree
    #[arg(short, long, group = "view")]
    tree: bool,

    /// Show one function's callers and callees
    #[arg(short, long, group = "view", value_name = "NAME")]
    function: Option<String>,

    /// Show every query by its shape, and who issued it
    #[arg(long, group = "view")]
    queries: bool,

    /// Show every query, request, cache command and wait, and the line behind it
    #[arg(long, group = "view")]
    io: bool,

    /// Show the costliest lines or, with --function, that function's source
    #[arg(long, conflicts_with_all = ["tree", "queries", "io", "holders", "timeline", "sort", "only", "hide"])]
    lines: bool,

    /// Show what held the memory at the end, and the objects by class
    #[arg(long, group = "view")]
    holders: bool,

    /// Show what happened when in one run
    #[arg(long, group = "view")]
    timeline: bool,

    /// Show source only from this folder [default: the working folder]
    #[arg(long, value_name = "FOLDER")]
    source: Option<PathBuf>,

    /// Fold each run of framework frames into one
    #[arg(long)]
    app: bool,

    /// What to measure by [default: wall, or live memory if the run died at the limit]
    #[arg(short, long)]
    metric: Option<MetricName>,

    /// What to rank functions by
    #[arg(short, long, default_value = "self", conflicts_with = "view")]
    sort: OrderName,

    /// How many rows to show; 0 is all [default: 20, or all with --json]
    #[arg(short = 'n', long, value_name = "ROWS", conflicts_with = "tree")]
    top: Option<usize>,

    /// Only functions with this text in their name or path
    #[arg(long, value_name = "TEXT", conflicts_with = "view")]
    only: Vec<String>,

    /// No functions with this text in their name or path
    #[arg(long, value_name = "TEXT", conflicts_with = "view")]
    hide: Vec<String>,

    /// Leave out the tree's branches below this share of the run
    #[arg(long, value_name = "PERCENT", default_value = "1", value_parser = percentage, requires = "tree")]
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

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum OrderName {
    /// A function's cost without its callees
    #[value(name = "self")]
    Own,
    /// A function's cost with its callees
    Inclusive,
    /// How often it was called
    Calls,
}

impl From<OrderName> for Order {
    fn from(name: OrderName) -> Self {
        match name {
            OrderName::Own => Self::Own,
            OrderName::Inclusive => Self::Inclusive,
            OrderName::Calls => Self::Calls,
        }
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (sum, skips) = args.selection.sum(&args.files)?;
    let sum = if args.app { sum.only_application()? } else { sum };
    let profile = &sum.profile;
    let metric = match args.metric {
        None if memory::died_at_limit(profile)
            || args.lines && !has_lines(profile, Metric::Wall) =>
        {
            memory::first_metric(profile)
        }
        asked => measured_metric(asked, profile.metrics)?,
    };
    let (metric, order) = match metric {
        Metric::Calls => (profile.metrics.primary(), Order::Calls),
        metric => (metric, args.sort.into()),
    };
    if order == Order::Calls {
        measured_metric(Some(MetricName::Calls), profile.metrics)?;
    }
    let patterns = |texts: &[String]| texts.iter().map(|text| Pattern::new(text)).collect();
    let view = match args.function {
        name if args.lines => View::Lines(name),
        Some(name) => View::Function(name),
        None if args.holders => View::Holders,
        None if args.timeline => View::Timeline,
        None if args.tree => View::Tree { smallest_share: args.min / 100.0 },
        None if args.queries => View::Queries,
        None if args.io => View::Io,
        None => View::Top { order, only: patterns(&args.only), hide: patterns(&args.hide) },
    };
    let rows = row_limit(args.top, args.json, if args.timeline { 40 } else { 20 });
    let source = SourceFolder::named_or_here(args.source.as_deref())?;
    let report = Report::new(&sum, skips.count, Settings { view, metric, rows, source })?;
    if args.json {
        report.print_json()?;
    } else {
        let mut page = Page::stdout_as(args.markdown);
        report.print(&mut page)?;
        page.finish()?;
    }
    Ok(ExitCode::SUCCESS)
}
