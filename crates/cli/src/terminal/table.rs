//! Aligned columns that fit the terminal.

use std::io::{self, Write};

use anstyle::Style;
use console::measure_text_width;

use super::{DIM, markdown, printable};

const GAP: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Number(&'static str),
    Fixed(&'static str),
    /// Is cut where the terminal is too narrow.
    Name(&'static str),
    /// Is cut before a name is.
    Path(&'static str),
}

impl Column {
    fn heading(self) -> &'static str {
        let (Self::Number(text) | Self::Fixed(text) | Self::Name(text) | Self::Path(text)) = self;
        text
    }
}

#[derive(Clone, Debug, Default)]
pub struct Cell {
    /// Tree lines, which are dim and never cut.
    guide: String,
    text: String,
    style: Style,
}

impl Cell {
    pub fn styled(text: impl std::fmt::Display, style: Style) -> Self {
        Self { guide: String::new(), text: printable(text), style }
    }

    pub fn plain(text: impl std::fmt::Display) -> Self {
        Self::styled(text, Style::new())
    }

    pub fn dim(text: impl std::fmt::Display) -> Self {
        Self::styled(text, DIM)
    }

    pub fn after_guide(self, guide: String) -> Self {
        Self { guide, ..self }
    }

    fn width(&self) -> usize {
        measure_text_width(&self.guide) + measure_text_width(&self.text)
    }
}

/// A column whose cells are all empty is left out.
pub struct Table {
    columns: Vec<Column>,
    rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn new(columns: impl Into<Vec<Column>>) -> Self {
        Self { columns: columns.into(), rows: Vec::new() }
    }

    pub fn row(&mut self, cells: impl Into<Vec<Cell>>) {
        self.rows.push(cells.into());
    }

    /// Without a `width`, as in a pipe, nothing is cut.
    pub fn write(&self, out: &mut dyn Write, width: Option<usize>) -> io::Result<()> {
        let widths = self.widths(width);
        if self.columns.iter().any(|column| !column.heading().is_empty()) {
            let headings: Vec<_> =
                self.columns.iter().map(|column| Cell::dim(column.heading())).collect();
            self.write_row(&headings, &widths, width.is_some(), out)?;
        }
        self.rows.iter().try_for_each(|row| self.write_row(row, &widths, width.is_some(), out))
    }

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let widths = self.widths(None);
        let shown = || self.columns.iter().enumerate().filter(|(index, _)| widths[*index] > 0);
        let rule =
            |column: &Column| if let Column::Number(_) = column { "--:" } else { "---" }.into();
        writeln!(out, "\n{}", markdown::row(shown().map(|(_, column)| column.heading().into())))?;
        writeln!(out, "{}", markdown::row(shown().map(|(_, column)| rule(column))))?;
        self.rows.iter().try_for_each(|row| {
            let cell = |(index, column): (usize, &Column)| {
                let Cell { guide, text, .. } = &row[index];
                match column {
                    Column::Name(_) | Column::Path(_) => markdown::code(&format!("{guide}{text}")),
                    // A picture needs its spaces, and letters of one width.
                    _ if text.starts_with(' ') || text.contains(['█', '░', '▁']) => {
                        markdown::code(&text.replace(' ', "·"))
                    }
                    Column::Number(_) | Column::Fixed(_) => markdown::prose(text),
                }
            };
            writeln!(out, "{}", markdown::row(shown().map(cell)))
        })
    }

    fn widths(&self, available: Option<usize>) -> Vec<usize> {
        /// In a pipe, one very long name must not push every other row's last column away.
        const WIDEST_PADDING: usize = 90;
        let mut widths: Vec<usize> = (self.columns.iter().enumerate())
            .map(|(index, column)| match self.rows.iter().map(|row| row[index].width()).max() {
                None | Some(0) => 0,
                Some(widest) => widest.max(column.heading().len()),
            })
            .collect();
        let needed: usize =
            widths.iter().filter(|&&width| width > 0).map(|width| width + GAP).sum();
        let Some(available) = available else {
            return widths.into_iter().map(|width| width.min(WIDEST_PADDING)).collect();
        };
        let mut excess = needed.saturating_sub(available);
        for (name_floor, path_floor) in [(usize::MAX, 28), (40, 28), (40, 18), (16, 12)] {
            for (width, column) in widths.iter_mut().zip(&self.columns) {
                let floor = match column {
                    Column::Name(_) => name_floor,
                    Column::Path(_) => path_floor,
                    Column::Number(_) | Column::Fixed(_) => continue,
                };
                let cut = excess.min(width.saturating_sub(floor));
                *width -= cut;
                excess -= cut;
            }
        }
        widths
    }

    fn write_row(
        &self,
        row: &[Cell],
        widths: &[usize],
        cut: bool,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        const SHORTEST: usize = 12;
        // Padding is owed until more text follows, so that no line ends in spaces.
        let mut owed = 0;
        for ((cell, &width), &column) in row.iter().zip(widths).zip(&self.columns) {
            if width == 0 {
                continue;
            }
            let Cell { guide, text, style } = cell;
            let room = width.saturating_sub(measure_text_width(guide));
            let text = if cut { fit(text, room.max(SHORTEST), column) } else { text.clone() };
            let padding = room.saturating_sub(measure_text_width(&text));
            let (before, after) =
                if let Column::Number(_) = column { (padding, 0) } else { (0, padding) };
            owed += GAP + before;
            if !text.is_empty() {
                write!(out, "{:1$}", "", std::mem::take(&mut owed))?;
                if !guide.is_empty() {
                    write!(out, "{DIM}{guide}{DIM:#}")?;
                }
                write!(out, "{style}{text}{style:#}")?;
            }
            owed += after;
        }
        writeln!(out)
    }
}

fn fit(text: &str, room: usize, column: Column) -> String {
    if measure_text_width(text) <= room {
        return text.to_owned();
    }
    let mut head = "";
    if let Column::Name(_) = column {
        // A query shows its purpose at the start, and a function or a path at the end.
        if let Some(at) = text.find('#') {
            return cut_end(&format!("…{}", &text[at..]), room);
        } else if text.contains(' ') {
            return cut_end(text, room);
        }
        head = ["load::", "eval::"].into_iter().find(|head| text.starts_with(head)).unwrap_or("");
    }
    let tail = take_width(text.chars().rev(), room - 1 - head.len());
    let tail: String = tail.into_iter().rev().collect();
    let whole_parts = tail.find(['/', '\\']).map_or(&*tail, |start| &tail[start..]);
    format!("{head}…{whole_parts}")
}

fn cut_end(text: &str, room: usize) -> String {
    if measure_text_width(text) <= room {
        return text.to_owned();
    }
    take_width(text.chars(), room - 1).into_iter().chain(['…']).collect()
}

fn take_width(characters: impl Iterator<Item = char>, room: usize) -> Vec<char> {
    let mut used = 0;
    let fits = |character: &char| {
        used += measure_text_width(character.encode_utf8(&mut [0; 4]));
        used <= room
    };
    characters.take_while(fits).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(width: Option<usize>) -> String {
        let mut table = Table::new([
            Column::Number("N"),
            Column::Fixed("Unused"),
            Column::Name("Function"),
            Column::Path("Where"),
        ]);
        let long = [
            "12",
            "",
            r"Shop\Checkout\Payment\Gateway::authorise",
            "vendor/shop/checkout/src/Gateway.php:12",
        ];
        table.row(long.map(Cell::plain));
        table.row(["3", "", "日本語", ""].map(Cell::plain));
        let mut out = anstream::StripStream::new(Vec::new());
        table.write(&mut out, width).unwrap();
        String::from_utf8(out.into_inner()).unwrap()
    }

    #[test]
    fn a_narrow_terminal_keeps_the_ends_of_names_and_paths() {
        let narrow = render(Some(50));
        assert!(narrow.lines().all(|line| measure_text_width(line) <= 50), "{narrow}");
        assert!(narrow.contains(r"…\Gateway::authorise") && narrow.contains(".php:12"), "{narrow}");
        assert!(!narrow.contains("Unused"));
    }

    #[test]
    fn a_cut_name_still_shows_its_kind() {
        let cut = |text| fit(text, 20, Column::Name(""));
        assert_eq!(cut("load::Framework/TestCase.php"), "load::…/TestCase.php");
        assert_eq!(cut("PDOStatement::execute#SELECT a FROM orders"), "…#SELECT a FROM ord…");
    }

    #[test]
    fn a_pipe_gets_everything() {
        assert!(
            render(None)
                .contains("authorise  vendor/shop/checkout/src/Gateway.php:12\n   3  日本語\n")
        );
    }
}
