//! Turns frames into a profile's functions, and builds each name only once.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use xhprof_profile::{Detail, Function, FunctionId, Functions, Text, calls::CALLS};
use xhprof_record::recorder::Key;

use super::{
    descriptions::{self, Description, Role},
    io,
    sections::SECTIONS,
};
use crate::engine::{Declaration, Frame, Frameless, Section};

/// Past this many distinct queries, URLs and keys in one profile, new ones share one name.
const MAX_DETAILS: usize = 2_000;

/// A function and its [`Role`] in one word, since a request looks up thousands.
#[derive(Clone, Copy)]
enum Entry {
    Plain(FunctionId),
    Detailed(FunctionId, u8),
    Starts(FunctionId, u8),
    Ignored,
}

#[derive(Clone, Copy)]
pub enum Resolved {
    /// Every frame of its function gets the same answer.
    Plain(FunctionId),
    Detailed(FunctionId),
    /// With the section that it starts, if that has a name.
    Starts(FunctionId, Option<FunctionId>),
}

impl Resolved {
    pub fn function(self) -> FunctionId {
        let (Self::Plain(id) | Self::Detailed(id) | Self::Starts(id, _)) = self;
        id
    }

    /// The outer first.
    pub fn functions(self) -> impl Iterator<Item = FunctionId> {
        let section = if let Self::Starts(_, section) = self { section } else { None };
        std::iter::once(self.function()).chain(section)
    }
}

#[derive(Default)]
pub struct Catalog {
    entries: HashMap<Key, Entry>,
    sections: HashMap<[usize; 3], FunctionId>,
    /// It holds on to each detail, so that no other gets its address.
    detailed: HashMap<(FunctionId, *const Detail), (FunctionId, Rc<Detail>)>,
    details: HashSet<Rc<Detail>>,
    ignored: HashSet<Text>,
    names_by_detail: bool,
}

impl Catalog {
    pub fn new(ignored: HashSet<Text>, names_by_detail: bool) -> Self {
        Self { ignored, names_by_detail, ..Self::default() }
    }

    fn ignores(&self, function: &Function) -> bool {
        self.ignored.contains(&function.name)
    }

    /// `None` where it is ignored.
    pub fn frameless(&self, work: Frameless<'_>, functions: &mut Functions) -> Option<FunctionId> {
        let function = descriptions::of(Declaration::Frameless(work)).function;
        (!self.ignores(&function)).then(|| functions.record(function))
    }

    /// `None` unless every frame of its function gets this answer.
    #[inline]
    pub fn plain(&mut self, frame: Frame<'_>, functions: &mut Functions) -> Option<FunctionId> {
        if let Entry::Plain(id) = self.entry(frame, functions) { Some(id) } else { None }
    }

    /// `None` for an ignored function.
    #[inline]
    pub fn resolve(&mut self, frame: Frame<'_>, functions: &mut Functions) -> Option<Resolved> {
        Some(match self.entry(frame, functions) {
            Entry::Plain(id) => Resolved::Plain(id),
            Entry::Detailed(id, call) => Resolved::Detailed(self.with_detail(
                id,
                io::detail(frame, &CALLS[usize::from(call)]),
                functions,
            )),
            Entry::Starts(id, section) => Resolved::Starts(
                id,
                self.section(frame, &SECTIONS[usize::from(section)], functions),
            ),
            Entry::Ignored => return None,
        })
    }

    /// Without a detail or a section, and so without a look at the frame's arguments.
    pub fn function(&mut self, frame: Frame<'_>, functions: &mut Functions) -> Option<FunctionId> {
        match self.entry(frame, functions) {
            Entry::Plain(id) | Entry::Detailed(id, _) | Entry::Starts(id, _) => Some(id),
            Entry::Ignored => None,
        }
    }

    #[inline(always)]
    fn entry(&mut self, frame: Frame<'_>, functions: &mut Functions) -> Entry {
        let identity = frame.identity();
        let known = self.entries.get(&identity).copied();
        known.unwrap_or_else(|| self.learn(frame, identity, functions))
    }

    #[inline(never)]
    fn learn(&mut self, frame: Frame<'_>, identity: Key, functions: &mut Functions) -> Entry {
        if self.entries.is_empty() {
            self.entries.reserve(functions.capacity());
        }
        let Description { function, role } = descriptions::of(frame.declaration());
        #[cfg(feature = "fault-injection")]
        assert!(*function.name != *b"xhprof_test_panic", "injected fault");

        let entry = match role {
            _ if self.ignores(&function) => Entry::Ignored,
            Role::NamedByDetail(call) if self.names_by_detail => {
                Entry::Detailed(functions.record(function), call)
            }
            Role::Starts(section) => Entry::Starts(functions.record(function), section),
            _ => Entry::Plain(functions.record(function)),
        };
        if self.entries.len() < Functions::MAX_RECORDED {
            self.entries.insert(identity, entry);
        }
        entry
    }

    #[inline(never)]
    fn section(
        &mut self,
        frame: Frame<'_>,
        section: &Section,
        functions: &mut Functions,
    ) -> Option<FunctionId> {
        let name = frame.section_name(section)?;
        match name.key().filter(|_| self.sections.len() < Functions::MAX_RECORDED) {
            Some(key) => Some(*self.sections.entry(key).or_insert_with(|| name.record(functions))),
            None => Some(name.record(functions)),
        }
    }

    #[inline]
    pub fn with_detail(
        &mut self,
        plain: FunctionId,
        detail: Option<Rc<Detail>>,
        functions: &mut Functions,
    ) -> FunctionId {
        let Some(detail) = detail else { return plain };
        let known = self.detailed.get(&(plain, Rc::as_ptr(&detail))).map(|(id, _)| *id);
        known.unwrap_or_else(|| self.learn_detail(plain, detail, functions))
    }

    #[inline(never)]
    fn learn_detail(
        &mut self,
        plain: FunctionId,
        detail: Rc<Detail>,
        functions: &mut Functions,
    ) -> FunctionId {
        if self.details.len() < MAX_DETAILS {
            self.details.insert(detail.clone());
        }
        let kept =
            self.details.get(&detail).map_or_else(Detail::overflow, |kept| Detail::clone(kept));
        let id = functions.record(Function { detail: Some(kept), ..functions[plain].clone() });
        if self.detailed.len() == 2 * MAX_DETAILS {
            self.detailed.clear();
        }
        self.detailed.insert((plain, Rc::as_ptr(&detail)), (id, detail));
        id
    }
}
