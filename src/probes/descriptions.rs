//! Describes each function once for all of a thread's profiles. A server's next request calls much
//! the same as its last.
//!
//! A description is found by the bytes of the name and the path, and never by an address. So it
//! stays right whatever opcache, a deployment or a fork does to the code.

use std::{cell::Cell, hash::BuildHasher};

use hashbrown::{DefaultHashBuilder, HashSet, HashTable};
use xhprof_profile::{
    Function, Text,
    calls::{self, CALLS},
};

use super::sections::SECTIONS;
use crate::engine::{Declaration, prefetch};

/// Past either it starts afresh.
const MAX_FUNCTIONS: usize = 28_672;
const MAX_BYTES: usize = 4 << 20;

#[derive(Clone)]
pub struct Description {
    pub function: Function,
    pub role: Role,
}

#[derive(Clone, Copy)]
pub enum Role {
    Plain,
    /// With an index into `CALLS`.
    NamedByDetail(u8),
    /// With an index into `SECTIONS`.
    Starts(u8),
}

struct Kept {
    description: Description,
    /// Of its declaration.
    hash: u64,
    /// Where PHP had its strings then. They are only prefetched, and never read.
    addresses: [usize; 3],
}

#[derive(Default)]
struct Descriptions {
    /// In the order of their first use.
    list: Vec<Kept>,
    indices: HashTable<u32>,
    hasher: DefaultHashBuilder,
    /// The one after the last that was asked for, which is mostly the next.
    expected: usize,
    paths: HashSet<Text>,
    bytes: usize,
}

// It is taken out while in use, since a signal may stop a profile at any moment.
thread_local! { static KEPT: Cell<Option<Box<Descriptions>>> = const { Cell::new(None) } }

pub fn of(declaration: Declaration<'_>) -> Description {
    KEPT.with(|slot| {
        let mut kept = slot.take().unwrap_or_default();
        let description = kept.describe(declaration);
        slot.set(Some(kept));
        description
    })
}

impl Descriptions {
    #[inline]
    fn describe(&mut self, declaration: Declaration<'_>) -> Description {
        let fits = |index: usize| {
            self.list
                .get(index)
                .is_some_and(|kept| declaration.is_described_by(&kept.description.function))
        };
        if !fits(self.expected) {
            let hash = self.hasher.hash_one(declaration);
            match self.indices.find(hash, |&index| fits(index as usize)) {
                Some(&index) => self.expected = index as usize,
                None => return self.add(declaration, hash),
            }
        }
        self.expected += 1;
        self.list.get(self.expected).inspect(|next| next.prefetch());
        self.list
            .get(self.expected + 2)
            .inspect(|&later| prefetch(std::ptr::from_ref(later).addr()));
        self.list[self.expected - 1].description.clone()
    }

    #[cold]
    fn add(&mut self, declaration: Declaration<'_>, hash: u64) -> Description {
        let mut function = declaration.describe();
        let role = role_of(&function);
        // An `eval()`, a collection or a path that the sanitiser has changed would never be found again.
        if !declaration.is_described_by(&function) {
            return Description { function, role };
        }
        if self.list.len() == MAX_FUNCTIONS || self.bytes > MAX_BYTES {
            *self = Self { hasher: self.hasher.clone(), ..Self::default() };
        }
        let Self { list, indices, paths, bytes, .. } = self;
        *bytes += function.name.len();
        function.file = function.file.map(|path| {
            let new = |path: &Text| {
                *bytes += path.len();
                path.clone()
            };
            paths.get_or_insert_with(&path, new).clone()
        });
        let description = Description { function, role };
        indices.insert_unique(hash, list.len() as u32, |&index| list[index as usize].hash);
        let addresses = declaration.strings().map(|string| string.as_ptr().addr());
        list.push(Kept { description: description.clone(), hash, addresses });
        description
    }
}

impl Kept {
    /// Other processes have had the CPU since the last request, so nothing of it is in the caches.
    #[inline]
    fn prefetch(&self) {
        let Function { name, file, .. } = &self.description.function;
        // A text's count of references lies before its bytes.
        let own = [name].into_iter().chain(file).map(|text| text.as_ptr().addr() - 16);
        own.chain(self.addresses).for_each(prefetch);
    }
}

fn role_of(function: &Function) -> Role {
    const { assert!(CALLS.len() <= 256) };
    let call = function.kind.io().and_then(|_| calls::find(&function.name));
    let call = call.filter(|call| call.is_named_by_detail());
    let call = call.and_then(|call| CALLS.iter().position(|row| std::ptr::eq(row, call)));
    let section = || SECTIONS.iter().position(|section| section.is_started_by(&function.name));
    match call {
        Some(index) => Role::NamedByDetail(index as u8),
        None => section().map_or(Role::Plain, |index| Role::Starts(index as u8)),
    }
}
