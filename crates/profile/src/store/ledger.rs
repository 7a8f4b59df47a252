//! Keeps a folder within its cap across processes, without listing the folder on each save.
//!
//! The ledger is a file that holds a queue of the folder's profiles and their sizes, oldest first.
//! A save appends to it and evicts from its head, under a lock. Others add and remove files
//! too, so once the queue has turned over it is rebuilt from a listing, outside that lock.

use std::{
    ffi::OsStr,
    fs::{self, File, Permissions},
    io,
    os::unix::{
        ffi::OsStrExt,
        fs::{FileExt, MetadataExt, PermissionsExt},
    },
    path::Path,
    time::{Duration, Instant},
};

use rustix::{
    fs::{FlockOperation, Mode, OFlags, flock},
    io::Errno,
};

use super::{FILE_NAME_PATTERN, folder::hand_over, is_file_name};

const FILE: &str = ".ledger";
const NAME_BYTES: usize = FILE_NAME_PATTERN.len();
const ENTRY_BYTES: usize = NAME_BYTES + 8;
const HEADER_BYTES: usize = 40;

/// A small file still takes a whole block of the disk.
const BLOCK_BYTES: u64 = 4096;
const MIN_SAVES_PER_LISTING: u64 = 256;
/// After the cap is lowered, many saves share the work of reaching it.
const MAX_EVICTIONS_PER_SAVE: usize = 1000;
/// The lock is held for microseconds, so only a stopped process keeps it this long.
const LOCK_PATIENCE: Duration = Duration::from_millis(500);

#[derive(Default)]
struct Header {
    /// The queue is entries `head..tail`.
    head: u64,
    tail: u64,
    bytes: u64,
    evicted: u64,
    /// The folder is listed when `tail` reaches this.
    next_listing: u64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    name: [u8; NAME_BYTES],
    bytes: u64,
}

impl Entry {
    fn new(name: &[u8], size: u64) -> Option<Self> {
        let bytes = size.div_ceil(BLOCK_BYTES).saturating_mul(BLOCK_BYTES);
        Some(Self { name: name.try_into().ok().filter(|_| is_file_name(name))?, bytes })
    }
}

pub(super) struct Ledger<'a> {
    folder: &'a Path,
    file: File,
}

impl<'a> Ledger<'a> {
    pub fn open(folder: &'a Path) -> io::Result<Self> {
        let file = match open(folder, OFlags::RDWR) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => create(folder)?,
            // It is another user's. A new one is filled from a listing.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                fs::remove_file(folder.join(FILE)).map_err(|_| error)?;
                create(folder)?
            }
            result => result?,
        };
        Ok(Self { folder, file })
    }

    /// Makes room for a file, enters it, and lets `publish` give it its name.
    pub fn admit(
        &self,
        name: &str,
        size: u64,
        max_bytes: u64,
        publish: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        let entry = Entry::new(name.as_bytes(), size).ok_or(io::ErrorKind::InvalidInput)?;
        let lock = Lock::wait(&self.file)?;
        let mut header = read_header(&self.file)?;
        self.write_entries(header.tail, std::slice::from_ref(&entry))?;
        header.tail += 1;
        header.bytes = header.bytes.saturating_add(entry.bytes);
        self.evict(&mut header, max_bytes)?;
        // Entered first and named under the lock, no file can escape the cap.
        publish()?;
        drop(lock);
        if header.tail >= header.next_listing {
            // The profile is saved, and the next save tries again.
            let _ = self.rebuild(max_bytes);
        }
        Ok(())
    }

    /// Spares the newest entry, and writes the header.
    fn evict(&self, header: &mut Header, max_bytes: u64) -> io::Result<()> {
        let mut failure = None;
        for _ in 0..MAX_EVICTIONS_PER_SAVE {
            if header.bytes <= max_bytes || header.head + 1 >= header.tail {
                break;
            }
            if let Some(oldest) = self.read_entries(header.head, 1)?.first() {
                match fs::remove_file(self.folder.join(OsStr::from_bytes(&oldest.name))) {
                    Ok(()) => header.evicted = header.evicted.saturating_add(1),
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                    Err(error) => failure = Some(error),
                }
                header.bytes = header.bytes.saturating_sub(oldest.bytes);
            }
            header.head += 1;
        }
        self.write_header(header)?;
        failure.map_or(Ok(()), |error| {
            Err(io::Error::new(error.kind(), format!("an older profile cannot make way: {error}")))
        })
    }

    fn rebuild(&self, max_bytes: u64) -> io::Result<()> {
        let folder = File::open(self.folder)?;
        let Some(_only_rebuilder) = Lock::attempt(&folder)? else { return Ok(()) };
        let before = Lock::wait(&self.file).and_then(|_lock| read_header(&self.file))?;
        if before.tail < before.next_listing {
            return Ok(());
        }
        let mut entries = list(self.folder)?;
        entries.sort_unstable();

        let _lock = Lock::wait(&self.file)?;
        let Header { tail, evicted, .. } = read_header(&self.file)?;
        entries.extend(self.read_entries(before.tail, tail.saturating_sub(before.tail))?);
        entries.sort();
        entries.dedup_by_key(|entry| entry.name);
        // A kill from here on leaves an empty queue, which the next save rebuilds.
        self.write_header(&Header { evicted, ..Header::default() })?;
        self.write_entries(0, &entries)?;
        let tail = entries.len() as u64;
        self.file.set_len(offset(tail))?;
        let bytes = entries.iter().fold(0, |sum, entry| entry.bytes.saturating_add(sum));
        let next_listing = tail + tail.max(MIN_SAVES_PER_LISTING);
        self.evict(&mut Header { head: 0, tail, bytes, evicted, next_listing }, max_bytes)
    }

    fn write_header(&self, header: &Header) -> io::Result<()> {
        let Header { head, tail, bytes, evicted, next_listing } = *header;
        let fields = [head, tail, bytes, evicted, next_listing].map(u64::to_le_bytes);
        self.file.write_all_at(fields.as_flattened(), 0)
    }

    /// Leaves out entries that name no profile, so that a damaged ledger removes nothing else.
    fn read_entries(&self, first: u64, count: u64) -> io::Result<Vec<Entry>> {
        let mut bytes = vec![0; count as usize * ENTRY_BYTES];
        self.file.read_exact_at(&mut bytes, offset(first))?;
        let parse = |entry: &[u8]| {
            let (name, size) = entry.split_last_chunk()?;
            Entry::new(name, u64::from_le_bytes(*size))
        };
        Ok(bytes.chunks(ENTRY_BYTES).filter_map(parse).collect())
    }

    fn write_entries(&self, first: u64, entries: &[Entry]) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(entries.len() * ENTRY_BYTES);
        for entry in entries {
            bytes.extend_from_slice(&entry.name);
            bytes.extend_from_slice(&entry.bytes.to_le_bytes());
        }
        self.file.write_all_at(&bytes, offset(first))
    }
}

