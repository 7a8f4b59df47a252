//! More C stack for deep recursion.
//!
//! PHP calls its own functions without using the C stack, but a proxied call recurses on it. Once
//! a quarter of a stack is used, the proxy goes on in a fresh segment.

use std::{cell::Cell, collections::BTreeMap, ops::RangeInclusive, panic::AssertUnwindSafe};

use ext_php_rs::zend::{bailout, try_catch};

use crate::engine::{
    Frame,
    os::segments::{self, Segments, Span},
    report, sys,
    thread::{Slot, per_thread},
};

/// The top of each segment, which proxied calls may fill, is as large as the program's own stack.
const FOR_CALLS: RangeInclusive<usize> = 1 << 20..=8 << 20;
/// Below that lies twice that stack, for builtins that recurse.
const RESERVE: RangeInclusive<usize> = 1 << 20..=1 << 30;
/// What a coroutine's stack counts as where PHP does not know it. Swoole allows twice this.
const UNKNOWN_STACK: usize = 8 << 20;
/// What PHP needs to report a full stack.
const LAST_RESORT: usize = 256 << 10;

#[derive(Clone, Copy)]
struct Segment {
    span: Span,
    /// The size of the program's own stack, which this one continues.
    continues: usize,
    /// From 1, among the segments of that stack.
    number: usize,
    /// Whether recursion may not grow beyond it, once that has been worked out.
    is_last: Option<bool>,
}

#[derive(Default)]
struct Stacks {
    pool: Segments,
    /// By lowest address. Those of suspended fibers are here too.
    in_use: BTreeMap<usize, Segment>,
}

per_thread! {
    /// Where proxied calls may go on without a closer look. Any other stack lies outside it.
    static ROOM: Cell<Span> = Cell::new(Span::NOWHERE)
}
per_thread! { static THREAD_STACK: Cell<Option<Span>> = Cell::new(None) }
per_thread! { static STACKS: Slot<Stacks> = Slot::empty() }

fn with_stacks<R>(use_them: impl FnOnce(&mut Stacks) -> Option<R>) -> Option<R> {
    STACKS.with(|slot| slot.with_default(use_them))?
}

fn within(bounds: RangeInclusive<usize>, size: usize) -> usize {
    size.clamp(*bounds.start(), *bounds.end())
}

#[inline(always)]
fn position() -> usize {
    let local = std::mem::MaybeUninit::<u8>::uninit();
    (&raw const local).addr()
}

#[inline(always)]
pub(super) fn may_be_low() -> bool {
    !ROOM.with(Cell::get).contains(position())
}

/// The next proxied call works out which stack it is on.
pub(super) fn note_switch() {
    ROOM.with(|room| room.set(Span::NOWHERE));
}

/// Also frees the segments of fibers that a fatal error left suspended for good.
pub(super) fn end_request() {
    // A forked worker may end its request from inside the call that forked it.
    if segment_around(position()).is_none() {
        drop(STACKS.with(Slot::take));
    }
    note_switch();
}

/// Runs `call`, which executes `frame`, on a new segment if this stack is low.
pub(super) fn run_with_room(frame: Frame<'_>, call: impl FnOnce()) {
    let here = position();
    let segment = segment_around(here);
    let stack = segment.map(|segment| segment.span).or_else(|| native_stack(here));
    let room = match (segment, stack) {
        (Some(segment), _) => segment.span.top(within(FOR_CALLS, segment.continues)),
        (None, Some(stack)) => stack.top(stack.size / 4),
        (None, None) => Span::NOWHERE,
    };
    ROOM.with(|known| known.set(room));
    if room.contains(here) {
        return call();
    }

    let next = match segment {
        Some(segment) if must_stay_on(segment, frame) => None,
        Some(segment) => acquire(segment.continues, segment.number + 1),
        None => acquire(stack.map_or(UNKNOWN_STACK, |stack| stack.size), 1),
    };
    if let Some(next) = next {
        return run_on(next, call);
    }
    let is_full = |stack: Span| here - stack.low < LAST_RESORT.min(stack.size / 4);
    if !php_checks_the_stack() && stack.is_some_and(is_full) {
        report::raise(sys::E_ERROR, "Maximum call stack size reached. Infinite recursion?");
    }
    call()
}

