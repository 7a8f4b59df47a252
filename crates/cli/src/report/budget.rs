//! Whether runs keep their budget, as tables or JSON.

use std::io;

use serde::Serialize;
use xhprof_analysis::{
    budget::{Cause, Comparison, MOST_EXPLAINED, Outcome, Rule},
    units,
};
use xhprof_profile::Metric;

use crate::terminal::{self, ACCENT, BAD, BOLD, CAUTION, Cell, Column, GOOD, Page, Table};

pub struct Judged<'a> {
    pub rule: &'a Rule,
    pub outcome: Outcome,
}

impl Judged<'_> {
    /// The worst first. An `each` rule may have several.
    pub(super) fn breaches(&self) -> impl Iterator<Item = &Comparison> {
        let worst = if let Outcome::Breached(worst) = &self.outcome { Some(worst) } else { None };
        worst.into_iter().flat_map(|worst| std::iter::once(worst).chain(&worst.others))
    }

    /// `121`, or `at least 3.20 MiB`.
    pub(super) fn value(&self, figures: &Comparison) -> String {
        let bound = if figures.is_lower_bound { "at least " } else { "" };
        format!("{bound}{}", units::amount(self.rule.measure.metric(), figures.value))
    }

    /// `118×`, `3 → 118×` or `12.0 ms`.
    pub(super) fn amount(&self, cause: &Cause) -> String {
        let metric = self.rule.measure.metric();
        let amount = |value: i64| units::amount(metric, value as f64);
        let before =
            cause.baseline.map(|before| format!("{} → ", amount(before))).unwrap_or_default();
        format!("{before}{}{}", amount(cause.value), if metric == Metric::Calls { "×" } else { "" })
    }
}

pub struct BudgetReport<'a> {
    pub results: &'a [Judged<'a>],
    pub runs: usize,
}

impl BudgetReport<'_> {
    pub fn print(&self, page: &mut Page) -> io::Result<()> {
        let [result, rule, measured] = page.headings_in_markdown(["Result", "Rule", "Measured"]);
        let mut table = Table::new([
            Column::Fixed(result),
            Column::Name(rule),
            Column::Number(measured),
            Column::Fixed(""),
        ]);
        let mut counts = [0; 4];
        for result @ Judged { rule, outcome } in self.results {
            let (kind, mark, value, remark) = match outcome {
                Outcome::Breached(figures) => (
                    0,
                    Cell::styled("FAIL", BAD),
                    Cell::styled(result.value(figures), BAD),
                    self.remark(rule, figures, true),
                ),
                Outcome::Unanswerable { cause } => (
                    1,
                    Cell::styled("ERROR", BAD),
                    Cell::default(),
                    format!("{cause} ({})", rule.origin),
                ),
                Outcome::Unmatched { nearest } => {
                    let hint = nearest.as_ref().map(|name| format!("; did you mean {name}?"));
                    let remark =
                        format!("matches no function that ran{}", hint.unwrap_or_default());
                    (2, Cell::styled("none", CAUTION), Cell::default(), remark)
                }
                Outcome::Kept(figures) => (
                    3,
                    Cell::styled("ok", GOOD),
                    Cell::plain(result.value(figures)),
                    self.remark(rule, figures, false),
                ),
            };
            counts[kind] += 1;
            table.row([mark, Cell::plain(&rule.text), value, Cell::dim(remark)]);
        }
        page.table(&table)?;
        self.results.iter().try_for_each(|result| print_causes(page, result))?;
        let words = ["broken", "not answerable", "matching nothing", "kept"];
        let parts = counts.into_iter().zip(words).filter(|&(count, _)| count > 0);
        let parts: Vec<String> = parts.map(|(count, word)| format!("{count} {word}")).collect();
        let (rules, runs) =
            (units::counted(self.results.len(), "rule"), units::counted(self.runs, "run"));
        page.heading(format_args!("{rules} on {runs}: {}", parts.join(", ")))
    }

    fn remark(&self, rule: &Rule, figures: &Comparison, is_breach: bool) -> String {
        let amount = |value| units::amount(rule.measure.metric(), value);
        let mut parts = Vec::new();
        if let Some(baseline) = figures.baseline {
            let is_count = rule.measure.metric() == Metric::Calls;
            let limit = if is_count { figures.limit.floor() } else { figures.limit };
            parts.push(format!("limit {}, baseline {}", amount(limit), amount(baseline)));
            parts.extend((self.runs > 1).then(|| "by the median run".into()));
        } else if figures.value > figures.limit {
            parts.push(format!("{} over", amount(figures.value - figures.limit)));
        }
        parts.extend(figures.function.as_ref().map(|function| match figures.others.len() {
            0 => format!("in {function}"),
            others => format!("in {function} and {others} more"),
        }));
        if let Some(file) = figures.worst_file.as_ref().filter(|_| is_breach && self.runs > 1) {
            parts.push(format!("in {} of {} runs, worst {file}", figures.runs_over, self.runs));
        }
        parts.extend(figures.new_matches.split_first().map(|(name, others)| match others.len() {
            0 => format!("not compared since it is new: {name}"),
            others => format!("not compared since they are new: {name} and {others} more"),
        }));
        let remark = parts.join(", ");
        if is_breach { format!("{remark} ({})", rule.origin).trim_start().into() } else { remark }
    }

    pub fn print_json(&self) -> io::Result<()> {
        #[derive(Serialize)]
        struct RuleJson<'a> {
            rule: &'a str,
            origin: &'a str,
            #[serde(flatten)]
            outcome: &'a Outcome,
        }
        let rules = (self.results.iter()).map(|Judged { rule, outcome }| RuleJson {
            rule: &rule.text,
            origin: &rule.origin,
            outcome,
        });
        terminal::print_json(
            &serde_json::json!({ "runs": self.runs, "rules": rules.collect::<Vec<_>>() }),
        )
    }
}

fn print_causes(page: &mut Page, result: &Judged) -> io::Result<()> {
    for breach in result.breaches().take(MOST_EXPLAINED) {
        match &breach.function {
            Some(function) => page.heading(format_args!(
                "{function}: {}, against {}",
                result.value(breach),
                result.rule.text
            ))?,
            None if breach.causes.is_empty() => {}
            None => page.heading(format_args!("Behind {}", result.rule.text))?,
        }
        let [amount, what] = page.headings_in_markdown(["Amount", "Cause and place"]);
        let mut table = Table::new([Column::Number(amount), Column::Name(what)]);
        for cause in &breach.causes {
            table
                .row([Cell::styled(result.amount(cause), BOLD), Cell::styled(&cause.what, ACCENT)]);
            cause
                .place
                .iter()
                .for_each(|place| table.row([Cell::default(), Cell::dim(&place.text)]));
        }
        if !breach.causes.is_empty() {
            page.table(&table)?;
        }
    }
    page.note_more(result.breaches().count(), MOST_EXPLAINED, "--json has all")
}
