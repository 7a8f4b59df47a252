//! Compiled PHP code.

use super::Value;
use crate::engine::sys::{self, zend_op, zend_op_array};

#[derive(Clone, Copy)]
pub struct Code<'a>(pub(super) &'a zend_op_array);

impl<'a> Code<'a> {
    pub(super) fn instructions(self) -> &'a [zend_op] {
        // SAFETY: `last` counts the op array's instructions.
        unsafe { std::slice::from_raw_parts(self.0.opcodes, self.0.last as usize) }
    }

    /// `None` for an address outside the code, as that of the engine's handler of exceptions.
    #[inline(always)]
    pub(super) fn index_of(self, address: usize) -> Option<usize> {
        let index = address.wrapping_sub(self.0.opcodes.addr()) / size_of::<zend_op>();
        (index < self.0.last as usize).then_some(index)
    }

    /// Where one of the jumps that can close a loop leads.
    pub(super) fn jump_target(self, instruction: &zend_op) -> Option<usize> {
        let operand = match u32::from(instruction.opcode) {
            sys::ZEND_JMP => instruction.op1,
            sys::ZEND_JMPZ | sys::ZEND_JMPNZ => instruction.op2,
            _ => return None,
        };
        // SAFETY: every member is a 32-bit number, and `php.h` checks that a jump's is relative.
        let offset = unsafe { operand.jmp_offset } as i32;
        self.index_of(std::ptr::from_ref(instruction).addr().wrapping_add_signed(offset as isize))
    }

    pub fn returned_constant(self) -> Option<Value<'a>> {
        self.constants_of(&[sys::ZEND_RETURN]).next()
    }

    /// The constants that it passes to calls, in their order.
    pub fn constant_arguments(self) -> impl Iterator<Item = Value<'a>> {
        self.constants_of(&[sys::ZEND_SEND_VAL, sys::ZEND_SEND_VAL_EX])
    }

    fn constants_of(self, opcodes: &[u32]) -> impl Iterator<Item = Value<'a>> {
        let is_wanted = |instruction: &&zend_op| {
            opcodes.contains(&instruction.opcode.into())
                && u32::from(instruction.op1_type) == sys::IS_CONST
        };
        // SAFETY: `php.h` checks that a constant lies at this distance from its instruction.
        self.instructions().iter().filter(is_wanted).map(move |instruction| unsafe {
            let distance = instruction.op1.constant as i32 as isize;
            let address = std::ptr::from_ref(instruction).addr().wrapping_add_signed(distance);
            Value(&*self.0.literals.with_addr(address))
        })
    }
}
