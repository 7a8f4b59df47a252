//! Tells a column from a string where SQLite would take `"x"` as either, by its place in the query.

use super::lexer::{Kind, Lexer, Token, is_word_byte, uppercase};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Clause {
    /// Holds values, or is not understood: `VALUES`, `LIMIT`, `PRAGMA`.
    #[default]
    Other,
    Select,
    /// Any other list of names: `FROM`, `GROUP BY`, `RETURNING`, `ON CONFLICT`.
    Names,
    Set,
    Where,
    On,
}

/// What `"x"` would be as the next token.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Expect {
    #[default]
    Value,
    Column,
    /// A column if it is compared, as it is not in `CASE a WHEN "x" THEN`.
    ComparedColumn,
    /// Of arithmetic, which makes no sense on text.
    Operand,
    /// What `CREATE INDEX` or `DROP TABLE IF EXISTS` acts on.
    Object,
}

/// The statement, or one pair of parentheses in it.
#[derive(Clone, Copy, Default)]
struct Scope {
    clause: Clause,
    /// What follows an opening parenthesis, and what follows a comma.
    first: Expect,
    after_comma: Expect,
    /// These parentheses stand where a value does, as in `IN (...)`.
    holds_values: bool,
    is_call: bool,
    in_between: bool,
    /// `without_table` at this scope's `SELECT`.
    select: Option<usize>,
}

/// Reads the query on its own, and only as far as it is asked, which for most queries is not at all.
pub(super) struct Columns<'a> {
    lexer: Lexer<'a>,
    scope: Scope,
    outer_scopes: Vec<Scope>,
    expect: Expect,
    previous_word: &'a [u8],
    /// The column that `SET` assigns to.
    assigned: &'a [u8],
    previous_is_name: bool,
    /// The last name came right after `ON`, and only `=` has followed it.
    starts_join: bool,
    /// Columns of a `SELECT` whose `FROM` has not come.
    without_table: usize,
    has_quoted_object: bool,
    found_any: bool,
}

impl<'a> Columns<'a> {
    pub fn new(lexer: Lexer<'a>) -> Self {
        Self {
            lexer,
            scope: Scope::default(),
            outer_scopes: Vec::new(),
            expect: Expect::Value,
            previous_word: b"",
            assigned: b"",
            previous_is_name: false,
            starts_join: false,
            without_table: 0,
            has_quoted_object: false,
            found_any: false,
        }
    }

    /// Whether the double-quoted token that ends at `end` is a name, if the table is quoted too.
    pub fn is_name_at(&mut self, end: usize) -> bool {
        let mut is_name = false;
        while self.lexer.position() < end {
            let Some(token) = self.lexer.next() else { break };
            is_name = self.read(token);
        }
        self.found_any |= is_name;
        self.without_table += usize::from(is_name && self.scope.clause == Clause::Select);
        is_name
    }

    /// Whether the rest of the query bears the answers out.
    pub fn were_names(mut self, has_quoted_table: bool) -> bool {
        while self.without_table > 0 {
            let Some(token) = self.lexer.next() else { return false };
            self.read(token);
        }
        !self.found_any || has_quoted_table || self.has_quoted_object
    }

    fn read(&mut self, token: Token<'a>) -> bool {
        if token.kind == Kind::Comment {
            return false;
        }
        let is_name = token.kind == Kind::DoubleQuoted && self.is_name(token.text);
        self.starts_join = match token.kind {
            Kind::Symbol(b'=') => self.starts_join,
            _ => is_name && self.previous_word.eq_ignore_ascii_case(b"on"),
        };
        self.expect = match token.kind {
            Kind::Word => self.word(token.text),
            Kind::Symbol(symbol) => self.symbol(symbol),
            _ if is_name && self.expect == Expect::Object => {
                self.has_quoted_object = true;
                self.begin(Clause::Names)
            }
            _ if self.expect == Expect::Column && self.scope.clause == Clause::Set => {
                self.assigned = token.text;
                Expect::Value
            }
            _ => Expect::Value,
        };
        self.previous_word = if token.kind == Kind::Word { token.text } else { b"" };
        self.previous_is_name = is_name;
        is_name
    }

