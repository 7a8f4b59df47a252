//! Version 1 has the same tables, but no kinds, capture, end or totals.

use super::{error::Error, facts::EndFacts, layout::Document};
use crate::{Detail, FunctionId, Kind, Profile, guess};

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
    let mut profile = document.into_profile_with(functions)?;
    guess::complete(&mut profile);
    Ok(profile)
}
