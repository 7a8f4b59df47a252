//! Writes the shape of a query under one reading of it.

use std::ops::Range;

use bstr::ByteSlice;

use super::{
    ELLIPSIS,
    lexer::{Kind, Lexer, Reading, Token, is_word_byte},
};

pub(super) struct Shape {
    pub text: Vec<u8>,
    pub well_quoted: bool,
}

pub(super) fn shape(sql: &[u8], reading: Reading, double_quotes_are_names: bool) -> Shape {
    let mut writer = Writer {
        out: Vec::with_capacity(sql.len().min(512)),
        double_quotes_are_names,
        ..Writer::default()
    };
    let mut lexer = Lexer::new(sql, reading);
    while let Some(token) = lexer.next() {
        if writer.write(token, &lexer).is_none() {
            // Any quote so far may be the one that is out of step.
            writer.out.truncate(writer.first_quote.unwrap_or(usize::MAX));
            if writer.out.last().is_some_and(|&byte| is_word_byte(byte)) {
                writer.out.push(b' ');
            }
            writer.out.extend_from_slice(ELLIPSIS);
            return Shape { text: writer.out, well_quoted: false };
        }
    }
    Shape { text: writer.out, well_quoted: true }
}

/// What the last token says about the next.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Previous {
    #[default]
    Other,
    Value,
    Operator,
    Dot,
    /// `IS` or `NOT`, after which `NULL` is syntax.
    IsOrNot,
    Distinct,
    /// Only a name can follow: `JOIN`, `INTO`.
    BeforeTable,
    /// The table that followed it.
    Table,
    /// `AS` in a `SELECT`.
    BeforeAlias,
    /// `BY`, or the comma or parenthesis of a list of columns.
    BeforeColumn,
}

/// The statement, or one pair of parentheses in it.
#[derive(Default)]
struct Group {
    start: usize,
    /// Here `FROM` names a table, as it does not in `TRIM(x FROM y)`.
    is_query: bool,
    lists_columns: bool,
    last_child: Range<usize>,
}

#[derive(Default)]
struct Writer {
    out: Vec<u8>,
    double_quotes_are_names: bool,
    /// A table was named in double quotes, so the query's author quotes names that way.
    has_quoted_table: bool,
    previous: Previous,
    pending_space: bool,
    first_quote: Option<usize>,
    last_value: Range<usize>,
    group: Group,
    outer_groups: Vec<Group>,
}

impl Writer {
    /// `None` where the quoting is broken.
    #[inline]
    fn write(&mut self, token: Token, rest: &Lexer) -> Option<()> {
        self.pending_space |= token.after_space;
        match token.kind {
            Kind::Broken => {
                self.start_token();
                return None;
            }
            Kind::Comment => {
                // MySQL runs the text of /*! ... */, and only PostgreSQL nests comments.
                if token.text[1..].find_byteset(b"'\"/").is_some_and(|at| at + 2 < token.text.len())
                {
                    self.first_quote.get_or_insert(self.out.len());
                }
                self.pending_space = true;
            }
            Kind::String => self.string(),
            Kind::Number => self.value(b"?"),
            Kind::Placeholder if token.text[0] == b'?' => self.value(b"?"),
            Kind::Placeholder => self.value(token.text),
            Kind::DoubleQuoted if !self.is_name(token.text, rest) => self.string(),
            Kind::DoubleQuoted | Kind::QuotedName => self.quoted_name(token)?,
            Kind::Word => self.word(token.text),
            Kind::Symbol(b'-' | b'+') if self.is_sign(rest) => {}
            Kind::Symbol(symbol) => self.symbol(symbol),
        }
        Some(())
    }

    fn start_token(&mut self) -> usize {
        if std::mem::take(&mut self.pending_space) && !self.out.is_empty() {
            self.out.push(b' ');
        }
        self.out.len()
    }

    fn string(&mut self) {
        self.value(b"?");
        self.first_quote.get_or_insert(self.last_value.start);
    }

    fn value(&mut self, mut text: &[u8]) {
        if self.only_comma_since(&self.last_value, self.out.len()) {
            self.pending_space = false;
            self.truncate(self.last_value.start);
            text = b"?";
        }
        let start = self.start_token();
        self.out.extend_from_slice(text);
        self.last_value = start..self.out.len();
        self.previous = Previous::Value;
    }

    fn only_comma_since(&self, item: &Range<usize>, position: usize) -> bool {
        !item.is_empty()
            && matches!(self.out.get(item.end..position), Some(b"," | b", " | b" ," | b" , "))
    }

    fn truncate(&mut self, length: usize) {
        self.out.truncate(length);
        self.first_quote = self.first_quote.map(|position| position.min(length));
        self.last_value = 0..0;
    }

    fn is_sign(&self, rest: &Lexer) -> bool {
        self.previous == Previous::Operator
            && rest.clone().next().is_some_and(|next| next.kind == Kind::Number)
    }

