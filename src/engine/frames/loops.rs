//! The loops that a frame stands in.

use xhprof_record::io::Progress;

use super::{Code, Frame, Value};
use crate::engine::sys::{self, zend_op, zval};

struct Open {
    /// The index of its first instruction.
    start: usize,
    line: u32,
    progress: Progress,
}

impl<'a> Frame<'a> {
    /// The line and the progress of each, innermost first.
    pub fn open_loops(self) -> impl Iterator<Item = (u32, Progress)> {
        let mut loops = Vec::new();
        if let Some((code, at)) = self.position() {
            loops.extend(self.foreach_loops(code, at).chain(self.other_loops(code, at)));
        }
        loops.sort_by_key(|open| std::cmp::Reverse(open.start));
        loops.dedup_by_key(|open| open.start);
        loops.into_iter().map(|open| (open.line, open.progress))
    }

    /// # Safety
    /// An operand of the frame's own code has this offset.
    unsafe fn slot(self, offset: u32) -> *mut zval {
        // SAFETY: the caller's promise.
        unsafe { self.as_ptr().byte_add(offset as usize).cast() }
    }

    /// What its open `foreach` loops go through.
    pub(super) fn loop_subjects(self) -> impl Iterator<Item = &'a zval> {
        let variables =
            self.position().into_iter().flat_map(move |(code, at)| self.loop_variables(code, at));
        // SAFETY: the variable of an open loop is valid while its frame stands still.
        variables.map(|(_, variable)| unsafe { &*variable })
    }

    /// With the index of each loop's first instruction.
    fn loop_variables(self, code: Code<'_>, at: usize) -> impl Iterator<Item = (usize, *mut zval)> {
        let instructions = code.instructions();
        // A `return` frees its loops' arrays while it is still inside them.
        let is_leaving = matches!(
            u32::from(instructions[at].opcode),
            sys::ZEND_FE_FREE
                | sys::ZEND_FREE
                | sys::ZEND_RETURN
                | sys::ZEND_RETURN_BY_REF
                | sys::ZEND_GENERATOR_RETURN
        );
        // A generator that delegates rests on the instruction that will drop the result.
        let delegates = u32::from(instructions[at].opcode) == sys::ZEND_FREE
            && u32::from(instructions[at.saturating_sub(1)].opcode) == sys::ZEND_YIELD_FROM;
        let count = if is_leaving && !delegates { 0 } else { code.0.last_live_range as usize };
        // SAFETY: there are so many ranges. Within its own, a loop's variable is valid, since an
        // exception would free it.
        (0..count).filter_map(move |index| unsafe {
            let range = &*code.0.live_range.add(index);
            let start = range.start as usize;
            let is_loop = range.var & sys::ZEND_LIVE_MASK == sys::ZEND_LIVE_LOOP;
            (is_loop && (start..range.end as usize).contains(&at)).then_some(())?;
            Some((start, self.slot(range.var & !sys::ZEND_LIVE_MASK)))
        })
    }

    fn foreach_loops(self, code: Code<'_>, at: usize) -> impl Iterator<Item = Open> {
        // SAFETY: the variable of an open loop is valid.
        self.loop_variables(code, at).map(move |(start, variable)| unsafe {
            let is_object = Value(&*variable).is(sys::IS_OBJECT);
            let iterator =
                is_object.then(|| sys::zend_iterator_unwrap(variable).as_ref()).flatten();
            let progress = match iterator {
                Some(iterator) => Progress::Position(iterator.index),
                None if Value(&*variable).is(sys::IS_ARRAY) => {
                    Progress::Position((*variable).u2.fe_pos.into())
                }
                None => Progress::Unknown,
            };
            Open { start, line: code.instructions()[start.saturating_sub(1)].lineno, progress }
        })
    }

    /// Each ends in a jump back, which follows its condition.
    fn other_loops(self, code: Code<'_>, at: usize) -> impl Iterator<Item = Open> {
        let instructions = code.instructions();
        let is = |instruction: &zend_op, opcode| u32::from(instruction.opcode) == opcode;
        instructions.iter().enumerate().skip(at).filter_map(move |(end, jump)| {
            let start = code.jump_target(jump).filter(|&start| start <= at)?;
            let first = &instructions[start];
            if is(first, sys::ZEND_FE_FETCH_R) || is(first, sys::ZEND_FE_FETCH_RW) {
                return None;
            }
            // `for` and `while` start with a jump to their condition.
            let enters = |entry: &&zend_op| {
                is(entry, sys::ZEND_JMP)
                    && code.jump_target(entry).is_some_and(|to| (start..=end).contains(&to))
            };
            let line = instructions[..start].last().filter(enters).unwrap_or(jump).lineno;
            let progress = match is(jump, sys::ZEND_JMP) {
                true => None,
                false => self
                    .variables_of(jump)
                    .or(self.variables_of(&instructions[end.saturating_sub(1)])),
            };
            Some(Open { start, line, progress: progress.map_or(Progress::Unknown, Progress::Hint) })
        })
    }

    /// The bits of the variables that an instruction names, which are never followed.
    fn variables_of(self, instruction: &zend_op) -> Option<u64> {
        [(instruction.op1_type, instruction.op1), (instruction.op2_type, instruction.op2)]
            .into_iter()
            .filter(|&(kind, _)| u32::from(kind) == sys::IS_CV)
            // SAFETY: the operand is a variable of this frame, and a defined one has all its bits set.
            .map(|(_, operand)| unsafe {
                let variable = Value::in_slot(&*self.slot(operand.var));
                let has_bits = u32::from(variable.0.u1.v.type_) >= sys::IS_LONG;
                if has_bits { variable.0.value.lval as u64 } else { 0 }
            })
            .reduce(|sum, bits| sum.rotate_left(32) ^ bits)
    }
}
