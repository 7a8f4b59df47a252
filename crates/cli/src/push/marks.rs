//! A folder's memory of which profiles are done with, kept across restarts.
//!
//! The file holds records that end in NUL: the number of evictions accounted for, then paths.

use std::{
    ffi::OsStr,
    fs::{File, Permissions},
    io::{self, Read, Write},
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use hashbrown::HashSet;
use rustix::fs::{FlockOperation, Mode, OFlags, flock};
use tempfile::NamedTempFile;

use crate::terminal;

/// A service may come back as another user of the folder's group.
const MODE: u32 = 0o640;

pub(super) struct Marks {
    folder: PathBuf,
    path: PathBuf,
    /// `None` while a full disk keeps the file behind what is in memory.
    file: Option<File>,
    marked: HashSet<PathBuf>,
    /// Paths in the file whose profiles have since gone.
    stale: usize,
    /// Evictions that took a marked profile, or that were reported as a loss.
    accounted: u64,
    _lock: File,
}

impl Marks {
    /// `evicted` is the cap's count so far, which a first start takes no blame for.
    pub fn open(folder: &Path, sender: &str, evicted: u64) -> io::Result<Self> {
        let lock = lock(&folder.join(format!(".pushed-{sender}.lock")))?;
        let path = folder.join(format!(".pushed-{sender}"));
        let mut text = Vec::new();
        open_or_create(&path)?.read_to_end(&mut text)?;
        let mut records =
            text.split_inclusive(|&byte| byte == 0).filter_map(|r| r.strip_suffix(b"\0"));
        let accounted = records.next().and_then(|count| count.to_str().ok()?.parse().ok());
        let accounted = accounted.unwrap_or(evicted);
        let marked = records.map(|record| OsStr::from_bytes(record).into()).collect();
        let file = unless_full(rewrite(folder, &path, accounted, &marked))?;
        Ok(Self { folder: folder.into(), path, file, marked, stale: 0, accounted, _lock: lock })
    }

    pub fn contains(&self, name: &Path) -> bool {
        self.marked.contains(name)
    }

    pub fn add(&mut self, names: Vec<PathBuf>) -> io::Result<()> {
        if let Some(mut file) = self.file.take() {
            self.file = unless_full(file.write_all(&records(&names)).map(|()| file))?;
        }
        self.marked.extend(names);
        Ok(())
    }

    /// Forgets the profiles that have gone, and returns how many unmarked ones the cap took.
    /// The cap's count is given from just before and just after `present` was listed.
    pub fn count_losses(&mut self, present: &[PathBuf], evicted: [u64; 2]) -> io::Result<u64> {
        let present: HashSet<&PathBuf> = present.iter().collect();
        let before = self.marked.len();
        self.marked.retain(|name| present.contains(name));
        let gone = before - self.marked.len();
        self.stale += gone;
        let explained = self.accounted.saturating_add(gone as u64);
        self.accounted = explained.min(evicted[1]).max(evicted[0]);
        // Stale paths in the file stand for their evictions, unless the count had to be corrected.
        if self.file.is_none() || self.accounted != explained || self.stale > self.marked.len() {
            self.file =
                unless_full(rewrite(&self.folder, &self.path, self.accounted, &self.marked))?;
            self.stale = 0;
        }
        Ok(evicted[0].saturating_sub(explained))
    }
}

/// Sending goes on with a full disk, since it may be what frees the space.
fn unless_full(written: io::Result<File>) -> io::Result<Option<File>> {
    use io::ErrorKind::{QuotaExceeded, StorageFull};
    match written {
        Err(error) if matches!(error.kind(), StorageFull | QuotaExceeded) => {
            terminal::warning("the disk is full, so a restart now would send some profiles again");
            Ok(None)
        }
        written => written.map(Some),
    }
}

/// PHP's user can write to the folder too, so a link there is not followed.
fn open_or_create(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::CREATE | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::from_raw_mode(0o644))?.into())
}

fn lock(path: &Path) -> io::Result<File> {
    let file = open_or_create(path)?;
    match flock(&file, FlockOperation::NonBlockingLockExclusive) {
        Err(rustix::io::Errno::WOULDBLOCK) => {
            Err(io::Error::other("another xhprof push watches it"))
        }
        locked => Ok(locked.map(|()| file)?),
    }
}

fn records<'a>(names: impl IntoIterator<Item = &'a PathBuf>) -> Vec<u8> {
    bstr::concat(names.into_iter().flat_map(|name| [name.as_os_str().as_bytes(), b"\0"]))
}

fn rewrite(
    folder: &Path,
    path: &Path,
    accounted: u64,
    marked: &HashSet<PathBuf>,
) -> io::Result<File> {
    let mut file = NamedTempFile::new_in(folder)?;
    file.as_file().set_permissions(Permissions::from_mode(MODE))?;
    write!(file, "{accounted}\0")?;
    file.write_all(&records(marked))?;
    file.as_file().sync_data()?;
    Ok(file.persist(path)?)
}
