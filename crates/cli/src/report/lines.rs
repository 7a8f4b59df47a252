//! A report's costs by line.

use std::io;

use hashbrown::HashMap;
use xhprof_analysis::{labels::ShortPaths, lines};
use xhprof_profile::{Cost, FunctionId, Line};

use super::Report;
use crate::{
    source,
    terminal::{
        BOLD, Cell,
        Column::{Fixed, Name, Number, Path},
        Page, Table,
    },
};

impl Report<'_> {
    pub(super) fn print_lines(
        &self,
        page: &mut Page,
        costliest: &[Line],
        rows: usize,
    ) -> io::Result<()> {
        page.heading(format_args!("Lines by {}", self.metric.title()))?;
        if costliest.is_empty() {
            return page.note("None recorded.");
        }
        let mut table = Table::new([
            Number("Self"),
            Number(""),
            Number("On CPU"),
            Fixed("Line"),
            Path("Function"),
            Name("Source"),
        ]);
        let (paths, mut files) = (ShortPaths::new(&self.profile.functions), HashMap::new());
        for line in costliest.iter().take(rows) {
            let function = &self.profile.functions[line.function];
            let file = files.entry(&function.file).or_insert_with(|| {
                self.source.as_ref().map(|folder| folder.read(function, &self.profile.run))
            });
            let text = match file {
                _ if line.number == 0 => Cell::dim("(no line known)"),
                Some(Ok(file)) => {
                    Cell::plain(file.line(line.number).unwrap_or_default().trim_start())
                }
                Some(Err(why)) => Cell::dim(format_args!("(the file {why})")),
                None => Cell::default(),
            };
            table.row([
                Cell::styled(self.amount(line.own), BOLD),
                self.share(line.own, self.figures.total),
                self.on_cpu(line.own),
                Cell::plain(paths.site(function, line.number)),
                self.name(line.function),
                text,
            ]);
        }
        page.table(&table)?;
        page.note_rest(costliest.len(), rows, "--lines -n 0")?;
        lines::caveat(self.profile).map_or(Ok(()), |caveat| page.note(caveat))
    }

    pub(super) fn print_listing(
        &self,
        page: &mut Page,
        id: FunctionId,
        lines: &[Line],
    ) -> io::Result<()> {
        page.heading(format_args!("{}, by {}", self.describe(page, id), self.metric.title()))?;
        if lines.is_empty() {
            return page.note("No line of it has any. A builtin counts on the line that calls it.");
        }
        let numbers: Vec<u32> = lines.iter().map(|line| line.number).collect();
        let function = &self.profile.functions[id];
        let (listed, withheld) =
            source::list(self.source.as_ref(), function, &self.profile.run, &numbers);
        let mut table = Table::new([
            Number("Inclusive"),
            Number(""),
            Number("Self"),
            Number("On CPU"),
            Number("Line"),
            Name("Source"),
        ]);
        let amount =
            |cost: Cost| if cost[self.metric] == 0 { String::new() } else { self.amount(cost) };
        let mut last = 0;
        for row in listed {
            if withheld.is_none() && last > 0 && row.number > last + 1 {
                table.row(
                    [vec![Cell::default(); 4], vec![Cell::dim("⋮"), Cell::default()]].concat(),
                );
            }
            last = row.number;
            let costs =
                numbers.binary_search(&row.number).map_or(vec![Cell::default(); 4], |index| {
                    let Line { own, inclusive, .. } = lines[index];
                    vec![
                        Cell::styled(amount(inclusive), BOLD),
                        self.share(inclusive, self.figures[id].inclusive),
                        Cell::plain(amount(own)),
                        self.on_cpu(inclusive),
                    ]
                });
            let number = if row.number == 0 { Cell::dim("unknown") } else { Cell::dim(row.number) };
            table.row([costs, vec![number, Cell::plain(row.text.unwrap_or_default())]].concat());
        }
        page.table(&table)?;
        if let Some(why) = withheld {
            page.note(format_args!("The file {why}."))?;
        }
        lines::caveat(self.profile)
            .filter(|_| numbers[0] == 0)
            .map_or(Ok(()), |caveat| page.note(caveat))
    }
}
