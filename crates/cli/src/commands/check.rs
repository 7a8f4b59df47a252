use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, ensure};
use encoding_rs_io::DecodeReaderBytes;
use serde::Serialize;
use xhprof_analysis::budget::{Comparison, Outcome, Readings, Rule, parse_budget};
use xhprof_analysis::{RunCount, units};
use xhprof_profile::Metric;

use super::options::RunOptions;
use crate::terminal::{self, BAD, CAUTION, Cell, Column, GOOD, Page, Table};

const MAX_BUDGET_BYTES: u64 = 1 << 20;

/// Fail when a run breaks its budget
///
/// Exits with 0 if every rule is kept, 1 if one is broken, and 2 if one cannot be answered.
#[derive(Debug, clap::Args)]
#[command(after_help = r"A budget has one rule a line:
  time <= 200ms                   # the whole run; also cpu, memory, calls, queries, http, cache, sql time
  App\Cart::total calls <= 1      # one function
  Twig\* time <= 50ms             # all that match, together
  queries <= baseline + 10%       # against --baseline

Examples:
  xhprof check run.xhprof.json --rule 'queries <= 20'
  xhprof check runs/ --budget budget.txt --baseline main-runs/")]
#[command(group = clap::ArgGroup::new("rules").required(true).multiple(true))]
pub struct Args {
    /// Profiles, or folders of them; every run must keep the budget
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
    let mut read = |paths: &[PathBuf], is_baseline: bool| {
        let mut readings = vec![Readings::default(); rules.len()];
        if paths.is_empty() {
            return Ok(readings);
        }
        let skips = args.selection.for_each_process(paths, |path, profile| {
            if !is_baseline {
                runs.add(&profile.run);
            }
            if has_baseline && !modes.contains(&profile.mode) {
                modes.push(profile.mode);
                ensure!(
                    modes.len() == 1,
                    "sampled and hierarchical runs do not compare; pick one kind with --mode"
                );
            }
            let wanted = rules
                .iter()
                .zip(&mut readings)
                .filter(|(rule, _)| !is_baseline || rule.needs_baseline());
            wanted
                .for_each(|(rule, readings)| readings.add(rule, &path.to_string_lossy(), &profile));
            Ok(())
        })?;
        let wanted = rules
            .iter()
            .zip(&mut readings)
            .filter(|(rule, _)| !is_baseline || rule.needs_baseline());
        if let Some(damage) = skips.damage {
            wanted.for_each(|(_, readings)| readings.add_unreadable(damage.clone()));
        }
        anyhow::Ok(readings)
    };
    let readings = read(&args.files, false)?;
    let baseline = read(&args.baseline, true)?;
    let results: Vec<Judged> = (rules.iter().zip(readings.into_iter().zip(baseline)))
        .map(|(rule, (readings, baseline))| Judged {
            rule,
            outcome: rule.judge(readings, baseline),
        })
        .collect();

    let runs = runs.finish();
    let printed = if args.json { print_json(&results, runs) } else { print(&results, runs) };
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

struct Judged<'a> {
    rule: &'a Rule,
    outcome: Outcome,
}

fn print(results: &[Judged], runs: usize) -> io::Result<()> {
    let mut table =
        Table::new([Column::Fixed(""), Column::Fixed(""), Column::Number(""), Column::Fixed("")]);
    let mut counts = [0; 4];
    for Judged { rule, outcome } in results {
        let value = |figures: &Comparison| {
            let bound = if figures.is_lower_bound { "at least " } else { "" };
            format!("{bound}{}", units::amount(rule.measure.metric(), figures.value))
        };
        let (kind, mark, value, remark) = match outcome {
            Outcome::Breached(figures) => (
                0,
                Cell::styled("FAIL", BAD),
                Cell::styled(value(figures), BAD),
                remark(rule, figures, runs, true),
            ),
            Outcome::Unanswerable { cause } => (
                1,
                Cell::styled("ERROR", BAD),
                Cell::default(),
                format!("{cause} ({})", rule.origin),
            ),
            Outcome::Unmatched { nearest } => {
                let hint = nearest.as_ref().map(|name| format!("; did you mean {name}?"));
                let remark = format!("matches no function that ran{}", hint.unwrap_or_default());
                (2, Cell::styled("none", CAUTION), Cell::default(), remark)
            }
            Outcome::Kept(figures) => (
                3,
                Cell::styled("ok", GOOD),
                Cell::plain(value(figures)),
                remark(rule, figures, runs, false),
            ),
        };
        counts[kind] += 1;
        table.row([mark, Cell::plain(&rule.text), value, Cell::dim(remark)]);
    }
    let words = ["broken", "not answerable", "matching nothing", "kept"];
    let parts = counts.into_iter().zip(words).filter(|&(count, _)| count > 0);
    let parts: Vec<String> = parts.map(|(count, word)| format!("{count} {word}")).collect();
    let mut page = Page::stdout();
    page.table(&table)?;
    let (rules, runs) = (units::counted(results.len(), "rule"), units::counted(runs, "run"));
    page.heading(format_args!("{rules} on {runs}: {}", parts.join(", ")))?;
    page.finish()
}

fn remark(rule: &Rule, figures: &Comparison, runs: usize, is_breach: bool) -> String {
    let amount = |value| units::amount(rule.measure.metric(), value);
    let mut parts = Vec::new();
    if let Some(baseline) = figures.baseline {
        let is_count = rule.measure.metric() == Metric::Calls;
        let limit = if is_count { figures.limit.floor() } else { figures.limit };
        parts.push(format!("limit {}, baseline {}", amount(limit), amount(baseline)));
    } else if figures.value > figures.limit {
        parts.push(format!("{} over", amount(figures.value - figures.limit)));
    }
    if let Some(file) = figures.worst_file.as_ref().filter(|_| is_breach && runs > 1) {
        parts.push(format!("in {} of {runs} runs, worst {file}", figures.runs_over));
    }
    let remark = parts.join(", ");
    if is_breach { format!("{remark} ({})", rule.origin).trim_start().into() } else { remark }
}

fn print_json(results: &[Judged], runs: usize) -> io::Result<()> {
    #[derive(Serialize)]
    struct RuleJson<'a> {
        rule: &'a str,
        origin: &'a str,
        #[serde(flatten)]
        outcome: &'a Outcome,
    }
    let rules = results.iter().map(|Judged { rule, outcome }| RuleJson {
        rule: &rule.text,
        origin: &rule.origin,
        outcome,
    });
    terminal::print_json(&serde_json::json!({ "runs": runs, "rules": rules.collect::<Vec<_>>() }))
}
