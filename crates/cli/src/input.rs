//! Finds and loads the profiles that a command's arguments name.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::bail;
use walkdir::WalkDir;
use xhprof_analysis::units::counted;
use xhprof_profile::Profile;

use crate::{
    import::{self, Profiles},
    terminal,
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

/// The files and lines that were passed over.
#[derive(Debug, Default)]
pub struct Skips {
    pub count: usize,
    first: Vec<String>,
    /// Why the first one that was meant to be a profile cannot be read.
    pub damage: Option<String>,
}

/// Whether it is a profile that cannot be read, and not simply some other file.
pub fn is_damage(path: &Path, error: &import::Error) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_named = |marks: &[&str]| marks.iter().any(|mark| name.contains(mark));
    match error {
        import::Error::Foreign => is_named(&[".xhprof"]),
        import::Error::Empty | import::Error::NoData => is_named(&[".xhprof", ".json"]),
        _ => true,
    }
}

/// Gives each profile to `visit`, one at a time, and fails if there is none.
///
/// A bad file is an error if it was named, and is skipped with a warning if it lay in a folder.
/// A bad line of JSON Lines is always skipped with a warning.
pub fn for_each(
    paths: &[impl AsRef<Path>],
    mut visit: impl FnMut(&Path, Profile) -> anyhow::Result<()>,
) -> anyhow::Result<Skips> {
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
                Err(error) => skips.add(error.to_string(), true),
            }
        }
    }

    let progress = terminal::Progress::new("Reading", files.len());
    let (mut runs, mut flawed) = (0, Vec::new());
    for (path, is_named) in &files {
        let (profiles, failure) = match open(path) {
            Ok(profiles) => (Some(profiles), None),
            Err(error) => (None, Some(Err(error))),
        };
        for profile in profiles.into_iter().flatten().chain(failure) {
            match profile {
                Ok(profile) => {
                    if !profile.capture.flaws.is_empty() {
                        flawed.push(format!(
                            "{}: {}",
                            path.display(),
                            profile.capture.flaws.join("; ")
                        ));
                    }
                    // An error in writing is none of this file's doing.
                    visit(path, profile).map_err(|error| match error.is::<io::Error>() {
                        true => error,
                        false => error.context(path.display().to_string()),
                    })?;
                    runs += 1;
                }
                Err(error) if *is_named && !matches!(error, import::Error::InPart(..)) => {
                    bail!("{}: {error}", path.display());
                }
                Err(error) => {
                    skips.add(format!("{}: {error}", path.display()), is_damage(path, &error))
                }
            }
        }
        progress.advance();
    }
    drop(progress);

    skips.warn();
    if let Some(first) = flawed.first() {
        let runs = counted(flawed.len(), "run");
        terminal::warning(format_args!("impossible figures in {runs}, as in {first}"));
    }
    if runs == 0 {
        let names: Vec<_> = paths.iter().map(|path| path.as_ref().to_string_lossy()).collect();
        bail!("no profiles in {}", names.join(", "));
    }
    Ok(skips)
}

impl Skips {
    fn add(&mut self, cause: String, is_damage: bool) {
        if is_damage {
            self.damage.get_or_insert_with(|| cause.clone());
        }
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
