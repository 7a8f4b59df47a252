use std::{
    fs::{self, DirBuilder, File, Permissions},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, fchown},
    path::{Path, PathBuf},
};

use rustix::{
    fs::{Mode, OFlags},
    process::{Gid, getegid, geteuid, getgroups},
};

use super::{Result, failed};

/// Automatic profiles go to this subfolder, the only place where the cap removes files.
pub const AUTO_FOLDER: &str = "auto";

pub fn temporary_dir() -> PathBuf {
    Some(std::env::temp_dir()).filter(|temp| temp.is_absolute()).unwrap_or_else(|| "/tmp".into())
}

/// The folder that an empty `xhprof.output_dir` stands for. It may not exist yet.
pub fn private_dir(temporary_dir: &Path) -> PathBuf {
    temporary_dir.join(format!("xhprof-{}", geteuid().as_raw()))
}

/// Makes it ready for use.
pub fn claim_private_dir(path: &Path) -> Result<()> {
    claim(path).map_err(failed("use the private folder", path))
}

/// The `configured` folder as it is or, where that is empty, the private one, made ready for use.
pub fn output_dir(configured: &Path) -> Result<PathBuf> {
    if !configured.as_os_str().is_empty() {
        return Ok(configured.to_owned());
    }
    let path = private_dir(&temporary_dir());
    claim_private_dir(&path).map(|()| path)
}

/// Anyone can guess the name, so what is found there must prove to be ours alone.
fn claim(path: &Path) -> io::Result<()> {
    if create(path, 0o700)? {
        fs::set_permissions(path, Permissions::from_mode(0o700))?;
    }
    let found = fs::symlink_metadata(path)?;
    let fault = if !found.is_dir() {
        "it is a link or a file"
    } else if found.uid() != geteuid().as_raw() {
        "it belongs to another user"
    } else if found.mode() & 0o022 != 0 {
        "other users can write to it"
    } else {
        return Ok(());
    };
    Err(io::Error::other(format!("{fault}; remove it or set xhprof.output_dir")))
}

/// Gives `path` its parent's mode and owners, so that whoever may work in the one may work in the other.
pub(super) fn create_like_parent(path: &Path, parent: &Path) -> io::Result<()> {
    const SETGID: u32 = 0o2000;
    let parent = fs::metadata(parent)?;
    let mode = parent.mode() & 0o3777;
    if !create(path, mode)? {
        return Ok(());
    }
    // The parent's owner could swap the new folder for a link, so it is changed through a handle.
    let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let folder = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    hand_over(&folder, &parent);
    // The kernel clears an inherited setgid bit on any chmod from outside the group.
    if mode & SETGID == 0 || acts_for_group(parent.gid()) {
        folder.set_permissions(Permissions::from_mode(mode))?;
    }
    Ok(())
}

/// Gives what we have made to the owners of its folder, as far as the kernel lets us. Else one save
/// by root, or by another member of the group, would lock the rest out.
pub(super) fn hand_over(made: &File, folder: &fs::Metadata) {
    let owner = geteuid().is_root().then(|| folder.uid());
    let _ = fchown(made, owner, Some(folder.gid()));
}

fn acts_for_group(gid: u32) -> bool {
    let is_wanted = |group: Gid| group.as_raw() == gid;
    geteuid().is_root()
        || is_wanted(getegid())
        || getgroups().is_ok_and(|groups| groups.into_iter().any(is_wanted))
}

/// False where something has that name already.
fn create(path: &Path, mode: u32) -> io::Result<bool> {
    match DirBuilder::new().mode(mode).create(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        result => result.map(|()| true),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_private_folder_is_created_for_its_user_alone() {
        let temp = tempfile::tempdir().unwrap();
        let path = temp.path().join("private");
        claim(&path).unwrap();
        claim(&path).unwrap();
        assert_eq!(fs::metadata(&path).unwrap().mode() & 0o7777, 0o700);
    }

    #[test]
    fn a_planted_folder_is_refused() {
        let temp = tempfile::tempdir().unwrap();
        let refusal = |path: &Path| claim(path).unwrap_err().to_string();
        let link = temp.path().join("link");
        std::os::unix::fs::symlink(temp.path(), &link).unwrap();
        assert!(refusal(&link).contains("a link"));

        fs::set_permissions(temp.path(), Permissions::from_mode(0o777)).unwrap();
        assert!(refusal(temp.path()).contains("other users can write"));

        let foreign = if geteuid().is_root() {
            std::os::unix::fs::chown(temp.path(), Some(65534), None).unwrap();
            temp.path()
        } else {
            Path::new("/")
        };
        assert!(refusal(foreign).contains("another user"));
    }
}
