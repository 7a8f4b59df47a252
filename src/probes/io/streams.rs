//! Tells files and sockets from streams that are only memory.

use bstr::ByteSlice;
use xhprof_profile::{
    IoKind, Role,
    calls::{Access, Call},
    sanitize,
};

use super::{Subject, http};
use crate::engine::{Frame, Stream};

/// `None` for a wrapper that works in memory, or in PHP code whose own I/O is seen.
pub fn path(frame: Frame<'_>, call: &Call, with_details: bool) -> Option<Subject> {
    let path = frame.argument(0)?.string()?;
    let starts = |start: &str| {
        path.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start.as_bytes()))
    };
    if starts("http://") || starts("https://") {
        let detail = with_details.then(|| http::url(path));
        return Some(Subject { kind: IoKind::Http, detail, ..Subject::of(call) });
    }
    let has_wrapper = starts("data:") || sanitize::is_url(path);
    (!has_wrapper || ["file:", "ftp:", "ftps:", "php://stdin"].into_iter().any(starts))
        .then(|| Subject::of(call))
}

pub fn socket(frame: Frame<'_>, call: &Call) -> Subject {
    let class = frame.php_caller().and_then(Frame::class);
    match class.is_some_and(|class| class.name().starts_with(br"Predis\")) {
        true => Subject { kind: IoKind::Cache, role: Role::Support, ..Subject::of(call) },
        false => Subject::of(call),
    }
}

pub fn is_socket(stream: Stream<'_>) -> bool {
    stream.label().split(|&byte| byte == b'/').next().is_some_and(|name| name.ends_with(b"_socket"))
}

/// The stream of a call that may have to wait for the system.
pub fn waited_for(frame: Frame<'_>, access: Access) -> Option<Stream<'_>> {
    let stream = frame.argument(0)?.stream()?;
    let is_buffered = match access {
        Access::ReadLine => stream.buffered().find_byte(b'\n').is_some(),
        Access::ReadBytes => {
            let wanted = frame.argument(1).and_then(|length| length.integer()).unwrap_or(1);
            stream.buffered().len() as i64 >= wanted
        }
        Access::Write | Access::Other => false,
    };
    (!is_buffered && (stream.label() == b"STDIO" || is_socket(stream))).then_some(stream)
}
