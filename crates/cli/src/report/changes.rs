//! A diff as tables or JSON.

use std::{io, path::Path};

use serde::Serialize;
use xhprof_analysis::{
    Change, Diff, FunctionChange, IoChange, Notable, PartChange, Verdict, labels, units,
};
use xhprof_profile::Metric;

use crate::{
    json::FunctionJson,
    terminal::{
        self, ACCENT, BAD, BOLD, Cell,
        Column::{Fixed, Name, Number, Path as Place},
        DIM, GOOD, Page, Table, printable,
    },
};

pub struct ChangeReport<'a> {
    pub diff: &'a Diff<'a>,
    pub notable: Notable<'a>,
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
        page.title(format_args!("{before} → {after}"))?;
        let verdict = Some(self.diff.verdict())
            .filter(|_| self.diff.total.noise.is_some_and(|noise| noise > 0.0));
        let verdict = verdict.map(|verdict| format!(", {verdict}")).unwrap_or_default();
        page.line(
            headline(self.diff.metric, self.diff.metric.title(), &self.diff.total) + &verdict,
        )?;
        for PartChange { kind, count, .. } in &self.diff.parts {
            if let Some(count) = count.filter(|count| count.delta() != 0.0) {
                page.line(headline(Metric::Calls, kind.counted(), &count))?;
            }
        }
        if self.diff.metrics.contains(Metric::Calls) && self.diff.metric != Metric::Calls {
            page.line(headline(Metric::Calls, Metric::Calls.title(), &self.diff.calls))?;
        }
        self.print_parts(page)?;
        self.print_io(page)?;

        let is_time = self.diff.metric.is_time();
        let name = self.diff.metric.title();
        let words = if is_time { ["Slower", "Faster"] } else { ["More", "Less"] };
        for (word, rows) in words.into_iter().zip([&self.notable.worse, &self.notable.better]) {
            let heading = format!("{word}, by self {name}");
            self.print_table(page, &heading, rows, self.diff.metric, |row| row.own)?;
        }
        self.print_table(page, "Call counts", &self.notable.calls, Metric::Calls, |row| row.calls)?;

        page.line("")?;
        if self.notable.worse.is_empty() && self.notable.better.is_empty() {
            page.note(format_args!("No function's {name} changed enough to tell."))?;
        }
        if self.diff.total.verdict != Verdict::Unknown {
            let count = units::counted(self.notable.within_noise, "function");
            page.note(format_args!("Left out as noise: {count}."))?;
        }
        self.diff.advice().map_or(Ok(()), |advice| page.note(advice))
    }

    fn print_parts(&self, page: &mut Page) -> io::Result<()> {
        if self.diff.parts.len() < 2 {
            return Ok(());
        }
        page.heading("Time by kind")?;
        let mut table = Table::new([
            Number("Change"),
            Number(""),
            Number("Before"),
            Number("After"),
            Fixed("Kind"),
        ]);
        for PartChange { title, wall, .. } in &self.diff.parts {
            let remark =
                if wall.verdict == Verdict::Noise { Some("noise".into()) } else { relative(wall) };
            let [before, after] =
                [wall.before, wall.after].map(|time| Cell::plain(units::duration(time)));
            table.row([
                delta(Metric::Wall, wall),
                Cell::plain(remark.unwrap_or_default()),
                before,
                after,
                Cell::plain(title),
            ]);
        }
        page.table(&table)
    }

    fn print_io(&self, page: &mut Page) -> io::Result<()> {
        if self.diff.io.is_empty() {
            return Ok(());
        }
        page.heading("I/O that is new, more frequent or slower")?;
        let mut table = Table::new([Number("Calls"), Number("Time"), Name("What")]);
        for IoChange { label, is_new, count, wall, place, .. } in
            self.diff.io.iter().take(self.rows)
        {
            let before = if *is_new { "new".into() } else { units::count(count.before) };
            let calls = format!("{before} → {}", units::count(count.after));
            table.row([
                Cell::styled(calls, BOLD),
                delta(Metric::Wall, wall),
                Cell::styled(label, ACCENT),
            ]);
            place.iter().for_each(|place| {
                table.row([Cell::default(), Cell::default(), Cell::dim(&place.text)])
            });
        }
        page.table(&table)?;
        page.note_more(self.diff.io.len(), self.rows, "-n 0 shows all")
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
                delta(metric, &change),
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
        page.note_more(rows.len(), self.rows, "-n 0 shows all")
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
        struct Document<'a> {
            metric: &'static str,
            runs: [usize; 2],
            total: Change,
            split: &'a [PartChange],
            io: &'a [IoChange<'a>],
            advice: Option<String>,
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
            split: &self.diff.parts,
            io: &self.diff.io[..self.rows.min(self.diff.io.len())],
            advice: self.diff.advice(),
            worse: rows(&self.notable.worse),
            better: rows(&self.notable.better),
            call_counts: rows(&self.notable.calls),
        })
    }
}

fn style(change: &Change) -> anstyle::Style {
    match change.verdict {
        Verdict::Noise => anstyle::Style::new(),
        _ if change.delta() > 0.0 => BAD,
        _ => GOOD,
    }
}

fn delta(metric: Metric, change: &Change) -> Cell {
    Cell::styled(units::signed(units::amount(metric, change.delta())), style(change))
}

fn headline(metric: Metric, title: &str, change: &Change) -> String {
    let amount = |value| units::amount(metric, value);
    let start = format!("{} → {} {title}", amount(change.before), amount(change.after));
    if change.delta() == 0.0 {
        return format!("{start}: unchanged");
    }
    let share = relative(change).map(|share| format!(" ({share})")).unwrap_or_default();
    let (delta, style) = (units::signed(amount(change.delta())), style(change));
    format!("{start}: {style}{delta}{share}{style:#}")
}

fn relative(change: &Change) -> Option<String> {
    (change.before > 0.0 && change.after >= 0.0)
        .then(|| units::signed(units::percent(change.delta() / change.before)))
}
