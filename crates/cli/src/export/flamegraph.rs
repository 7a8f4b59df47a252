//! An SVG flame graph, drawn by inferno from the paths that are wide enough to see.

use std::io::{self, Write};

use bstr::ByteSlice;
use inferno::flamegraph::{
    self, Direction, Options, TextTruncateDirection,
    color::{BackgroundColor, Color, PaletteMap, StrokeColor},
};
use xhprof_analysis::{spans, units, widths};
use xhprof_profile::{Function, Kind, Metric, Node, NodeId, Unit};

use super::{Stacks, folded};
use crate::terminal::printable;

/// A browser gets slow beyond this. Narrower frames count as their caller's own.
const MAX_FRAMES: usize = 10_000;
const MAX_NAME_CHARS: usize = 300;

pub(super) fn write(stacks: &Stacks, metric: Metric, out: &mut impl Write) -> io::Result<()> {
    let (nodes, widths) = widest_paths(stacks, metric);
    let total = widths.iter().fold(0, |sum, &width| width.saturating_add(sum));
    let name = metric.title();
    if total == 0 || total == i64::MAX {
        return Err(io::Error::other(format!("the profile has no {name} that can be drawn")));
    }

    let functions = stacks.profile.functions.as_slice();
    let mut frames = vec![String::new(); functions.len()];
    let mut palette = PaletteMap::default();
    for id in nodes.iter().map(|node| node.function) {
        let function = &functions[id.index()];
        frames[id.index()] = frame_name(function);
        palette.insert(&frames[id.index()], color(function));
    }
    palette.insert("", GREY);
    let mut lines = Vec::new();
    folded::write_lines(&nodes, &widths, &frames, &mut lines)?;

    let mut options = Options::default();
    options.title = printable(stacks.title());
    options.subtitle = Some(format!(
        "{} of {name}{}. Click a frame to zoom; Ctrl-F searches.",
        units::amount(metric, total as f64),
        if metric == Metric::Memory { "; whose memory a caller freed is an estimate" } else { "" },
    ));
    (options.count_name, options.factor) = match metric.unit() {
        Unit::Nanoseconds if total >= 10_000_000_000 => ("ms".into(), 1e-6),
        Unit::Nanoseconds if total >= 1_000_000 => ("µs".into(), 1e-3),
        Unit::Nanoseconds => ("ns".into(), 1.0),
        Unit::Bytes => ("bytes".into(), 1.0),
        Unit::Count => ("calls".into(), 1.0),
    };
    options.palette_map = Some(&mut palette);
    options.bgcolors = Some(BackgroundColor::Flat(WHITE));
    options.stroke_color = StrokeColor::Color(WHITE);
    options.direction = Direction::Inverted;
    options.text_truncate_direction = TextTruncateDirection::Left;
    options.frame_height = 18;
    options.min_width = 0.0;
    let mut svg = Vec::new();
    flamegraph::from_lines(&mut options, lines.to_str_lossy().lines(), &mut svg)?;
    out.write_all(&svg.replace(folded::SEMICOLON, ";"))
}

fn frame_name(function: &Function) -> String {
    let name = folded::frame_name(function);
    match name.char_indices().nth(MAX_NAME_CHARS) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name,
    }
}

fn widest_paths(stacks: &Stacks, metric: Metric) -> (Vec<Node>, Vec<i64>) {
    let widths = widths(stacks.nodes(), metric);
    let spans = spans(stacks.nodes(), &widths);
    let mut too_narrow = spans[0] / 100_000;
    if spans.len() > MAX_FRAMES {
        let rank = spans.len() - MAX_FRAMES - 1;
        too_narrow = too_narrow.max(*spans.clone().select_nth_unstable(rank).1);
    }
    let (mut kept, mut kept_widths) = (vec![Node::default()], vec![widths[0]]);
    let mut homes = vec![NodeId::ROOT; spans.len()];
    for (index, node) in stacks.nodes().iter().enumerate().skip(1) {
        let parent = homes[node.parent.index()];
        homes[index] = parent;
        if spans[index] > too_narrow {
            homes[index] = NodeId(kept.len() as u32);
            kept.push(Node { parent, ..*node });
            kept_widths.push(0);
        }
        let width = &mut kept_widths[homes[index].index()];
        *width = width.saturating_add(widths[index]);
    }
    (kept, kept_widths)
}

const WHITE: Color = Color { r: 255, g: 255, b: 255 };
const GREY: Color = Color { r: 216, g: 219, b: 224 };

/// Queries are red and compilation is grey. Other frames share a colour with their namespace.
fn color(function: &Function) -> Color {
    const PASTELS: [[u8; 3]; 8] = [
        [147, 197, 253],
        [134, 225, 188],
        [196, 181, 253],
        [253, 200, 140],
        [138, 221, 238],
        [190, 227, 138],
        [243, 184, 226],
        [170, 184, 250],
    ];
    let name = &*function.name;
    let [r, g, b] = match function.kind {
        Kind::Marker | Kind::Overflow | Kind::Compile | Kind::Gc => return GREY,
        Kind::Sql | Kind::Http | Kind::Cache => [252, 150, 150],
        Kind::Builtin | Kind::Wait => [252, 228, 140],
        Kind::Template | Kind::Event | Kind::Job | Kind::Span => [120, 214, 130],
        _ => {
            let class = name.split_str("::").next().unwrap_or(name);
            let namespace = class.rsplit_once_str("\\").map_or(class, |(namespace, _)| namespace);
            let hash = namespace
                .iter()
                .fold(0usize, |hash, &byte| (hash * 31 + usize::from(byte)) % 65_521);
            PASTELS[hash % PASTELS.len()]
        }
    };
    Color { r, g, b }
}
