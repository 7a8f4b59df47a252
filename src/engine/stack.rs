//! More C stack for deep recursion.
//!
//! PHP calls its own functions without using the C stack, but a proxied call recurses on it. Once
//! a quarter of a stack is used, the proxy goes on in a fresh segment.

use std::{cell::Cell, collections::BTreeMap, panic::AssertUnwindSafe};

use ext_php_rs::zend::{bailout, try_catch};

use super::{
    Frame, Slot, per_thread, report,
    sys::{self, opcode},
};

/// The top of each segment, which proxied calls may fill.
const FOR_CALLS: usize = 8 << 20;
/// Below that lies twice the stack that the program had, for builtins that recurse, within bounds.
const RESERVE: std::ops::RangeInclusive<usize> = 16 << 20..=1 << 30;
const GUARD: usize = 64 << 10;
/// What PHP needs to report a full stack.
const LAST_RESORT: usize = 256 << 10;

#[derive(Clone, Copy)]
struct Span {
    low: usize,
    size: usize,
}

impl Span {
    const EVERYWHERE: Self = Self { low: 0, size: usize::MAX };
    const NOWHERE: Self = Self { low: 0, size: 0 };

    #[inline(always)]
    fn contains(self, address: usize) -> bool {
        address.wrapping_sub(self.low) < self.size
    }
}

struct Segment(Span);

impl Segment {
    fn map(size: usize) -> Option<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
        // SAFETY: a new mapping, whose lowest pages become its guard.
        unsafe {
            let low = libc::mmap(
                std::ptr::null_mut(),
                size,
                libc::PROT_READ | libc::PROT_WRITE,
                flags,
                -1,
                0,
            );
            (low != libc::MAP_FAILED).then(|| {
                libc::mprotect(low, GUARD, libc::PROT_NONE);
                Self(Span { low: low.expose_provenance(), size })
            })
        }
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        // SAFETY: it is our mapping, and nothing that ran on it will run again.
        unsafe { libc::munmap(std::ptr::with_exposed_provenance_mut(self.0.low), self.0.size) };
    }
}

#[derive(Default)]
struct Segments {
    /// By lowest address. Those of suspended fibers are here too.
    in_use: BTreeMap<usize, Segment>,
    /// Calls at a boundary would otherwise map and unmap one each.
    spare: Option<Segment>,
    /// The lowest address of a segment that recursion may not grow beyond.
    last: Option<usize>,
}

per_thread! {
    /// Where the stack pointer calls for a closer look.
    static LOW_ZONE: Cell<Span> = Cell::new(Span::EVERYWHERE)
}
per_thread! { static THREAD_STACK: Cell<Option<Span>> = Cell::new(None) }
per_thread! { static SEGMENTS: Slot<Segments> = Slot::empty() }

#[inline(always)]
fn position() -> usize {
    let local = std::mem::MaybeUninit::<u8>::uninit();
    (&raw const local).addr()
}

#[inline(always)]
pub(super) fn may_be_low() -> bool {
    LOW_ZONE.with(Cell::get).contains(position())
}

/// The next proxied call works out which stack it is on.
pub(super) fn note_switch() {
    LOW_ZONE.with(|zone| zone.set(Span::EVERYWHERE));
}

/// Also frees the segments of fibers that a fatal error left suspended for good.
pub(super) fn end_request() {
    drop(SEGMENTS.with(Slot::take));
    note_switch();
}

/// Runs `call`, which executes `frame`, on a new segment if this stack is low.
pub(super) fn run_with_room(frame: Frame<'_>, call: impl FnOnce()) {
    let here = position();
    let segment = segment_around(here);
    let zone = match segment {
        Some(segment) => Span { size: segment.size - FOR_CALLS, ..segment },
        // A stack that we do not know, such as a Swoole coroutine's, is left as it is.
        None => native_stack(here)
            .map_or(Span::NOWHERE, |stack| Span { size: stack.size / 4 * 3, ..stack }),
    };
    LOW_ZONE.with(|known| known.set(zone));
    if !zone.contains(here) {
        return call();
    }

    if segment.is_some_and(|segment| must_stay_on(segment, frame)) {
        #[cfg(stack_limit)]
        let php_will_notice = !php_limit().is_null();
        #[cfg(not(stack_limit))]
        let php_will_notice = false;
        if !php_will_notice && here - zone.low < LAST_RESORT {
            report::raise(sys::E_ERROR, "Maximum call stack size reached. Infinite recursion?");
        }
        return call();
    }

    let size = match segment {
        Some(segment) => segment.size,
        None => {
            FOR_CALLS
                + (zone.size * 3).clamp(*RESERVE.start(), *RESERVE.end()).next_multiple_of(GUARD)
        }
    };
    match acquire(size) {
        Some(segment) => run_on(segment, call),
        None => report::raise(sys::E_ERROR, "Out of memory while growing the call stack"),
    }
}

