//! Writes the shape of a query under one reading of it.

use std::ops::Range;

use bstr::ByteSlice;

use super::{
    DOUBTFUL, ELLIPSIS,
    columns::Columns,
    lexer::{Kind, Lexer, Reading, Token, is_word_byte, uppercase},
};

pub(super) struct Shape {
    pub text: Vec<u8>,
    pub well_quoted: bool,
}

/// Where `"x"` is a name, and not a string.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum QuotedNames {
    Everywhere,
    /// Also wherever a column stands, in a query that quotes its table so.
    AsColumns,
    WhereNoStringFits,
}

pub(super) fn shape(sql: &[u8], reading: Reading, names: QuotedNames) -> Shape {
    let mut lexer = Lexer::new(sql, reading);
    let mut writer = Writer {
        out: Vec::with_capacity(sql.len().min(512)),
        double_quotes_are_names: names == QuotedNames::Everywhere,
        columns: (names == QuotedNames::AsColumns).then(|| Columns::new(lexer.clone())),
        is_sqlite: reading.bracketed_names,
        ..Writer::default()
    };
    let mut well_quoted = true;
    while let Some(token) = lexer.next() {
        if writer.write(token, &lexer).is_none() {
            // Any quote so far may be the one that is out of step.
            writer.out.truncate(writer.first_quote.unwrap_or(usize::MAX));
            if writer.out.last().is_some_and(|&byte| is_word_byte(byte)) {
                writer.out.push(b' ');
            }
            writer.out.extend_from_slice(ELLIPSIS);
            well_quoted = false;
            break;
        }
    }
    // Columns come before their table, so they were kept on trust.
    let doubted_in_vain = writer.has_doubts && writer.columns.is_some() && !writer.has_quoted_table;
    if doubted_in_vain
        || writer.columns.is_some_and(|columns| !columns.were_names(writer.has_quoted_table))
    {
        return shape(sql, reading, QuotedNames::WhereNoStringFits);
    }
    Shape { text: writer.out, well_quoted }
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
    OrderOrGroup,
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
    /// Those of `IN` or `VALUES`.
    lists_values: bool,
    expects_values: bool,
    /// In `ORDER BY` or `GROUP BY`, where a lone number is a column's position.
    lists_positions: bool,
    last_child: Range<usize>,
}

#[derive(Default)]
struct Writer<'a> {
    out: Vec<u8>,
    double_quotes_are_names: bool,
    columns: Option<Columns<'a>>,
    /// A table was named in double quotes, so the query's author quotes names that way.
    has_quoted_table: bool,
    is_sqlite: bool,
    has_doubts: bool,
    previous: Previous,
    pending_space: bool,
    first_quote: Option<usize>,
    last_value: Range<usize>,
    /// Where the last `BY` ends.
    by_end: usize,
    group: Group,
    outer_groups: Vec<Group>,
}

impl Writer<'_> {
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
            Kind::Number if self.group.lists_positions && self.is_position(token.text, rest) => {
                self.start_token();
                self.out.extend_from_slice(token.text);
                self.previous = Previous::Other;
            }
            Kind::Number => self.value(b"?"),
            Kind::Placeholder if token.text[0] == b'?' => self.value(b"?"),
            Kind::Placeholder => self.value(token.text),
            Kind::DoubleQuoted if !self.is_name(token.text, rest) && !self.is_column(rest) => {
                self.string_or_column(token.text)
            }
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
        self.pending_space |= self.out.last().is_some_and(|&byte| is_word_byte(byte));
        self.value(b"?");
        self.first_quote.get_or_insert(self.last_value.start);
    }

    /// On SQLite, only the table's definition tells whether `"a" > "b"` compares two columns.
    fn string_or_column(&mut self, quoted: &[u8]) {
        let could_be_name = quoted == DOUBTFUL
            || quoted[1..quoted.len() - 1].iter().all(|&byte| is_word_byte(byte));
        let before = self.out.trim_ascii_end();
        let is_compared = matches!(before.last(), Some(b'=' | b'<' | b'>'))
            || before.last_chunk::<4>().is_some_and(|word| word.eq_ignore_ascii_case(b"like"));
        // A query that leaves its table bare compares with strings.
        let is_doubtful =
            if self.columns.is_some() { could_be_name } else { self.is_sqlite && !is_compared };
        if !is_doubtful || self.group.lists_values {
            return self.string();
        }
        let start = self.start_token();
        self.first_quote.get_or_insert(start);
        self.out.extend_from_slice(DOUBTFUL);
        (self.previous, self.has_doubts) = (Previous::Other, true);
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

    fn is_position(&self, number: &[u8], rest: &Lexer) -> bool {
        let starts_item = self.out.len() == self.by_end || self.out.last() == Some(&b',');
        if !starts_item || number.len() > 3 || !number.iter().all(u8::is_ascii_digit) {
            return false;
        }
        rest.clone().find(|next| next.kind != Kind::Comment).is_none_or(|next| {
            let mut buffer = [0; 10];
            let next = uppercase(next.text, &mut buffer);
            matches!(next, b"," | b")" | b";" | b"ASC" | b"DESC" | b"NULLS" | b"COLLATE")
                || ends_positions(next)
        })
    }

    fn symbol(&mut self, symbol: u8) {
        // Two minus signs that MySQL reads as such would start a comment in the shape.
        self.pending_space |= symbol == b'-' && self.out.last() == Some(&b'-');
        let start = self.start_token();
        self.out.push(symbol);
        match symbol {
            b'(' => {
                let lists_columns = self.previous == Previous::Table;
                let lists_values = self.group.expects_values || self.group.lists_values;
                let inner = Group { start, lists_columns, lists_values, ..Group::default() };
                self.outer_groups.push(std::mem::replace(&mut self.group, inner));
            }
            b')' => self.close_group(),
            b'[' | b'{' => self.group.lists_positions = false,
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
        self.pending_space |= after == Previous::Value;
        self.start_token();
        self.out.extend_from_slice(word);
        let group = &mut self.group;
        group.expects_values = matches!(keyword, b"IN" | b"VALUES");
        group.lists_values &= keyword != b"SELECT";
        if after == Previous::OrderOrGroup && keyword == b"BY" {
            (group.lists_positions, self.by_end) = (true, self.out.len());
        } else if group.lists_positions && ends_positions(keyword) {
            group.lists_positions = false;
        }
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
            b"ORDER" | b"GROUP" => Previous::OrderOrGroup,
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

    fn is_column(&mut self, rest: &Lexer) -> bool {
        self.columns.as_mut().is_some_and(|columns| columns.is_name_at(rest.position()))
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

/// Whether this keyword starts the clause after `ORDER BY` or `GROUP BY`.
fn ends_positions(keyword: &[u8]) -> bool {
    matches!(
        keyword,
        b"LIMIT"
            | b"OFFSET"
            | b"FETCH"
            | b"HAVING"
            | b"WINDOW"
            | b"ORDER"
            | b"UNION"
            | b"EXCEPT"
            | b"INTERSECT"
            | b"SELECT"
            | b"FOR"
            | b"LOCK"
            | b"INTO"
            | b"ON"
            | b"WITH"
            | b"RETURNING"
            | b"SEPARATOR"
            | b"ROWS"
            | b"RANGE"
    )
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
