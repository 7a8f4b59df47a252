//! What counts as a call, and what a profile calls it.

use xhprof_profile::{Function, Kind, calls, sanitize};

use crate::engine::sys;

/// False for a file's own code, and for the stand-ins that forward to `__call` or `__invoke`.
#[inline(always)]
pub fn is_call(
    flags: u32,
    has_name: bool,
    is_builtin: bool,
    has_module: impl FnOnce() -> bool,
) -> bool {
    // `$object->missing(...)` makes a closure over a builtin that belongs to no module. An enum's own
    // methods have none either, but they have a return type.
    let is_plainly_real = flags & sys::ZEND_ACC_CLOSURE == 0
        || !is_builtin
        || flags & sys::ZEND_ACC_HAS_RETURN_TYPE != 0;
    has_name && flags & sys::ZEND_ACC_CALL_VIA_TRAMPOLINE == 0 && (is_plainly_real || has_module())
}

/// Only a builtin has no file.
pub fn function(class: Option<&[u8]>, name: &[u8], file: Option<&[u8]>, line: u32) -> Function {
    let name = match class.map(without_path) {
        Some(class) => [class, b"::", name].concat(),
        None => name.to_vec(),
    };
    let kind = if file.is_some() { Kind::User } else { calls::kind_of(&name) };
    sanitize::source(Function { file: file.map(Into::into), line, ..Function::new(kind, name) })
}

/// All that PHP says of a function, and so all that its description follows from.
#[derive(Clone, Copy, Hash)]
pub enum Declaration<'a> {
    Function {
        class: Option<&'a [u8]>,
        name: &'a [u8],
        file: Option<&'a [u8]>,
        line: u32,
    },
    /// A file's own code.
    File(&'a [u8]),
    Frameless(Frameless<'a>),
}

impl<'a> Declaration<'a> {
    /// Empty for those that it lacks.
    pub fn strings(self) -> [&'a [u8]; 3] {
        match self {
            Self::Function { class, name, file, .. } => {
                [class, Some(name), file].map(Option::unwrap_or_default)
            }
            Self::File(path) | Self::Frameless(Frameless::File(path) | Frameless::Eval(path)) => {
                [&[], &[], path]
            }
            Self::Frameless(Frameless::Collection) => Default::default(),
        }
    }

    pub fn describe(self) -> Function {
        match self {
            Self::Function { class, name, file, line } => function(class, name, file, line),
            Self::File(path) => file(path),
            Self::Frameless(work) => work.function(),
        }
    }

    /// Whether [`describe`](Self::describe) would give `known`, which it must have made. It may miss a match.
    #[inline]
    pub fn is_described_by(self, known: &Function) -> bool {
        let is_in = |file| known.file.as_deref() == file;
        match self {
            Self::Function { class, name, file, line } => {
                let has_class = |start: &[u8]| match class {
                    None => start.is_empty(),
                    Some(class) => start.strip_suffix(b"::").is_some_and(|own| {
                        own == class || class.get(own.len()) == Some(&0) && class.starts_with(own)
                    }),
                };
                known.line == line
                    && !matches!(known.kind, Kind::File | Kind::Compile | Kind::Gc)
                    && known.name.strip_suffix(name).is_some_and(has_class)
                    && is_in(file)
            }
            Self::File(path) => known.kind == Kind::File && is_in(Some(path)),
            Self::Frameless(Frameless::File(path)) => {
                known.kind == Kind::Compile && is_in(Some(path))
            }
            Self::Frameless(_) => false,
        }
    }
}

/// Work of the engine's that has no frame.
#[derive(Clone, Copy, Hash)]
pub enum Frameless<'a> {
    File(&'a [u8]),
    /// The engine's description: `/path/file.php(8) : eval()'d code`.
    Eval(&'a [u8]),
    /// A run of the garbage collector.
    Collection,
}

/// `prefix`, and then the last two parts of the path.
fn named_by_path(kind: Kind, prefix: &str, path: &[u8]) -> Function {
    let path = &*sanitize::source_path(path);
    let mut slashes = (0..path.len()).rev().filter(|&index| path[index] == b'/');
    let last_two_parts = &path[slashes.nth(1).map_or(0, |slash| slash + 1)..];
    Function {
        file: Some(path.into()),
        ..Function::new(kind, [prefix.as_bytes(), last_two_parts].concat())
    }
}

/// A file's own code.
pub fn file(path: &[u8]) -> Function {
    named_by_path(Kind::File, "file ", path)
}

impl Frameless<'_> {
    pub fn function(self) -> Function {
        match self {
            Self::File(path) => named_by_path(Kind::Compile, "load::", path),
            Self::Collection => Function::new(Kind::Gc, "(gc)"),
            Self::Eval(place) => {
                Function::new(Kind::Compile, [b"eval::", &*sanitize::source_path(place)].concat())
            }
        }
    }
}

/// An anonymous class's name goes on after a NUL byte, with its path.
pub fn without_path(class: &[u8]) -> &[u8] {
    class.split(|&byte| byte == 0).next().unwrap_or_default()
}
