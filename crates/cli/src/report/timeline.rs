//! A run's waterfall, as a table or JSON.

use std::io;

use anstyle::AnsiColor;
use serde::Serialize;
use xhprof_analysis::{
    timeline::{Chart, Content, Step, Waterfall},
    units,
};
use xhprof_profile::{Kind, Span};

use crate::terminal::{
    BOLD, Cell,
    Column::{Fixed, Name, Number, Path},
    DIM, Page, Table,
};

const DEEPEST_INDENT: usize = 8;

pub fn print_timeline(page: &mut Page, chart: &Chart, waterfall: &Waterfall) -> io::Result<()> {
    let cells = if page.is_narrow() { 16 } else { 32 };
    let cell_at =
        |time: i64| ((time as f64 / chart.length as f64 * cells as f64) as usize).min(cells - 1);
    let time = |time: i64| units::duration(time as f64);
    let mut table =
        Table::new([Number("Start"), Number("Time"), Fixed(""), Name("What"), Path("Where")]);
    let remark = |start: String, picture: String, text: String| {
        [Cell::dim(start), Cell::default(), Cell::dim(picture), Cell::dim(text), Cell::default()]
    };
    if let Some(most) = chart.memory.iter().map(|&(_, bytes)| bytes).max().filter(|&most| most > 0)
    {
        let text = format!("memory_get_usage(), up to {}", units::bytes(most as f64));
        table.row(remark(String::new(), memory(chart, cells, cell_at, most), text));
    }
    let response =
        |at: i64| remark(time(at), " ".repeat(cell_at(at)) + "│", "the response is sent".into());
    let mut unmarked = chart.response;
    for &Step { span, label, depth, content } in &waterfall.steps {
        if let Some(at) = unmarked.take_if(|at| *at <= span.start) {
            table.row(response(at));
        }
        let (first, kind) = (cell_at(span.start), chart.labels[label].kind);
        let picture = " ".repeat(first)
            + &stroke(span).repeat(cell_at(span.end - 1).saturating_sub(first) + 1);
        let fiber = if span.lane > 0 { format!("fiber {}: ", span.lane) } else { String::new() };
        let style = if content == Content::Calls { DIM } else { colour(kind) };
        table.row([
            Cell::plain(time(span.start)),
            Cell::styled(time(span.busy), BOLD),
            Cell::styled(picture, style),
            Cell::plain(chart.name(label, span.count))
                .after_guide("  ".repeat(depth.min(DEEPEST_INDENT)) + &fiber),
            Cell::dim(chart.labels[label].site.as_deref().unwrap_or_default()),
        ]);
    }
    unmarked.into_iter().for_each(|at| table.row(response(at)));
    page.heading("Timeline")?;
    page.table(&table)?;
    if waterfall.steps.iter().any(|step| step.span.count > 1) {
        page.note("A row with ░ is several calls merged. Its time is their sum.")?;
    }
    if let (count @ 1.., total) = waterfall.left_out {
        let count = units::counted(count as usize, "shorter call");
        page.note(format_args!("… and {count}, {} in all; -n 0 shows each.", time(total)))?;
    }
    if chart.caveat.is_empty() { Ok(()) } else { page.note(&chart.caveat) }
}

fn stroke(span: Span) -> &'static str {
    if span.count > 1 { "░" } else { "█" }
}

fn colour(kind: Kind) -> anstyle::Style {
    match kind {
        Kind::Sql => AnsiColor::Red,
        Kind::Cache => AnsiColor::Yellow,
        Kind::Http => AnsiColor::Magenta,
        Kind::Span => AnsiColor::Green,
        _ => AnsiColor::Cyan,
    }
    .on_default()
}

fn memory(chart: &Chart, cells: usize, cell_at: impl Fn(i64) -> usize, most: i64) -> String {
    const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let (mut points, mut used) = (chart.memory.iter().peekable(), 0);
    let level = |cell| {
        let mut highest = None;
        while let Some(&(_, bytes)) = points.next_if(|(time, _)| cell_at(*time) <= cell) {
            (highest, used) = (highest.max(Some(bytes)), bytes);
        }
        LEVELS[(highest.unwrap_or(used) as f64 / most as f64 * 7.0).round() as usize]
    };
    (0..cells).map(level).collect()
}

#[derive(Serialize)]
pub struct TimelineJson {
    timeline: Vec<StepJson>,
    response_ns: Option<i64>,
    /// Nanoseconds and bytes.
    memory: Vec<(i64, i64)>,
}

#[derive(Serialize)]
struct StepJson {
    name: String,
    kind: Kind,
    track: Content,
    lane: u64,
    depth: usize,
    start_ns: i64,
    end_ns: i64,
    wall_ns: i64,
    count: u32,
    site: Option<String>,
}

impl TimelineJson {
    pub fn new(chart: &Chart, waterfall: &Waterfall) -> Self {
        let step = |&Step { span, label, depth, content }: &Step| StepJson {
            name: chart.labels[label].text.clone(),
            kind: chart.labels[label].kind,
            track: content,
            lane: span.lane,
            depth,
            start_ns: span.start,
            end_ns: span.end,
            wall_ns: span.busy,
            count: span.count,
            site: chart.labels[label].site.clone(),
        };
        let timeline = waterfall.steps.iter().map(step).collect();
        Self { timeline, response_ns: chart.response, memory: chart.memory.to_vec() }
    }
}
