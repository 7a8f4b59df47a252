//! Splits SQL into tokens by one server's rules for quotes and comments.

use bstr::ByteSlice;

use super::keywords::{may_follow_string, may_precede_string};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    MySql,
    Postgres,
    Sqlite,
}

/// One way in which a server may read a query.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub syntax: Syntax,
    pub backslash_escapes: bool,
    /// Only on a server that is known to be SQLite, as `[1]` holds a value on others.
    pub bracketed_names: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    /// In backticks or brackets.
    QuotedName,
    /// A name or a string, depending on the server and its mode.
    DoubleQuoted,
    String,
    Number,
    /// `?`, `$1` or `:name`.
    Placeholder,
    Symbol(u8),
    Comment,
    /// Quoting went wrong, here or earlier. Nothing follows.
    Broken,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a [u8],
    pub after_space: bool,
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    sql: &'a [u8],
    position: usize,
    reading: Reading,
}

const WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut index = 0;
    while index < 256 {
        let byte = index as u8;
        table[index] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
        index += 1;
    }
    table
};

pub(super) fn is_word_byte(byte: u8) -> bool {
    WORD_BYTES[usize::from(byte)]
}

/// Empty for a word that is longer than any keyword of interest.
pub(super) fn uppercase<'a>(word: &[u8], buffer: &'a mut [u8; 10]) -> &'a [u8] {
    let Some(upper) = buffer.get_mut(..word.len()) else { return &[] };
    upper.iter_mut().zip(word).for_each(|(upper, byte)| *upper = byte.to_ascii_uppercase());
    upper
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    #[inline]
    fn next(&mut self) -> Option<Token<'a>> {
        let start = self.end_of_run(self.position, |byte| byte <= b' ' || byte == 0x7f);
        let first = *self.sql.get(start)?;
        let (kind, end) = self.token_at(start, first).unwrap_or((Kind::Broken, self.sql.len()));
        let after_space = start > self.position;
        self.position = end;
        Some(Token { kind, text: &self.sql[start..end], after_space })
    }
}

impl<'a> Lexer<'a> {
    pub fn new(sql: &'a [u8], reading: Reading) -> Self {
        Self { sql, position: 0, reading }
    }

    /// Where the last token ended.
    pub fn position(&self) -> usize {
        self.position
    }

    /// Zero past the end.
    fn at(&self, position: usize) -> u8 {
        self.sql.get(position).copied().unwrap_or(0)
    }

    fn end_of_run(&self, mut position: usize, in_run: impl Fn(u8) -> bool) -> usize {
        while self.sql.get(position).is_some_and(|&byte| in_run(byte)) {
            position += 1;
        }
        position
    }

    /// The token's kind and end, or `None` for what no well-quoted query holds.
    #[inline]
    fn token_at(&self, start: usize, first: u8) -> Option<(Kind, usize)> {
        let Reading { syntax, backslash_escapes, bracketed_names } = self.reading;
        let mysql = syntax == Syntax::MySql;
        let before = self.at(start.wrapping_sub(1));
        Some(match (first, self.at(start + 1)) {
            (b'\'', b'\\') if self.is_escape_clause(start) => {
                (Kind::String, self.string_end(start, false)?)
            }
            (b'\'', _) => (Kind::String, self.string_end(start, backslash_escapes)?),
            (b'"', _) => (Kind::DoubleQuoted, self.string_end(start, mysql && backslash_escapes)?),
            (b'`', _) => (Kind::QuotedName, self.quoted_end(start, false)?),
            (b'[', _) if bracketed_names && !is_word_byte(before) => self.bracket(start),
            (b'0'..=b'9', _) => (Kind::Number, self.number_end(start)),
            (b'.', b'0'..=b'9') => (Kind::Number, self.number_end(start)),
            (b'$', _) => self.dollar_token(start)?,
            (b'?', _) => {
                (Kind::Placeholder, self.end_of_run(start + 1, |byte| byte.is_ascii_digit()))
            }
            (b':', b'a'..=b'z' | b'A'..=b'Z' | b'_') if before != b':' => {
                (Kind::Placeholder, self.end_of_run(start + 1, is_word_byte))
            }
            (b'-', b'-') if !mysql || self.at(start + 2) <= b' ' => self.line_comment(start),
            (b'#', _) if mysql => self.line_comment(start),
            (b'/', b'*') => (Kind::Comment, self.block_comment_end(start)),
            (b'*', b'/') if self.at(start + 2) != b'*' => return None,
            (b'\\', _) => return None,
            _ if is_word_byte(first) => self.word_or_prefixed_string(start)?,
            _ => (Kind::Symbol(first), start + 1),
        })
    }

