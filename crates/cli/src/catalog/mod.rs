//! A summary of every profile in a folder, kept from one command to the next.

mod database;
mod entry;
mod listing;
mod scan;

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use anyhow::Context;
pub use entry::{Entry, Place};
use hashbrown::HashMap;
pub use listing::{Listing, routes};
use rusqlite::{Connection, Params};
pub use scan::Scan;
use xhprof_analysis::selection::Period;
use xhprof_profile::file::RunFacts;

use crate::terminal::Progress;

pub struct Catalog {
    /// Absolute.
    pub folder: PathBuf,
    database: Mutex<Connection>,
    /// By their rows, whose ids are never used again.
    loaded: Mutex<HashMap<i64, Weak<Entry>>>,
}

pub(crate) fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

fn bounds(period: Period) -> [i64; 2] {
    let (from, to) = period.microseconds().into_inner();
    [from, to].map(|time| time.try_into().unwrap_or(i64::MAX))
}

impl Catalog {
    pub fn open(folder: &Path) -> anyhow::Result<Self> {
        let folder = (folder.read_dir().and_then(|_| folder.canonicalize()))
            .with_context(|| format!("cannot read the folder {}", folder.display()))?;
        Ok(Self { database: database::open(&folder)?.into(), folder, loaded: Mutex::default() })
    }

    /// One that has every file of the period.
    pub fn updated(folder: &Path, period: Period) -> anyhow::Result<Self> {
        let catalog = Self::open(folder)?;
        let mut scan = catalog.scan(period)?;
        scan.trouble
            .take()
            .inspect(|trouble| crate::terminal::warning(format_args!("skipped {trouble}")));
        let progress = Progress::new("Reading", scan.unread());
        while scan.unread() > 0 {
            progress.advance_by(catalog.read_some(&mut scan)?);
        }
        Ok(catalog)
    }

    /// Differs once another process has changed the index, as by reading a new file first.
    pub fn outside_changes(&self) -> anyhow::Result<i64> {
        Ok(lock(&self.database).pragma_query_value(None, "data_version", |row| row.get(0))?)
    }

    /// The newest `limit` of the period, and damaged files by their time of change.
    pub fn entries(&self, period: Period, limit: usize) -> anyhow::Result<Vec<Arc<Entry>>> {
        let [from, to] = bounds(period);
        let limit = i64::try_from(limit).unwrap_or(-1);
        self.load("started BETWEEN ? AND ? ORDER BY started DESC LIMIT ?", (from, to, limit))
    }

    /// The run, and the further processes of its command.
    pub fn entries_of(&self, id: &str) -> anyhow::Result<Vec<Arc<Entry>>> {
        self.load("run = ?1 OR command = ?1", [id])
    }

    pub fn find(&self, id: &str) -> Option<PathBuf> {
        let entries = self.entries_of(id).ok()?;
        let paths = entries
            .iter()
            .filter(|entry| entry.run.id == id)
            .map(|entry| entry.path_in(&self.folder));
        paths.into_iter().find(|path| path.exists())
    }

    fn load(&self, condition: &str, values: impl Params) -> anyhow::Result<Vec<Arc<Entry>>> {
        let (database, mut loaded) = (lock(&self.database), lock(&self.loaded));
        loaded.retain(|_, entry| entry.strong_count() > 0);
        let load = || {
            let sql = format!("SELECT id, path, ordinal, body FROM entries WHERE {condition}");
            let mut query = database.prepare_cached(&sql)?;
            let (mut rows, mut entries) = (query.query(values)?, Vec::new());
            while let Some(row) = rows.next()? {
                let known = loaded.entry(row.get(0)?).or_default();
                let entry = match known.upgrade() {
                    Some(entry) => entry,
                    None => {
                        let file = Path::new(OsStr::from_bytes(row.get_ref(1)?.as_blob()?)).into();
                        let place = Place { file, ordinal: row.get::<_, u32>(2)? as usize };
                        let (run, summary): (RunFacts, _) =
                            rmp_serde::from_slice(row.get_ref(3)?.as_blob()?)?;
                        Arc::new(Entry::new(place, run.into(), summary))
                    }
                };
                *known = Arc::downgrade(&entry);
                entries.push(entry);
            }
            anyhow::Ok(entries)
        };
        load().map_err(|error| explain(error, &database))
    }
}

/// A damaged index is removed, and the next start makes a new one.
fn explain(error: anyhow::Error, database: &Connection) -> anyhow::Error {
    let path = Path::new(database.path().unwrap_or_default());
    if error.downcast_ref().is_none_or(database::is_broken) {
        database::remove(path);
        return error.context("the folder's index was damaged and has been removed; start again");
    }
    error.context(format!("cannot use the index {}", path.display()))
}

/// The file of a run, in any folder that has been listed before.
pub fn find_anywhere(id: &str) -> Option<PathBuf> {
    database::all().find_map(|(database, folder)| {
        Catalog { folder, database: database.into(), loaded: Mutex::default() }.find(id)
    })
}
