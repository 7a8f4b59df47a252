//! A report as tables.

use std::io;

use xhprof_analysis::{
    FunctionFigures, Neighbours,
    branches::Branch,
    labels,
    ranking::{Order, gains_and_losses},
    units,
};
use xhprof_profile::{Cost, FunctionId, Metric, Mode};

use super::{Body, Report, heap::NOTABLE_SHOWN, timeline::print_timeline};
use crate::terminal::{
    ACCENT, BOLD, Cell,
    Column::{Fixed, Name, Number, Path},
    Page, Table,
};

/// More matches than these are listed, not shown in full.
const FUNCTIONS_DETAILED: usize = 3;

impl Report<'_> {
    pub fn print(&self, page: &mut Page) -> io::Result<()> {
        self.print_summary(page)?;
        self.print_body(page)?;
        if !self.findings.is_empty() {
            page.heading("Findings")?;
        }
        self.findings.iter().try_for_each(|finding| {
            let subject = finding.subject.as_deref().map(|subject| (subject, true));
            let place = finding.place.as_ref().map(|place| (place.text.as_str(), true));
            let lines = [
                Some((finding.evidence.as_str(), false)),
                subject,
                place,
                Some((finding.remedy, false)),
            ];
            let saving = units::duration(finding.saving_ns as f64);
            page.item(
                format_args!("{}: could save {saving}", finding.title),
                &Vec::from_iter(lines.into_iter().flatten()),
            )
        })
    }

    fn print_body(&self, page: &mut Page) -> io::Result<()> {
        let metric = self.metric.title();
        match &self.body {
            Body::Top { order, functions, lines, repeated, slow } => {
                page.heading(match order {
                    Order::Own => format!("Functions by self {metric}"),
                    Order::Inclusive => format!("Functions by inclusive {metric}"),
                    Order::Calls => "Functions by calls".into(),
                })?;
                self.print_functions(page, functions, *order)?;
                self.note_memory(page)?;
                if !lines.is_empty() {
                    self.print_lines(page, lines, NOTABLE_SHOWN)?;
                }
                self.print_notable(page, repeated, slow)
            }
            Body::Tree { rows, estimated, smallest_share } => {
                let kind = if *estimated { "Estimated call tree" } else { "Call tree" };
                page.heading(format_args!("{kind} by {metric}"))?;
                self.print_tree(page, rows)?;
                if *smallest_share > 0.0 {
                    let share = units::percent(*smallest_share);
                    page.note(format_args!(
                        "Branches below {share} are left out; --min changes that."
                    ))?;
                }
                if *estimated {
                    page.note("For some calls the profile has only caller-callee pairs, so their paths are an estimate.")?;
                }
                Ok(())
            }
            Body::Functions(all) if all.len() > FUNCTIONS_DETAILED => {
                page.heading(format_args!("{} match", units::counted(all.len(), "function")))?;
                let functions: Vec<_> = all.iter().map(|one| one.function).collect();
                self.print_functions(page, &functions, Order::Inclusive)?;
                page.note(
                    "Name one in full, or by its file and line, to see its callers and callees.",
                )
            }
            Body::Functions(all) => all.iter().try_for_each(|one| self.print_neighbours(page, one)),
            Body::Lines(lines) => self.print_lines(page, lines, self.rows),
            Body::Listings(all) => {
                all.iter().try_for_each(|(id, lines)| self.print_listing(page, *id, lines))
            }
            Body::Timeline(chart, waterfall) => print_timeline(page, chart, waterfall),
            Body::Holders => self.print_heap(page),
            Body::Queries(queries) => {
                page.heading("Queries")?;
                if queries.is_empty() {
                    return page.note("None recorded. Shapes need xhprof run or xhprof.collect_additional_info=1.");
                }
                self.print_operations(page, queries, self.rows, "--queries")
            }
            Body::Io(operations) => {
                page.heading("I/O by time")?;
                if operations.is_empty() {
                    return page.note("None recorded.");
                }
                self.print_operations(page, operations, self.rows, "--io")
            }
        }
    }

    fn note_memory(&self, page: &mut Page) -> io::Result<()> {
        let bytes = |value: i64| units::bytes(value as f64);
        match (self.metric, self.profile.run.peak) {
            (Metric::Memory, _) => {
                let (gained, freed) = gains_and_losses(self.figures, self.metric);
                page.note(format_args!(
                    "One function may free what another took: {} taken and {} freed leave {}.",
                    bytes(gained),
                    bytes(freed.saturating_neg()),
                    bytes(self.figures.total[self.metric])
                ))
            }
            (Metric::Peak, Some(peak)) if peak.bytes > self.figures.total[self.metric] => page
                .note(format_args!(
                    "Only growth above PHP's earlier peak shows here: {} of this run's {}.",
                    bytes(self.figures.total[self.metric]),
                    bytes(peak.bytes)
                )),
            _ => Ok(()),
        }
    }

    fn print_functions(
        &self,
        page: &mut Page,
        functions: &[FunctionId],
        order: Order,
    ) -> io::Result<()> {
        if functions.is_empty() && self.figures.total[self.metric] == 0 {
            return page.note("None recorded.");
        }
        if functions.is_empty() {
            return page.note("No function passes --only and --hide.");
        }
        let rank = |id: FunctionId| order.size(&self.figures[id], self.metric) as f64;
        let (first, second) =
            if order == Order::Inclusive { ("Inclusive", "Self") } else { ("Self", "Inclusive") };
        let mut table = Table::new([
            Number(first),
            Number(""),
            Fixed(""),
            Number(second),
            Number("On CPU"),
            Number("Calls"),
            Name("Function"),
            Path("Where"),
        ]);
        for &id in functions.iter().take(self.rows) {
            let (mut first, mut second) = (self.figures[id].own, self.figures[id].inclusive);
            if order == Order::Inclusive {
                std::mem::swap(&mut first, &mut second);
            }
            table.row([
                Cell::styled(self.amount(first), BOLD),
                self.share(first, self.figures.total),
                page.bar(rank(id) / rank(functions[0])),
                Cell::plain(self.amount(second)),
                self.on_cpu(first),
                self.calls(first),
                self.name(id),
                page.place(&self.profile.functions[id]),
            ]);
        }
        page.table(&table)?;
        page.note_rest(functions.len(), self.rows, "-n 0")
    }

    fn print_tree(&self, page: &mut Page, rows: &[Branch]) -> io::Result<()> {
        let mut table = Table::new([
            Number("Inclusive"),
            Number(""),
            Number("Self"),
            Number("On CPU"),
            Number("Calls"),
            Name("Function"),
            Path("Where"),
        ]);
        for (row, guide) in rows.iter().zip(guides(rows)) {
            table.row([
                Cell::styled(self.amount(row.inclusive), BOLD),
                self.share(row.inclusive, self.figures.total),
                Cell::plain(self.amount(row.own)),
                self.on_cpu(row.inclusive),
                self.calls(row.own),
                self.name(row.function).after_guide(guide),
                page.place(&self.profile.functions[row.function]),
            ]);
        }
        page.table(&table)
    }

    fn print_neighbours(&self, page: &mut Page, one: &Neighbours) -> io::Result<()> {
        let FunctionFigures { own, inclusive } = self.figures[one.function];
        page.heading(self.describe(page, one.function))?;
        let mut table = Table::new([
            Number("Inclusive"),
            Number(""),
            Number("Calls"),
            Name("Function"),
            Path("Where"),
        ]);
        let blank = Cell::default;
        let remark = |cell| [blank(), blank(), blank(), cell, blank()];
        let part = |cost: Cost, name: Cell, place: Cell| {
            let amount = Cell::styled(self.amount(cost), BOLD);
            [amount, self.share(cost, inclusive), self.calls(cost), name, place]
        };
        table.row(part(inclusive, Cell::plain("in all"), blank()));
        table.row(part(own.without_calls(), Cell::plain("in itself"), blank()));
        for (heading, calls) in [("Called by", &one.callers), ("Calls", &one.callees)] {
            if !calls.is_empty() {
                table.row(remark(blank()));
                table.row(remark(Cell::styled(heading, ACCENT)));
            }
            for &(id, cost) in calls.iter().take(self.rows) {
                let mut row = part(cost, self.name(id), page.place(&self.profile.functions[id]));
                if id == one.function {
                    (row[0], row[1]) = (Cell::dim("recursive"), blank());
                }
                table.row(row);
            }
            if calls.len() > self.rows {
                table
                    .row(remark(Cell::dim(format_args!("… and {} more", calls.len() - self.rows))));
            }
        }
        page.table(&table)?;
        let parts = one.callees.iter().map(|(_, cost)| cost[Metric::Wall]);
        if self.figures[one.function].is_exceeded_by(parts.fold(0, i64::saturating_add)) {
            page.note("Some callees call it again, so their costs overlap.")?;
        }
        Ok(())
    }

    pub(super) fn describe(&self, page: &Page, id: FunctionId) -> String {
        let function = &self.profile.functions[id];
        let place = labels::place(function).map(|place| format!(" ({})", page.brief(&place)));
        labels::name(function) + &place.unwrap_or_default()
    }

    pub(super) fn name(&self, id: FunctionId) -> Cell {
        Cell::plain(labels::name(&self.profile.functions[id]))
    }

    pub(super) fn amount(&self, cost: Cost) -> String {
        units::amount(self.metric, cost[self.metric] as f64)
    }

    fn calls(&self, cost: Cost) -> Cell {
        if cost[Metric::Calls] == 0 {
            Cell::default()
        } else {
            Cell::plain(units::count(cost[Metric::Calls] as f64))
        }
    }

    /// The rest of a sampled time is waiting.
    pub(super) fn on_cpu(&self, cost: Cost) -> Cell {
        let is_known =
            self.profile.mode == Mode::Sampled && self.profile.metrics.contains(Metric::Cpu);
        if !is_known || self.metric != Metric::Wall || cost[Metric::Wall] <= 0 {
            return Cell::default();
        }
        Cell::plain(units::percent(cost[Metric::Cpu] as f64 / cost[Metric::Wall] as f64))
    }

    /// Memory has no shares: what one function takes, another frees.
    pub(super) fn share(&self, part: Cost, whole: Cost) -> Cell {
        if self.metric == Metric::Memory || whole[self.metric] <= 0 {
            return Cell::default();
        }
        Cell::plain(units::percent(part[self.metric] as f64 / whole[self.metric] as f64))
    }
}

/// The lines that lead to each row. An only child stays in its parent's column, since a
/// framework's stack is far deeper than a terminal is wide.
fn guides(rows: &[Branch]) -> impl Iterator<Item = String> {
    let mut indents: Vec<String> = Vec::new();
    rows.iter().map(move |row| {
        indents.truncate(row.depth);
        let indent = indents.last().cloned().unwrap_or_default();
        let (own, below) = match (row.is_first, row.is_last) {
            _ if row.depth == 0 => ("", ""),
            (true, true) => ("↳ ", ""),
            (_, false) => ("├─", "│ "),
            (false, true) => ("└─", "  "),
        };
        indents.push(format!("{indent}{below}"));
        indent + own
    })
}
