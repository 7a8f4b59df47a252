//! The catalog's SQLite file. It is only a cache, and can be removed at any time.

use std::{
    ffi::OsStr,
    fs::{self, DirBuilder},
    hash::{DefaultHasher, Hash, Hasher},
    os::unix::{ffi::OsStrExt, fs::DirBuilderExt},
    path::{Path, PathBuf},
    time::Duration,
};

use rusqlite::{Connection, ErrorCode, OpenFlags};

/// Summaries are stored in the layout of this build, so each version has files of its own.
const ENDING: &str = concat!("-", env!("CARGO_PKG_VERSION"), "-1.sqlite");

/// A file that holds no profile has one row without a `started`. `named_start` is empty unless the
/// extension has named the file.
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS folder (path BLOB PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT, named_start BLOB, path BLOB, ordinal INTEGER,
        inode INTEGER, stamp INTEGER, is_damaged INTEGER, started INTEGER, run TEXT, command TEXT, body BLOB);
    CREATE UNIQUE INDEX IF NOT EXISTS by_file ON entries (named_start, path, ordinal, inode, stamp, is_damaged);
    CREATE INDEX IF NOT EXISTS by_start ON entries (started);
    CREATE INDEX IF NOT EXISTS by_run ON entries (run);
    CREATE INDEX IF NOT EXISTS by_command ON entries (command) WHERE command IS NOT NULL;";

fn cache_folder() -> Option<PathBuf> {
    let named =
        std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(named.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("xhprof/index"))
}

/// Where there is no cache folder to write to, it lasts as long as the process.
pub fn open(folder: &Path) -> rusqlite::Result<Connection> {
    let on_disk = || {
        let (cache, mut hasher) = (cache_folder()?, DefaultHasher::new());
        DirBuilder::new().recursive(true).mode(0o700).create(&cache).ok()?;
        folder.hash(&mut hasher);
        let path = cache.join(format!("{:016x}{ENDING}", hasher.finish()));
        if !path.exists() {
            remove_those_of_lost_folders();
        }
        let open = || prepare(Connection::open(&path)?, folder);
        open()
            .or_else(|error| {
                if is_broken(&error) {
                    remove(&path);
                    open()
                } else {
                    Err(error)
                }
            })
            .ok()
    };
    on_disk().map_or_else(|| prepare(Connection::open_in_memory()?, folder), Ok)
}

pub fn is_broken(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt))
}

fn prepare(database: Connection, folder: &Path) -> rusqlite::Result<Connection> {
    database.busy_timeout(Duration::from_secs(30))?;
    database.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -65536",
    )?;
    database.execute_batch(SCHEMA)?;
    database.execute("INSERT OR IGNORE INTO folder VALUES (?)", [folder.as_os_str().as_bytes()])?;
    Ok(database)
}

pub fn remove(path: &Path) {
    for ending in ["sqlite", "sqlite-wal", "sqlite-shm"] {
        let _ = fs::remove_file(path.with_extension(ending));
    }
}

/// Every one in the cache, with its folder.
pub fn all() -> impl Iterator<Item = (Connection, PathBuf)> {
    let files = cache_folder().into_iter().flat_map(fs::read_dir).flatten().flatten();
    files.filter(|file| file.file_name().as_bytes().ends_with(ENDING.as_bytes())).filter_map(
        |file| {
            let database =
                Connection::open_with_flags(file.path(), OpenFlags::SQLITE_OPEN_READ_WRITE).ok()?;
            let folder: Vec<u8> =
                database.query_one("SELECT path FROM folder", [], |row| row.get(0)).ok()?;
            Some((database, OsStr::from_bytes(&folder).into()))
        },
    )
}

fn remove_those_of_lost_folders() {
    for (database, _) in all().filter(|(_, folder)| folder.try_exists().is_ok_and(|exists| !exists))
    {
        let path = database.path().map(PathBuf::from);
        drop(database);
        path.inspect(|path| remove(path));
    }
}
