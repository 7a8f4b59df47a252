//! Turns snapshots into a profile's functions, and builds each name only once.

use std::hash::Hash;

use hashbrown::HashMap;
use xhprof_profile::{FunctionId, Functions};
use xhprof_record::sampling::Sample;

use super::snapshot::{Call, Snapshot, Started, Text};
use crate::engine::{
    frames::{names, peek, section::Parts},
    os::memory::{Copied, Memory},
};

#[derive(Default)]
pub struct Namer {
    calls: HashMap<Call, FunctionId>,
    sections: HashMap<Started, FunctionId>,
}

impl Namer {
    /// The frames of a PHP that may be running, without those that come and go while they are read.
    pub fn glance(
        &mut self,
        snapshot: &mut Snapshot,
        innermost: impl Fn() -> usize,
        functions: &mut Functions,
    ) -> Option<Sample> {
        const ATTEMPTS: usize = 4;
        (0..ATTEMPTS).find_map(|_| {
            let memory = &mut Copied::default();
            snapshot.find_frames(memory, innermost())?;
            snapshot.identify(memory)?;
            snapshot.confirm(innermost()).and_then(|()| snapshot.confirm(innermost()))?;
            self.stack_of(snapshot, memory, functions)
        })
    }

    pub fn stack_of(
        &mut self,
        snapshot: &Snapshot,
        memory: &mut impl Memory,
        functions: &mut Functions,
    ) -> Option<Sample> {
        let mut stack = Vec::from_iter(snapshot.is_truncated.then_some(FunctionId::TRUNCATED));
        let mut lines = Vec::new();
        let mut started = snapshot.started.iter().rev().peekable();
        for (index, call) in snapshot.calls.iter().enumerate().rev() {
            let section = started.next_if(|(starter, _)| *starter == index);
            let Some(call) = *call else { continue };
            let texts = [call.class, call.name, call.file];
            let function =
                name(&mut self.calls, call, texts, snapshot, memory, |[class, name, file]| {
                    functions.record(match name {
                        Some(name) => {
                            names::function(class.as_deref(), &name, file.as_deref(), call.line)
                        }
                        None => names::file(&file.unwrap_or_default()),
                    })
                })?;
            stack.extend((!call.is_script).then_some(function));
            lines.extend((call.file != Text::Missing).then(|| (function, snapshot.lines[index])));
            let Some(&(_, section)) = section else { continue };
            let Parts { first, between, last } = section.parts;
            let texts = [first, last].map(|part| part.unwrap_or(Text::Missing));
            stack.push(name(
                &mut self.sections,
                section,
                texts,
                snapshot,
                memory,
                |[first, last]| {
                    snapshot.sections[section.section]
                        .record(Parts { first, between, last }, functions)
                },
            )?);
        }
        lines.reverse();
        Some(Sample { functions: stack, lines })
    }
}

/// `record` gets the bytes of `texts`, unless the key is known.
fn name<Key: Eq + Hash, const COUNT: usize>(
    known: &mut HashMap<Key, FunctionId>,
    key: Key,
    texts: [Text; COUNT],
    snapshot: &Snapshot,
    memory: &mut impl Memory,
    record: impl FnOnce([Option<Vec<u8>>; COUNT]) -> FunctionId,
) -> Option<FunctionId> {
    if let Some(&id) = known.get(&key) {
        return Some(id);
    }
    let mut strings = [const { None }; COUNT];
    for (string, text) in strings.iter_mut().zip(texts) {
        *string = match text {
            Text::Missing => None,
            Text::Copied { start, end } => {
                Some(snapshot.copies[start as usize..end as usize].to_vec())
            }
            Text::Interned(address) => {
                let text = peek::Text::at(memory, address)?;
                let mut bytes = vec![0; text.length];
                text.copy(memory, 0, &mut bytes)?;
                Some(bytes)
            }
        };
    }
    let id = record(strings);
    let lasts = texts.iter().all(|text| !matches!(text, Text::Copied { .. }));
    if lasts && known.len() < Functions::MAX_RECORDED {
        known.insert(key, id);
    }
    Some(id)
}
