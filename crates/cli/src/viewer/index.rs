//! Keeps a summary of every profile in the folder, from a thread of its own.
//!
//! It polls, because change notices do not cross network or container mounts.

use std::{
    cmp::Reverse,
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc::{self, SyncSender},
    },
    thread,
    time::{Duration, Instant},
};

use hashbrown::HashMap;
use serde::Serialize;

use super::listing::{Listing, Place, Summary};
use crate::{import, input};

/// The time between rounds while nobody looks.
const IDLE_ROUND: Duration = Duration::from_secs(60);
const MAX_READERS: usize = 4;
const SHORTEST_ROUND: Duration = Duration::from_millis(500);
/// Reading or sleeping lasts this many times as long as listing the folder did.
const WORK_PER_SCAN: u32 = 8;

pub struct Index {
    pub folder: PathBuf,
    snapshot: Mutex<Arc<Snapshot>>,
    files_waiting: AtomicUsize,
    interest: SyncSender<()>,
}

#[derive(Default)]
pub struct Snapshot {
    /// Grows with every change. Zero until the first files have been read.
    version: u64,
    /// The newest first.
    pub rows: Vec<Listing>,
    /// Every file that was found has been read.
    pub is_complete: bool,
    files: usize,
    /// Why a part of the folder could not be listed.
    trouble: Option<String>,
}

#[derive(Serialize)]
pub struct Status {
    folder: String,
    version: u64,
    runs: usize,
    files: usize,
    waiting: usize,
    trouble: Option<String>,
}

impl Index {
    pub fn start(folder: PathBuf) -> Arc<Self> {
        let (interest, looks) = mpsc::sync_channel(1);
        let index = Arc::new(Self {
            folder,
            interest,
            snapshot: Mutex::default(),
            files_waiting: 0.into(),
        });
        let mut indexer = Indexer { index: Arc::clone(&index), files: HashMap::new() };
        thread::spawn(move || {
            loop {
                if indexer.round() {
                    let _ = looks.recv_timeout(IDLE_ROUND);
                }
            }
        });
        index
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        let _ = self.interest.try_send(());
        Arc::clone(&self.lock())
    }

    pub fn status(&self) -> Status {
        let snapshot = self.snapshot();
        Status {
            folder: self.folder.display().to_string(),
            version: snapshot.version,
            runs: snapshot.rows.len(),
            files: snapshot.files,
            waiting: self.files_waiting.load(Relaxed),
            trouble: snapshot.trouble.clone(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, Arc<Snapshot>> {
        self.snapshot.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Differs once a file has been written, replaced or given other permissions.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    modified_ms: u64,
    changed: (i64, i64),
    size: u64,
}

impl From<fs::Metadata> for Stamp {
    fn from(file: fs::Metadata) -> Self {
        let modified_ms =
            file.mtime().saturating_mul(1000).saturating_add(file.mtime_nsec() / 1_000_000);
        let changed = (file.ctime(), file.ctime_nsec());
        Self { modified_ms: modified_ms.try_into().unwrap_or(0), changed, size: file.len() }
    }
}

struct Indexed {
    stamp: Stamp,
    summaries: Vec<Arc<Summary>>,
}

struct Indexer {
    index: Arc<Index>,
    files: HashMap<Arc<Path>, Indexed>,
}

impl Indexer {
    /// Reads the newest files first, and only for a while, so that the list fills as it goes.
    /// Returns whether none is left.
    fn round(&mut self) -> bool {
        let start = Instant::now();
        let (found, trouble) = scan(&self.index.folder);
        let known = self.files.len();
        self.files.retain(|path, _| found.contains_key(path));
        let mut unread: Vec<_> = (found.iter().map(|(path, &stamp)| (path, stamp)))
            .filter(|(path, stamp)| self.files.get(*path).is_none_or(|file| file.stamp != *stamp))
            .collect();
        unread.sort_unstable_by_key(|&(path, stamp)| Reverse((stamp.modified_ms, path)));
        let round = SHORTEST_ROUND.max(start.elapsed() * WORK_PER_SCAN);

        let last = Arc::clone(&self.index.lock());
        let has_changed = !unread.is_empty() || self.files.len() < known || trouble != last.trouble;
        let read = self.read(&unread, if last.version == 0 { SHORTEST_ROUND } else { round });
        let is_complete = read.len() == unread.len();
        self.files.extend(read);
        if has_changed || !last.is_complete {
            let (version, rows) = (
                last.version + 1,
                Listing::all(self.files.values().flat_map(|file| &file.summaries).collect()),
            );
            *self.index.lock() =
                Arc::new(Snapshot { version, rows, is_complete, files: found.len(), trouble });
        }
        if is_complete {
            self.index.files_waiting.store(0, Relaxed);
            thread::sleep(round);
        }
        is_complete
    }

    fn read(&self, files: &[(&Arc<Path>, Stamp)], time: Duration) -> Vec<(Arc<Path>, Indexed)> {
        let deadline = Instant::now() + time;
        let next = AtomicUsize::new(0);
        let reader = || {
            let mut read = Vec::new();
            while Instant::now() < deadline {
                let position = next.fetch_add(1, Relaxed);
                let Some(&(path, stamp)) = files.get(position) else { break };
                self.index.files_waiting.store(files.len() - position, Relaxed);
                let summaries = summarise(&self.index.folder, path, stamp.modified_ms);
                read.push((Arc::clone(path), Indexed { stamp, summaries }));
            }
            read
        };
        let cores = thread::available_parallelism().map_or(1, usize::from);
        thread::scope(|scope| {
            let count = cores.min(MAX_READERS).min(files.len());
            let readers: Vec<_> = (0..count).map(|_| scope.spawn(reader)).collect();
            readers.into_iter().flat_map(|reader| reader.join().unwrap_or_default()).collect()
        })
    }
}

/// The folder's plain files, by their paths within it. A link could lead out of it.
fn scan(folder: &Path) -> (HashMap<Arc<Path>, Stamp>, Option<String>) {
    let mut trouble = None;
    let mut files = HashMap::new();
    for entry in input::list(folder) {
        let Ok(path) = entry.map_err(|error| trouble = Some(error.to_string())) else { continue };
        let file = fs::symlink_metadata(&path).ok().filter(fs::Metadata::is_file);
        if let (Some(file), Ok(relative)) = (file, path.strip_prefix(folder)) {
            files.insert(relative.into(), file.into());
        }
    }
    (files, trouble)
}

fn summarise(folder: &Path, file: &Arc<Path>, modified: u64) -> Vec<Arc<Summary>> {
    let mut is_meant = false;
    let mut summary = |(ordinal, profile): (usize, Result<_, import::Error>)| {
        is_meant |= profile.as_ref().is_err_and(|error| input::is_damage(file, error));
        let place = Place { file: Arc::clone(file), ordinal };
        Arc::new(Summary::new(place, modified, profile.map_err(|error| error.to_string())))
    };
    let path = folder.join(file);
    let mut summaries: Vec<_> = match input::open(&path) {
        Ok(profiles) => profiles.enumerate().map(summary).collect(),
        Err(_) if !path.exists() => Vec::new(),
        Err(error) => vec![summary((0, Err(error)))],
    };
    // A file without a profile is one marked row if it was meant to be one, and else none.
    if summaries.iter().all(|summary| summary.damage.is_some()) {
        summaries.truncate(is_meant.into());
    }
    summaries
}
