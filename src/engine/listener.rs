//! Tells the extension of I/O, spans, collections and the heap while a profile runs, whatever its mode and its hooks.

use std::sync::OnceLock;

use xhprof_profile::calls::Call;
use xhprof_record::{heap::Site, recorder::FiberSwitch};

use super::{Frame, Object, Request, Stack, Value, entry::in_request, profiler};

pub trait Listener: Sync {
    /// Before a builtin that has a [`Watch::io`](super::Watch::io). False if its end is of no interest.
    fn call_starts(&self, request: Request<'_>, frame: Frame<'_>, call: &'static Call) -> bool;

    fn call_ends(
        &self,
        request: Request<'_>,
        frame: Frame<'_>,
        call: &'static Call,
        result: Value<'_>,
    );

    /// A `foreach` over a query's result, which makes no call, goes for its next row.
    fn fetch_starts(&self, request: Request<'_>, result: Object<'_>);

    fn fetch_ends(&self, request: Request<'_>, result: Object<'_>);

    /// Some builtin opens an `http://` or `https://` stream.
    fn url_opens(&self, request: Request<'_>, url: &[u8]);

    /// It has the answer's status line only if the stream is open now.
    fn url_opened(&self, request: Request<'_>, method: &[u8], status_line: Option<&[u8]>);

    /// `xhprof_span()` is the innermost frame. `id` tells it from all others that are open.
    fn span_starts(&self, request: Request<'_>, id: usize);

    fn span_ends(&self, request: Request<'_>, id: usize);

    fn collection_starts(&self, request: Request<'_>, id: usize);

    /// `runs` is zero where the collector declined.
    fn collection_ends(&self, request: Request<'_>, id: usize, runs: u64, collected: u64);

    fn warning(&self, request: Request<'_>, message: &[u8]);

    /// No call that is open will return.
    fn fatal_error(&self, request: Request<'_>);

    /// Where the heap is recorded: `instruction` is for [`Frame::line_at`].
    fn allocation_site(&self, request: Request<'_>, stack: Stack<'_>, instruction: usize) -> Site;

    /// Likewise. Its variables are still there, and no destructor has run for them.
    fn script_ends(&self, request: Request<'_>);

    fn fiber_switches(&self, request: Request<'_>, switch: FiberSwitch);
}

pub(super) static LISTENER: OnceLock<&dyn Listener> = OnceLock::new();

/// `None` where no profile runs.
///
/// # Safety
/// PHP has called us.
#[inline(always)]
pub(super) unsafe fn notify<R>(tell: impl FnOnce(&dyn Listener, Request<'_>) -> R) -> Option<R> {
    (profiler::is_running() == Some(true)).then_some(())?;
    let listener = *LISTENER.get()?;
    // SAFETY: the caller's promise, and a profile runs only during a request.
    unsafe { in_request(|request| tell(listener, request)) }
}