/// Recursion through builtins or magic methods fills the stack without us too. It must end in an
/// error as it would have, not when the machine's memory does.
fn must_stay_on(segment: Span, frame: Frame<'_>) -> bool {
    let would_have_overflowed = || {
        let needed: usize =
            Frame::with_stack(|frames| frames.map(stack_used_without_proxies).sum());
        needed > (segment.size - FOR_CALLS) / 2
    };
    stack_used_without_proxies(frame) > 0
        || with_segments(|segments| {
            // Only each time that the stack has doubled, so that the walks add up to linear time.
            let is_due = segments.spare.is_none() && segments.in_use.len().is_power_of_two();
            if segments.last != Some(segment.low) && is_due && would_have_overflowed() {
                segments.last = Some(segment.low);
            }
            segments.last == Some(segment.low)
        }) == Some(true)
}

/// The least that entering this frame takes of the C stack in unprofiled PHP.
fn stack_used_without_proxies(frame: Frame<'_>) -> usize {
    match frame.calling_instruction().map(|(instruction, _)| instruction.opcode) {
        _ if frame.is_builtin() => 0,
        Some(opcode::DO_FCALL | opcode::INCLUDE_OR_EVAL) => 0,
        Some(opcode::FETCH_OBJ_R) if frame.is_property_hook() => 0,
        _ if frame.flags() & sys::ZEND_ACC_GENERATOR != 0 => 96,
        _ => 256,
    }
}

fn run_on(segment: Span, call: impl FnOnce()) {
    let usable = Span { low: segment.low + GUARD, size: segment.size - GUARD };
    #[cfg(stack_limit)]
    let outer_bounds = swap_php_bounds(usable.low + usable.size, usable.low + LAST_RESORT);
    note_switch();
    // SAFETY: the segment is mapped, aligned and unused. A fatal error is caught on it, because
    // glibc's `longjmp` aborts on a jump to a lower address, as one between stacks can be.
    let outcome = unsafe {
        let low = std::ptr::with_exposed_provenance_mut(usable.low);
        psm::on_stack(low, usable.size, || try_catch(AssertUnwindSafe(call)).is_ok())
    };
    note_switch();
    #[cfg(stack_limit)]
    swap_php_bounds(outer_bounds.0, outer_bounds.1);
    with_segments(|segments| {
        segments.spare = segments.in_use.remove(&segment.low);
        segments.last.take_if(|last| *last == segment.low);
    });
    if !outcome {
        // SAFETY: this passes on the jump that was caught, and no frame of ours has a destructor.
        unsafe { bailout() }
    }
}

fn with_segments<R>(use_them: impl FnOnce(&mut Segments) -> R) -> Option<R> {
    SEGMENTS.with(|slot| slot.with_default(use_them))
}

fn acquire(size: usize) -> Option<Span> {
    with_segments(|segments| {
        let spare = segments.spare.take().filter(|spare| spare.0.size == size);
        let segment = spare.or_else(|| Segment::map(size))?;
        let span = segment.0;
        segments.in_use.insert(span.low, segment);
        Some(span)
    })?
}

fn segment_around(address: usize) -> Option<Span> {
    let below = with_segments(|segments| Some(segments.in_use.range(..=address).next_back()?.1.0))?;
    below.filter(|segment| segment.contains(address))
}

/// The fiber's or the thread's own stack, less what PHP's limit forbids.
fn native_stack(address: usize) -> Option<Span> {
    let stack = fiber_stack().or_else(thread_stack).filter(|stack| stack.contains(address))?;
    #[cfg(stack_limit)]
    if stack.contains(php_limit().addr()) {
        return Some(Span {
            low: php_limit().addr(),
            size: stack.low + stack.size - php_limit().addr(),
        });
    }
    Some(stack)
}

fn fiber_stack() -> Option<Span> {
    // SAFETY: the current context is alive, and one of PHP's own fibers always has a stack.
    unsafe {
        let context = (*sys::eg()).current_fiber_context.cast::<sys::FiberContext>().as_ref()?;
        let stack = (context.kind == sys::zend_ce_fiber).then(|| &*context.stack)?;
        Some(Span { low: stack.low, size: stack.size })
    }
}

/// Asked once, since glibc reads `/proc` to answer for the main thread.
pub(super) fn learn_thread_stack() {
    thread_stack();
}

fn thread_stack() -> Option<Span> {
    // SAFETY: the attributes are read only after the call that fills them has succeeded.
    let ask = || unsafe {
        let mut attributes = std::mem::MaybeUninit::uninit();
        (libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0).then(|| {
            let (mut low, mut size) = (std::ptr::null_mut(), 0);
            libc::pthread_attr_getstack(attributes.as_ptr(), &raw mut low, &raw mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
            Span { low: low.addr(), size }
        })
    };
    THREAD_STACK.with(|known| {
        known.set(known.get().or_else(ask));
        known.get()
    })
}

#[cfg(stack_limit)]
fn php_limit() -> *mut std::ffi::c_void {
    // SAFETY: a request is running on this thread.
    unsafe { (*sys::eg()).stack_limit }
}

/// Returns the old base and limit. A limit that the user has switched off stays off.
#[cfg(stack_limit)]
fn swap_php_bounds(base: usize, limit: usize) -> (usize, usize) {
    // SAFETY: PHP only compares these, and saves and restores them with each fiber.
    let globals = unsafe { &mut *sys::eg() };
    let old = (globals.stack_base.addr(), globals.stack_limit.addr());
    if old.1 != 0 {
        globals.stack_base = std::ptr::without_provenance_mut(base);
        globals.stack_limit = std::ptr::without_provenance_mut(limit);
    }
    old
}