    fn symbol(&mut self, symbol: u8) {
        // Two minus signs that MySQL reads as such would start a comment in the shape.
        self.pending_space |= symbol == b'-' && self.out.last() == Some(&b'-');
        let start = self.start_token();
        self.out.push(symbol);
        match symbol {
            b'(' => {
                let lists_columns = self.previous == Previous::Table;
                let inner = Group { start, lists_columns, ..Group::default() };
                self.outer_groups.push(std::mem::replace(&mut self.group, inner));
            }
            b')' => self.close_group(),
            b';' => self.group = Group { start: self.group.start, ..Group::default() },
            _ => {}
        }
        self.previous = match symbol {
            b'(' | b',' if self.group.lists_columns => Previous::BeforeColumn,
            b')' | b']' => Previous::Other,
            b'.' => Previous::Dot,
            _ => Previous::Operator,
        };
    }

    /// Makes `(?)` of a lone value, and drops a row that repeats the one before it.
    fn close_group(&mut self) {
        let Some(outer) = self.outer_groups.pop() else { return };
        let start = std::mem::replace(&mut self.group, outer).start;
        let Range { start: value_start, end: value_end } = self.last_value;
        if self.previous == Previous::Value
            && matches!(self.out.get(start..value_start), Some(b"(" | b"( "))
            && matches!(self.out.get(value_end..), Some(b")" | b" )"))
        {
            self.truncate(start);
            self.out.extend_from_slice(b"(?)");
        }
        let sibling = self.group.last_child.clone();
        if self.only_comma_since(&sibling, start)
            && self.out.get(sibling.clone()) == self.out.get(start..)
        {
            self.truncate(sibling.end);
        } else {
            self.group.last_child = start..self.out.len();
        }
    }

    fn word(&mut self, word: &[u8]) {
        let mut buffer = [0; 10];
        let after = self.previous;
        let keyword = if after == Previous::Dot { &[] } else { uppercase(word, &mut buffer) };
        if matches!(keyword, b"NULL" | b"TRUE" | b"FALSE") && after != Previous::IsOrNot {
            return self.value(b"?");
        }
        self.start_token();
        self.out.extend_from_slice(word);
        let group = &mut self.group;
        if !matches!(keyword, b"ASC" | b"DESC") {
            group.lists_columns = false;
        }
        self.previous = match keyword {
            b"SELECT" | b"DELETE" => {
                group.is_query = true;
                Previous::Other
            }
            b"BY" if group.is_query && self.has_quoted_table => {
                group.lists_columns = true;
                Previous::BeforeColumn
            }
            b"FROM" if group.is_query && after != Previous::Distinct => Previous::BeforeTable,
            b"JOIN" | b"INTO" | b"UPDATE" | b"TABLE" | b"REFERENCES" => Previous::BeforeTable,
            b"AS" if group.is_query => Previous::BeforeAlias,
            b"IS" | b"NOT" => Previous::IsOrNot,
            b"DISTINCT" => Previous::Distinct,
            _ => Previous::Other,
        };
    }

    fn quoted_name(&mut self, token: Token) -> Option<()> {
        self.start_token();
        let name = &token.text[1..token.text.len() - 1];
        if name.iter().any(|&byte| byte == b'\'' || byte.is_ascii_control()) {
            return None;
        }
        self.out.extend_from_slice(token.text);
        let is_table = self.previous == Previous::BeforeTable && token.kind == Kind::DoubleQuoted;
        self.has_quoted_table |= is_table;
        self.previous = if is_table { Previous::Table } else { Previous::Other };
        Some(())
    }

    /// MySQL and SQLite take `"x"` as a string too, so it is kept only where one makes no sense.
    fn is_name(&self, quoted: &[u8], rest: &Lexer) -> bool {
        if self.double_quotes_are_names {
            return true;
        }
        if !quoted[1..quoted.len() - 1].iter().all(|&byte| is_word_byte(byte)) {
            return false;
        }
        use Previous::{BeforeAlias, BeforeColumn, BeforeTable, Dot};
        matches!(self.previous, BeforeTable | BeforeAlias | BeforeColumn)
            || self.previous == Dot && !self.pending_space
            || rest
                .clone()
                .next()
                .is_some_and(|next| !next.after_space && next.kind == Kind::Symbol(b'.'))
            || self.has_quoted_table && is_comparison_with_value(rest)
    }
}

/// Whether `= ?`, `IS NOT NULL`, `IN (1` or the like comes next. Only a column is compared so.
fn is_comparison_with_value(rest: &Lexer) -> bool {
    for (index, token) in rest.clone().take(5).enumerate() {
        match (token.kind, uppercase(token.text, &mut [0; 10])) {
            (Kind::Symbol(b'=' | b'<' | b'>' | b'!'), _)
            | (Kind::Word, b"IS" | b"NOT" | b"IN" | b"LIKE" | b"BETWEEN") => {}
            (Kind::Symbol(b'('), _) if index > 0 => {}
            (Kind::Placeholder | Kind::Number | Kind::String, _) | (Kind::Word, b"NULL") => {
                return index > 0;
            }
            _ => break,
        }
    }
    false
}

/// Empty for a word that is longer than any keyword of interest.
fn uppercase<'a>(word: &[u8], buffer: &'a mut [u8; 10]) -> &'a [u8] {
    let Some(upper) = buffer.get_mut(..word.len()) else { return &[] };
    upper.iter_mut().zip(word).for_each(|(upper, byte)| *upper = byte.to_ascii_uppercase());
    upper
}
