//! A Twig template is a class, whose methods return its name and its lines as constants.

use std::{rc::Rc, sync::Arc};

use bstr::ByteSlice;
use hashbrown::HashMap;
use xhprof_profile::{Function, Kind, Text, sanitize};
use xhprof_record::handover::{Handover, Receiver};

use super::{Lines, Renamed};
use crate::engine::{ArrayKey, Class, Request};

const CLASS_PREFIX: &[u8] = b"__TwigTemplate_";

struct Template {
    name: Text,
    path: Option<Text>,
    /// Where the code of each source line starts.
    lines: Vec<(u32, u32)>,
}

impl Lines for Arc<Template> {
    fn source_line(&self, compiled: u32) -> u32 {
        self.lines.iter().filter(|(start, _)| *start <= compiled).max().map_or(0, |&(_, line)| line)
    }
}

/// By the names of their classes.
#[derive(Clone, Default)]
pub struct Templates(HashMap<Vec<u8>, Arc<Template>>);

thread_local! { static LOADED: Handover<Templates> = Handover::default() }

pub fn take() -> Templates {
    LOADED.with(|loaded| loaded.with(std::mem::take))
}

pub fn receiver() -> Receiver<Templates> {
    LOADED.with(Handover::receiver)
}

pub fn look(request: Request<'_>) {
    if request.class(r"twig\template").is_some() {
        let classes = request.classes().filter(|class| class.name().starts_with(CLASS_PREFIX));
        let all =
            classes.filter_map(|class| Some((class.name().into(), read(class)?.into()))).collect();
        LOADED.with(|loaded| loaded.with(|loaded| loaded.0 = all));
    }
}

fn read(class: Class<'_>) -> Option<Template> {
    let name = class.method("gettemplatename")?.returned_constant()?.string()?;
    let path = class
        .method("getsourcecontext")
        .and_then(|code| code.constant_arguments().nth(2)?.string());
    let path = path.filter(|path| !path.is_empty());
    let table = class.method("getdebuginfo").and_then(|code| code.returned_constant()?.array());
    let lines =
        table.into_iter().flat_map(|table| table.entries()).filter_map(|entry| match entry {
            (ArrayKey::Number(start), line) => {
                Some((start.try_into().ok()?, line.integer()?.try_into().ok()?))
            }
            (ArrayKey::Text(_), _) => None,
        });
    // Without a file, the name may be the template's own text, a hash of it, or a key in a database.
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"@/_-.".contains(byte);
    let is_named = path.is_some()
        || !name.starts_with(b"__")
            && name.iter().all(is_plain)
            && *sanitize::key(name.strip_suffix(b".twig").unwrap_or(name)) != *b"{id}";
    let name = if is_named { name } else { b"(inline)" };
    let path = path.map(|path| sanitize::source_path(path).into());
    Some(Template { name: name.into(), path, lines: lines.collect() })
}

pub(super) fn rename(function: &Function, templates: &Templates) -> Option<Renamed> {
    let (class, method) =
        function.name.starts_with(CLASS_PREFIX).then(|| function.name.split_once_str("::"))??;
    let template = templates.0.get(class)?.clone();
    let part = match method.split_once_str("_") {
        _ if method == b"doDisplay" => Vec::new(),
        Some((word @ (b"block" | b"macro"), name)) => [b" ", word, b" ", name].concat(),
        _ if method.contains_str("{closure") => b" {closure}".into(),
        _ => [b" ", method, b"()"].concat(),
    };
    // The line that a block or a macro starts on is noted just before its method.
    let has_line = !part.is_empty() && !part.ends_with(b"()");
    let function = Function {
        compiled_name: Some(function.name.clone()),
        file: Some(template.path.clone().unwrap_or_else(|| template.name.clone())),
        line: if has_line { template.source_line(function.line) } else { 0 },
        ..Function::new(Kind::Template, [b"view ", &*template.name, &part].concat())
    };
    Some(Renamed { function, lines: Rc::new(template) })
}
