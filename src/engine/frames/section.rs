//! Names the part of a run that a framework's call stands for, by what its frame holds.

use std::mem::offset_of;

use xhprof_profile::{FunctionId, Functions, Kind};

use super::{
    Frame, input_names,
    names::without_path,
    peek::{self, Text, field},
};
use crate::engine::{
    os::memory::{Memory, Trusted},
    sys::{self, zend_execute_data, zend_function, zval},
};

/// How far out the code may be that put a name together.
const CALLERS_SEARCHED: usize = 4;
const MAX_LITERALS: u32 = 4096;
/// Anything shorter fits by chance.
const SHORTEST_FIXED_PART: usize = 4;

/// One function whose calls each start a section.
pub struct Section {
    /// Empty for a function.
    pub class: &'static str,
    pub function: &'static str,
    pub kind: Kind,
    /// The name's first word.
    pub word: &'static str,
    pub holder: Holder,
    /// The first of these that the holder has is read in its place.
    pub properties: &'static [&'static str],
    pub reading: Reading,
}

#[derive(Clone, Copy)]
pub enum Holder {
    This,
    Argument(u32),
    /// The first argument of a near caller whose name starts with one of these.
    Caller(&'static [&'static str]),
}

/// How a string is read. An object always gives its class.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// Only what is written in code. The rest may be a user's data, and becomes `*`.
    FixedPart,
    /// It is a programmer's name for something, however it was made.
    Whole,
    /// It is a method of `$this`.
    Method,
    /// An object of one of these classes only carries the real thing, in the named property.
    Unwrapped(&'static [(&'static str, &'static str)]),
}

/// The strings of a name. `T` is a way to refer to one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::engine) struct Parts<T> {
    pub first: Option<T>,
    pub between: &'static str,
    pub last: Option<T>,
}

impl Section {
    pub fn is_started_by(&self, name: &[u8]) -> bool {
        let class = name.strip_suffix(self.function.as_bytes());
        let class = if self.class.is_empty() {
            class
        } else {
            class.and_then(|class| class.strip_suffix(b"::"))
        };
        class == Some(self.class.as_bytes())
    }

    pub(in crate::engine) fn record(
        &self,
        parts: Parts<impl AsRef<[u8]>>,
        functions: &mut Functions,
    ) -> FunctionId {
        let [first, last] = [&parts.first, &parts.last]
            .map(|part| without_path(part.as_ref().map_or(&[][..], AsRef::as_ref)));
        functions.record_section(
            self.kind,
            self.word,
            &[first, parts.between.as_bytes(), last].concat(),
        )
    }

    /// `None` where the frame does not hold what this expects.
    pub(in crate::engine) fn read(
        &self,
        memory: &mut impl Memory,
        frame: usize,
    ) -> Option<Parts<Text>> {
        let (holder, slot) = match self.holder {
            Holder::This => (frame, frame.checked_add(offset_of!(zend_execute_data, This))?),
            Holder::Argument(index) => (frame, argument(memory, frame, index)?),
            Holder::Caller(names) => {
                let caller = find_caller(memory, frame, names)?;
                (caller, argument(memory, caller, 0)?)
            }
        };
        let (mut kind, mut pointer) = peek::value(memory, slot)?;
        let object = pointer;
        if !self.properties.is_empty() {
            (kind == sys::IS_OBJECT).then_some(())?;
            // A subclass may have a property of its own by the name of a private one.
            let class = match self.holder {
                Holder::This => {
                    let function: usize = field!(memory, frame, zend_execute_data, func);
                    field!(memory, function, zend_function, common.scope)
                }
                _ => field!(memory, object, sys::zend_object, ce),
            };
            let slot = self
                .properties
                .iter()
                .find_map(|name| peek::property(memory, object, class, name))?;
            (kind, pointer) = peek::value(memory, slot)?;
        }
        if let (Reading::Unwrapped(wrappers), sys::IS_OBJECT) = (self.reading, kind) {
            let name = class_name(memory, pointer)?;
            if let Some((_, property)) =
                wrappers.iter().find(|(class, _)| name.equals(memory, class))
            {
                let class = field!(memory, pointer, sys::zend_object, ce);
                let slot = peek::property(memory, pointer, class, property)?;
                (kind, pointer) = peek::value(memory, slot)?;
            }
        }
        let whole = |text| Parts { first: Some(text), between: "", last: None };
        if kind == sys::IS_OBJECT {
            return class_name(memory, pointer).map(whole);
        }
        let text = Text::at(memory, (kind == sys::IS_STRING).then_some(pointer)?)?;
        Some(match self.reading {
            Reading::Method => {
                Parts { first: Some(class_name(memory, object)?), between: "::", last: Some(text) }
            }
            Reading::FixedPart if !text.is_interned || input_names::may_include(text.address) => {
                fixed_parts(memory, holder, text)?
            }
            _ => whole(text),
        })
    }
}

