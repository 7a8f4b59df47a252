//! The profiles in a folder that a server has yet to take.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use hashbrown::HashMap;
use xhprof_analysis::{selection::Period, units::counted};
use xhprof_profile::{Profile, file, store};

use super::{marks::Marks, stop::Stop};
use crate::{folders, import, terminal};

/// Stands for a profile until its [`Outcome`] is known.
pub struct Ticket {
    name: PathBuf,
    mark: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Taken,
    /// The file stays, and is not offered again.
    TooOld,
    /// The file stays, and is offered again after it changes or the command restarts.
    Refused(String),
    /// The file is offered again in the next round.
    Postponed(String),
}

#[derive(Default)]
struct Tally {
    taken: usize,
    evicted: usize,
    too_old: usize,
    refused: usize,
    postponed: usize,
    unreadable: usize,
    first_cause: Option<String>,
}

/// Changes with a file's content, owner or mode.
type Version = Option<(u64, i64, i64)>;

pub struct Spool {
    folder: PathBuf,
    removes_taken: bool,
    stop: Stop,
    marks: Marks,
    queue: std::vec::IntoIter<PathBuf>,
    set_aside: HashMap<PathBuf, Version>,
    tally: Tally,
}

impl Spool {
    pub fn open(folder: &Path, sender: &str, removes_taken: bool, stop: Stop) -> Result<Self> {
        let marks = Marks::open(folder, sender, evicted_count(folder)?)
            .with_context(|| format!("cannot push from {}", folder.display()))?;
        Ok(Self {
            folder: folder.into(),
            removes_taken,
            stop,
            marks,
            queue: Vec::new().into_iter(),
            set_aside: HashMap::new(),
            tally: Tally::default(),
        })
    }

    /// Starts a round.
    pub(super) fn refresh(&mut self) -> Result<()> {
        let evicted_before = evicted_count(&self.folder)?;
        let mut names = Vec::new();
        for path in folders::list(&self.folder, Period::default()) {
            match path {
                Ok(path)
                    if path
                        .as_os_str()
                        .as_encoded_bytes()
                        .ends_with(file::EXTENSION.as_bytes()) =>
                {
                    names.push(path.strip_prefix(&self.folder)?.to_owned());
                }
                Ok(_) => {}
                // With part of the folder unseen, marks would be dropped and profiles sent twice.
                Err(error) => return Err(error).context("cannot list the profiles"),
            }
        }
        let evicted = [evicted_before, evicted_count(&self.folder)?];
        let marks: Vec<PathBuf> =
            names.iter().map(|name| mark(name, || fs::metadata(self.folder.join(name)))).collect();
        let lost =
            self.marks.count_losses(&marks, evicted).with_context(|| self.marks_failure())?;
        self.tally.evicted += lost as usize;
        self.set_aside
            .retain(|name, known| known.is_some() && *known == version(&self.folder.join(name)));
        let mut is_marked = marks.iter().map(|mark| self.marks.contains(mark));
        names.retain(|name| is_marked.next() == Some(false) && !self.set_aside.contains_key(name));
        self.queue = names.into_iter();
        Ok(())
    }

    /// Oldest first. `None` ends the round.
    pub fn next_profile(&mut self) -> Option<(Ticket, Profile)> {
        while !self.stop.has_come() {
            let name = self.queue.next()?;
            let path = self.folder.join(&name);
            let version = version(&path);
            let file = File::open(&path).map_err(import::Error::from);
            match file.and_then(|file| {
                Ok((mark(&name, || file.metadata()), import::read_one(file, import::MAX_BYTES)?))
            }) {
                Ok((mark, profile)) => return Some((Ticket { name, mark }, profile)),
                // The next round counts it as evicted.
                Err(import::Error::Io(error)) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => {
                    self.tally.unreadable += 1;
                    self.tally.first_cause.get_or_insert(format!("{}: {error}", path.display()));
                    self.set_aside.insert(name, version);
                }
            }
        }
        None
    }

    pub fn settle(&mut self, mut tickets: Vec<Ticket>, outcome: &Outcome) -> Result<()> {
        match outcome {
            Outcome::Taken => {
                self.tally.taken += tickets.len();
                if self.removes_taken {
                    tickets.retain(|ticket| !self.remove(ticket));
                }
            }
            Outcome::TooOld => self.tally.too_old += tickets.len(),
            Outcome::Refused(cause) => {
                self.tally.refused += tickets.len();
                self.tally.first_cause.get_or_insert_with(|| cause.clone());
                for Ticket { name, .. } in tickets.drain(..) {
                    let version = version(&self.folder.join(&name));
                    self.set_aside.insert(name, version);
                }
            }
            Outcome::Postponed(cause) => {
                self.tally.postponed += std::mem::take(&mut tickets).len();
                self.tally.first_cause.get_or_insert_with(|| cause.clone());
            }
        }
        let marks = tickets.into_iter().map(|ticket| ticket.mark).collect();
        self.marks.add(marks).with_context(|| self.marks_failure())
    }

    /// Spares a newer profile that has taken the name meanwhile.
    fn remove(&self, ticket: &Ticket) -> bool {
        let path = self.folder.join(&ticket.name);
        mark(&ticket.name, || fs::metadata(&path)) == ticket.mark && fs::remove_file(&path).is_ok()
    }

    /// Says what the round did, and returns whether the server took everything.
    pub(super) fn report(&mut self) -> bool {
        let tally = std::mem::take(&mut self.tally);
        if tally.taken > 0 {
            terminal::status(format_args!("sent {}", counted(tally.taken, "profile")));
        }
        let losses: Vec<String> = [
            (tally.evicted, "evicted by xhprof.auto_max_size"),
            (tally.too_old, "too old for the server"),
            (tally.refused, "refused"),
            (tally.postponed, "put off until the next round"),
            (tally.unreadable, "unreadable"),
        ]
        .into_iter()
        .filter(|&(count, _)| count > 0)
        .map(|(count, fate)| format!("{} {fate}", counted(count, "profile")))
        .collect();
        if !losses.is_empty() {
            let cause = tally.first_cause.map(|cause| format!(" ({cause})")).unwrap_or_default();
            terminal::warning(format_args!("not sent: {}{cause}", losses.join(", ")));
        }
        losses.is_empty()
    }

    fn marks_failure(&self) -> String {
        format!("cannot note in {} what was sent", self.folder.display())
    }
}

/// Tells a profile from any other of that name. The extension's own names have the run's id, and
/// are never used twice.
fn mark(name: &Path, metadata: impl FnOnce() -> io::Result<fs::Metadata>) -> PathBuf {
    let is_unique =
        name.file_name().is_some_and(|name| store::is_file_name(name.as_encoded_bytes()));
    match (!is_unique).then(metadata) {
        Some(Ok(file)) => {
            name.join(format!("{}-{}.{}", file.len(), file.mtime(), file.mtime_nsec()))
        }
        // The checkpoint of a killed process is moved up to the others sooner or later.
        _ => store::checkpoint::final_path(name).unwrap_or_else(|| name.into()),
    }
}

fn version(path: &Path) -> Version {
    fs::metadata(path).ok().map(|found| (found.len(), found.ctime(), found.ctime_nsec()))
}

/// The folder is `auto/` itself, or the output folder above it.
fn evicted_count(folder: &Path) -> Result<u64> {
    let below = store::evicted_count(&folder.join(store::AUTO_FOLDER))?;
    Ok(store::evicted_count(folder)?.saturating_add(below))
}
