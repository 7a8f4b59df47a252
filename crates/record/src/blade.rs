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
    let (mut next, mut extends, mut is_in_tag) = (0, 0, false);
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
        // A component's attributes are compiled into its first line, and in another order.
        let starts_tag = line.contains_str("<x-") && !line.contains_str("<x-slot");
        let is_tag = starts_tag || is_in_tag;
        let closes = is_tag && line.contains_str("/>")
            || line.contains_str("</x-") && !line.contains_str("</x-slot");
        is_in_tag = is_tag && !line.trim_ascii_end().ends_with(b">");
        let own: Vec<&[u8]> = kept_words(&line).collect();
        let first = match () {
            _ if starts_tag => {
                find(next, &[b"$component", b"withName"]).map(|at| next.max(at.saturating_sub(1)))
            }
            _ if is_tag || closes || own.is_empty() => None,
            _ => find(next, &own),
        };
        let mut last = first;
        if starts_tag {
            last =
                first.and_then(|first| find(first, &[b"$component", b"withAttributes"])).or(first);
        }
        if closes {
            last = find(last.map_or(next, |last| last + 1), &[RENDERS_COMPONENT]).or(last);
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
