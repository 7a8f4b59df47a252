//! Brings a catalog up to date. Only the folder's names are read, and the files that are new.

use std::{
    ffi::{OsStr, OsString},
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant, SystemTime},
};

use hashbrown::HashMap;
use rusqlite::{Connection, TransactionBehavior};
use walkdir::DirEntryExt;
use xhprof_analysis::selection::Period;
use xhprof_profile::{file::RunFacts, store};

use super::{Catalog, Entry, explain, lock};
use crate::folders::{self, named_start, named_starts};

const MAX_READERS: usize = 4;
const BATCH_TIME: Duration = Duration::from_millis(400);
/// A file that the extension has named never changes, but a fresh copy of one may still be growing.
const TRUSTED_AFTER: Duration = Duration::from_secs(600);

pub struct Scan {
    /// With their inodes, by name. The extension's names sort by time.
    unread: Vec<(OsString, i64)>,
    pub files: usize,
    pub has_removed: bool,
    /// Why a part of the folder could not be listed.
    pub trouble: Option<String>,
}

impl Scan {
    pub fn unread(&self) -> usize {
        self.unread.len()
    }
}

/// Differs once a file has been written or given other permissions.
fn stamp(file: &fs::Metadata) -> i64 {
    let mut hasher = DefaultHasher::new();
    (file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec(), file.len())
        .hash(&mut hasher);
    hasher.finish() as i64
}

fn start_of(path: &OsStr) -> &[u8] {
    named_start(path.as_ref()).unwrap_or_default()
}

fn forget(database: &Connection, path: &OsStr) -> rusqlite::Result<usize> {
    let mut forget =
        database.prepare_cached("DELETE FROM entries WHERE named_start = ? AND path = ?")?;
    forget.execute((start_of(path), path.as_bytes()))
}

impl Catalog {
    /// Forgets the files that are gone or have changed. It polls, because change notices do not cross
    /// network or container mounts.
    pub fn scan(&self, period: Period) -> anyhow::Result<Scan> {
        let (mut found, mut trouble) = (HashMap::<OsString, i64>::new(), None);
        let prefix = self.folder.join("").as_os_str().len();
        for entry in folders::walk(&self.folder, period) {
            match entry {
                // A link could lead out of the folder.
                Ok(entry) if entry.file_type().is_file() => {
                    let path = OsStr::from_bytes(&entry.path().as_os_str().as_bytes()[prefix..]);
                    found.insert(path.into(), entry.ino() as i64);
                }
                Ok(_) => {}
                Err(error) => trouble = Some(error.to_string()),
            }
        }
        let (files, database) = (found.len(), &mut *lock(&self.database));
        let has_removed =
            self.compare(database, period, &mut found).map_err(|error| explain(error, database))?;
        let mut unread = Vec::from_iter(found);
        unread.sort_unstable();
        Ok(Scan { unread, files, has_removed, trouble })
    }

    /// Leaves in `found` what has to be read.
    fn compare(
        &self,
        database: &mut Connection,
        period: Period,
        found: &mut HashMap<OsString, i64>,
    ) -> anyhow::Result<bool> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let recent = store::name_start(now.saturating_sub(TRUSTED_AFTER).as_micros() as u64);
        let (from, to) = named_starts(period).into_inner();
        let mut stale = Vec::<OsString>::new();
        for (from, to) in [("", ""), (&from, &to)] {
            let mut query = database.prepare_cached(
                "SELECT path, inode, stamp, is_damaged FROM entries WHERE named_start BETWEEN ? AND ? AND ordinal = 0",
            )?;
            let mut rows = query.query((from.as_bytes(), to.as_bytes()))?;
            while let Some(row) = rows.next()? {
                let path = OsStr::from_bytes(row.get_ref(0)?.as_blob()?);
                let is_trusted = !from.is_empty()
                    && start_of(path) < recent.as_bytes()
                    && !row.get::<_, bool>(3)?;
                let present = || fs::metadata(self.folder.join(path)).ok().map(|file| stamp(&file));
                if found.get(path) == Some(&row.get(1)?)
                    && (is_trusted || present() == row.get(2)?)
                {
                    found.remove(path);
                } else {
                    stale.push(path.into());
                }
            }
        }
        if !stale.is_empty() {
            let change = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
            stale.iter().try_for_each(|path| forget(&change, path).map(drop))?;
            change.commit()?;
        }
        Ok(!stale.is_empty())
    }

    /// Reads the newest files for a moment, so that a list can fill as it goes. Returns how many.
    pub fn read_some(&self, scan: &mut Scan) -> anyhow::Result<usize> {
        let (deadline, taken) = (Instant::now() + BATCH_TIME, AtomicUsize::new(0));
        let reader = || {
            let mut read = Vec::new();
            while Instant::now() < deadline
                && let Some((path, inode)) =
                    scan.unread.iter().nth_back(taken.fetch_add(1, Relaxed))
            {
                read.extend(self.read(path).map(|file| (path, *inode, file)));
            }
            read
        };
        let cores = thread::available_parallelism().map_or(1, usize::from).min(MAX_READERS);
        let read: Vec<_> = thread::scope(|scope| {
            let readers: Vec<_> =
                (0..cores.min(scan.unread())).map(|_| scope.spawn(reader)).collect();
            readers.into_iter().flat_map(|reader| reader.join().unwrap_or_default()).collect()
        });
        let database = &mut *lock(&self.database);
        store(database, read).map_err(|error| explain(error, database))?;
        let count = taken.into_inner().min(scan.unread());
        scan.unread.truncate(scan.unread() - count);
        Ok(count)
    }

    /// Its stamp, and its entries with their encodings.
    fn read(&self, path: &OsStr) -> Option<File> {
        let file = fs::metadata(self.folder.join(path)).ok()?;
        let modified =
            file.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let encode = |entry: Entry| {
            let body =
                rmp_serde::to_vec(&(RunFacts::from(entry.run.clone()), &entry.summary)).ok()?;
            Some((entry, body))
        };
        let path = Arc::from(Path::new(path));
        let entries = Entry::all_in(&self.folder, &path, modified.as_micros() as u64);
        Some((stamp(&file), entries.into_iter().filter_map(encode).collect()))
    }
}

type File = (i64, Vec<(Entry, Vec<u8>)>);

fn store(database: &mut Connection, files: Vec<(&OsString, i64, File)>) -> anyhow::Result<()> {
    let change = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let mut insert =
        change.prepare("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
    for (path, inode, (stamp, entries)) in files {
        // Another process may have read it meanwhile.
        forget(&change, path)?;
        for ordinal in 0..entries.len().max(1) {
            let (entry, body) = entries.get(ordinal).map(|(entry, body)| (entry, body)).unzip();
            let (run, is_damaged) =
                (entry.map(|entry| &entry.run), entry.is_none_or(|entry| entry.summary.is_err()));
            insert.execute((
                start_of(path),
                path.as_bytes(),
                ordinal as i64,
                inode,
                stamp,
                is_damaged,
                run.map(|run| run.started_us as i64),
                run.map(|run| &run.id),
                run.and_then(|run| run.command.as_ref()),
                body,
            ))?;
        }
    }
    drop(insert);
    Ok(change.commit()?)
}
