//! Follows PHP's frames outwards, in bounded time and without writing to them.

use std::mem::offset_of;

use crate::engine::{
    os::memory::Memory,
    sys::{self, zend_execute_data, zend_generator},
};

/// A deeper stack keeps its innermost frames.
pub const MAX_FRAMES: usize = 20_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Found {
    pub frame: usize,
    pub function: usize,
    /// The frame keeps its function alive, so that may be freed as soon as it returns.
    pub holds_closure: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Whole,
    Truncated,
}

/// Fills `found` from the innermost frame on. A generator is followed by those that delegate to
/// it, as in a backtrace. With room for `limit` frames it allocates nothing.
///
/// `None` where the frames make no sense, as half-built ones may.
#[inline]
pub fn walk(
    memory: &mut impl Memory,
    innermost: usize,
    limit: usize,
    found: &mut Vec<Found>,
) -> Option<Extent> {
    found.clear();
    let (mut frame, mut was_entered_from_c) = (innermost, true);
    // Frames without a function count too, so that a ring of them ends.
    for _ in 0..2 * limit {
        if frame == 0 {
            // A call that is still being set up points to nothing, or to another such call.
            return was_entered_from_c.then_some(Extent::Whole);
        }
        if found.len() == limit {
            break;
        }
        let (this, flags) = read_frame(memory, frame)?;
        was_entered_from_c = flags & sys::ZEND_CALL_TOP != 0 || flags == 0 || this.function == 0;
        if this.function != 0 {
            found.push(this);
        } else if flags & 0xff == sys::IS_OBJECT {
            let object = memory.read(frame + offset_of!(zend_execute_data, This))?;
            if add_delegators(memory, object, limit, found)? == Extent::Truncated {
                break;
            }
        }
        frame = memory.read(frame + offset_of!(zend_execute_data, prev_execute_data))?;
    }
    Some(Extent::Truncated)
}

#[inline(always)]
fn read_frame(memory: &mut impl Memory, frame: usize) -> Option<(Found, u32)> {
    let function = memory.read(frame.checked_add(offset_of!(zend_execute_data, func))?)?;
    let flags: u32 = memory.read(frame + offset_of!(zend_execute_data, This.u1))?;
    Some((Found { frame, function, holds_closure: flags & sys::ZEND_CALL_CLOSURE != 0 }, flags))
}

/// One placeholder frame stands for them all. It names the outermost, and each names the next.
fn add_delegators(
    memory: &mut impl Memory,
    object: usize,
    limit: usize,
    found: &mut Vec<Found>,
) -> Option<Extent> {
    let class: usize = memory.read(object.checked_add(offset_of!(sys::zend_object, ce))?)?;
    // SAFETY: it is set once, at start-up.
    if class != unsafe { sys::zend_ce_generator }.addr() {
        return Some(Extent::Whole);
    }
    let (start, mut generator) = (found.len(), object);
    loop {
        let inner = memory.read(generator.checked_add(offset_of!(zend_generator, node.parent))?)?;
        let frame = memory.read(generator + offset_of!(zend_generator, execute_data))?;
        // The innermost is the one that runs, or has just finished.
        if inner == 0 || frame == 0 {
            found[start..].reverse();
            return Some(Extent::Whole);
        }
        if found.len() == limit {
            found.truncate(start);
            return Some(Extent::Truncated);
        }
        found.push(read_frame(memory, frame)?.0);
        generator = inner;
    }
}
