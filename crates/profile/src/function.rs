use std::{hash::BuildHasher, ops::Index};

use bstr::ByteSlice;
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

use crate::{Detail, Kind, Text, is_application, kind::OVERFLOW};

/// An index into [`Functions`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(pub u32);

impl FunctionId {
    /// The root of every tree.
    pub const MAIN: Self = Self(0);
    /// A leaf that holds the cost of call paths which the tree no longer has. In a hierarchical
    /// profile their calls are in the edge table.
    pub const FOLDED: Self = Self(1);
    /// Stands for the outer frames of a stack that was too deep to sample whole.
    pub const TRUNCATED: Self = Self(2);

    pub(crate) const RESERVED_NAMES: [&str; 3] = ["main()", "(folded)", "(truncated)"];

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Two closures of one name are two functions, told apart by file and line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Function {
    /// Without `#detail` and `@n`.
    pub name: Text,
    /// What PHP and the classic array call a function that goes by the name of its template.
    pub compiled_name: Option<Text>,
    pub kind: Kind,
    pub detail: Option<Detail>,
    pub file: Option<Text>,
    /// Zero where unknown.
    pub line: u32,
}

impl Function {
    pub fn new(kind: Kind, name: impl Into<Text>) -> Self {
        Self { name: name.into(), kind, ..Self::default() }
    }

    pub fn detail_text(&self) -> Option<&Text> {
        self.detail.as_ref().map(|detail| &detail.text)
    }

    /// Only calls are in the classic array, and count as calls.
    pub fn is_call(&self) -> bool {
        !self.kind.is_section() || self.compiled_name.is_some()
    }

    pub fn classic_name(&self) -> &Text {
        self.compiled_name.as_ref().unwrap_or(&self.name)
    }

    pub fn is_application(&self) -> bool {
        self.kind != Kind::Compile && self.file.as_ref().is_some_and(|file| is_application(file))
    }

    /// A closure or a method of an anonymous class: only its place tells it from its namesakes.
    pub fn is_anonymous(&self) -> bool {
        self.name.contains_str("{closure") || self.name.contains_str("@anonymous")
    }

    /// The last part of its file's path.
    pub fn file_name(&self) -> Option<&[u8]> {
        self.file.as_ref()?.rsplit(|&byte| byte == b'/').next()
    }

    /// Kinds are left out, since one run may know them where another only guessed.
    fn identity(&self) -> (&Text, Option<&Text>, &Option<Text>, u32) {
        (self.classic_name(), self.detail_text(), &self.file, self.line)
    }

    /// The part of its identity that is hashed. A path is long, and rarely all that differs.
    fn essence(&self) -> (&Text, Option<&Text>, u32, &[u8]) {
        let tail =
            self.file.as_ref().map_or(&[][..], |file| &file[file.len().saturating_sub(16)..]);
        (self.classic_name(), self.detail_text(), self.line, tail)
    }

    /// Appends `#detail`, if it has one.
    pub fn write_detail(&self, out: &mut Vec<u8>) {
        if let Some(detail) = self.detail_text() {
            out.push(b'#');
            out.extend_from_slice(detail);
        }
    }
}

/// The distinct functions of a profile. The reserved ids of [`FunctionId`] are always there.
#[derive(Clone, Debug)]
pub struct Functions {
    list: Vec<Function>,
    ids: HashTable<FunctionId>,
    hasher: DefaultHashBuilder,
    /// Of all names, details and paths.
    text_bytes: usize,
    sections: usize,
}

impl Default for Functions {
    fn default() -> Self {
        let mut functions = Self {
            list: Vec::with_capacity(7),
            ids: HashTable::with_capacity(7),
            hasher: DefaultHashBuilder::default(),
            text_bytes: 0,
            sections: 0,
        };
        for name in FunctionId::RESERVED_NAMES {
            functions.intern(Function::new(Kind::Marker, name));
        }
        functions
    }
}

impl Functions {
    /// What a recording keeps. A program can make new functions for as long as it runs.
    pub const MAX_RECORDED: usize = 100_000;
    const MAX_RECORDED_BYTES: usize = 24 << 20;
    const MAX_SECTIONS: usize = 5_000;
    const MAX_SECTION_BYTES: usize = 256;

