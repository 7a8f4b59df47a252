//! Turns frames into a profile's functions, and builds each name only once.

use hashbrown::{HashMap, HashSet};
use xhprof_profile::{
    Detail, Function, FunctionId, Functions, Text,
    calls::{self, Source},
};
use xhprof_record::recorder::Key;

use crate::{engine::Frame, probes};

/// Past this many distinct queries and URLs in one profile, new ones share one name.
const MAX_DETAILS: usize = 2_000;

#[derive(Clone, Copy)]
enum Entry {
    Plain(FunctionId),
    Detailed(Source),
    Ignored,
}

#[derive(Clone, Copy)]
pub struct Resolved {
    pub function: FunctionId,
    /// Every frame with this key gets the same answer.
    pub key: Option<Key>,
}

pub struct Catalog {
    entries: HashMap<Key, Entry>,
    ignored: HashSet<Text>,
    /// `None` unless `xhprof.collect_additional_info` is on.
    details: Option<HashSet<Text>>,
}

impl Catalog {
    pub fn new(ignored: HashSet<Text>, with_details: bool) -> Self {
        Self { entries: HashMap::new(), ignored, details: with_details.then(HashSet::new) }
    }

    pub fn ignores(&self, function: &Function) -> bool {
        self.ignored.contains(&function.name)
    }

    /// `None` for an ignored function.
    #[inline]
    pub fn resolve(&mut self, frame: Frame<'_>, functions: &mut Functions) -> Option<Resolved> {
        let key = frame.key().filter(|_| frame.key_lasts());
        let known = key.and_then(|key| self.entries.get(&key).copied());
        match known.unwrap_or_else(|| self.learn(frame, key, functions)) {
            Entry::Plain(function) => Some(Resolved { function, key }),
            Entry::Detailed(source) => Some(Resolved {
                function: functions.record(self.with_detail(frame, source)),
                key: None,
            }),
            Entry::Ignored => None,
        }
    }

    #[inline(never)]
    fn learn(&mut self, frame: Frame<'_>, key: Option<Key>, functions: &mut Functions) -> Entry {
        let function = frame.describe();
        #[cfg(feature = "fault-injection")]
        assert!(*function.name != *b"xhprof_test_panic", "injected fault");

        let may_have_detail = self.details.is_some() && frame.is_builtin();
        let entry = match may_have_detail.then(|| calls::find(&function.name)?.detail).flatten() {
            _ if self.ignores(&function) => Entry::Ignored,
            Some(source) => Entry::Detailed(source),
            None => Entry::Plain(functions.record(function)),
        };
        let has_room = self.entries.len() < Functions::MAX_RECORDED;
        self.entries.extend(key.filter(|_| has_room).map(|key| (key, entry)));
        entry
    }

    #[inline(never)]
    fn with_detail(&mut self, frame: Frame<'_>, source: Source) -> Function {
        let detail =
            probes::detail(frame, source).zip(self.details.as_mut()).map(|(detail, seen)| {
                if !seen.contains(&detail.text) {
                    if seen.len() == MAX_DETAILS {
                        return Detail::overflow();
                    }
                    seen.insert(detail.text.clone());
                }
                detail
            });
        Function { detail, ..frame.describe() }
    }
}
