//! The viewer: a server for a folder of profiles, and one profile as a single HTML file.
//!
//! Both show the page in `crates/cli/web`. It draws the documents that `document` computes.

mod document;
mod guard;
mod index;
mod list;
mod page;
mod refusal;
mod row;
mod selection;
mod server;
mod traffic;
mod upload;

use std::{
    ffi::OsStr,
    fs::{self, File},
    io,
    path::Path,
};

use anyhow::Context;
pub use guard::{Guard, read_token};
pub use page::write_single_file;
pub use server::serve;
pub use upload::MAX_BYTES as MAX_UPLOAD_BYTES;
use xhprof_profile::{Profile, store};

use crate::{
    export::{self, Format, Origin},
    terminal,
};

/// 128 random bits, in hexadecimal.
pub fn secret() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(hex::encode(bytes))
}

/// Saves one run's page in the private folder, and opens it.
pub fn show(profile: &Profile) -> anyhow::Result<()> {
    // Hidden, so that commands which read that folder pass over it.
    let folder = store::output_dir(Path::new(""))?.join(".pages");
    let path = folder.join(store::new_run_id() + Format::Html.suffix());
    let mut origin = Origin::default();
    origin.add(profile);
    (fs::create_dir_all(&folder).and_then(|()| File::create_new(&path)))
        .and_then(|file| {
            export::write(profile, &origin, Format::Html, profile.metrics.primary(), file)
        })
        .with_context(|| format!("cannot write {}", path.display()))?;
    terminal::status(format_args!("Opening {}", path.display()));
    open_in_browser(path.as_ref());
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
