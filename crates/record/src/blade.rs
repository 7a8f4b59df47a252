//! Finds the source of each line that Blade has compiled. Blade keeps no table of them: it adds a
//! line after `}}`, drops comments, spells out components and moves `@extends` to the end.

use bstr::ByteSlice;

/// No directive makes more lines than this.
const WINDOW: usize = 64;
const RENDERS_COMPONENT: &[u8] = b"renderComponent";

pub fn source_path(compiled: &[u8]) -> Option<&[u8]> {
    let path =
        compiled.trim_ascii_end().strip_suffix(b" ENDPATH**/ ?>")?.rsplit_once_str("/**PATH ")?.1;
    path.ends_with(b".blade.php").then_some(path)
}

/// For each compiled line the number of its source line, or zero.
///
/// The words of a source line stay in their order in its compiled one, with others between them.
pub fn align(source: &[u8], compiled: &[u8]) -> Vec<u32> {
    let compiled: Vec<Vec<&[u8]>> = compiled.lines().map(|line| words(line).collect()).collect();
    let mut lines = vec![0; compiled.len()];
    let (mut next, mut extends, mut tags) = (0, 0, Tags::default());
    let find = |next: usize, wanted: &[&[u8]]| {
        let has_all = |line: &Vec<&[u8]>| {
            let mut own = line.iter();
            wanted.iter().all(|word| own.any(|own| own == word))
        };
        compiled.iter().skip(next).take(WINDOW).position(has_all).map(|distance| next + distance)
    };
    for (number, line) in without_comments(source) {
        if line.trim_ascii_start().starts_with(b"@extends") {
            extends = number;
            continue;
        }
        let (mut first, mut last) = (None, None);
        for piece in tags.split(&line) {
            let from = last.unwrap_or(next);
            let after = last.map_or(next, |last| last + 1);
            // A component's attributes are compiled into its first line, and in another order.
            let found = match piece {
                Piece::Opens => find(after, &[b"$component", b"withName"]).map(|at| {
                    (
                        from.max(at.saturating_sub(1)),
                        find(at, &[b"$component", b"withAttributes"]).unwrap_or(at),
                    )
                }),
                Piece::Closes => find(after, &[RENDERS_COMPONENT]).map(|at| (at, at)),
                Piece::Text(text) => {
                    let own: Vec<&[u8]> = kept_words(text).collect();
                    find(from, &own).filter(|_| !own.is_empty()).map(|at| (at, at))
                }
            };
            if let Some((start, end)) = found {
                (first, last) = (first.or(Some(start)), Some(end));
            }
        }
        if let Some(last) = last {
            lines[first.unwrap_or(last)..=last].fill(number);
            next = last + 1;
        }
    }
    if let Some(last) = lines.last_mut().filter(|_| extends > 0) {
        *last = extends;
    }
    lines
}

enum Piece<'a> {
    Text(&'a [u8]),
    Opens,
    Closes,
}

/// Follows component tags, which may span lines. A slot's tag compiles in place, like any text.
#[derive(Default)]
struct Tags {
    is_open: bool,
    quote: Option<u8>,
    brackets: u32,
}

impl Tags {
    fn split<'a>(&mut self, line: &'a [u8]) -> Vec<Piece<'a>> {
        let (mut pieces, mut text) = (Vec::new(), 0);
        for (at, &byte) in line.iter().enumerate() {
            let is_tag = |start: &[u8]| {
                line[at..].strip_prefix(start).is_some_and(|name| !name.starts_with(b"slot"))
            };
            match (self.is_open, self.quote, byte) {
                (false, _, b'<') if is_tag(b"<x-") || is_tag(b"</x-") => {
                    let piece = if is_tag(b"<x-") { Piece::Opens } else { Piece::Closes };
                    pieces.extend([Piece::Text(&line[text..at]), piece]);
                    self.is_open = true;
                }
                (false, ..) => {}
                (_, Some(quote), _) => self.quote = Some(quote).filter(|_| byte != quote),
                (_, _, b'"' | b'\'') => self.quote = Some(byte),
                (_, _, b'(' | b'{') => self.brackets += 1,
                (_, _, b')' | b'}') => self.brackets = self.brackets.saturating_sub(1),
                (_, _, b'>') if self.brackets == 0 => {
                    pieces.extend(line[..at].ends_with(b"/").then_some(Piece::Closes));
                    (self.is_open, text) = (false, at + 1);
                }
                _ => {}
            }
        }
        pieces.extend((!self.is_open).then(|| Piece::Text(&line[text..])));
        pieces
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$@".contains(&byte) || byte >= 0x80
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|&byte| !is_in_word(byte)).filter(|word| !word.is_empty())
}

/// Without the names of directives.
fn kept_words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    words(line).filter(|word| !word.contains(&b'@'))
}

/// Each line with its number. What a comment joins is one line, and has the number of its last part
/// if only that holds anything.
fn without_comments(source: &[u8]) -> Vec<(u32, Vec<u8>)> {
    let mut lines = vec![(1, Vec::new())];
    let (mut rest, mut number) = (source, 1);
    while let Some((&byte, after)) = rest.split_first() {
        let comment = rest.strip_prefix(b"{{--").and_then(|comment| comment.split_once_str("--}}"));
        let line = lines.len() - 1;
        rest = comment.map_or(after, |(_, after)| after);
        if let Some((comment, _)) = comment {
            number += comment.find_iter("\n").count() as u32;
            if lines[line].1.trim_ascii().is_empty() {
                lines[line].0 = number;
            }
        } else if byte == b'\n' {
            number += 1;
            lines.push((number, Vec::new()));
        } else {
            lines[line].1.push(byte);
        }
    }
    lines
}
