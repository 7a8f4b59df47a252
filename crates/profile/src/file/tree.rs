//! Writes the file's `tree`. It is most of a hierarchical profile, and serde takes three times as long.

use crate::{Metric, Metrics, Node};

/// A request's nodes outgrow the CPU's cache, so each block of them fills every column.
const BLOCK: usize = 256;

pub(super) fn write(nodes: &[Node], metrics: Metrics, json: &mut Vec<u8>) {
    let metrics: Vec<Metric> = metrics.iter().collect();
    let column = || Vec::with_capacity(6 * nodes.len() + 8 * BLOCK);
    let (mut functions, mut costs) = (column(), Vec::from_iter(metrics.iter().map(|_| column())));
    json.extend_from_slice(br#"{"parent":["#);
    for block in nodes.chunks(BLOCK) {
        append(json, block, |node| node.parent.0.into());
        append(&mut functions, block, |node| node.function.0.into());
        for (column, &metric) in costs.iter_mut().zip(&metrics) {
            append(column, block, |node| node.cost[metric]);
        }
    }
    close(json, br#"],"function":["#);
    json.extend_from_slice(&functions);
    close(json, br#"],"costs":["#);
    for column in costs {
        json.push(b'[');
        json.extend_from_slice(&column);
        close(json, b"],");
    }
    close(json, b"]}");
}

/// Puts `end` in place of a list's last comma.
fn close(json: &mut Vec<u8>, end: &[u8]) {
    json.pop_if(|last| *last == b',');
    json.extend_from_slice(end);
}

/// Each number is followed by a comma.
#[inline(always)]
fn append(column: &mut Vec<u8>, block: &[Node], number: impl Fn(&Node) -> i64) {
    let (mut text, mut length) = ([0; 8 * BLOCK], 0);
    for number in block.iter().map(number) {
        if let Ok(short @ ..1_000_000) = usize::try_from(number) {
            let (bytes, count) = with_comma(short);
            text[length..length + 8].copy_from_slice(&bytes);
            length += count;
        } else {
            column.extend_from_slice(&text[..std::mem::take(&mut length)]);
            column.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
            column.push(b',');
        }
    }
    column.extend_from_slice(&text[..length]);
}

/// The three digits of each number below 1,000, the first in the lowest byte.
static DIGITS: [u32; 1000] = {
    let (mut table, mut number) = ([0; 1000], 0);
    while number < 1000 {
        table[number as usize] = (number / 100) | (number / 10 % 10) << 8 | (number % 10) << 16;
        number += 1;
    }
    table
};

/// Up to six digits and a comma, and how many bytes those are. Lengths vary too much for a branch.
#[inline(always)]
fn with_comma(number: usize) -> ([u8; 8], usize) {
    let digits = u64::from(DIGITS[number / 1000]) | u64::from(DIGITS[number % 1000]) << 24;
    let zeros = (digits | 1 << 40).trailing_zeros() / 8;
    let text = digits | u64::from_le_bytes(*b"000000,\0");
    ((text >> (8 * zeros)).to_le_bytes(), 7 - zeros as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_read_as_they_print() {
        let powers = (0..19).map(|exponent| 10i64.pow(exponent));
        let edges = powers.flat_map(|power| [power - 1, power, -power]);
        let numbers: Vec<i64> =
            edges.chain([i64::MIN, i64::MAX]).chain((0..1_000_000).step_by(97)).collect();
        for block in numbers.chunks(BLOCK) {
            let node =
                |&wall| Node { cost: crate::Cost::of(Metric::Wall, wall), ..Node::default() };
            let mut column = Vec::new();
            append(&mut column, &Vec::from_iter(block.iter().map(node)), |node| {
                node.cost[Metric::Wall]
            });
            let printed: String = block.iter().map(|number| format!("{number},")).collect();
            assert_eq!(String::from_utf8(column).unwrap(), printed);
        }
    }
}
