//! With `xhprof run -o a.xhprof.json`, child processes are saved as `a.<id>.xhprof.json`.

use std::{
    ffi::OsString,
    fs::{self, File},
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
};

use xhprof_profile::{Run, file};

use crate::import;

fn stem(path: &Path) -> &[u8] {
    let path = path.as_os_str().as_bytes();
    path.strip_suffix(file::EXTENSION.as_bytes()).unwrap_or(path)
}

pub fn path_for(main: &Path, id: &str) -> PathBuf {
    OsString::from_vec([stem(main), b".", id.as_bytes(), file::EXTENSION.as_bytes()].concat())
        .into()
}

/// The files that are named like children of the one at `main`.
pub fn candidates(main: &Path) -> Vec<PathBuf> {
    let folder = main.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let sibling = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let (_, id) = name.strip_suffix(file::EXTENSION)?.rsplit_once('.')?;
        let is_id = id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        Some(path_for(main, id)).filter(|path| is_id && path.ends_with(&name))
    };
    let mut found: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().filter_map(sibling).collect();
    found.sort();
    found
}

/// For a profile that is about to be replaced. Its children would pass for a run of their own.
pub fn remove_children_of(main: &Path) {
    let run = |path: &Path| -> Option<Run> {
        Some(import::read_one(File::open(path).ok()?, import::MAX_BYTES).ok()?.run)
    };
    let candidates = candidates(main);
    let Some(old) = (!candidates.is_empty()).then(|| run(main)).flatten() else { return };
    for path in candidates {
        if run(&path).is_some_and(|child| child.command.as_ref() == Some(&old.id)) {
            let _ = fs::remove_file(path);
        }
    }
}
