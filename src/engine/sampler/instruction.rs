//! Finds the instruction that PHP is running.
//!
//! A frame has only the last one that was saved, and plain arithmetic saves none. The VM's register
//! has the true one, but only a signal handler can read it, and only at the kernel's rate. So each
//! signal notes how far the VM was past the saved instruction, and each sample goes by the last such note.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use crate::engine::{
    frames::peek::field,
    os::memory::{Memory, Probed},
    sys::{self, zend_execute_data, zend_function, zend_op},
};

const STEP: isize = size_of::<zend_op>() as isize;

/// A saved instruction's address, and in the low 16 bits the distance in instructions.
static NOTES: [AtomicU64; 2048] = [const { AtomicU64::new(0) }; 2048];

fn note_for(saved: usize) -> &'static AtomicU64 {
    &NOTES[saved / STEP as usize % NOTES.len()]
}

/// The address of this thread's `EG(current_execute_data)`.
#[derive(Clone, Copy)]
pub struct CurrentFrame(pub usize);

impl CurrentFrame {
    pub fn of_this_thread() -> Self {
        // SAFETY: this only takes the address.
        Self(unsafe { &raw const (*sys::eg()).current_execute_data }.expose_provenance())
    }

    /// # Safety
    /// Its thread has not ended.
    pub unsafe fn get(self) -> usize {
        // SAFETY: the caller's promise. PHP stores the pointer as one aligned word.
        unsafe { AtomicUsize::from_ptr(std::ptr::with_exposed_provenance_mut(self.0)) }
            .load(Relaxed)
    }

    /// # Safety
    /// This is a signal handler on its thread.
    pub unsafe fn note(self, register: usize) -> Option<()> {
        // SAFETY: only PHP's thread, which we have stopped, unmaps its memory.
        let (mut memory, frame) = unsafe { (Probed::new(), self.get()) };
        let saved: usize = field!(memory, frame, zend_execute_data, opline);
        // Outside the VM the register may hold anything, and the saved instruction is right.
        let distance = register.wrapping_sub(saved) as isize;
        let steps =
            i16::try_from(distance / STEP).ok().filter(|_| distance % STEP == 0).unwrap_or(0);
        note_for(saved).store((saved as u64) << 16 | u64::from(steps as u16), Relaxed);
        Some(())
    }
}

/// The line of a saved instruction. With `is_running`, that of the one which runs after it.
/// `None` unless it belongs to the function.
pub fn line(
    memory: &mut impl Memory,
    function: usize,
    saved: usize,
    is_running: bool,
) -> Option<u32> {
    let kind: u8 = field!(memory, function, zend_function, type_);
    (u32::from(kind) == sys::ZEND_USER_FUNCTION).then_some(())?;
    let first: usize = field!(memory, function, zend_function, op_array.opcodes);
    let count: u32 = field!(memory, function, zend_function, op_array.last);
    let is_own =
        |instruction: &usize| instruction.wrapping_sub(first) < count as usize * STEP as usize;
    is_own(&saved).then_some(())?;
    let note =
        Some(note_for(saved).load(Relaxed)).filter(|note| is_running && note >> 16 == saved as u64);
    let running = note.map(|note| saved.wrapping_add_signed(isize::from(note as i16) * STEP));
    Some(field!(memory, running.filter(is_own).unwrap_or(saved), zend_op, lineno))
}
