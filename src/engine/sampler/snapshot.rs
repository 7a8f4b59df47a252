//! A stack that is read without PHP's help, so that any pointer may be wrong.

use std::{cell::RefCell, mem::offset_of};

use hashbrown::HashMap;
use xhprof_profile::{FunctionId, Functions};

use crate::engine::{
    frames::{
        names,
        walk::{self, Extent, Found, MAX_FRAMES},
    },
    os::memory::Memory,
    sys::{self, zend_class_entry, zend_function, zend_op_array, zend_string},
};

/// No name or path is longer, so such a string is not one.
const MAX_STRING_BYTES: usize = 16 << 10;
/// A stack that needs more is truncated there.
const MAX_COPIED_BYTES: usize = 128 << 10;
const MEMO_SIZE: usize = 256;

/// One of a function's strings.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Text {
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
struct Call {
    class: Text,
    name: Text,
    file: Text,
    line: u32,
}

/// All of its memory is reserved at once, so that a signal handler can fill it.
#[derive(Default)]
pub struct Snapshot {
    /// Innermost first.
    found: Vec<Found>,
    is_truncated: bool,
    /// For each of `found`, unless it is no call.
    calls: Vec<Option<Call>>,
    copies: Vec<u8>,
    /// Strings by address: any that are interned, and the copies of this snapshot.
    memo: Vec<(usize, Text)>,
}

thread_local! {
    /// Reserving megabytes for each profile would cost more than a short one's samples do.
    static SPARE: RefCell<Vec<Snapshot>> = const { RefCell::new(Vec::new()) };
}

impl Snapshot {
    pub fn new() -> Self {
        let mut snapshot = SPARE.with_borrow_mut(Vec::pop).unwrap_or_else(|| Self {
            found: Vec::with_capacity(MAX_FRAMES),
            calls: Vec::with_capacity(MAX_FRAMES),
            copies: Vec::with_capacity(MAX_COPIED_BYTES),
            ..Self::default()
        });
        snapshot.memo.clear();
        snapshot.memo.resize(MEMO_SIZE, (0, Text::Missing));
        snapshot
    }

    /// Leaves its memory to this thread's next profile.
    pub fn recycle(&mut self) {
        SPARE.with_borrow_mut(|spare| spare.push(std::mem::take(self)));
    }

    /// The first step.
    pub fn find_frames(&mut self, memory: &mut impl Memory, innermost: usize) -> Option<()> {
        self.is_truncated = walk::walk(memory, innermost, &mut self.found)? == Extent::Truncated;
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
        if self.has_copies() {
            self.copies.clear();
            self.memo
                .iter_mut()
                .filter(|known| matches!(known.1, Text::Copied { .. }))
                .for_each(|known| *known = (0, Text::Missing));
        }
        self.calls.clear();
        for index in 0..self.found.len() {
            if self.copies.len() + 3 * MAX_STRING_BYTES > MAX_COPIED_BYTES {
                self.is_truncated = true;
                break;
            }
            let call = self.read_call(memory, self.found[index].function)?;
            self.calls.push(call);
        }
        Some(())
    }

    /// How many the last walk met.
    pub fn frames_read(&self) -> usize {
        if self.is_truncated { MAX_FRAMES } else { self.found.len() }
    }

    /// Those had to be read while their frames were there.
    pub fn has_copies(&self) -> bool {
        !self.copies.is_empty()
    }

    /// Leaves out the innermost frames that `again` does not have too.
    pub fn keep_what_lasted(&mut self, again: &[Found]) {
        let pairs = self.found.iter().rev().zip(again.iter().rev());
        let gone = self.found.len() - pairs.take_while(|(before, after)| before == after).count();
        self.calls.iter_mut().take(gone).for_each(|call| *call = None);
    }

