use std::{path::PathBuf, process::ExitCode};

use anyhow::ensure;
use serde_json::json;
use xhprof_analysis::traffic::{Route, routes};

use super::{choice::RunOptions, options::row_limit};
use crate::{
    folders,
    report::print_routes,
    terminal::{self, Page},
};

/// Show how long each route takes, and why its slowest requests were slow
///
/// Times end with the response.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  xhprof routes /var/lib/xhprof --since 1h
  xhprof routes /var/lib/xhprof --since 09:00 --until 09:30 --status 5xx")]
pub struct Args {
    /// Folders of profiles, or files [default: $XHPROF_FOLDER, or the usual folders]
    #[arg(value_name = "FOLDER")]
    folders: Vec<PathBuf>,

    /// How many routes to show; 0 is all [default: 20, or all with --json]
    #[arg(short = 'n', long, value_name = "ROWS")]
    top: Option<usize>,

    /// Print JSON, with times in nanoseconds
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    selection: RunOptions,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let folders = if args.folders.is_empty() { folders::usual() } else { args.folders };
    ensure!(!folders.is_empty(), "name the folder that xhprof.output_dir is set to");
    let listings = args.selection.listings(&folders)?;
    let routes = routes(listings.iter().filter_map(|row| row.request()));
    let rows = row_limit(args.top, args.json, 20);
    if args.json {
        let route = |route: &Route| {
            json!({
                "route": route.name,
                "requests": route.requests as u64,
                "runs": route.trend.overall.count,
                "left_out": route.others,
                "killed": route.killed,
                "median_ns": route.trend.overall.median,
                "p95_ns": route.trend.overall.p95,
                "after_response_ns": route.after_response,
                "slowest": route.causes,
                "slowest_run": route.slowest_run,
            })
        };
        terminal::print_json(
            &json!({ "routes": Vec::from_iter(routes.iter().take(rows).map(route)) }),
        )?;
    } else {
        let mut page = Page::stdout();
        print_routes(&mut page, &routes, rows)?;
        if let Some(id) = routes.iter().find_map(|route| route.slowest_run) {
            page.note(format_args!("Next: xhprof report {id} --timeline"))?;
        }
        page.finish()?;
    }
    Ok(ExitCode::SUCCESS)
}
