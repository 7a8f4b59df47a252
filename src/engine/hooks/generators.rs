//! Keeps the count of references to `$this` right across a swap of `zend_execute_ex`.
//!
//! When a method makes its generator, the engine looks at that pointer again to learn whether the
//! caller will release `$this`. A swap between the method's entry and that moment, in a default
//! argument or a signal handler, misleads it: a restore frees the object early, and an install
//! never frees it.

use std::cell::Cell;

use super::stack;
use crate::engine::{
    Frame,
    sys::{self, ZEND_CALL_RELEASE_THIS, ZEND_CALL_TOP, zend_execute_data, zend_object},
    thread::{Slot, per_thread},
};

per_thread! {
    /// Proxied calls that are about to make a generator. The restore waits for them.
    static IN_CREATION: Cell<u32> = Cell::new(0)
}

pub(super) fn are_in_creation() -> bool {
    IN_CREATION.with(Cell::get) > 0
}

pub(super) fn during_creation(create: impl FnOnce()) {
    IN_CREATION.with(|count| count.set(count.get() + 1));
    create();
    IN_CREATION.with(|count| count.set(count.get() - 1));
}

/// A reference that we took over from a frame which began before the install.
struct Adopted {
    object: *mut zend_object,
    frame: *mut zend_execute_data,
    fiber: *mut sys::zend_fiber_context,
}

per_thread! { static ADOPTED: Slot<Vec<Adopted>> = Slot::empty() }

fn current_fiber() -> *mut sys::zend_fiber_context {
    // SAFETY: a plain read.
    unsafe { (*sys::eg()).current_fiber_context }.cast()
}

fn frames_in_creation() -> impl Iterator<Item = *mut zend_execute_data> {
    // SAFETY: PHP has called us, and the frames are used before it goes on.
    unsafe { Frame::running() }.filter(|frame| frame.creates_generator()).map(Frame::as_ptr)
}

impl Adopted {
    fn is_on_this_stack(&self) -> bool {
        self.fiber == current_fiber() && frames_in_creation().any(|frame| frame == self.frame)
    }
}

/// A frame without a reference of its own gives the generator a new one, hooked or not.
pub(super) fn adopt_before_install() {
    for frame in frames_in_creation() {
        // SAFETY: the frame is live, and with this flag it has an object.
        unsafe {
            let this = &mut (*frame).This;
            if this.u1.type_info & (ZEND_CALL_TOP | ZEND_CALL_RELEASE_THIS)
                == ZEND_CALL_RELEASE_THIS
            {
                this.u1.type_info &= !ZEND_CALL_RELEASE_THIS;
                let adopted = Adopted { object: this.value.obj, frame, fiber: current_fiber() };
                ADOPTED.with(|slot| slot.with_default(|all| all.push(adopted)));
                // That keeps the next call out of the lane, and there we look again.
                stack::note_switch();
            }
        }
    }
}

/// Drops the adopted references whose frames are gone, which may run destructors. True if others
/// remain.
#[inline]
pub(in crate::engine) fn release_adopted() -> bool {
    let Some(all) = ADOPTED.with(Slot::take) else { return false };
    let is_open =
        |adopted: &Adopted| adopted.fiber != current_fiber() || adopted.is_on_this_stack();
    let (open, finished): (Vec<_>, Vec<_>) = all.into_iter().partition(is_open);
    let any_remain = !open.is_empty();
    if any_remain {
        ADOPTED.with(|slot| slot.fill(open));
    }
    for adopted in finished {
        // SAFETY: the reference is ours. No borrow is held, so a destructor may run.
        unsafe { sys::ext_php_rs_zend_object_release(adopted.object) };
    }
    any_remain
}

/// After a restore: a frame that is still to make its generator gets its reference back.
pub(super) fn return_adopted() {
    let give_back = |all: &mut Vec<Adopted>| {
        for adopted in all.extract_if(.., |adopted| adopted.is_on_this_stack()) {
            // SAFETY: the frame has just been found on the stack.
            unsafe { (*adopted.frame).This.u1.type_info |= ZEND_CALL_RELEASE_THIS };
        }
    };
    ADOPTED.with(|slot| slot.with(give_back));
}

/// Once no PHP code can run and all objects are freed. A fatal error may have skipped any of the above.
pub(super) fn end_request() {
    IN_CREATION.with(Cell::take);
    drop(ADOPTED.with(Slot::take));
}
