//! Turns frames into a profile's functions, and builds each name only once.

use hashbrown::{HashMap, HashSet};
use xhprof_profile::{Function, Text};

use super::details::Source;
use crate::engine::{Frame, Identity};

/// Past this many distinct queries and URLs in one profile, new ones share one name.
const MAX_DETAILS: usize = 2_000;

#[derive(Clone, Copy)]
enum Entry<Id> {
    Plain(Id),
    Detailed(Source),
    Ignored,
}

pub struct Catalog<Id> {
    entries: HashMap<Identity, Entry<Id>>,
    ignored: HashSet<Text>,
    /// `None` unless `xhprof.collect_additional_info` is on.
    details: Option<HashSet<Text>>,
}

impl<Id: Copy> Catalog<Id> {
    pub fn new(ignored: HashSet<Text>, with_details: bool) -> Self {
        Self { entries: HashMap::new(), ignored, details: with_details.then(HashSet::new) }
    }

    pub fn ignores(&self, function: &Function) -> bool {
        self.ignored.contains(&function.name)
    }

    /// `None` for an ignored function. `register` also gets the function's address, where that
    /// alone decides the answer.
    #[inline]
    pub fn resolve(
        &mut self,
        frame: Frame<'_>,
        register: impl FnOnce(Function, Option<usize>) -> Id,
    ) -> Option<Id> {
        let identity = frame.identity();
        match identity.and_then(|identity| self.entries.get(&identity)) {
            Some(&Entry::Plain(id)) => Some(id),
            Some(Entry::Ignored) => None,
            Some(&Entry::Detailed(source)) => Some(register(self.with_detail(frame, source), None)),
            None => self.learn(frame, identity, register),
        }
    }

    #[inline(never)]
    fn learn(
        &mut self,
        frame: Frame<'_>,
        identity: Option<Identity>,
        register: impl FnOnce(Function, Option<usize>) -> Id,
    ) -> Option<Id> {
        let function = frame.describe();
        #[cfg(feature = "fault-injection")]
        assert!(*function.name != *b"xhprof_test_panic", "injected fault");

        let source = self
            .details
            .as_ref()
            .filter(|_| frame.is_builtin())
            .and_then(|_| Source::of(&function.name));
        let (entry, id) = match source {
            _ if self.ignores(&function) => (Entry::Ignored, None),
            Some(source) => {
                (Entry::Detailed(source), Some(register(self.with_detail(frame, source), None)))
            }
            None => {
                let id = register(function, frame.stable_address());
                (Entry::Plain(id), Some(id))
            }
        };
        self.entries.extend(identity.map(|identity| (identity, entry)));
        id
    }

    #[inline(never)]
    fn with_detail(&mut self, frame: Frame<'_>, source: Source) -> Function {
        let detail = source.detail(frame).zip(self.details.as_mut()).map(|(detail, seen)| {
            if !seen.contains(&detail) {
                if seen.len() == MAX_DETAILS {
                    return "(other)".into();
                }
                seen.insert(detail.clone());
            }
            detail
        });
        Function { detail, ..frame.describe() }
    }
}