    fn quoted_end(&self, start: usize, backslash_escapes: bool) -> Option<usize> {
        let quote = self.at(start);
        let escape = if backslash_escapes { b'\\' } else { quote };
        let mut position = start + 1;
        loop {
            position += memchr::memchr2(quote, escape, self.sql.get(position..)?)?;
            if self.at(position) == quote && self.at(position + 1) != quote {
                return Some(position + 1);
            }
            position += 2;
        }
    }

    /// A word that touches the closing quote, as in `'O'Brien'`, was meant to be inside.
    fn string_end(&self, start: usize, backslash_escapes: bool) -> Option<usize> {
        let end = self.quoted_end(start, backslash_escapes)?;
        let word = &self.sql[end..self.end_of_run(end, is_word_byte)];
        (word.is_empty() || may_follow_string(word)).then_some(end)
    }

    /// `ESCAPE` takes one character, so `ESCAPE '\'` is a whole string in any mode.
    fn is_escape_clause(&self, start: usize) -> bool {
        let before = self.sql[..start].trim_ascii_end();
        let keyword = &before[before.len().saturating_sub(6)..];
        if self.at(start + 2) != b'\'' || !keyword.eq_ignore_ascii_case(b"escape") {
            return false;
        }
        let next = self.end_of_run(start + 3, |byte| byte <= b' ');
        matches!(self.at(next), 0 | b')' | b',' | b';')
            || may_follow_string(&self.sql[next..self.end_of_run(next, is_word_byte)])
    }

    /// `[a name]`, unless it holds what a list of values does.
    fn bracket(&self, start: usize) -> (Kind, usize) {
        let end = self.end_of_run(start + 1, |byte| byte >= b' ' && !b"[]'\",".contains(&byte));
        match self.at(end) {
            b']' => (Kind::QuotedName, end + 1),
            _ => (Kind::Symbol(b'['), start + 1),
        }
    }

    /// Takes in `0xFF`, `1_000` and `1.5e-3`.
    fn number_end(&self, start: usize) -> usize {
        let in_number = |byte| is_word_byte(byte) || byte == b'.';
        let end = self.end_of_run(start, in_number);
        match (self.at(end - 1), self.at(end), self.at(end + 1)) {
            (b'e' | b'E', b'+' | b'-', b'0'..=b'9') => self.end_of_run(end + 1, in_number),
            _ => end,
        }
    }

    /// `$tag$text$tag$`, or else `$1` or `$name`.
    fn dollar_token(&self, start: usize) -> Option<(Kind, usize)> {
        let tag_end = self.end_of_run(start + 1, |byte| is_word_byte(byte) && byte != b'$');
        if self.at(tag_end) != b'$' {
            return Some((Kind::Placeholder, tag_end));
        }
        let (tag, rest) = self.sql[start..].split_at(tag_end + 1 - start);
        Some((Kind::String, tag_end + 1 + rest.find(tag)? + tag.len()))
    }

    fn word_or_prefixed_string(&self, start: usize) -> Option<(Kind, usize)> {
        let end = self.end_of_run(start, is_word_byte);
        let escapes = self.reading.backslash_escapes;
        let (quote, escapes) = match (&self.sql[start..end], self.at(end)) {
            (b"u" | b"U", b'&') if self.at(end + 1) == b'\'' => (end + 1, false),
            (b"e" | b"E", b'\'') => (end, true),
            (b"b" | b"B" | b"n" | b"N" | b"x" | b"X" | [b'_', ..], b'\'') => (end, escapes),
            // Either the quotes are out of step, or this is a form such as Oracle's q'[...]'.
            (word, b'\'') if !may_precede_string(word) => return None,
            _ => return Some((Kind::Word, end)),
        };
        Some((Kind::String, self.string_end(quote, escapes)?))
    }

    fn line_comment(&self, start: usize) -> (Kind, usize) {
        let postgres = self.reading.syntax == Syntax::Postgres;
        (
            Kind::Comment,
            self.end_of_run(start, |byte| byte != b'\n' && !(postgres && byte == b'\r')),
        )
    }

    fn block_comment_end(&self, start: usize) -> usize {
        let nests = self.reading.syntax == Syntax::Postgres;
        let (mut position, mut depth) = (start + 2, 1usize);
        while depth > 0 && position < self.sql.len() {
            match (self.at(position), self.at(position + 1)) {
                (b'*', b'/') => (position, depth) = (position + 2, depth - 1),
                (b'/', b'*') if nests => (position, depth) = (position + 2, depth + 1),
                _ => position += 1,
            }
        }
        position
    }
}
