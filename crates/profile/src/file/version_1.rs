//! Version 1 has the same tables, but no kinds, capture, end or totals.

use super::{error::Error, facts::EndFacts, layout::Document};
use crate::{Detail, FunctionId, Kind, Profile, guess, sanitize};

pub(super) fn migrate(mut document: Document) -> Result<Profile, Error> {
    if document.run.cut_short {
        document.run.end = EndFacts::CutShort;
    }
    let mut functions = document.bare_functions()?;
    // The viewer saved other profilers' uploads in this version too, and those have no files.
    let has_files = functions.iter().any(|function| function.file.is_some());
    for (index, function) in functions.iter_mut().enumerate() {
        let is_reserved = index <= FunctionId::TRUNCATED.index();
        function.kind = if is_reserved { Kind::Marker } else { guess::kind(function, has_files) };
        if let Some(Detail { kind, text }) = &mut function.detail {
            *kind = guess::detail_kind(&function.name, text);
        }
    }
    // Its names kept the query of a URL without a host, and parts of a `data:` body.
    let may_hold_secrets = functions.iter().any(|function| {
        let is_foreign = function.kind == Kind::Compile && function.file.is_none();
        is_foreign || function.file.as_ref().is_some_and(|file| !file.starts_with(b"/"))
    });
    let mut profile = document.into_profile_with(functions)?;
    if may_hold_secrets {
        profile.change_functions(|function| sanitize::foreign_source(function.clone()));
    }
    profile.capture.io = false;
    guess::complete(&mut profile);
    Ok(profile)
}
