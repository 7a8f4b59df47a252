//! A file that is written in full before it gets its name.

use std::{
    fs::{self, File, OpenOptions, Permissions},
    io::{self, Write},
    os::{
        fd::AsRawFd,
        unix::fs::{OpenOptionsExt, PermissionsExt},
    },
    path::{Path, PathBuf},
};

use rustix::{
    fs::{AtFlags, CWD, Mode, OFlags},
    io::Errno,
};

use super::new_run_id;

const MODE: u32 = 0o640;

pub(super) struct Pending<'a> {
    bytes: &'a [u8],
    path: &'a Path,
    /// A file without a name leaves nothing behind when its writer is killed.
    unnamed: Option<File>,
}

impl<'a> Pending<'a> {
    pub fn write(bytes: &'a [u8], path: &'a Path) -> io::Result<Self> {
        let mut unnamed = create_unnamed(folder_of(path))?;
        if let Some(file) = &mut unnamed {
            fill(file, bytes)?;
        }
        Ok(Self { bytes, path, unnamed })
    }

    pub fn publish(self) -> io::Result<()> {
        let link = |path| self.unnamed.as_ref().is_some_and(|file| link_unnamed(file, path));
        if link(self.path) {
            return Ok(());
        }
        // Run as root, a rename would replace even /dev/null.
        if fs::symlink_metadata(self.path).is_ok_and(|found| !found.is_file()) {
            return Err(io::Error::other("it is a folder, a link or a device, not a plain file"));
        }
        let temporary: PathBuf = folder_of(self.path).join(format!(".xhprof-{}.tmp", new_run_id()));
        let written = if link(&temporary) { Ok(()) } else { create_named(&temporary, self.bytes) };
        written.and_then(|()| fs::rename(&temporary, self.path)).inspect_err(|_| {
            let _ = fs::remove_file(&temporary);
        })
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn create_named(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fill(&mut OpenOptions::new().write(true).create_new(true).mode(MODE).open(path)?, bytes)
}

fn fill(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    // This undoes the umask. File systems without modes refuse it, which does no harm.
    let _ = file.set_permissions(Permissions::from_mode(MODE));
    file.write_all(bytes)
}

/// `None` on a file system that has no such files, as NFS.
fn create_unnamed(folder: &Path) -> io::Result<Option<File>> {
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    match rustix::fs::open(folder, flags, Mode::from_raw_mode(MODE)) {
        Ok(file) => Ok(Some(file.into())),
        Err(Errno::OPNOTSUPP | Errno::ISDIR) => Ok(None),
        Err(errno) => Err(errno.into()),
    }
}

/// Fails where the name is taken, and in a chroot without `/proc`.
fn link_unnamed(file: &File, path: &Path) -> bool {
    // A thread may have descriptors of its own.
    let source = format!("/proc/thread-self/fd/{}", file.as_raw_fd());
    rustix::fs::linkat(CWD, source, CWD, path, AtFlags::SYMLINK_FOLLOW).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_system_without_unnamed_files_gets_the_same_result() {
        let temp = tempfile::tempdir().unwrap();
        let path = temp.path().join("a");
        Pending { bytes: b"whole", path: &path, unnamed: None }.publish().unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"whole");
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, MODE);
        assert_eq!(fs::read_dir(temp.path()).unwrap().count(), 1);
    }

    #[test]
    fn nothing_shows_before_publishing() {
        let temp = tempfile::tempdir().unwrap();
        let path = temp.path().join("a");
        let _pending = Pending::write(b"whole", &path).unwrap();
        assert_eq!(fs::read_dir(temp.path()).unwrap().count(), 0);
    }
}
