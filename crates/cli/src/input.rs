//! Finds and loads the profiles that a command's arguments name.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use walkdir::WalkDir;
use xhprof_profile::Profile;

use crate::{
    import::{self, Profiles},
    terminal,
    units::counted,
};

/// Skipped files beyond these are only counted.
const SKIPS_NAMED: usize = 3;

/// The files below a folder, by name, without hidden ones such as half-written profiles.
pub fn list(folder: &Path) -> impl Iterator<Item = walkdir::Result<PathBuf>> {
    WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        })
        .filter(|entry| {
            // Reading a named pipe could wait for ever.
            entry
                .as_ref()
                .map_or(true, |entry| entry.file_type().is_file() || entry.path().is_file())
        })
        .map(|entry| entry.map(walkdir::DirEntry::into_path))
}

/// The profiles in one file. `-` is standard input.
pub fn open(path: &Path) -> Result<Profiles<'static>, import::Error> {
    let input: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    Profiles::new(input, import::MAX_BYTES)
}

/// How many profiles were read, and how many files or lines were passed over.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub runs: usize,
    pub skipped: usize,
}

/// Gives each profile to `visit`, one at a time, and fails if there is none.
///
/// A bad file is an error if it was named, and is skipped with a warning if it lay in a folder.
/// A bad line of JSON Lines is always skipped with a warning.
pub fn for_each(
    paths: &[impl AsRef<Path>],
    mut visit: impl FnMut(&Path, Profile) -> anyhow::Result<()>,
) -> anyhow::Result<Counts> {
    let mut skips = Skips::default();
    let mut files = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        if !path.is_dir() {
            files.push((path.to_owned(), true));
            continue;
        }
        for entry in list(path) {
            match entry {
                Ok(file) => files.push((file, false)),
                Err(error) => skips.add(error.to_string()),
            }
        }
    }

    let progress = terminal::Progress::new("Reading", files.len());
    let mut runs = 0;
    for (path, is_named) in &files {
        let (profiles, failure) = match open(path) {
            Ok(profiles) => (Some(profiles), None),
            Err(error) => (None, Some(Err(error))),
        };
        for profile in profiles.into_iter().flatten().chain(failure) {
            match profile {
                Ok(profile) => {
                    visit(path, profile).with_context(|| path.display().to_string())?;
                    runs += 1;
                }
                Err(error) if *is_named && !matches!(error, import::Error::InLine(..)) => {
                    bail!("{}: {error}", path.display());
                }
                Err(error) => skips.add(format!("{}: {error}", path.display())),
            }
        }
        progress.advance();
    }
    drop(progress);

    skips.warn();
    if runs == 0 {
        let names: Vec<_> = paths.iter().map(|path| path.as_ref().to_string_lossy()).collect();
        bail!("no profiles in {}", names.join(", "));
    }
    Ok(Counts { runs, skipped: skips.count })
}

#[derive(Default)]
struct Skips {
    count: usize,
    first: Vec<String>,
}

impl Skips {
    fn add(&mut self, cause: String) {
        self.count += 1;
        if self.count <= SKIPS_NAMED {
            self.first.push(cause);
        }
    }

    fn warn(&self) {
        for cause in &self.first {
            terminal::warning(format_args!("skipped {cause}"));
        }
        if self.count > self.first.len() {
            let skipped = counted(self.count, "unreadable profile");
            terminal::warning(format_args!("skipped {skipped} in all"));
        }
    }
}