fn class_name(memory: &mut impl Memory, object: usize) -> Option<Text> {
    let class: usize = field!(memory, object, sys::zend_object, ce);
    let name = field!(memory, class, sys::zend_class_entry, name);
    Text::at(memory, name)
}

fn argument(memory: &mut impl Memory, frame: usize, index: u32) -> Option<usize> {
    let function: usize = field!(memory, frame, zend_execute_data, func);
    let passed: u32 = field!(memory, frame, zend_execute_data, This.u2);
    let declared: u32 = field!(memory, function, zend_function, common.num_args);
    let offset = (sys::XHPROF_FRAME_SLOTS + index as usize) * size_of::<zval>();
    frame.checked_add(offset).filter(|_| index < passed.min(declared))
}

/// A frame's caller, and its function.
fn caller(memory: &mut impl Memory, frame: usize) -> Option<(usize, usize)> {
    let caller: usize = field!(memory, frame, zend_execute_data, prev_execute_data);
    (caller != 0).then_some(())?;
    let function: usize = field!(memory, caller, zend_execute_data, func);
    (function != 0).then_some((caller, function))
}

fn find_caller(memory: &mut impl Memory, mut frame: usize, names: &[&str]) -> Option<usize> {
    for _ in 0..2 {
        let function;
        (frame, function) = caller(memory, frame)?;
        let scope: usize = field!(memory, function, zend_function, common.scope);
        if scope == 0 {
            let name = field!(memory, function, zend_function, common.function_name);
            let name = Text::at(memory, name)?;
            return names
                .iter()
                .any(|start| name.starts_with(memory, start.as_bytes()))
                .then_some(frame);
        }
    }
    None
}

/// The longest literals that a name starts and ends with, in the nearest caller that has any.
fn fixed_parts(memory: &mut impl Memory, mut frame: usize, name: Text) -> Option<Parts<Text>> {
    let mut parts = Parts::<Text> { first: None, between: "*", last: None };
    let mut buffer = [0; 256];
    let Some(bytes) = buffer.get_mut(..name.length) else { return Some(parts) };
    name.copy(memory, 0, bytes)?;
    let length = |part: Option<Text>| part.map_or(0, |text| text.length);
    for _ in 0..CALLERS_SEARCHED {
        let Some((outer, function)) = caller(memory, frame) else { break };
        frame = outer;
        let kind: u8 = field!(memory, function, zend_function, type_);
        if u32::from(kind) != sys::ZEND_USER_FUNCTION {
            continue;
        }
        let count: u32 = field!(memory, function, zend_function, op_array.last_literal);
        let literals: usize = field!(memory, function, zend_function, op_array.literals);
        for index in 0..count.min(MAX_LITERALS) as usize {
            let slot = literals.checked_add(index * size_of::<zval>())?;
            let (kind, pointer) = peek::value(memory, slot)?;
            let literal = (kind == sys::IS_STRING).then(|| Text::at(memory, pointer)).flatten();
            let fits = |text: &Text| (SHORTEST_FIXED_PART..=name.length).contains(&text.length);
            let Some(literal) = literal.filter(fits) else { continue };
            let (start, end) = (&bytes[..literal.length], &bytes[name.length - literal.length..]);
            if literal.length > length(parts.first) && literal.starts_with(memory, start) {
                parts.first = Some(literal);
            } else if literal.length > length(parts.last) && literal.starts_with(memory, end) {
                parts.last = Some(literal);
            }
        }
        if length(parts.first) + length(parts.last) > name.length {
            parts.last = None;
        }
        if length(parts.first) + length(parts.last) == name.length {
            parts.between = "";
        }
        if parts.first.or(parts.last).is_some() {
            break;
        }
    }
    Some(parts)
}

/// A section's name, as a live frame has it.
pub struct SectionName<'a> {
    section: &'a Section,
    parts: Parts<Text>,
}

impl SectionName<'_> {
    /// Equal for equal names until the request ends. `None` for one that was made at run time.
    pub fn key(&self) -> Option<[usize; 3]> {
        let Parts { first, between, last } = self.parts;
        let address = |part: Option<Text>| {
            part.map_or(Some(0), |text| text.is_interned.then_some(text.address))
        };
        Some([
            std::ptr::from_ref(self.section).addr() + between.len(),
            address(first)?,
            address(last)?,
        ])
    }

    pub fn record(&self, functions: &mut Functions) -> FunctionId {
        // SAFETY: the frame that holds these strings is still there.
        let bytes =
            |text: Text| unsafe { sys::bytes_of(std::ptr::with_exposed_provenance(text.address)) };
        let Parts { first, between, last } = self.parts;
        let parts = Parts { first: first.and_then(bytes), between, last: last.and_then(bytes) };
        self.section.record(parts, functions)
    }
}

impl<'a> Frame<'a> {
    pub fn section_name(self, section: &'a Section) -> Option<SectionName<'a>> {
        // SAFETY: `read` checks the type of all that it follows, and starts from a live frame.
        let parts =
            section.read(&mut unsafe { Trusted::new() }, self.as_ptr().expose_provenance())?;
        Some(SectionName { section, parts })
    }
}
