//! Where profiles usually are, and which files of a folder to read.

use std::{
    fs,
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};
use xhprof_analysis::selection::Period;
use xhprof_profile::store::{self, checkpoint};

/// The extension's own default, and the package's. `$XHPROF_FOLDER` replaces both.
pub fn usual() -> Vec<PathBuf> {
    match std::env::var_os("XHPROF_FOLDER").filter(|folder| !folder.is_empty()) {
        Some(folder) => vec![folder.into()],
        None => [store::private_dir(&store::temporary_dir()), "/var/lib/xhprof".into()]
            .into_iter()
            .filter(|folder| fs::read_dir(folder).is_ok())
            .collect(),
    }
}

/// The part of a file's name that is its run's start, if the extension has named it.
pub fn named_start(path: &Path) -> Option<&[u8]> {
    let name = path.file_name()?.as_encoded_bytes();
    store::is_file_name(name).then(|| name.split(|&byte| byte == b'-').next())?
}

pub fn named_starts(period: Period) -> RangeInclusive<String> {
    let (from, to) = period.microseconds().into_inner();
    store::name_start(from)..=store::name_start(to)
}

/// The files below a folder, in no order. Hidden ones such as half-written profiles are left out,
/// but for the checkpoints of killed processes. So are those whose names rule them out of `period`.
pub fn walk(folder: &Path, period: Period) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    let starts = named_starts(period);
    let is_wanted = move |entry: &DirEntry| {
        let range = starts.start().as_bytes()..=starts.end().as_bytes();
        named_start(entry.file_name().as_ref()).is_none_or(|start| range.contains(&start))
            // Reading a named pipe could wait for ever.
            && (entry.file_type().is_file() || entry.path().is_file())
    };
    let is_shown = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    // These come first, so that one which is moved up meanwhile is not missed.
    let with_orphans = |entry: walkdir::Result<DirEntry>| {
        let folder =
            entry.as_ref().ok().filter(|entry| entry.file_type().is_dir() || entry.depth() == 0);
        let orphans = folder.map(|folder| {
            let all = WalkDir::new(folder.path().join(checkpoint::FOLDER)).max_depth(1).into_iter();
            all.flatten()
                .filter(|entry| checkpoint::is_orphan(entry.path()))
                .map(Ok)
                .collect::<Vec<_>>()
        });
        orphans.into_iter().flatten().chain([entry])
    };
    let entries = WalkDir::new(folder).into_iter().filter_entry(is_shown).flat_map(with_orphans);
    entries.filter(move |entry| entry.as_ref().map_or(true, &is_wanted))
}

/// The same by name.
pub fn list(folder: &Path, period: Period) -> Vec<walkdir::Result<PathBuf>> {
    let mut files: Vec<_> =
        walk(folder, period).map(|entry| entry.map(DirEntry::into_path)).collect();
    files.sort_by(|a, b| {
        a.as_ref()
            .ok()
            .map(|path| path.as_os_str())
            .cmp(&b.as_ref().ok().map(|path| path.as_os_str()))
    });
    files
}

/// The checkpoints of the processes that are running. A pool or a command may have a folder of its own.
pub fn running(folder: &Path) -> Vec<PathBuf> {
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    let mut homes = vec![folder.to_owned()];
    if !folder.ends_with(store::AUTO_FOLDER) {
        let below = entries(folder.into())
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        homes.extend(below.flat_map(|entry| [entry.path().join(store::AUTO_FOLDER), entry.path()]));
    }
    (homes.into_iter().flat_map(|home| entries(home.join(checkpoint::FOLDER))))
        .map(|entry| entry.path())
        .filter(|path| is_running(path))
        .collect()
}

pub fn is_running(path: &Path) -> bool {
    checkpoint::final_path(path).is_some() && checkpoint::is_running(path)
}
