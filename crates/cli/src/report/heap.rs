//! What holds a run's memory.

use std::io;

use xhprof_analysis::{labels::ShortPaths, memory, units};
use xhprof_profile::Holder;

use super::Report;
use crate::terminal::{
    ACCENT, BOLD, Cell,
    Column::{Fixed, Name, Number},
    Page, Table,
};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
pub(super) const NOTABLE_SHOWN: usize = 5;

impl Report<'_> {
    pub(super) fn print_holders<'a>(
        &self,
        page: &mut Page,
        holders: impl Iterator<Item = &'a Holder>,
    ) -> io::Result<()> {
        let mut table = Table::new([Number(""), Fixed("")]);
        let paths = ShortPaths::new(&self.profile.functions);
        for holder in holders {
            let origin =
                memory::origin(self.profile, &paths, holder).map(|at| format!(", allocated {at}"));
            table.row([
                Cell::styled(units::bytes(holder.bytes as f64), BOLD),
                Cell::plain(format_args!(
                    "held by {}{}",
                    memory::holder_name(holder),
                    origin.unwrap_or_default()
                )),
            ]);
        }
        page.table(&table)?;
        if let Some(remainder) = memory::remainder(self.profile) {
            page.note(remainder)?;
        }
        if self.profile.heap.as_ref().is_some_and(|heap| !heap.is_complete) {
            page.note("The heap was too large to walk it all, so holders may hold more.")?;
        }
        Ok(())
    }

    pub(super) fn print_usage(&self, page: &mut Page) -> io::Result<()> {
        let Some(heap) = &self.profile.heap else { return Ok(()) };
        let usage = memory::usage(self.profile);
        let most = usage.iter().copied().max().unwrap_or(0).max(1);
        let bar = |&used: &i64| BARS[((used as f64 / most as f64 * 7.0).round() as usize).min(7)];
        page.line(format_args!(
            "Memory over time {ACCENT}{}{ACCENT:#} from {} to {}",
            usage.iter().map(bar).collect::<String>(),
            units::bytes(heap.usage.first().map_or(0, |point| point.1) as f64),
            units::bytes(heap.bytes as f64),
        ))
    }

    pub(super) fn print_heap(&self, page: &mut Page) -> io::Result<()> {
        let Some(heap) = &self.profile.heap else { return Ok(()) };
        page.heading("Holders at the end")?;
        self.print_holders(page, heap.holders.iter().take(self.rows))?;
        page.note_rest(heap.holders.len(), self.rows, "--holders -n 0")?;
        if heap.classes.is_empty() {
            return Ok(());
        }
        page.heading("Objects at the end")?;
        let mut table = Table::new([Number("Objects"), Number("Size"), Name("Class")]);
        for class in heap.classes.iter().take(self.rows) {
            table.row([
                Cell::plain(units::count(class.objects as f64)),
                Cell::styled(units::bytes(class.bytes as f64), BOLD),
                Cell::plain(&class.name),
            ]);
        }
        page.table(&table)?;
        page.note_rest(heap.classes.len(), self.rows, "--holders -n 0")
    }
}
