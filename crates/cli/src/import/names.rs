//! The names in classic arrays: `name#detail@level`.

use bstr::ByteSlice;
use hashbrown::HashMap;
use xhprof_profile::{Frame, Function, FunctionId, Functions, Kind, guess, sanitize};

#[derive(Default)]
pub(super) struct Names {
    pub(super) functions: Functions,
    ids: HashMap<Vec<u8>, FunctionId>,
}

impl Names {
    pub(super) fn frame(&mut self, text: &[u8]) -> Frame {
        let (text, level) = split_level(text).unwrap_or((text, 0));
        let function = self.ids.entry_ref(text).or_insert_with(|| {
            let (name, detail) =
                split_detail(text).map_or((text, None), |(name, detail)| (name, Some(detail)));
            let detail = detail.map(|text| sanitize::detail(guess::detail_kind(name, text), text));
            let mut function = Function { name: name.into(), detail, ..Function::default() };
            function.kind = guess::kind(&function, false);
            self.functions.intern(sanitize::foreign_source(function))
        });
        Frame { function: *function, level }
    }
}

fn split_level(text: &[u8]) -> Option<(&[u8], u32)> {
    let digits = text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let (head, level) = text.split_at(text.len() - digits);
    Some((head.strip_suffix(b"@")?, level.to_str().ok()?.parse().ok().filter(|&level| level > 0)?))
}

/// The path in the name of an include, an eval or a closure may hold a `#` of its own.
pub(super) fn split_detail(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let at = text.find_byte(b'#')?;
    let (name, detail) = (&text[..at], &text[at + 1..]);
    let function = Function::new(Kind::Unknown, name);
    (guess::kind(&function, false) != Kind::Compile && !function.is_anonymous())
        .then_some((name, detail))
}