pub(super) fn evicted_count(folder: &Path) -> io::Result<u64> {
    match open(folder, OFlags::RDONLY) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(0),
        file => Ok(read_header(&file?)?.evicted),
    }
}

fn create(folder: &Path) -> io::Result<File> {
    let file = match open(folder, OFlags::RDWR | OFlags::CREATE | OFlags::EXCL) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            return open(folder, OFlags::RDWR);
        }
        file => file?,
    };
    let folder = fs::metadata(folder)?;
    hand_over(&file, &folder);
    // Every user who saves here needs it. Only those who merely may look are kept out.
    let others_only_look = folder.mode() & 0o003 == 0o001;
    let _ =
        file.set_permissions(Permissions::from_mode(if others_only_look { 0o664 } else { 0o666 }));
    Ok(file)
}

fn open(folder: &Path, flags: OFlags) -> io::Result<File> {
    let flags = flags | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = rustix::fs::open(folder.join(FILE), flags, Mode::RUSR | Mode::WUSR);
    file.map(File::from).map_err(|errno| io::Error::new(errno.kind(), format!("{FILE}: {errno}")))
}

fn offset(index: u64) -> u64 {
    index.saturating_mul(ENTRY_BYTES as u64).saturating_add(HEADER_BYTES as u64)
}

/// A new or damaged ledger reads as an empty one that is due for a listing.
fn read_header(file: &File) -> io::Result<Header> {
    let mut fields = [[0; 8]; HEADER_BYTES / 8];
    file.read_at(fields.as_flattened_mut(), 0)?;
    let [head, tail, bytes, evicted, next_listing] = fields.map(u64::from_le_bytes);
    let is_sound = head <= tail
        && offset(tail) <= file.metadata()?.len()
        && next_listing <= tail + tail.max(MIN_SAVES_PER_LISTING);
    Ok(if is_sound {
        Header { head, tail, bytes, evicted, next_listing }
    } else {
        Header::default()
    })
}

fn list(folder: &Path) -> io::Result<Vec<Entry>> {
    let profile = |item: io::Result<fs::DirEntry>| {
        let item = item.ok()?;
        let found = item.metadata().ok().filter(fs::Metadata::is_file)?;
        Entry::new(item.file_name().as_bytes(), found.len())
    };
    Ok(fs::read_dir(folder)?.filter_map(profile).collect())
}

/// The kernel releases it when its holder dies.
struct Lock<'a>(&'a File);

impl<'a> Lock<'a> {
    fn attempt(file: &'a File) -> io::Result<Option<Self>> {
        match flock(file, FlockOperation::NonBlockingLockExclusive) {
            Ok(()) => Ok(Some(Self(file))),
            Err(Errno::WOULDBLOCK | Errno::INTR) => Ok(None),
            Err(errno) => Err(errno.into()),
        }
    }

    fn wait(file: &'a File) -> io::Result<Self> {
        let start = Instant::now();
        while start.elapsed() < LOCK_PATIENCE {
            if let Some(lock) = Self::attempt(file)? {
                return Ok(lock);
            }
            std::thread::sleep(Duration::from_micros(fastrand::u64(20..200)));
        }
        Err(io::Error::new(io::ErrorKind::TimedOut, format!("another process holds {FILE}")))
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        let _ = flock(self.0, FlockOperation::Unlock);
    }
}
