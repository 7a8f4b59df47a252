//! `main();a;b 1200`: one line per call path, with its self cost.

use std::io::{self, Write};

use xhprof_analysis::{labels, widths};
use xhprof_profile::{Function, Metric, Node, Step, walk};

use super::Stacks;
use crate::terminal::printable;

pub(super) const SEMICOLON: &str = "；";

pub(super) fn write(stacks: &Stacks, metric: Metric, out: &mut impl Write) -> io::Result<()> {
    let functions = stacks.profile.functions.as_slice();
    let frames: Vec<String> = functions.iter().map(frame_name).collect();
    write_lines(stacks.nodes(), &widths(stacks.nodes(), metric), &frames, out)
}

/// The format has no escapes, so look-alikes stand in for what its readers would misread: a
/// semicolon, and a space before a final number, which passes for a second count.
pub(super) fn frame_name(function: &Function) -> String {
    let mut name = printable(labels::distinct_name(function)).replace(';', SEMICOLON);
    name.truncate(name.trim_end().len());
    let head =
        name.trim_end_matches(|character: char| character.is_ascii_digit() || character == '.');
    if head.ends_with(' ') {
        name.replace_range(head.len() - 1..head.len(), "\u{a0}");
    }
    if name.is_empty() { "(unnamed)".into() } else { name }
}

pub(super) fn write_lines(
    nodes: &[Node],
    widths: &[i64],
    frames: &[String],
    out: &mut impl Write,
) -> io::Result<()> {
    let mut stack = Vec::new();
    let mut digits = itoa::Buffer::new();
    for step in walk(nodes) {
        let (Step::Enter(id) | Step::Leave(id)) = step;
        let frame = frames[nodes[id.index()].function.index()].as_bytes();
        if step == Step::Leave(id) {
            stack.truncate(stack.len() - frame.len() - 1);
            continue;
        }
        stack.extend_from_slice(frame);
        if widths[id.index()] > 0 {
            for part in [&stack, &b" "[..], digits.format(widths[id.index()]).as_bytes(), b"\n"] {
                out.write_all(part)?;
            }
        }
        stack.push(b';');
    }
    Ok(())
}