    fn is_name(&self, quoted: &[u8]) -> bool {
        let name = &quoted[1..quoted.len() - 1];
        let is_plain = name.first().is_some_and(|first| !first.is_ascii_digit())
            && name.iter().all(|&byte| is_word_byte(byte));
        let is_phrase = || {
            name.iter().any(u8::is_ascii_alphabetic)
                && name.iter().all(|&byte| is_word_byte(byte) || matches!(byte, b' ' | b'-'))
        };
        let clause = self.scope.clause;
        match self.expect {
            _ if clause == Clause::Other && self.expect != Expect::Object => false,
            Expect::Column | Expect::Object | Expect::ComparedColumn => {
                (is_plain || !self.scope.is_call && is_phrase())
                    && (clause == Clause::Set || self.fits_comparison())
            }
            Expect::Operand => is_plain,
            Expect::Value if !is_plain => false,
            Expect::Value if clause == Clause::Set && quoted == self.assigned => true,
            Expect::Value if clause == Clause::On => {
                self.starts_join
                    || name == b"id"
                    || name.ends_with(b"_id")
                    || self.starts_arithmetic()
            }
            Expect::Value => self.starts_arithmetic(),
        }
    }

    fn starts_arithmetic(&self) -> bool {
        let mut ahead = self.lexer.clone().map(|token| token.kind);
        match ahead.next() {
            Some(Kind::Symbol(b'+')) => {
                matches!(ahead.next(), Some(Kind::Number | Kind::Placeholder))
            }
            next => matches!(next, Some(Kind::Symbol(b'-' | b'*' | b'/'))),
        }
    }

    /// In `"x" = b`, the column is `b`, and its author does not quote columns.
    fn fits_comparison(&self) -> bool {
        let mut ahead = self.lexer.clone().take(6);
        let mut is_compared = false;
        while let Some(token) = ahead.next() {
            let mut buffer = [0; 10];
            let word =
                if token.kind == Kind::Word { uppercase(token.text, &mut buffer) } else { b"" };
            match (token.kind, word) {
                (Kind::Symbol(b'=' | b'<' | b'>' | b'!'), _)
                | (_, b"IS" | b"NOT" | b"IN" | b"LIKE" | b"GLOB" | b"BETWEEN") => {
                    is_compared = true
                }
                (Kind::Symbol(b'('), _) if is_compared => {}
                (_, b"NULL" | b"TRUE" | b"FALSE" | b"SELECT" | b"CASE") => break,
                (Kind::Word, _) if is_compared && self.scope.clause != Clause::Names => {
                    let is_clock = token
                        .text
                        .get(..8)
                        .is_some_and(|start| start.eq_ignore_ascii_case(b"current_"));
                    return is_clock
                        || ahead.next().is_some_and(|next| next.kind == Kind::Symbol(b'('));
                }
                _ => break,
            }
        }
        is_compared || self.expect != Expect::ComparedColumn
    }

    fn begin(&mut self, clause: Clause) -> Expect {
        let expect = if clause == Clause::Other { Expect::Value } else { Expect::Column };
        let after_comma =
            if matches!(clause, Clause::Where | Clause::On) { Expect::Value } else { expect };
        let select = self.scope.select;
        self.scope = Scope { clause, first: expect, after_comma, select, ..Scope::default() };
        expect
    }

    /// Starts the left side of a comparison.
    fn operand(&mut self, expect: Expect) -> Expect {
        self.scope.first = if self.scope.holds_values { Expect::Value } else { expect };
        self.scope.first
    }

    /// Starts the right side of one.
    fn value(&mut self) -> Expect {
        self.scope.first = Expect::Value;
        Expect::Value
    }