    pub fn reserve(&mut self, functions: usize) {
        let Self { list, ids, hasher, .. } = self;
        ids.reserve(functions, |id| hasher.hash_one(list[id.index()].essence()));
        list.reserve(functions);
    }

    pub fn capacity(&self) -> usize {
        self.list.capacity()
    }

    /// Like [`intern`](Self::intern), but past the caps a new function becomes `(other)`.
    pub fn record(&mut self, function: Function) -> FunctionId {
        if self.list.len() < Self::MAX_RECORDED && self.text_bytes < Self::MAX_RECORDED_BYTES {
            return self.intern(function);
        }
        self.find(&function).unwrap_or_else(|| self.other())
    }

    /// A part of the run that is named as it runs, as in `hook init`. Past the cap it is `hook (other)`.
    pub fn record_section(&mut self, kind: Kind, word: &str, name: &[u8]) -> FunctionId {
        let section = |name: &[u8]| Function::new(kind, [word.as_bytes(), b" ", name].concat());
        let named = section(&name[..name.len().min(Self::MAX_SECTION_BYTES)]);
        self.find(&named).unwrap_or_else(|| {
            self.sections += 1;
            let fits = self.sections <= Self::MAX_SECTIONS;
            self.intern(if fits { named } else { section(OVERFLOW.as_bytes()) })
        })
    }

    /// Stands for whatever a recording had no room to tell apart.
    pub fn other(&mut self) -> FunctionId {
        self.intern(Function::new(Kind::Overflow, OVERFLOW))
    }

    pub fn find(&self, function: &Function) -> Option<FunctionId> {
        let hash = self.hasher.hash_one(function.essence());
        self.ids.find(hash, |&id| self[id].identity() == function.identity()).copied()
    }

    pub fn intern(&mut self, function: Function) -> FunctionId {
        let Self { list, ids, hasher, text_bytes, .. } = self;
        let entry = ids.entry(
            hasher.hash_one(function.essence()),
            |id| list[id.index()].identity() == function.identity(),
            |id| hasher.hash_one(list[id.index()].essence()),
        );
        *entry
            .or_insert_with(|| {
                let texts = function
                    .detail_text()
                    .into_iter()
                    .chain(&function.file)
                    .chain([&function.name]);
                *text_bytes += texts.map(|text| text.len()).sum::<usize>();
                list.push(function);
                FunctionId(list.len() as u32 - 1)
            })
            .get()
    }

    pub fn as_slice(&self) -> &[Function] {
        &self.list
    }

    /// Does nothing where that would make two functions equal.
    pub fn replace(&mut self, id: FunctionId, function: Function) {
        if self.find(&function).is_some_and(|equal| equal != id) {
            return;
        }
        let Self { list, ids, hasher, .. } = self;
        let old = std::mem::replace(&mut list[id.index()], function);
        if let Ok(entry) = ids.find_entry(hasher.hash_one(old.essence()), |&known| known == id) {
            entry.remove();
        }
        let hash = |id: &FunctionId| hasher.hash_one(list[id.index()].essence());
        ids.insert_unique(hash(&id), id, hash);
    }

    /// For each call, the first one with the same `name#detail`. The classic array knows functions
    /// by name alone.
    pub fn namesakes(&self) -> Vec<Option<FunctionId>> {
        let mut first = HashMap::with_capacity(self.list.len());
        (self.list.iter().zip(0..))
            .map(|(function, id)| {
                let name = (function.classic_name(), function.detail_text());
                function.is_call().then(|| *first.entry(name).or_insert(FunctionId(id)))
            })
            .collect()
    }

    /// Takes another table's functions, and returns our id for each.
    pub fn absorb(&mut self, other: Self) -> Vec<FunctionId> {
        other.list.into_iter().map(|function| self.intern(function)).collect()
    }
}

impl Index<FunctionId> for Functions {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.list[id.index()]
    }
}

impl PartialEq for Functions {
    fn eq(&self, other: &Self) -> bool {
        self.list == other.list
    }
}
