//! What functions and runs are called in reports and exports. All of it is users' text.

use bstr::ByteSlice;
use hashbrown::{HashMap, HashSet};
use serde::Serialize;
use xhprof_profile::{End, Fatal, Function, Functions, Kind, Run};

use crate::units;

/// `name`, or `name#detail`.
pub fn name(function: &Function) -> String {
    let mut name = function.name.to_vec();
    function.write_detail(&mut name);
    name.to_str_lossy().into_owned()
}

/// The name, for where no file and line stand beside it. A closure gets its place added.
pub fn distinct_name(function: &Function) -> String {
    let name = name(function);
    match function.file_name() {
        Some(file) if function.is_anonymous() => {
            format!("{name} ({}:{})", file.as_bstr(), function.line)
        }
        _ => name,
    }
}

/// `path:line`, where known.
pub fn place(function: &Function) -> Option<String> {
    let file = function.file.as_ref()?;
    Some(if function.line > 0 { format!("{file}:{}", function.line) } else { file.to_string() })
}

/// Names files by as few of their folders as tell them from the others of a profile.
pub struct ShortPaths<'a>(HashMap<&'a [u8], HashSet<&'a [u8]>>);

impl<'a> ShortPaths<'a> {
    pub fn new(functions: &'a Functions) -> Self {
        let mut by_name = HashMap::<_, HashSet<_>>::new();
        for function in
            functions.as_slice().iter().filter(|function| function.kind != Kind::Compile)
        {
            if let Some((name, path)) = function.file_name().zip(function.file.as_deref()) {
                by_name.entry(name).or_default().insert(path);
            }
        }
        Self(by_name)
    }

    /// `card.blade.php:3`. Without a line of its own it goes by the function, as `Cart::total (Cart.php:12)`.
    pub fn site(&self, function: &Function, line: u32) -> String {
        let Some((file_name, path)) = function.file_name().zip(function.file.as_deref()) else {
            return name(function);
        };
        let mut tails = path.rfind_iter("/").map(|slash| &path[slash..]);
        let namesakes =
            || self.0.get(file_name).into_iter().flatten().filter(|&&other| other != path);
        let tail = tails.find(|tail| namesakes().all(|other| !other.ends_with(tail)));
        let path = tail.map_or(path, |tail| &tail[1..]).as_bstr();
        match (line, function.line) {
            (0, 0) => path.to_string(),
            (0, declared) => format!("{} ({path}:{declared})", name(function)),
            _ => format!("{path}:{line}"),
        }
    }
}

/// A place in the code, as it is shown and as an editor needs it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Place {
    pub text: String,
    pub file: Option<String>,
    pub line: Option<u32>,
}

impl ShortPaths<'_> {
    /// Without a line, it is that of the function.
    pub fn place(&self, function: &Function, line: u32) -> Place {
        Place {
            text: self.site(function, line),
            file: function.file.as_ref().map(ToString::to_string),
            line: [line, function.line].into_iter().find(|&line| line > 0),
        }
    }
}

/// `GET /cart`, or the script.
pub fn subject(run: &Run) -> Option<String> {
    match (&run.method, &run.url) {
        (Some(method), Some(url)) => Some(format!("{method} {url}")),
        (None, Some(url)) => Some(url.to_string()),
        (_, None) => run.script.as_ref().map(ToString::to_string),
    }
}

/// For an export: `GET /cart`, or `/cart, the sum of 12 runs`.
pub fn title(run: &Run, runs: usize) -> String {
    let route = run.label(b"route").filter(|_| runs > 1).map(ToString::to_string);
    let subject = route.or_else(|| subject(run)).unwrap_or_else(|| "PHP profile".into());
    if runs > 1 {
        format!("{subject}, the sum of {}", units::counted(runs, "run"))
    } else {
        subject
    }
}

/// `died at the 64 MiB memory limit, at import.php:7`. `None` unless it is known to have ended early.
pub fn early_end(run: &Run) -> Option<String> {
    Some(match &run.end {
        End::Unknown | End::Normal => return None,
        End::Fatal { kind, file, line } => {
            let limit = run.memory_limit.map(|limit| units::round_bytes(limit) + " ");
            let at_limit = format!("at the {}memory limit", limit.unwrap_or_default());
            let how = match kind {
                Fatal::MemoryLimit => &at_limit,
                Fatal::TimeLimit => "at the time limit",
                Fatal::Exception => "of an uncaught exception",
                Fatal::Compile => "of code that does not compile",
                Fatal::Error => "of a fatal error",
            };
            let place = file.as_ref().map(|file| format!(", at {file}:{line}"));
            format!("died {how}{}", place.unwrap_or_default())
        }
        End::Signal(signal) => format!("was cut short by signal {signal}"),
        End::Exec => "was cut short by pcntl_exec()".into(),
        End::CutShort => "was cut short before the program ended".into(),
        End::Flushed => "went on in its next part".into(),
        End::Killed => "was killed or crashed, and this is its last checkpoint".into(),
        End::Running => "was still running".into(),
    })
}
