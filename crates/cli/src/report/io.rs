//! A report's tables of queries and other I/O.

use std::io;

use xhprof_analysis::{io::Operation, labels::ShortPaths, units};

use super::Report;
use crate::terminal::{
    ACCENT, BOLD, Cell,
    Column::{Name, Number},
    Page, Table,
};

const NOTABLE_SHOWN: usize = 5;
const ISSUERS_SHOWN: usize = 3;

impl Report<'_> {
    pub(super) fn print_notable(
        &self,
        page: &mut Page,
        repeated: &[&Operation],
        slow: &[&Operation],
    ) -> io::Result<()> {
        let (queries, others): (Vec<_>, Vec<_>) =
            repeated.iter().copied().partition(|one| one.is_query());
        let tables = [
            ("Repeated queries", queries, "--queries"),
            ("Repeated I/O", others, "--io"),
            ("Slow I/O", slow.to_vec(), "--io"),
        ];
        for (heading, operations, option) in tables.into_iter().filter(|table| !table.1.is_empty())
        {
            page.heading(heading)?;
            self.print_operations(page, &operations, NOTABLE_SHOWN, option)?;
        }
        Ok(())
    }

    pub(super) fn print_operations(
        &self,
        page: &mut Page,
        operations: &[&Operation],
        rows: usize,
        option: &str,
    ) -> io::Result<()> {
        let what = if operations.iter().all(|one| one.is_query()) { "Query" } else { "What" };
        let mut table =
            Table::new([Number("Calls"), Number("Most in a run"), Number("Time"), Name(what)]);
        let paths = ShortPaths::new(&self.profile.functions);
        let times = |count: i64| {
            if count > 0 { format!("{}×", units::count(count as f64)) } else { String::new() }
        };
        for operation in operations.iter().take(rows) {
            let most =
                if self.sum.runs > 1 { self.sum.repeats.most(self.profile, operation) } else { 0 };
            let statuses = operation.describe_statuses();
            let arrow = if statuses.is_empty() { "" } else { " → " };
            table.row([
                Cell::plain(times(operation.count)),
                Cell::plain(times(most)),
                Cell::styled(units::duration(operation.wall as f64), BOLD),
                Cell::styled(format_args!("{}{arrow}{statuses}", operation.label), ACCENT),
            ]);
            for issuer in operation.issuers.iter().take(ISSUERS_SHOWN) {
                let share =
                    if operation.issuers.len() > 1 { times(issuer.count) } else { String::new() };
                let line = format!("{share} {}", issuer.place(self.profile, &paths).text);
                table.row([
                    Cell::default(),
                    Cell::default(),
                    Cell::default(),
                    Cell::dim(line.trim_start()),
                ]);
            }
        }
        page.table(&table)?;
        page.note_rest(operations.len(), rows, &format!("{option} -n 0"))
    }
}
