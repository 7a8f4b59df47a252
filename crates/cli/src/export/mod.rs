//! Writes a profile in other tools' formats, one module per format.

mod callgrind;
mod classic;
mod dot;
mod flamegraph;
mod folded;
pub mod pprof;
mod speedscope;
mod stacks;
mod trace;

use std::io::{self, BufWriter, Write};

pub use stacks::Stacks;
use xhprof_analysis::Sum;
use xhprof_profile::{Metric, Profile};

use crate::page;

const BUFFER_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// The viewer's page as one file, to attach to a ticket
    Html,
    /// An SVG flame graph with zoom and search, for a browser
    Flamegraph,
    /// One line per call path, for flamegraph.pl and its kin
    Folded,
    /// For speedscope.app
    Speedscope,
    /// One run's timeline as Chrome's trace events, for Perfetto and speedscope
    Trace,
    /// For `go tool pprof` and Pyroscope
    Pprof,
    /// For KCachegrind and PhpStorm
    Callgrind,
    /// The same in microseconds, for Webgrind
    Webgrind,
    /// A call graph, for Graphviz
    Dot,
    /// The classic array, as PHP's serialize() writes it
    Xhprof,
    /// XHGui's import format, with one line for each run
    Xhgui,
}

impl Format {
    /// How the name of such a file usually ends.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Html => ".html",
            Self::Flamegraph => ".svg",
            Self::Folded => ".folded",
            Self::Speedscope => ".speedscope.json",
            Self::Trace => ".trace.json",
            Self::Pprof => ".pb.gz",
            Self::Callgrind => ".callgrind",
            Self::Webgrind => ".cachegrind",
            Self::Dot => ".dot",
            Self::Xhprof => ".xhprof",
            Self::Xhgui => ".jsonl",
        }
    }

    /// No control character can occur in it.
    pub fn is_printable(self) -> bool {
        matches!(
            self,
            Self::Flamegraph | Self::Folded | Self::Callgrind | Self::Webgrind | Self::Dot
        )
    }

    /// It holds call paths, which for some profiles are an estimate.
    pub fn has_paths(self) -> bool {
        matches!(
            self,
            Self::Html | Self::Flamegraph | Self::Folded | Self::Speedscope | Self::Pprof
        )
    }
}

/// `metric` is what a format shows if it has room for only one. It buffers `out` itself.
pub fn write(sum: &Sum, format: Format, metric: Metric, out: impl Write) -> io::Result<()> {
    let (profile, mut out) = (&sum.profile, BufWriter::with_capacity(BUFFER_BYTES, out));
    match format {
        Format::Html => page::write_single_file(sum, metric, &mut out),
        Format::Flamegraph => flamegraph::write(&Stacks::of(sum), metric, &mut out),
        Format::Folded => folded::write(&Stacks::of(sum), metric, &mut out),
        Format::Speedscope => speedscope::write(&Stacks::of(sum), metric, &mut out),
        Format::Trace => trace::write(sum, &mut out),
        Format::Pprof => pprof::write(&Stacks::of(sum), metric, &mut out),
        Format::Callgrind => callgrind::write(sum, callgrind::NANOSECONDS, &mut out),
        Format::Webgrind => callgrind::write(sum, callgrind::MICROSECONDS, &mut out),
        Format::Dot => dot::write(sum, metric, &mut out),
        Format::Xhprof => classic::write_serialized(profile, &mut out),
        Format::Xhgui => classic::write_xhgui(profile, &mut out),
    }?;
    out.flush()
}

/// XHGui keeps runs apart, so its export takes them one by one.
pub fn write_xhgui_line(run: &Profile, out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    classic::write_xhgui(run, &mut out)?;
    out.flush()
}