    fn read_call(&mut self, memory: &mut impl Memory, function: usize) -> Option<Option<Call>> {
        macro_rules! field {
            ($($path:tt)*) => {
                memory.read(function.checked_add(offset_of!(zend_function, $($path)*))?)?
            };
        }
        let (kind, flags): (u8, u32) = (field!(type_), field!(common.fn_flags));
        let (name, scope): (usize, usize) = (field!(common.function_name), field!(common.scope));
        let is_builtin = u32::from(kind) == sys::ZEND_INTERNAL_FUNCTION;
        let module: usize = if is_builtin { field!(internal_function.module) } else { 0 };
        if !names::is_call(flags, name != 0, is_builtin, || module != 0) {
            return Some(None);
        }
        let (file, line) = match u32::from(kind) {
            sys::ZEND_INTERNAL_FUNCTION => (0, 0),
            sys::ZEND_USER_FUNCTION => (field!(op_array.filename), field!(op_array.line_start)),
            _ => return None,
        };
        let class = match scope {
            0 => 0,
            _ => memory.read(scope.checked_add(offset_of!(zend_class_entry, name))?)?,
        };
        let (class, name) = (self.read_text(memory, class)?, self.read_text(memory, name)?);
        Some(Some(Call { class, name, file: self.read_text(memory, file)?, line }))
    }

    fn read_text(&mut self, memory: &mut impl Memory, string: usize) -> Option<Text> {
        let place = (string ^ string >> 11) / 8 % MEMO_SIZE;
        match self.memo[place] {
            _ if string == 0 => return Some(Text::Missing),
            (known, text) if known == string => return Some(text),
            _ => {}
        }
        let (flags, length) = read_header(memory, string)?;
        let text = if flags & sys::GC_IMMUTABLE != 0 {
            Text::Interned(string)
        } else {
            let start = self.copies.len();
            self.copies.resize(start + length, 0);
            memory.copy(string + offset_of!(zend_string, val), &mut self.copies[start..])?;
            Text::Copied { start: start as u32, end: self.copies.len() as u32 }
        };
        self.memo[place] = (string, text);
        Some(text)
    }
}

/// A string's flags and length. `None` for anything else.
fn read_header(memory: &mut impl Memory, string: usize) -> Option<(u32, usize)> {
    let flags: u32 = memory.read(string.checked_add(offset_of!(zend_string, gc.u))?)?;
    let length: usize = memory.read(string + offset_of!(zend_string, len))?;
    let is_string = flags & sys::GC_TYPE_MASK == sys::IS_STRING && length <= MAX_STRING_BYTES;
    is_string.then_some((flags, length))
}

/// Turns snapshots into a profile's functions, and builds each name only once.
#[derive(Default)]
pub struct Namer {
    known: HashMap<Call, FunctionId>,
}

impl Namer {
    /// Outermost first.
    pub fn stack_of(
        &mut self,
        snapshot: &Snapshot,
        memory: &mut impl Memory,
        functions: &mut Functions,
    ) -> Option<Vec<FunctionId>> {
        let marker = snapshot.is_truncated.then_some(Some(FunctionId::TRUNCATED));
        let calls = snapshot.calls.iter().rev().flatten();
        let named = calls.map(|call| self.function_of(call, &snapshot.copies, memory, functions));
        marker.into_iter().chain(named).collect()
    }

    fn function_of(
        &mut self,
        call: &Call,
        copies: &[u8],
        memory: &mut impl Memory,
        functions: &mut Functions,
    ) -> Option<FunctionId> {
        if let Some(&known) = self.known.get(call) {
            return Some(known);
        }
        let mut bytes = |text| match text {
            Text::Missing => Some(None),
            Text::Copied { start, end } => {
                Some(Some(copies[start as usize..end as usize].to_vec()))
            }
            Text::Interned(string) => {
                let mut bytes = vec![0; read_header(memory, string)?.1];
                memory.copy(string + offset_of!(zend_string, val), &mut bytes)?;
                Some(Some(bytes))
            }
        };
        let (class, name, file) = (bytes(call.class)?, bytes(call.name)??, bytes(call.file)?);
        let id =
            functions.record(names::function(class.as_deref(), &name, file.as_deref(), call.line));
        let lasts = [call.class, call.name, call.file]
            .iter()
            .all(|text| !matches!(text, Text::Copied { .. }));
        if lasts && self.known.len() < Functions::MAX_RECORDED {
            self.known.insert(*call, id);
        }
        Some(id)
    }
}
