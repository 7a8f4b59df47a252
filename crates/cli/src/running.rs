//! Follows the processes that keep checkpoints in some folders.

use std::{fs, path::PathBuf, time::SystemTime};

use hashbrown::HashMap;
use xhprof_analysis::Presence;

use crate::{folders, import};

pub struct Running {
    folders: Vec<PathBuf>,
    known: HashMap<PathBuf, (Option<SystemTime>, Presence)>,
}

impl Running {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        Self { folders, known: HashMap::new() }
    }

    /// The oldest first, and why some could not be read. Only a checkpoint that has changed is read.
    pub fn look(&mut self) -> (Vec<Presence>, Option<String>) {
        let (mut earlier, mut trouble) = (std::mem::take(&mut self.known), None);
        for path in self.folders.iter().flat_map(|folder| folders::running(folder)) {
            let changed = fs::metadata(&path).and_then(|file| file.modified()).ok();
            let unchanged = earlier.remove(&path).filter(|(then, _)| *then == changed);
            let read = || match import::open(&path).map(|mut profiles| profiles.next()) {
                Ok(Some(Ok(profile))) => Some((changed, Presence::new(&profile)?)),
                Ok(Some(Err(error))) | Err(error) if path.exists() => {
                    trouble = Some(format!("{}: {error}", path.display()));
                    None
                }
                _ => None,
            };
            if let Some(process) = unchanged.or_else(read) {
                self.known.insert(path, process);
            }
        }
        let mut all: Vec<_> = self.known.values().map(|(_, presence)| presence.clone()).collect();
        // Ages are a second out of step with each other, and rows must not jump about.
        all.sort_by_key(|presence| {
            (std::cmp::Reverse(presence.age_ns.max(1).ilog2()), presence.pid)
        });
        (all, trouble)
    }
}
