//! What functions and runs are called in reports and exports. All of it is users' text.

use bstr::ByteSlice;
use xhprof_profile::{Function, Run};

/// `name`, or `name#detail`.
pub fn name(function: &Function) -> String {
    let mut name = Vec::new();
    function.write_name(&mut name);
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

/// `GET /cart`, or the script.
pub fn subject(run: &Run) -> Option<String> {
    match (&run.method, &run.url) {
        (Some(method), Some(url)) => Some(format!("{method} {url}")),
        (None, Some(url)) => Some(url.to_string()),
        (_, None) => run.script.as_ref().map(ToString::to_string),
    }
}
