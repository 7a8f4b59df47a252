//! Fits a long shape into the cap, without making it equal to another one.

use std::ops::Range;

use super::{
    ELLIPSIS,
    lexer::{Kind, Lexer, Reading, uppercase},
};

/// Room for an ORM's list of columns and the `WHERE` that follows it.
pub const MAX_SQL_BYTES: usize = 4096;
/// How much of a long list of columns is shown, if there is room.
const SHOWN_COLUMN_BYTES: usize = 256;

/// Leaves out columns, or else the middle too. Cuts fall between tokens, so that the result reads
/// as the same tokens again.
pub(super) fn shorten(shape: &[u8], reading: Reading) -> Vec<u8> {
    let marker = marker(shape);
    let fewer_columns = |shown| {
        let mut gaps = column_gaps(shape, reading, shown);
        gaps.retain(|gap| gap.len() > marker.len() + 2);
        leave_out(shape, &gaps, &marker)
    };
    let mut text = fewer_columns(SHOWN_COLUMN_BYTES);
    if text.len() > MAX_SQL_BYTES {
        text = fewer_columns(0);
    }
    if text.len() > MAX_SQL_BYTES {
        let side = (MAX_SQL_BYTES - marker.len() - 2) / 2;
        text = leave_out(&text, &[middle(&text, reading, side)], &marker);
    }
    text
}

/// One word that holds the shape's FNV-1a hash. It covers the whole shape, because a quoted name
/// that stays may become `?` once the words before it are gone.
fn marker(shape: &[u8]) -> Vec<u8> {
    let hash = shape.iter().fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    let letters: [u8; 12] =
        std::array::from_fn(|place| b'a' + (hash / 26_u64.pow(place as u32) % 26) as u8);
    [ELLIPSIS, &letters, ELLIPSIS].concat()
}

fn leave_out(text: &[u8], gaps: &[Range<usize>], marker: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(MAX_SQL_BYTES);
    let mut position = 0;
    for gap in gaps {
        out.extend_from_slice(&text[position..gap.start]);
        if !out.is_empty() {
            out.push(b' ');
        }
        out.extend_from_slice(marker);
        position = gap.end;
        if position < text.len() {
            out.push(b' ');
        } else {
            // A closing ellipsis would mark the shape as incomplete.
            out.truncate(out.len() - ELLIPSIS.len());
        }
    }
    out.extend_from_slice(&text[position..]);
    out
}

/// For each `SELECT`, from its last comma within `shown` bytes to its `FROM`.
fn column_gaps(shape: &[u8], reading: Reading, shown: usize) -> Vec<Range<usize>> {
    let mut gaps: Vec<Range<usize>> = Vec::new();
    // The columns to show, of the `SELECT` at this depth and of those around it.
    let (mut list, mut outer_lists) = (None::<Range<usize>>, Vec::new());
    let mut lexer = Lexer::new(shape, reading);
    let mut previous: &[u8] = b"";
    while let Some(token) = lexer.next() {
        let end = lexer.position();
        match (token.kind, uppercase(token.text, &mut [0; 10])) {
            (Kind::Symbol(b'('), _) => outer_lists.push(list.take()),
            (Kind::Symbol(b')'), _) => list = outer_lists.pop().flatten(),
            (Kind::Symbol(b','), _) => {
                if let Some(list) = list.as_mut().filter(|list| end - list.start <= shown) {
                    list.end = end;
                }
            }
            _ if previous == b"." => {}
            (Kind::Word, b"SELECT") => list = Some(end..end),
            (Kind::Word, b"FROM") if !previous.eq_ignore_ascii_case(b"distinct") => {
                if let Some(list) = list.take() {
                    // A subquery among these columns goes with them.
                    while gaps.pop_if(|gap| gap.start >= list.end).is_some() {}
                    gaps.push(list.end..end - token.text.len());
                }
            }
            _ => {}
        }
        previous = token.text;
    }
    gaps
}

/// What lies between the tokens of the first and of the last `side` bytes.
fn middle(text: &[u8], reading: Reading, side: usize) -> Range<usize> {
    let mut lexer = Lexer::new(text, reading);
    let mut head_end = 0;
    while let Some(token) = lexer.next() {
        let start = lexer.position() - token.text.len();
        if lexer.position() <= side {
            head_end = lexer.position();
        } else if start >= text.len() - side {
            return head_end..start;
        }
    }
    head_end..text.len()
}
