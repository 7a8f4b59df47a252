//! The viewer's server, for a folder of profiles.

mod comparison;
mod download;
mod guard;
mod index;
mod list;
mod refusal;
mod selection;
mod server;
mod upload;

use std::{
    ffi::OsStr,
    fs::{self, File},
    net::{Ipv4Addr, TcpListener},
    path::Path,
};

use anyhow::Context;
pub use guard::{Guard, read_token};
pub use server::serve;
use xhprof_analysis::Sum;
use xhprof_profile::store;

use crate::{
    catalog::Catalog,
    export::{self, Format},
    page,
    source::SourceFolder,
    terminal,
};

/// Saves one run's page in the private folder, and opens it.
pub fn show(sum: &Sum) -> anyhow::Result<()> {
    // Hidden, so that commands which read that folder pass over it.
    let folder = store::output_dir(Path::new(""))?.join(".pages");
    let path = folder.join(store::new_run_id() + Format::Html.suffix());
    (fs::create_dir_all(&folder).and_then(|()| File::create_new(&path)))
        .and_then(|file| export::write(sum, Format::Html, sum.profile.metrics.primary(), file))
        .with_context(|| format!("cannot write {}", path.display()))?;
    terminal::status(format_args!("Opening {}", path.display()));
    open_in_browser(path.as_ref());
    Ok(())
}

/// Serves the folder for as long as this process lives, and opens the list of the runs to come.
pub fn start_live(folder: &Path, source: Option<SourceFolder>) -> anyhow::Result<()> {
    let (catalog, token) = (Catalog::open(folder)?, page::secret()?);
    let listener =
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot start the viewer")?;
    let now = jiff::Timestamp::now().as_millisecond();
    let url = format!("http://{}/?token={token}#/runs?from={now}", listener.local_addr()?);
    terminal::status(format_args!("Requests show at {url}"));
    open_in_browser(url.as_ref());
    std::thread::spawn(|| {
        serve(listener, catalog, source, Guard::new(token, Vec::new())).map_err(terminal::error)
    });
    Ok(())
}

/// Uses `$BROWSER`, or else the desktop's. The caller has printed `target`, so failing is harmless.
pub fn open_in_browser(target: &OsStr) {
    let opened = match std::env::var("BROWSER") {
        Ok(browser) if !browser.is_empty() => open::with_detached(target, browser),
        _ => open::that_detached(target),
    };
    if let Err(error) = opened {
        terminal::warning(format_args!("cannot open a browser ({error}); name one in $BROWSER"));
    }
}
