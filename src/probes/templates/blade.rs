//! A Blade view is a compiled file, which ends with the path of its source.

use std::{
    cell::{OnceCell, RefCell},
    ffi::OsStr,
    fs,
    os::unix::ffi::OsStrExt,
    rc::Rc,
    time::SystemTime,
};

use bstr::ByteSlice;
use hashbrown::HashMap;
use xhprof_profile::{Function, Kind, Text};
use xhprof_record::blade;

use super::{Lines, Renamed};

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_KEPT: usize = 4096;

struct View {
    compiled: Text,
    source: Text,
    /// With the compiled file's time of change, as it was when they were aligned.
    lines: RefCell<Option<(SystemTime, Rc<[u32]>)>>,
}

thread_local! {
    /// A compiled file is named after its source's path, so these outlast the request.
    static BY_PATH: RefCell<HashMap<Text, Option<Rc<View>>>> = RefCell::default();
}

pub fn rename(function: &Function) -> Option<Renamed> {
    (matches!(function.kind, Kind::File | Kind::Compile) || function.name.ends_with(b"}"))
        .then_some(())?;
    is_hash(function.file_name()?.strip_suffix(b".php")?).then_some(())?;
    let view = view_of(function.file.as_ref()?)?;
    let in_views = view.source.rsplit_once_str("/views/").map(|(_, rest)| rest);
    let name = in_views.or(view.source.rsplit_str("/").next())?;
    // Laravel saves a view that it gets as a string under the hash of its text.
    let name = if name.split_str(".").next().is_some_and(is_hash) { b"(inline)" } else { name };
    let (name, file) = ([b"view ", name].concat(), Some(view.source.clone()));
    let lines = Rc::new(CurrentLines { view, lines: OnceCell::new() });
    let function = match function.kind {
        Kind::File => Function { file, ..Function::new(Kind::Template, name) },
        Kind::Compile => Function {
            compiled_name: Some(function.name.clone()),
            file,
            ..Function::new(Kind::Compile, [&b"load::"[..], &name].concat())
        },
        _ => Function {
            compiled_name: Some(function.name.clone()),
            file,
            line: lines.source_line(function.line),
            ..Function::new(Kind::Template, [&name, &b" {closure}"[..]].concat())
        },
    };
    Some(Renamed { function, lines })
}

fn is_hash(name: &[u8]) -> bool {
    matches!(name.len(), 32 | 40) && name.iter().all(u8::is_ascii_hexdigit)
}

fn view_of(compiled: &Text) -> Option<Rc<View>> {
    BY_PATH.with_borrow_mut(|by_path| {
        if by_path.len() == MAX_KEPT {
            by_path.clear();
        }
        let view = by_path.entry_ref(compiled).or_insert_with(|| {
            let source = blade::source_path(&read(compiled)?)?.into();
            Some(Rc::new(View { compiled: compiled.clone(), source, lines: RefCell::default() }))
        });
        view.clone()
    })
}

fn metadata(path: &[u8]) -> Option<fs::Metadata> {
    fs::metadata(OsStr::from_bytes(path))
        .ok()
        .filter(|file| file.is_file() && file.len() <= MAX_FILE_BYTES)
}

fn read(path: &[u8]) -> Option<Vec<u8>> {
    metadata(path).and_then(|_| fs::read(OsStr::from_bytes(path)).ok())
}

/// The disk is asked once for each profile, and only if it needs a line.
struct CurrentLines {
    view: Rc<View>,
    lines: OnceCell<Option<Rc<[u32]>>>,
}

impl Lines for CurrentLines {
    fn source_line(&self, compiled: u32) -> u32 {
        let lines = self.lines.get_or_init(|| self.view.lines());
        lines
            .as_ref()
            .and_then(|lines| lines.get(compiled.checked_sub(1)? as usize).copied())
            .unwrap_or(0)
    }
}

impl View {
    fn lines(&self) -> Option<Rc<[u32]>> {
        let changed = metadata(&self.compiled)?.modified().ok()?;
        let mut known = self.lines.borrow_mut();
        if known.as_ref().is_none_or(|(then, _)| *then != changed) {
            *known =
                Some((changed, blade::align(&read(&self.source)?, &read(&self.compiled)?).into()));
        }
        known.as_ref().map(|(_, lines)| lines.clone())
    }
}
