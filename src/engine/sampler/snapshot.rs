//! A stack that is read without PHP's help, so that any pointer may be wrong.

use std::cell::RefCell;

use super::instruction;
use crate::engine::{
    Section,
    frames::{
        names,
        peek::{self, MAX_STRING_BYTES, field},
        section::Parts,
        walk::{self, Extent, Found, MAX_FRAMES},
    },
    os::memory::{Copied, Memory},
    sys::{self, zend_class_entry, zend_function, zend_op_array},
};

/// A stack that needs more is truncated there.
const MAX_COPIED_BYTES: usize = 160 << 10;
const MAX_SECTIONS: usize = 256;
const MEMO_SIZE: usize = 256;

/// One of a function's strings.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Text {
    Missing,
    /// It stays at this address until the request is over.
    Interned(usize),
    /// It could be freed, so its bytes are in the snapshot.
    Copied {
        start: u32,
        end: u32,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Call {
    pub class: Text,
    /// A file's own code has none.
    pub name: Text,
    pub file: Text,
    pub line: u32,
    /// The main script has lines, but its node is `main()`.
    pub is_script: bool,
}

/// A section that a call has started.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Started {
    /// An index into the table of sections.
    pub section: usize,
    pub parts: Parts<Text>,
}

#[derive(Clone, Copy)]
struct Known {
    address: usize,
    text: Text,
    /// A function of this name starts a section, in some class.
    is_telling: bool,
}

const UNKNOWN: Known = Known { address: 0, text: Text::Missing, is_telling: false };

/// All of its memory is reserved at once, so that a signal handler can fill it.
#[derive(Default)]
pub struct Snapshot {
    /// Innermost first.
    found: Vec<Found>,
    pub is_truncated: bool,
    /// For each of `found`, unless it is not recorded.
    pub calls: Vec<Option<Call>>,
    /// The line that each of them stands at. Zero where unknown.
    pub lines: Vec<u32>,
    /// Such code does not keep its instruction, other than at a call.
    may_run_jit_code: bool,
    pub sections: &'static [Section],
    /// Each with the index of its call.
    pub started: Vec<(usize, Started)>,
    pub copies: Vec<u8>,
    /// Strings by address: any that are interned, and the copies of this snapshot.
    memo: Vec<Known>,
}

thread_local! {
    /// Reserving megabytes for each profile would cost more than a short one's samples do.
    static SPARE: RefCell<Vec<Snapshot>> = const { RefCell::new(Vec::new()) };
}

impl Snapshot {
    pub fn new(sections: &'static [Section], may_run_jit_code: bool) -> Self {
        let mut snapshot = SPARE.with_borrow_mut(Vec::pop).unwrap_or_else(|| Self {
            found: Vec::with_capacity(MAX_FRAMES),
            calls: Vec::with_capacity(MAX_FRAMES),
            lines: Vec::with_capacity(MAX_FRAMES),
            started: Vec::with_capacity(MAX_SECTIONS),
            copies: Vec::with_capacity(MAX_COPIED_BYTES),
            ..Self::default()
        });
        snapshot.memo.clear();
        snapshot.memo.resize(MEMO_SIZE, UNKNOWN);
        (snapshot.sections, snapshot.may_run_jit_code) = (sections, may_run_jit_code);
        snapshot
    }

    /// Leaves its memory to this thread's next profile.
    pub fn recycle(&mut self) {
        SPARE.with_borrow_mut(|spare| spare.push(std::mem::take(self)));
    }

    /// The first step.
    pub fn find_frames(&mut self, memory: &mut impl Memory, innermost: usize) -> Option<()> {
        self.is_truncated =
            walk::walk(memory, innermost, MAX_FRAMES, &mut self.found)? == Extent::Truncated;
        Some(())
    }

    /// Has `memory` hold on to the functions that may not outlast their frames.
    pub fn touch_closures(&self, memory: &mut impl Memory) {
        for found in self.found.iter().filter(|found| found.holds_closure) {
            memory.copy(found.function, &mut [0; size_of::<zend_op_array>()]);
        }
    }

    /// The second step.
    pub fn identify(&mut self, memory: &mut impl Memory) -> Option<()> {
        if !self.copies.is_empty() {
            self.copies.clear();
            self.memo
                .iter_mut()
                .filter(|known| matches!(known.text, Text::Copied { .. }))
                .for_each(|known| *known = UNKNOWN);
        }
        self.calls.clear();
        self.lines.clear();
        self.started.clear();
        for index in 0..self.found.len() {
            if self.copies.len() + 5 * MAX_STRING_BYTES > MAX_COPIED_BYTES {
                self.is_truncated = true;
                break;
            }
            let call = self.read_call(memory, index)?;
            self.calls.push(call);
            self.lines.push(self.read_line(memory, index).unwrap_or(0));
        }
        Some(())
    }

