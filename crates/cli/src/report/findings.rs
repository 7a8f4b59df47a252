//! A diff as tables or JSON.

use std::{io, path::Path};

use serde::Serialize;
use xhprof_profile::{
    Metric,
    analysis::{Change, Diff, FunctionChange, Verdict},
};

use crate::{
    json::{FunctionJson, metric_key},
    labels,
    terminal::{
        self, BAD, BOLD, Cell,
        Column::{Name, Number, Path as Place},
        DIM, GOOD, Page, Table, printable,
    },
    units,
};

type Changes<'a> = Vec<&'a FunctionChange<'a>>;

/// The changes that are neither tiny nor noise, the largest first.
pub struct Findings<'a> {
    diff: &'a Diff<'a>,
    metric: Metric,
    rows: usize,
    worse: Changes<'a>,
    better: Changes<'a>,
    calls: Changes<'a>,
    within_noise: usize,
}

impl<'a> Findings<'a> {
    pub fn new(diff: &'a Diff, metric: Metric, smallest_share: f64, rows: usize) -> Self {
        let smallest = diff.total.before.abs().max(diff.total.after.abs()) * smallest_share;
        let large = diff.functions.iter().take_while(|row| row.own.delta().abs() > smallest);
        let (noise, real): (Changes, Changes) =
            large.partition(|row| row.own.verdict == Verdict::Noise);
        let (worse, better) = real.into_iter().partition(|row| row.own.delta() > 0.0);
        let has_calls = diff.metrics.contains(Metric::Calls) && metric != Metric::Calls;
        let mut calls: Changes = (diff.functions.iter())
            .filter(|row| {
                has_calls && row.calls.delta() != 0.0 && row.calls.verdict != Verdict::Noise
            })
            .collect();
        calls.sort_by(|a, b| b.calls.delta().abs().total_cmp(&a.calls.delta().abs()));
        Self { diff, metric, rows, worse, better, calls, within_noise: noise.len() }
    }

    pub fn print(&self, page: &mut Page, sides: [(&Path, usize); 2]) -> io::Result<()> {
        let [before, after] = sides.map(|(path, runs)| {
            let runs = if runs > 1 {
                format!(" {DIM}(mean of {runs} runs){DIM:#}")
            } else {
                String::new()
            };
            format!("{BOLD}{}{BOLD:#}{runs}", printable(path.display()))
        });
        page.line(format_args!("{before} → {after}"))?;
        page.line(headline(self.metric, &self.diff.total))?;
        if self.diff.metrics.contains(Metric::Calls) && self.metric != Metric::Calls {
            page.line(headline(Metric::Calls, &self.diff.calls))?;
        }

        let is_time = matches!(self.metric, Metric::Wall | Metric::Cpu);
        let name = units::metric_name(self.metric);
        let words = if is_time { ["Slower", "Faster"] } else { ["More", "Less"] };
        for (word, rows) in words.into_iter().zip([&self.worse, &self.better]) {
            let heading = format!("{word}, by self {name}");
            self.print_table(page, &heading, rows, self.metric, |row| row.own)?;
        }
        self.print_table(page, "Call counts", &self.calls, Metric::Calls, |row| row.calls)?;

        page.line("")?;
        if self.worse.is_empty() && self.better.is_empty() {
            page.note(format_args!("No function's {name} changed enough to tell."))?;
        }
        match self.diff.total.verdict {
            Verdict::Unknown => page.note(
                "One run a side cannot tell change from noise; compare folders of five or more.",
            ),
            _ if sides.iter().any(|&(_, runs)| (2..5).contains(&runs)) => {
                page.note("So few runs show only very large changes; take five or more a side.")
            }
            _ => page.note(format_args!(
                "Left out as noise: {}.",
                units::counted(self.within_noise, "function")
            )),
        }
    }

    fn print_table(
        &self,
        page: &mut Page,
        heading: &str,
        rows: &Changes,
        metric: Metric,
        change_of: impl Fn(&FunctionChange) -> Change,
    ) -> io::Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        page.heading(heading)?;
        let amount = |value| units::amount(metric, value);
        let mut table = Table::new([
            Number("Change"),
            Number(""),
            Number("Noise"),
            Number("Before"),
            Number("After"),
            Name("Function"),
            Place("Where"),
        ]);
        for row in rows.iter().take(self.rows) {
            let change = change_of(row);
            let noise = change.noise.filter(|&noise| noise > 0.0);
            table.row([
                Cell::styled(
                    units::signed(amount(change.delta())),
                    if change.delta() > 0.0 { BAD } else { GOOD },
                ),
                Cell::plain(match (row.earlier, row.is_gone) {
                    (None, _) => "new".into(),
                    (_, true) => "gone".into(),
                    _ => relative(&change).unwrap_or_default(),
                }),
                Cell::dim(noise.map(|noise| format!("±{}", amount(noise))).unwrap_or_default()),
                Cell::plain(amount(change.before)),
                Cell::plain(amount(change.after)),
                Cell::plain(labels::name(row.function)),
                page.place(row.function),
            ]);
        }
        page.table(&table)?;
        match rows.len().saturating_sub(self.rows) {
            0 => Ok(()),
            rest => {
                page.note(format_args!("… and {} more; -n 0 shows all.", units::count(rest as f64)))
            }
        }
    }

    pub fn print_json(&self, runs: [usize; 2]) -> io::Result<()> {
        #[derive(Serialize)]
        struct Row {
            #[serde(flatten)]
            function: FunctionJson,
            #[serde(rename = "self")]
            own: Change,
            inclusive: Change,
            calls: Option<Change>,
        }
        #[derive(Serialize)]
        struct Document {
            metric: &'static str,
            runs: [usize; 2],
            total: Change,
            worse: Vec<Row>,
            better: Vec<Row>,
            call_counts: Vec<Row>,
        }
        let rows = |changes: &Changes| {
            let row = |row: &&FunctionChange| Row {
                function: row.function.into(),
                own: row.own,
                inclusive: row.inclusive,
                calls: self.diff.metrics.contains(Metric::Calls).then_some(row.calls),
            };
            changes.iter().take(self.rows).map(row).collect()
        };
        terminal::print_json(&Document {
            metric: metric_key(self.metric),
            runs,
            total: self.diff.total,
            worse: rows(&self.worse),
            better: rows(&self.better),
            call_counts: rows(&self.calls),
        })
    }
}

fn headline(metric: Metric, change: &Change) -> String {
    let amount = |value| units::amount(metric, value);
    let start = format!(
        "{} → {} {}",
        amount(change.before),
        amount(change.after),
        units::metric_name(metric)
    );
    if change.delta() == 0.0 {
        return format!("{start}: unchanged");
    }
    let style = match change.verdict {
        Verdict::Noise => anstyle::Style::new(),
        _ if change.delta() > 0.0 => BAD,
        _ => GOOD,
    };
    let share = relative(change).map(|share| format!(" ({share})")).unwrap_or_default();
    let noise = change.noise.filter(|&noise| noise > 0.0).map(|noise| {
        let side = if change.verdict == Verdict::Noise { "within" } else { "beyond" };
        format!(", {side} the noise of ±{}", amount(noise))
    });
    let delta = units::signed(amount(change.delta()));
    format!("{start}: {style}{delta}{share}{style:#}{}", noise.unwrap_or_default())
}

fn relative(change: &Change) -> Option<String> {
    (change.before > 0.0 && change.after >= 0.0)
        .then(|| units::signed(units::percent(change.delta() / change.before)))
}
