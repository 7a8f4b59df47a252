//! The one HTML page. It holds all of its scripts and styles, whether served or saved.
//!
//! Its sources are in `crates/cli/web`. It draws the documents that it gets, and computes no figure.

mod document;
mod facts;
mod functions;
mod io;
mod memory;
mod timeline;

use std::io::{Error, Result, Write};

use askama::Template;
pub use document::{Document, Tree};
pub use facts::{Facts, Source};
pub use functions::FunctionTable;
use serde::Serialize;
pub use timeline::TimelineView;
use xhprof_analysis::{Sum, labels};
use xhprof_profile::Metric;

/// 128 random bits, in hexadecimal.
pub fn secret() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(Error::other)?;
    Ok(hex::encode(bytes))
}

macro_rules! embed {
    ($folder:literal: $($name:literal),+) => {
        &[$(($name, include_str!(concat!("../../web/", $folder, "/", $name)))),+]
    };
}

type Files = &'static [(&'static str, &'static str)];

/// They import each other as `app/NAME`, through an import map, so there is no bundling step.
const MODULES: Files = embed!("app":
    "address.js", "api.js", "bar-chart.js", "compare-page.js", "filters.js", "flame-boxes.js",
    "flame-pane.js", "flame-tree.js", "format.js", "function-panel.js", "functions.js", "io.js",
    "lines.js", "main.js", "memory.js", "place.js", "plot.js", "profile-page.js", "profile-tables.js",
    "routes-page.js", "runs-page.js", "shell.js", "source.js", "table.js", "timeline-pane.js",
    "timeline-scene.js", "widgets.js"
);
const LIT_HTML: &str = include_str!("../../web/vendor/lit-html/lit-html.js");
const PLOT: &str = include_str!("../../web/vendor/uplot/uPlot.iife.min.js");
const STYLES: Files = embed!(".":
    "vendor/uplot/uPlot.min.css", "style/theme.css", "style/shell.css", "style/controls.css",
    "style/tables.css", "style/runs.css", "style/profile.css", "style/flame.css"
);

#[derive(Template)]
#[template(path = "page.html")]
pub struct Page {
    title: String,
    nonce: String,
    boot: Boot,
}

/// What the page's script starts from.
#[derive(Serialize)]
struct Boot {
    /// Pairs of name and description.
    formats: Vec<(String, String)>,
    /// The one profile of a saved page, and the metric to show first.
    profile: Option<Document>,
    timeline: Option<TimelineView>,
    metric: Option<Metric>,
}

impl Page {
    pub fn served(formats: Vec<(String, String)>) -> Result<Self> {
        let boot = Boot { formats, profile: None, timeline: None, metric: None };
        Ok(Self { title: "xhprof".into(), nonce: secret()?, boot })
    }

    /// Only the page's own scripts and styles run, and a saved page can reach nothing.
    pub fn policy(&self) -> String {
        let nonce = &self.nonce;
        let connect = if self.boot.profile.is_some() { "none" } else { "self" };
        format!(
            "default-src 'none'; script-src 'nonce-{nonce}'; \
             style-src 'nonce-{nonce}'; img-src data:; \
             connect-src '{connect}'; base-uri 'none'; form-action 'none'; \
             require-trusted-types-for 'script'; trusted-types lit-html"
        )
    }
}

/// The view of `sum` as a file that needs no server and no network.
pub fn write_single_file(sum: &Sum, metric: Metric, out: &mut impl Write) -> Result<()> {
    let document = Document::new(sum, Source::unlisted(sum));
    let boot = Boot {
        formats: Vec::new(),
        profile: Some(document),
        timeline: TimelineView::new(sum).ok(),
        metric: Some(metric),
    };
    let title = labels::subject(&sum.profile.run).unwrap_or_else(|| "xhprof".into());
    Page { title, nonce: secret()?, boot }.write_into(out)
}