    /// How many the last walk met.
    pub fn frames_read(&self) -> usize {
        if self.is_truncated { MAX_FRAMES } else { self.found.len() }
    }

    /// Some of it had to be read while its frames were there.
    pub fn needs_its_frames(&self) -> bool {
        !self.copies.is_empty() || !self.started.is_empty()
    }

    /// Walks again, and leaves out the innermost frames that are gone.
    pub fn confirm(&mut self, innermost: usize) -> Option<()> {
        let mut again = Vec::new();
        walk::walk(&mut Copied::default(), innermost, MAX_FRAMES, &mut again)?;
        let pairs = self.found.iter().rev().zip(again.iter().rev());
        let gone = self.found.len() - pairs.take_while(|(before, after)| before == after).count();
        self.calls.iter_mut().take(gone).for_each(|call| *call = None);
        Some(())
    }

    fn read_line(&self, memory: &mut impl Memory, index: usize) -> Option<u32> {
        let Found { frame, function, .. } = self.found[index];
        (index > 0 || !self.may_run_jit_code).then_some(())?;
        let saved = field!(memory, frame, sys::zend_execute_data, opline);
        instruction::line(memory, function, saved, index == 0)
    }

    fn read_call(&mut self, memory: &mut impl Memory, index: usize) -> Option<Option<Call>> {
        let function = self.found[index].function;
        macro_rules! of_function {
            ($($path:tt)*) => { field!(memory, function, zend_function, $($path)*) };
        }
        let (kind, flags): (u8, u32) = (of_function!(type_), of_function!(common.fn_flags));
        let (name, scope): (usize, usize) =
            (of_function!(common.function_name), of_function!(common.scope));
        let is_builtin = u32::from(kind) == sys::ZEND_INTERNAL_FUNCTION;
        let module: usize = if is_builtin { of_function!(internal_function.module) } else { 0 };
        let has_caller = self.is_truncated || index + 1 < self.found.len();
        let is_file = name == 0 && u32::from(kind) == sys::ZEND_USER_FUNCTION;
        if !is_file && !names::is_call(flags, name != 0, is_builtin, || module != 0) {
            return Some(None);
        }
        let (file, line) = match u32::from(kind) {
            sys::ZEND_INTERNAL_FUNCTION => (0, 0),
            sys::ZEND_USER_FUNCTION => {
                (of_function!(op_array.filename), of_function!(op_array.line_start))
            }
            _ => return None,
        };
        let class = if scope == 0 { 0 } else { field!(memory, scope, zend_class_entry, name) };
        let known_name = self.read_text(memory, name)?;
        if known_name.is_telling {
            self.read_section(memory, index, class, name);
        }
        let (class, file) =
            (self.read_text(memory, class)?.text, self.read_text(memory, file)?.text);
        Some(Some(Call {
            class,
            name: known_name.text,
            file,
            line,
            is_script: is_file && !has_caller,
        }))
    }

    fn read_section(
        &mut self,
        memory: &mut impl Memory,
        index: usize,
        class: usize,
        name: usize,
    ) -> Option<()> {
        (self.started.len() < MAX_SECTIONS).then_some(())?;
        let (class, name) = (peek::Text::at(memory, class), peek::Text::at(memory, name)?);
        let section = self.sections.iter().position(|section| {
            name.equals(memory, section.function)
                && class
                    .map_or(section.class.is_empty(), |class| class.equals(memory, section.class))
        })?;
        let Parts { first, between, last } =
            self.sections[section].read(memory, self.found[index].frame)?;
        let mut keep = |part: Option<peek::Text>| {
            self.read_text(memory, part.map_or(0, |text| text.address)).map(|known| known.text)
        };
        let parts = Parts { first: Some(keep(first)?), between, last: Some(keep(last)?) };
        self.started.push((index, Started { section, parts }));
        Some(())
    }

    fn read_text(&mut self, memory: &mut impl Memory, address: usize) -> Option<Known> {
        let place = (address ^ address >> 11) / 8 % MEMO_SIZE;
        match self.memo[place] {
            _ if address == 0 => return Some(UNKNOWN),
            known if known.address == address => return Some(known),
            _ => {}
        }
        let string = peek::Text::at(memory, address)?;
        let text = if string.is_interned {
            Text::Interned(address)
        } else {
            let start = self.copies.len();
            self.copies.resize(start + string.length, 0);
            string.copy(memory, 0, &mut self.copies[start..])?;
            Text::Copied { start: start as u32, end: self.copies.len() as u32 }
        };
        let is_telling =
            self.sections.iter().any(|section| string.equals(memory, section.function));
        self.memo[place] = Known { address, text, is_telling };
        Some(self.memo[place])
    }
}
