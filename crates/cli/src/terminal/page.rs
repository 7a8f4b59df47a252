use std::{
    fmt::Display,
    io::{self, BufWriter, Write},
    path::Path,
};

use console::Term;
use serde::Serialize;
use xhprof_analysis::{labels, units};
use xhprof_profile::Function;

use super::{ACCENT, BOLD, CAUTION, Cell, DIM, Table, is_unprintable, markdown, printable};

/// Where a report goes. Colour and the cutting of long lines happen only on a terminal.
pub struct Page {
    out: BufWriter<Box<dyn Write>>,
    width: Option<usize>,
    is_markdown: bool,
    /// The working directory with its final slash, which paths need not repeat.
    here: Option<String>,
}

impl Page {
    pub fn stdout() -> Self {
        Self::new(Box::new(anstream::stdout()), &Term::stdout())
    }

    pub fn stdout_as(is_markdown: bool) -> Self {
        let page = Self::stdout();
        if is_markdown { Self { width: None, is_markdown, ..page } } else { page }
    }

    pub fn stderr() -> Self {
        Self::new(Box::new(anstream::stderr()), &Term::stderr())
    }

    fn new(out: Box<dyn Write>, terminal: &Term) -> Self {
        let here = std::env::current_dir().ok().filter(|here| here != Path::new("/"));
        Self {
            out: BufWriter::new(out),
            width: terminal.size_checked().map(|(_, columns)| columns.into()),
            is_markdown: false,
            here: here.map(|here| format!("{}/", here.display())),
        }
    }

    /// `text` may hold styles, so users' text in it must be [`printable`] already.
    pub fn line(&mut self, text: impl Display) -> io::Result<()> {
        if self.is_markdown { self.paragraph("", text) } else { writeln!(self.out, "{text}") }
    }

    /// The first line, likewise.
    pub fn title(&mut self, text: impl Display) -> io::Result<()> {
        if self.is_markdown { self.paragraph("### ", text) } else { self.line(text) }
    }

    pub fn heading(&mut self, text: impl Display) -> io::Result<()> {
        match self.is_markdown {
            true => self.paragraph("#### ", printable(text)),
            false => writeln!(self.out, "\n{BOLD}{}{BOLD:#}", printable(text)),
        }
    }

    pub fn note(&mut self, text: impl Display) -> io::Result<()> {
        match self.is_markdown {
            true => self.paragraph("", printable(text)),
            false => writeln!(self.out, "  {DIM}{}{DIM:#}", printable(text)),
        }
    }

    /// One of a list. Each of its further lines is prose, or with `true` code.
    pub fn item(&mut self, text: impl Display, lines: &[(&str, bool)]) -> io::Result<()> {
        match self.is_markdown {
            true => write!(self.out, "\n- **{}**", markdown::prose(&printable(text)))?,
            false => write!(self.out, "  {CAUTION}{}{CAUTION:#}", printable(text))?,
        }
        for (line, is_code) in lines.iter().map(|&(line, is_code)| (printable(line), is_code)) {
            match (self.is_markdown, is_code) {
                (true, true) => write!(self.out, "<br>{}", markdown::code(&line))?,
                (true, false) => write!(self.out, "<br>{}", markdown::prose(&line))?,
                (false, true) => write!(self.out, "\n    {ACCENT}{line}{ACCENT:#}")?,
                (false, false) => write!(self.out, "\n    {line}")?,
            }
        }
        writeln!(self.out)
    }

    fn paragraph(&mut self, mark: &str, text: impl Display) -> io::Result<()> {
        match markdown::prose(&anstream::adapter::strip_str(&text.to_string()).to_string()) {
            text if text.is_empty() => Ok(()),
            text => writeln!(self.out, "\n{mark}{text}"),
        }
    }

    /// Says how many rows were left out, if any were, and how to see them.
    pub fn note_more(&mut self, count: usize, shown: usize, hint: &str) -> io::Result<()> {
        if count <= shown {
            return Ok(());
        }
        let (rest, gap) =
            (units::count((count - shown) as f64), if hint.is_empty() { "" } else { "; " });
        self.note(format_args!("… and {rest} more{gap}{hint}."))
    }

    /// The same for a report, which `run` prints too.
    pub fn note_rest(&mut self, count: usize, shown: usize, option: &str) -> io::Result<()> {
        let hint = format!("`xhprof report FILE {option}` shows all");
        self.note_more(count, shown, if self.is_markdown { "" } else { &hint })
    }

    /// For a table that needs none on a terminal. Markdown would show an empty row.
    pub fn headings_in_markdown<const N: usize>(
        &self,
        headings: [&'static str; N],
    ) -> [&'static str; N] {
        if self.is_markdown { headings } else { [""; N] }
    }

    pub fn table(&mut self, table: &Table) -> io::Result<()> {
        if self.is_markdown {
            table.write_markdown(&mut self.out)
        } else {
            table.write(&mut self.out, self.width)
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.out.flush()
    }

    pub fn relative<'a>(&self, path: &'a str) -> &'a str {
        self.here.as_ref().and_then(|here| path.strip_prefix(here)).unwrap_or(path)
    }

    /// Makes the path after a space relative.
    pub fn without_here(&self, text: &str) -> String {
        self.here.as_ref().map_or(text.into(), |here| text.replacen(&format!(" {here}"), " ", 1))
    }

    /// For a path inside a sentence: on a terminal, only its last two parts.
    pub fn brief<'a>(&self, path: &'a str) -> &'a str {
        let path = self.relative(path);
        let start = path.rmatch_indices('/').nth(1).filter(|_| self.width.is_some());
        start.map_or(path, |(at, _)| &path[at + 1..])
    }

    pub fn place(&self, function: &Function) -> Cell {
        Cell::dim(self.relative(&labels::place(function).unwrap_or_default()))
    }

    pub fn is_narrow(&self) -> bool {
        self.width.is_some_and(|width| width < 110)
    }

    /// A bar for a share between 0 and 1. A narrow terminal needs the room for names.
    pub fn bar(&self, share: f64) -> Cell {
        const CELLS: f64 = 8.0;
        const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
        if self.is_narrow() || self.is_markdown {
            return Cell::default();
        }
        let eighths = (share.clamp(0.0, 1.0) * CELLS * 8.0).round() as usize;
        Cell::styled("█".repeat(eighths / 8) + EIGHTHS[eighths % 8], ACCENT)
    }
}

/// One line of JSON on stdout.
pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut out, PrintableJson))?;
    out.write_all(b"\n")?;
    out.flush()
}

/// JSON itself escapes only the first 32 control characters.
struct PrintableJson;

impl serde_json::ser::Formatter for PrintableJson {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        mut text: &str,
    ) -> io::Result<()> {
        while let Some((at, character)) =
            text.char_indices().find(|&(_, character)| is_unprintable(character))
        {
            write!(out, "{}\\u{:04x}", &text[..at], u32::from(character))?;
            text = &text[at + character.len_utf8()..];
        }
        out.write_all(text.as_bytes())
    }
}
