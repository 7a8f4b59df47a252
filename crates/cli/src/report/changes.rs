//! A diff as tables or JSON.

use std::{io, path::Path};

use serde::Serialize;
use xhprof_analysis::{Change, Diff, Findings, FunctionChange, Verdict, labels, units};
use xhprof_profile::Metric;

use crate::{
    json::FunctionJson,
    terminal::{
        self, BAD, BOLD, Cell,
        Column::{Name, Number, Path as Place},
        DIM, GOOD, Page, Table, printable,
    },
};

pub struct ChangeReport<'a> {
    pub diff: &'a Diff<'a>,
    pub findings: Findings<'a>,
    pub rows: usize,
}

impl ChangeReport<'_> {
    pub fn print(&self, page: &mut Page, paths: [&Path; 2]) -> io::Result<()> {
        let sides = [0, 1].map(|side| (paths[side], self.diff.runs[side]));
        let [before, after] = sides.map(|(path, runs)| {
            let runs = if runs > 1 {
                format!(" {DIM}(mean of {runs} runs){DIM:#}")
            } else {
                String::new()
            };
            format!("{BOLD}{}{BOLD:#}{runs}", printable(path.display()))
        });
        page.line(format_args!("{before} → {after}"))?;
        page.line(headline(self.diff.metric, &self.diff.total))?;
        if self.diff.metrics.contains(Metric::Calls) && self.diff.metric != Metric::Calls {
            page.line(headline(Metric::Calls, &self.diff.calls))?;
        }

        let is_time = self.diff.metric.is_time();
        let name = self.diff.metric.title();
        let words = if is_time { ["Slower", "Faster"] } else { ["More", "Less"] };
        for (word, rows) in words.into_iter().zip([&self.findings.worse, &self.findings.better]) {
            let heading = format!("{word}, by self {name}");
            self.print_table(page, &heading, rows, self.diff.metric, |row| row.own)?;
        }
        self.print_table(page, "Call counts", &self.findings.calls, Metric::Calls, |row| {
            row.calls
        })?;

        page.line("")?;
        if self.findings.worse.is_empty() && self.findings.better.is_empty() {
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
                units::counted(self.findings.within_noise, "function")
            )),
        }
    }

    fn print_table(
        &self,
        page: &mut Page,
        heading: &str,
        rows: &[&FunctionChange],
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

    pub fn print_json(&self) -> io::Result<()> {
        #[derive(Serialize)]
        struct ChangeJson {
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
            worse: Vec<ChangeJson>,
            better: Vec<ChangeJson>,
            call_counts: Vec<ChangeJson>,
        }
        let rows = |changes: &[&FunctionChange]| {
            let row = |row: &&FunctionChange| ChangeJson {
                function: row.function.into(),
                own: row.own,
                inclusive: row.inclusive,
                calls: self.diff.metrics.contains(Metric::Calls).then_some(row.calls),
            };
            changes.iter().take(self.rows).map(row).collect()
        };
        terminal::print_json(&Document {
            metric: self.diff.metric.definition().json_key,
            runs: self.diff.runs,
            total: self.diff.total,
            worse: rows(&self.findings.worse),
            better: rows(&self.findings.better),
            call_counts: rows(&self.findings.calls),
        })
    }
}

fn headline(metric: Metric, change: &Change) -> String {
    let amount = |value| units::amount(metric, value);
    let start = format!("{} → {} {}", amount(change.before), amount(change.after), metric.title());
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
