//! Where PHP calls our safe code, and the proofs of it that the engine's functions ask for.

use std::{
    any::Any,
    cell::Cell,
    marker::PhantomData,
    ops::Deref,
    panic::{self, AssertUnwindSafe},
    sync::OnceLock,
};

use super::report;

/// Ends the running profile.
pub(super) static ON_PANIC: OnceLock<fn()> = OnceLock::new();

thread_local! {
    /// From a request's start to its shutdown. Not `per_thread`, since any thread may ask.
    pub(super) static IS_SERVING: Cell<bool> = const { Cell::new(false) };
}

/// Proves that this is one of PHP's threads, stopped in one of our callbacks. It can neither leave
/// the thread nor outlive the callback.
#[derive(Clone, Copy)]
pub struct Php<'a>(PhantomData<*mut &'a ()>);

/// Proves also that a request is running, so that its data is there.
#[derive(Clone, Copy)]
pub struct Request<'a>(Php<'a>);

impl<'a> Deref for Request<'a> {
    type Target = Php<'a>;

    fn deref(&self) -> &Php<'a> {
        &self.0
    }
}

impl<'a> Php<'a> {
    /// `None` once the request's data is being freed.
    pub fn request(self) -> Option<Request<'a>> {
        IS_SERVING.get().then_some(Request(self))
    }
}

/// Runs safe code, as [`contain`] does.
///
/// # Safety
/// PHP has called us, during a request.
#[inline(always)]
pub(super) unsafe fn in_request<R>(work: impl FnOnce(Request<'_>) -> R) -> Option<R> {
    contain(|| work(Request(Php(PhantomData))))
}

/// # Safety
/// PHP has called us, after the start of a request and before its server has been told of its end.
pub(super) unsafe fn in_php<R>(work: impl FnOnce(Php<'_>) -> R) -> Option<R> {
    contain(|| work(Php(PhantomData)))
}

/// A panic ends the profile with a warning, and PHP goes on.
#[inline(always)]
pub(super) fn contain<R>(work: impl FnOnce() -> R) -> Option<R> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(report_panic).ok()
}

#[cold]
fn report_panic(payload: Box<dyn Any + Send>) {
    ON_PANIC.get().inspect(|discard| discard());
    let cause =
        payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
    let cause = cause.unwrap_or("unknown cause");
    report::warn_unhandled(&format!("xhprof stopped profiling after an internal error: {cause}"));
}
