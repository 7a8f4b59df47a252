//! What is kept of one profile.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    path::Path,
    sync::Arc,
    time::{Duration, SystemTime},
};

use xhprof_analysis::{Summary, labels, route::Address};
use xhprof_profile::{Mode, Profile, Run, store::checkpoint};

use crate::import;

/// Where a profile lies: JSON Lines hold several to a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// Relative to the folder.
    pub file: Arc<Path>,
    pub ordinal: usize,
}

impl Place {
    /// For a run that has no id of its own, or shares it with a copy.
    pub fn id(&self) -> String {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }
}

#[derive(Debug)]
pub struct Entry {
    pub place: Place,
    pub run: Run,
    /// Or why the file cannot be read.
    pub summary: Result<Summary, String>,
    pub address: Address,
}

impl Entry {
    pub fn new(place: Place, run: Run, summary: Result<Summary, String>) -> Self {
        Self { place, address: Address::of(&run), run, summary }
    }

    pub fn of(place: Place, profile: Profile) -> Self {
        Self::new(place, profile.run.clone(), Ok(Summary::new(profile)))
    }

    /// `modified_us` stands in for a start that is missing or cannot be right.
    pub(super) fn all_in(folder: &Path, file: &Arc<Path>, modified_us: u64) -> Vec<Self> {
        // One start in the far future would squeeze all other runs into a corner of the plot.
        let tomorrow =
            SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default() + Duration::from_secs(86_400);
        let (path, mut is_meant) = (folder.join(file), false);
        let mut entry = |(ordinal, profile): (usize, Result<Profile, import::Error>)| {
            let place = Place { file: Arc::clone(file), ordinal };
            let mut entry = match profile {
                Ok(profile) => Self::of(place, profile),
                Err(error) => {
                    is_meant = is_meant || import::is_surely_damage(&path, &error);
                    Self::new(place, Run::default(), Err(error.to_string()))
                }
            };
            if entry.run.started_us < 1000
                || u128::from(entry.run.started_us) > tomorrow.as_micros()
            {
                entry.run.started_us = modified_us;
            }
            entry
        };
        let mut entries: Vec<_> = match import::open(&path) {
            Ok(profiles) => profiles.enumerate().map(entry).collect(),
            Err(_) if !path.exists() => Vec::new(),
            Err(error) => vec![entry((0, Err(error)))],
        };
        // A file without a profile is one marked row if it was meant to be one, and else none.
        if entries.iter().all(|entry| entry.summary.is_err()) {
            entries.truncate(is_meant.into());
        }
        entries
    }

    pub fn mode(&self) -> Option<Mode> {
        self.summary.as_ref().ok().map(|summary| summary.mode)
    }

    /// The checkpoint of a killed process may have been moved up since it was listed.
    pub fn path_in(&self, folder: &Path) -> std::path::PathBuf {
        let path = folder.join(&self.place.file);
        checkpoint::final_path(&path).filter(|moved| moved.exists()).unwrap_or(path)
    }

    /// A word is in lower case. `name=value` asks for a whole value, and any other word for a part.
    pub fn has_word(&self, word: &str) -> bool {
        let Self { run, place, .. } = self;
        let status = run.status.map(|status| format!("status={status}"));
        let mut pairs =
            run.labels.iter().map(|(name, value)| format!("{name}={value}")).chain(status);
        let subject = || labels::subject(run).unwrap_or_else(|| place.file.display().to_string());
        let is_whole = word.contains('=') && !word.ends_with('=');
        let has = |text: String| text.to_lowercase().contains(word);
        has(subject())
            || run.id.contains(word)
            || run.host.as_ref().is_some_and(|host| has(host.to_string()))
            || pairs.any(|pair| match is_whole {
                true => pair.to_lowercase().split(' ').next() == Some(word),
                false => has(pair),
            })
    }
}
