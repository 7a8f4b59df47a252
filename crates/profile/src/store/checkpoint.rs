//! What a process that is still running keeps on disk, in case it is killed.
//!
//! A checkpoint lies in `auto/.running/`, under the name that its finished profile will have in
//! `auto/`. Its process holds a lock on `NAME.lock`, which the kernel frees at any kind of death.
//! So a reader needs no process ids, which mean nothing in another container.

use std::{
    fs::{self, File, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::Duration,
};

use rustix::{
    fs::{FlockOperation, Mode, OFlags, flock},
    io::Errno,
};

use super::{
    AUTO_FOLDER, Result, admit, encode_within, failed, file_name, folder::create_like_parent,
    is_file_name, pending::Pending,
};
use crate::{Profile, Run};

pub const FOLDER: &str = ".running";
const LOCK_ENDING: &str = "lock";

fn lock_path(checkpoint: &Path) -> PathBuf {
    checkpoint.with_extension(LOCK_ENDING)
}

fn open_lock(checkpoint: &Path, flags: OFlags) -> io::Result<File> {
    let flags = flags | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(lock_path(checkpoint), flags, Mode::RUSR | Mode::WUSR)?.into())
}

/// Gives the checkpoint's path, and the file that says that the run goes on while it is open.
pub fn begin(run: &Run, output_dir: &Path) -> Result<(PathBuf, File)> {
    let auto = output_dir.join(AUTO_FOLDER);
    let path = auto.join(FOLDER).join(file_name(run));
    let lock = || {
        create_like_parent(&auto, output_dir)?;
        create_like_parent(&auto.join(FOLDER), &auto)?;
        let lock = open_lock(&path, OFlags::RDWR | OFlags::CREATE | OFlags::EXCL)?;
        // It is empty, and every reader has to open it.
        let _ = lock.set_permissions(Permissions::from_mode(0o644));
        flock(&lock, FlockOperation::NonBlockingLockExclusive)?;
        Ok(lock)
    };
    lock().map_err(failed("write", &path)).map(|lock| (path, lock))
}

pub fn write(profile: &Profile, path: &Path, max_bytes: u64) -> Result<()> {
    let write = || Pending::write(&encode_within(profile, max_bytes)?, path)?.publish();
    write().map_err(failed("write", path))
}

pub fn remove(path: &Path) {
    let _ = fs::remove_file(path);
    let _ = fs::remove_file(lock_path(path));
}

/// The name that its profile has once it is finished or adopted. `None` for any other file.
pub fn final_path(path: &Path) -> Option<PathBuf> {
    let (folder, name) = (path.parent()?, path.file_name()?);
    (folder.ends_with(FOLDER) && is_file_name(name.as_encoded_bytes()))
        .then(|| folder.with_file_name(name))
}

/// Ask this before reading the checkpoint. A run that ends in between has removed it by then.
pub fn is_running(path: &Path) -> bool {
    match open_lock(path, OFlags::RDONLY) {
        Ok(lock) => flock(&lock, FlockOperation::NonBlockingLockShared) == Err(Errno::WOULDBLOCK),
        Err(error) => error.kind() != io::ErrorKind::NotFound,
    }
}

/// Whether it is all that is left of its run.
pub fn is_orphan(path: &Path) -> bool {
    !is_running(path) && final_path(path).is_some_and(|finished| !finished.exists())
}

/// Moves the checkpoints of killed processes to `auto/`, and so under its cap.
pub fn adopt_orphans(output_dir: &Path, max_bytes: u64) {
    /// A lock is made a moment before it is taken, and before its checkpoint is written.
    const GRACE: Duration = Duration::from_secs(600);
    let auto = output_dir.join(AUTO_FOLDER);
    for entry in fs::read_dir(auto.join(FOLDER)).into_iter().flatten().flatten() {
        let (path, name) = (entry.path(), entry.file_name());
        let Some(file) = entry.metadata().ok().filter(|_| !is_running(&path)) else { continue };
        let age = file.modified().ok().and_then(|time| time.elapsed().ok());
        if let Some(target) = final_path(&path) {
            let rename = || fs::rename(&path, &target);
            let name = name.to_string_lossy();
            if target.exists() || admit(&auto, &name, file.len(), max_bytes, rename).is_ok() {
                remove(&path);
            }
        } else if path == lock_path(&path) && age.is_some_and(|age| age > GRACE) {
            let _ = fs::remove_file(path);
        }
    }
}
