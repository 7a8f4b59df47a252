use std::{hash::BuildHasher, ops::Index};

use bstr::ByteSlice;
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

use crate::{Detail, Kind, Text, kind::OVERFLOW};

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
    /// As in the classic array, without `#detail` and `@n`.
    pub name: Text,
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
        (&self.name, self.detail_text(), &self.file, self.line)
    }

    /// Appends `name`, or `name#detail`.
    pub fn write_name(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.name);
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
}

impl Default for Functions {
    fn default() -> Self {
        let mut functions = Self {
            list: Vec::with_capacity(7),
            ids: HashTable::with_capacity(7),
            hasher: DefaultHashBuilder::default(),
            text_bytes: 0,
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

    /// Like [`intern`](Self::intern), but past the caps a new function becomes `(other)`.
    pub fn record(&mut self, function: Function) -> FunctionId {
        if self.list.len() < Self::MAX_RECORDED && self.text_bytes < Self::MAX_RECORDED_BYTES {
            return self.intern(function);
        }
        self.find(&function).unwrap_or_else(|| self.other())
    }

    /// Stands for whatever a recording had no room to tell apart.
    pub fn other(&mut self) -> FunctionId {
        self.intern(Function::new(Kind::Overflow, OVERFLOW))
    }

    pub fn find(&self, function: &Function) -> Option<FunctionId> {
        let hash = self.hasher.hash_one(function.identity());
        self.ids.find(hash, |&id| self[id].identity() == function.identity()).copied()
    }

    pub fn intern(&mut self, function: Function) -> FunctionId {
        let Self { list, ids, hasher, text_bytes } = self;
        let entry = ids.entry(
            hasher.hash_one(function.identity()),
            |id| list[id.index()].identity() == function.identity(),
            |id| hasher.hash_one(list[id.index()].identity()),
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

    /// For each function, the first one with the same `name#detail`. The classic array knows
    /// functions by name alone.
    pub fn namesakes(&self) -> Vec<FunctionId> {
        let mut first = HashMap::with_capacity(self.list.len());
        (self.list.iter().zip(0..))
            .map(|(function, id)| {
                *first.entry((&function.name, function.detail_text())).or_insert(FunctionId(id))
            })
            .collect()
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
