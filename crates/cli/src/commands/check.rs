use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    process::ExitCode,
    rc::Rc,
};

use anyhow::{Context, ensure};
use encoding_rs_io::DecodeReaderBytes;
use xhprof_analysis::{
    RunCount,
    budget::{Outcome, Readings, Rule, parse_budget},
};

use super::choice::RunOptions;
use crate::{
    report::{BudgetReport, Judged, write_annotations},
    terminal::{self, Page},
};

const MAX_BUDGET_BYTES: u64 = 1 << 20;

/// Fail when a run breaks its budget
///
/// Exits with 0 if every rule is kept, 1 if one is broken, and 2 if one cannot be answered.
#[derive(Debug, clap::Args)]
#[command(after_help = r"A budget has one rule a line:
  time <= 200ms                   # the whole run; also cpu, memory, calls, queries, http, cache, sql time
  App\Cart::total calls <= 1      # one function
  Twig\* time <= 50ms             # all that match, together
  each ShopTest::test* queries <= 20   # every match by itself
  queries <= baseline + 10%       # against --baseline

Examples:
  xhprof check run.xhprof.json --rule 'queries <= 20'
  xhprof check runs/ --budget budget.txt --baseline main-runs/")]
#[command(group = clap::ArgGroup::new("rules").required(true).multiple(true))]
pub struct Args {
    /// Profiles, or folders of them; every run must keep an absolute limit, and the median run a baseline's
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// A file of rules
    #[arg(short, long, value_name = "FILE", group = "rules")]
    budget: Vec<PathBuf>,

    /// One rule
    #[arg(short, long, group = "rules")]
    rule: Vec<String>,

    /// The profile, or folder of runs, that `baseline` in a rule stands for
    #[arg(long, value_name = "FILE")]
    baseline: Vec<PathBuf>,

    /// Print JSON, with times in nanoseconds
    #[arg(long)]
    json: bool,

    /// Print Markdown, for a pull request or the summary of a job
    #[arg(long, conflicts_with = "json")]
    markdown: bool,

    /// Also write GitHub's annotations, to stderr [default: where $GITHUB_ACTIONS is true]
    #[arg(long)]
    annotations: bool,

    #[command(flatten)]
    selection: RunOptions,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut rules = Vec::new();
    for path in &args.budget {
        let name = path.display().to_string();
        rules.extend(parse_budget(&name, &read_text(path).context(name.clone())?)?);
    }
    if !args.rule.is_empty() {
        rules.extend(parse_budget("--rule", &args.rule.join("\n"))?);
    }
    let has_baseline = !args.baseline.is_empty();
    if has_baseline && !rules.iter().any(Rule::needs_baseline) {
        terminal::warning("no rule uses the baseline; one that does is `time <= baseline + 10%`");
    }

    let (mut modes, mut runs) = (Vec::new(), RunCount::default());
    let none = vec![Readings::default(); rules.len()];
    let mut read = |paths: &[PathBuf], baseline: Option<&[Readings]>| {
        let mut readings = none.clone();
        let is_wanted = |index: &usize| baseline.is_some() || rules[*index].needs_baseline();
        let skips = args.selection.for_each_process(paths, |path, profile| {
            if baseline.is_some() {
                runs.add(&profile.run);
            }
            if has_baseline && !modes.contains(&profile.mode) {
                modes.push(profile.mode);
                ensure!(
                    modes.len() == 1,
                    "sampled and hierarchical runs do not compare; pick one kind with --mode"
                );
            }
            let (file, profile) = (path.to_string_lossy(), Rc::new(profile));
            for index in (0..rules.len()).filter(is_wanted) {
                readings[index].add(
                    &rules[index],
                    &file,
                    &profile,
                    &baseline.unwrap_or(&none)[index],
                );
            }
            Ok(())
        })?;
        for index in (0..rules.len()).filter(is_wanted) {
            skips.damage.iter().for_each(|damage| readings[index].add_unreadable(damage.clone()));
            readings[index].finish();
        }
        anyhow::Ok(readings)
    };
    let baseline = if has_baseline { read(&args.baseline, None)? } else { none.clone() };
    let readings = read(&args.files, Some(&baseline))?;
    let results: Vec<Judged> = (rules.iter().zip(readings.into_iter().zip(baseline)))
        .map(|(rule, (readings, baseline))| Judged {
            rule,
            outcome: rule.judge(readings, baseline),
        })
        .collect();

    if args.annotations || std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
        let workspace = std::env::var_os("GITHUB_WORKSPACE")
            .map_or_else(std::env::current_dir, |path| Ok(path.into()))?;
        // With stderr gone, the exit status is still what counts.
        let _ = write_annotations(&results, &workspace, &mut io::stderr());
    }
    let (report, mut page) =
        (BudgetReport { results: &results, runs: runs.finish() }, Page::stdout_as(args.markdown));
    let printed = if args.json {
        report.print_json()
    } else {
        report.print(&mut page).and_then(|()| page.finish())
    };
    // A closed pipe must not turn a breach into a success.
    printed.or_else(
        |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) },
    )?;
    let status = results.iter().map(|result| match result.outcome {
        Outcome::Kept(_) | Outcome::Unmatched { .. } => 0,
        Outcome::Breached(_) => 1,
        Outcome::Unanswerable { .. } => 2,
    });
    Ok(ExitCode::from(status.max().unwrap_or(0)))
}

fn read_text(path: &Path) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    DecodeReaderBytes::new(File::open(path)?).take(MAX_BUDGET_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BUDGET_BYTES, "a budget may take up to 1 MiB");
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}
