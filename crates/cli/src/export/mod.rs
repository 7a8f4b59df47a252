//! Writes a profile in other tools' formats, one module per format.

mod callgrind;
mod classic;
mod dot;
mod flamegraph;
mod folded;
pub mod pprof;
mod speedscope;
mod stacks;

use std::io::{self, BufWriter, Write};

pub use stacks::{MAX_DEPTH, Stacks};
use xhprof_profile::{Metric, Profile};

use crate::{report::Repeats, viewer};

/// What a sum of runs no longer tells of them.
#[derive(Default)]
pub struct Origin {
    pub runs: usize,
    pub repeats: Repeats,
}

impl Origin {
    pub fn add(&mut self, run: &Profile) {
        self.runs += 1;
        self.repeats.add(run);
    }
}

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
    /// For `go tool pprof` and Pyroscope
    Pprof,
    /// For KCachegrind and PhpStorm
    Callgrind,
    /// A call graph, for Graphviz
    Dot,
    /// The classic array, as PHP's serialize() writes it
    Xhprof,
    /// One line of XHGui's import format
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
            Self::Pprof => ".pb.gz",
            Self::Callgrind => ".callgrind",
            Self::Dot => ".dot",
            Self::Xhprof => ".xhprof",
            Self::Xhgui => ".jsonl",
        }
    }

    /// No control character can occur in it.
    pub fn is_printable(self) -> bool {
        matches!(self, Self::Flamegraph | Self::Folded | Self::Callgrind | Self::Dot)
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
pub fn write(
    profile: &Profile,
    origin: &Origin,
    format: Format,
    metric: Metric,
    out: impl Write,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(256 << 10, out);
    match format {
        Format::Html => viewer::write_single_file(profile, origin, metric, &mut out),
        Format::Flamegraph => flamegraph::write(&Stacks::new(profile), metric, &mut out),
        Format::Folded => folded::write(&Stacks::new(profile), metric, &mut out),
        Format::Speedscope => speedscope::write(&Stacks::new(profile), metric, &mut out),
        Format::Pprof => pprof::write(&Stacks::new(profile), metric, &mut out),
        Format::Callgrind => callgrind::write(profile, &mut out),
        Format::Dot => dot::write(profile, metric, &mut out),
        Format::Xhprof => classic::write_serialized(profile, &mut out),
        Format::Xhgui => classic::write_xhgui(profile, &mut out),
    }?;
    out.flush()
}
