//! The `.xhprof.json` format, which `docs/file-format.md` describes.

mod columns;
mod error;
mod facts;
mod heap;
mod io;
mod layout;
mod timeline;
mod tree;
mod version_1;

pub use error::Error;
use error::require;
pub use facts::RunFacts;
use layout::Document;
use serde::Deserialize;

use crate::Profile;

pub const EXTENSION: &str = ".xhprof.json";
pub const VERSION: u32 = 2;

pub fn encode(profile: &Profile) -> Vec<u8> {
    let (nodes, functions) = (profile.nodes.len(), profile.functions.as_slice().len());
    let mut json = Vec::with_capacity(16_384 + 32 * nodes + 96 * functions);
    serde_json::to_writer(&mut json, &Document::new(VERSION, profile))
        .expect("a document has no map, and memory takes any write");
    // The tree is the document's last key.
    json.pop();
    json.extend_from_slice(br#","tree":"#);
    tree::write(&profile.nodes, profile.metrics, &mut json);
    json.push(b'}');
    json
}

/// Checks every index, so that no code which takes a [`Profile`] has to.
pub fn read(json: &[u8]) -> Result<Profile, Error> {
    #[derive(Deserialize)]
    struct Versioned {
        xhprof_format: u32,
    }
    match serde_json::from_slice::<Document>(json) {
        Ok(document) => match known(document.xhprof_format)? {
            1 => version_1::migrate(document),
            _ => document.into_profile(),
        },
        Err(error) if error.is_eof() => Err(Error::Cut),
        Err(error) => {
            if let Ok(Versioned { xhprof_format }) = serde_json::from_slice(json) {
                known(xhprof_format)?;
            }
            Err(Error::Json(error))
        }
    }
}

fn known(version: u32) -> Result<u32, Error> {
    require(version > 0, "there is no format version 0")?;
    if version > VERSION { Err(Error::Newer { version, newest: VERSION }) } else { Ok(version) }
}
