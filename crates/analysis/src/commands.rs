//! Brings the processes of each command together, in whichever order they come.

use std::collections::{BTreeMap, btree_map::Entry};

use xhprof_profile::Run;

#[derive(Clone, Debug)]
pub(crate) struct Commands<T>(BTreeMap<String, T>);

impl<T> Default for Commands<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Commands<T> {
    /// Hands `value` straight back for a run that is the only process of its command.
    pub(crate) fn add(&mut self, run: &Run, value: T, join: impl FnOnce(&mut T, T)) -> Option<T> {
        let Some(command) = &run.command else { return Some(value) };
        match self.0.entry(command.clone()) {
            Entry::Vacant(entry) => drop(entry.insert(value)),
            Entry::Occupied(mut entry) => join(entry.get_mut(), value),
        }
        None
    }

    /// The commands that were kept back.
    pub(crate) fn finish(&mut self) -> impl Iterator<Item = T> + use<T> {
        std::mem::take(&mut self.0).into_values()
    }
}

/// Counts a command once, however many processes it had.
#[derive(Default)]
pub struct RunCount {
    alone: usize,
    commands: Commands<()>,
}

impl RunCount {
    pub fn add(&mut self, run: &Run) {
        self.alone += self.commands.add(run, (), |(), ()| {}).iter().count();
    }

    pub fn finish(mut self) -> usize {
        self.alone + self.commands.finish().count()
    }
}