    fn word(&mut self, word: &[u8]) -> Expect {
        let follows = |keyword: &[u8]| self.previous_word.eq_ignore_ascii_case(keyword);
        match uppercase(word, &mut [0; 10]) {
            b"SELECT" => {
                self.scope.select = Some(self.without_table);
                self.begin(Clause::Select)
            }
            b"FROM" if follows(b"distinct") || self.scope.is_call => self.value(),
            b"FROM" => {
                let Some(before) = self.scope.select.take() else { return Expect::Value };
                self.without_table = before;
                self.begin(Clause::Names)
            }
            b"BY" if follows(b"order") || follows(b"group") || follows(b"partition") => {
                self.begin(Clause::Names)
            }
            b"JOIN" | b"RETURNING" | b"CONFLICT" | b"USING" | b"TABLE" | b"WITH" => {
                self.begin(Clause::Names)
            }
            b"KEY" if follows(b"primary") || follows(b"foreign") => self.begin(Clause::Names),
            b"SET" => self.begin(Clause::Set),
            b"WHERE" | b"HAVING" => self.begin(Clause::Where),
            b"ON" => self.begin(Clause::On),
            b"VALUES" | b"LIMIT" | b"OFFSET" => self.begin(Clause::Other),
            b"EXISTS" if follows(b"if") => Expect::Object,
            b"INDEX" if follows(b"create") || follows(b"unique") || follows(b"drop") => {
                Expect::Object
            }
            b"COLUMN" | b"RENAME" | b"CONSTRAINT" => self.operand(Expect::Column),
            b"TO" if self.scope.clause == Clause::Names => self.scope.first,
            b"DISTINCT" | b"ALL" | b"NOT" | b"RECURSIVE" => self.expect,
            b"AND" if std::mem::take(&mut self.scope.in_between) => Expect::Value,
            b"AND" | b"OR" | b"CASE" => self.operand(Expect::Column),
            b"WHEN" => self.operand(Expect::ComparedColumn),
            b"BETWEEN" => {
                self.scope.in_between = true;
                self.value()
            }
            b"IS" | b"IN" | b"LIKE" | b"ILIKE" | b"GLOB" | b"REGEXP" | b"MATCH" | b"THEN"
            | b"ELSE" | b"DEFAULT" | b"AGAINST" | b"RLIKE" => self.value(),
            _ => Expect::Value,
        }
    }

    fn symbol(&mut self, symbol: u8) -> Expect {
        match symbol {
            b'(' => self.open(),
            b')' => {
                self.scope = self.outer_scopes.pop().unwrap_or_default();
                Expect::Value
            }
            b',' => self.operand(self.scope.after_comma),
            b';' => {
                self.scope = Scope::default();
                Expect::Value
            }
            // People join text with `+` too.
            b'+' if !self.previous_is_name && self.scope.first == Expect::Value => Expect::Value,
            b'+' | b'-' | b'*' | b'/' | b'%' => Expect::Operand,
            b'.' => Expect::Value,
            b'[' => self.begin(Clause::Other),
            _ => self.value(),
        }
    }

    /// A function takes its column first, as in `coalesce("a", "text")`, except for `strftime`.
    fn open(&mut self) -> Expect {
        let Scope { clause, first, .. } = self.scope;
        let is_call = !self.previous_word.is_empty() && self.expect == Expect::Value;
        let first = if is_call && first != Expect::Value { Expect::Column } else { first };
        let (own_first, after_comma) = match is_call {
            true if self.previous_word.eq_ignore_ascii_case(b"strftime") => (Expect::Value, first),
            true => (first, Expect::Value),
            false => (first, first),
        };
        let holds_values = first == Expect::Value;
        let inner = Scope {
            clause,
            first: own_first,
            after_comma,
            holds_values,
            is_call,
            ..Scope::default()
        };
        self.outer_scopes.push(std::mem::replace(&mut self.scope, inner));
        own_first
    }
}