/// Recursion through builtins or magic methods fills the stack without us too. It must end in an
/// error as it would have, not when the machine's memory does.
fn must_stay_on(segment: Segment, frame: Frame<'_>) -> bool {
    let would_have_overflowed = || {
        // SAFETY: PHP has called the proxy.
        let needed: usize = unsafe { Frame::running() }.map(stack_used_without_proxies).sum();
        needed > within(RESERVE, segment.continues)
    };
    stack_used_without_proxies(frame) > 0
        // Only each time that the stack has doubled, so that the walks add up to linear time.
        || segment.number.is_power_of_two()
            && with_stacks(|stacks| {
                let segment = stacks.in_use.get_mut(&segment.span.low)?;
                Some(*segment.is_last.get_or_insert_with(would_have_overflowed))
            }) == Some(true)
}

/// The least that entering this frame takes of the C stack in unprofiled PHP.
fn stack_used_without_proxies(frame: Frame<'_>) -> usize {
    match frame.calling_instruction().map(|(instruction, _)| u32::from(instruction.opcode)) {
        _ if frame.is_builtin() => 0,
        Some(sys::ZEND_DO_FCALL | sys::ZEND_INCLUDE_OR_EVAL) => 0,
        Some(sys::ZEND_FETCH_OBJ_R) if frame.is_property_hook() => 0,
        _ if frame.flags() & sys::ZEND_ACC_GENERATOR != 0 => 96,
        _ => 256,
    }
}

fn run_on(segment: Span, call: impl FnOnce()) {
    #[cfg(stack_limit)]
    let outer_bounds = swap_php_bounds(segment.high(), segment.low + LAST_RESORT);
    note_switch();
    // SAFETY: the segment is mapped, aligned and unused. A fatal error is caught on it, because
    // glibc's `longjmp` aborts on a jump to a lower address, as one between stacks can be.
    let outcome = unsafe {
        let low = std::ptr::with_exposed_provenance_mut(segment.low);
        psm::on_stack(low, segment.size, || try_catch(AssertUnwindSafe(call)).is_ok())
    };
    note_switch();
    #[cfg(stack_limit)]
    swap_php_bounds(outer_bounds.0, outer_bounds.1);
    with_stacks(|stacks| {
        // SAFETY: the call on it is over.
        unsafe { stacks.pool.release(segment) };
        stacks.in_use.remove(&segment.low)
    });
    if !outcome {
        // SAFETY: this passes on the jump that was caught, and no frame of ours has a destructor.
        unsafe { bailout() }
    }
}

fn acquire(continues: usize, number: usize) -> Option<Span> {
    let size = within(FOR_CALLS, continues) + within(RESERVE, 2 * continues) + 2 * LAST_RESORT;
    with_stacks(|stacks| {
        let span = stacks.pool.acquire(size)?;
        stacks.in_use.insert(span.low, Segment { span, continues, number, is_last: None });
        Some(span)
    })
}

fn segment_around(address: usize) -> Option<Segment> {
    let below = with_stacks(|stacks| Some(*stacks.in_use.range(..=address).next_back()?.1));
    below.filter(|segment| segment.span.contains(address))
}

/// The fiber's, the coroutine's or the thread's own stack.
fn native_stack(address: usize) -> Option<Span> {
    [stack_known_to_php(), THREAD_STACK.with(Cell::get)]
        .into_iter()
        .flatten()
        .find(|stack| stack.contains(address))
}

/// Once per thread, since it is slow.
pub(super) fn learn_thread_stack() {
    THREAD_STACK.with(|known| known.set(known.get().or_else(segments::stack_of_this_thread)));
}

/// Less what PHP's limit forbids.
#[cfg(stack_limit)]
fn stack_known_to_php() -> Option<Span> {
    // SAFETY: a request is running on this thread.
    let (high, low) = unsafe { ((*sys::eg()).stack_base.addr(), (*sys::eg()).stack_limit.addr()) };
    Some(Span { low, size: high.checked_sub(low).filter(|_| low != 0)? })
}

#[cfg(not(stack_limit))]
fn stack_known_to_php() -> Option<Span> {
    // SAFETY: the current context is alive, and one of PHP's own fibers always has a stack. No
    // header has that structure, but in 8.1 and 8.2 it starts with its lowest address and its size.
    unsafe {
        let context =
            (*sys::eg()).current_fiber_context.cast::<sys::zend_fiber_context>().as_ref()?;
        let is_fiber = context.kind == sys::zend_ce_fiber.cast();
        let [low, size] = is_fiber.then(|| *context.stack.cast::<[usize; 2]>())?;
        Some(Span { low, size })
    }
}

fn php_checks_the_stack() -> bool {
    cfg!(stack_limit) && stack_known_to_php().is_some()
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
