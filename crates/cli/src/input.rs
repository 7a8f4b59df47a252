//! Finds and loads the profiles that a command's arguments name.

use std::{
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use walkdir::DirEntry;
use xhprof_analysis::{selection::Period, units::counted};
use xhprof_profile::{End, Profile, file};

use crate::{
    catalog::{self, Catalog},
    folders,
    import::{self, is_damage, open},
    read_ahead, terminal,
};

/// Skipped files beyond these are only counted.
const SKIPS_NAMED: usize = 3;

/// A path that does not exist may be a run's id, alone or after a folder.
pub fn resolve(path: &Path) -> anyhow::Result<PathBuf> {
    let is_id = |name: &&str| name.len() == 16 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let name = path.file_name().and_then(|name| name.to_str());
    let Some(id) = name.filter(is_id).filter(|_| !path.exists()).map(str::to_ascii_lowercase)
    else {
        return Ok(path.into());
    };
    let named = path.parent().filter(|folder| *folder != Path::new(""));
    let searched = named.map_or_else(folders::usual, |folder| vec![folder.into()]);
    let ending = format!("{id}{}", file::EXTENSION);
    let by_name = |folder: &PathBuf| {
        let files = folders::walk(folder, Period::default()).flatten().map(DirEntry::into_path);
        (folders::running(folder).into_iter().chain(files))
            .find(|path| path.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes()))
    };
    let by_content = |folder: &PathBuf| Catalog::updated(folder, Period::default()).ok()?.find(&id);
    (named.is_none().then(|| catalog::find_anywhere(&id)).flatten())
        .or_else(|| searched.iter().find_map(by_name))
        .or_else(|| searched.iter().find_map(by_content))
        .with_context(|| match named {
            Some(folder) => format!("{} has no run {id}", folder.display()),
            None => {
                format!("no run {id} in the usual folders; name its own, as in /srv/profiles/{id}")
            }
        })
}

/// The files and lines that were passed over.
#[derive(Debug, Default)]
pub struct Skips {
    pub count: usize,
    first: Vec<String>,
    /// Why the first one that was meant to be a profile cannot be read.
    pub damage: Option<String>,
}

/// Gives each profile to `visit`, one at a time.
///
/// A bad file is an error if it was named, and is skipped with a warning if it lay in a folder.
/// Of a folder, only files that may lie in `period` and pass `is_wanted` are read.
/// A bad line of JSON Lines is always skipped with a warning.
pub fn for_each(
    paths: &[impl AsRef<Path>],
    period: Period,
    is_wanted: impl Fn(&Path) -> bool,
    mut visit: impl FnMut(&Path, Profile) -> anyhow::Result<()>,
) -> anyhow::Result<Skips> {
    let mut skips = Skips::default();
    let mut files = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        if !path.is_dir() {
            files.push((resolve(path)?, true));
            continue;
        }
        for entry in folders::list(path, period) {
            match entry {
                Ok(file) => files.extend(is_wanted(&file).then_some((file, false))),
                Err(error) => skips.add(error.to_string(), true),
            }
        }
    }

    let progress = terminal::Progress::new("Reading", files.len());
    let mut flawed = Vec::new();
    let read_all = || {
        let files = files.iter().inspect(|_| progress.advance_by(1));
        files.flat_map(|(path, is_named)| {
            read(path, *is_named).map(move |read| (path, *is_named, read))
        })
    };
    let is_ahead =
        files.len() > 1 && files.iter().all(|(path, is_named)| !is_named || path.is_file());
    read_ahead::try_for_each(is_ahead, read_all, |(path, is_named, read)| match read {
        Ok(profile) => {
            if !profile.capture.flaws.is_empty() {
                flawed.push(format!("{}: {}", path.display(), profile.capture.flaws.join("; ")));
            }
            // An error in writing is none of this file's doing.
            visit(path, profile).map_err(|error| match error.is::<io::Error>() {
                true => error,
                false => error.context(path.display().to_string()),
            })
        }
        Err(error) if is_named && !matches!(error, import::Error::InPart(..)) => {
            bail!("{}: {error}", path.display())
        }
        Err(error) => {
            skips.add(format!("{}: {error}", path.display()), is_damage(path, &error));
            Ok(())
        }
    })?;
    drop(progress);

    skips.warn();
    if let Some(first) = flawed.first() {
        let runs = counted(flawed.len(), "run");
        terminal::warning(format_args!("impossible figures in {runs}, as in {first}"));
    }
    Ok(skips)
}

fn read(path: &Path, is_named: bool) -> impl Iterator<Item = Result<Profile, import::Error>> {
    let is_running = is_named && folders::is_running(path);
    let (profiles, failure) = match open(path) {
        Ok(profiles) => (Some(profiles), None),
        // The cap on `auto/` may remove a file at any moment.
        Err(_) if !is_named && !path.exists() => (None, None),
        Err(error) => (None, Some(Err(error))),
    };
    profiles.into_iter().flatten().chain(failure).map(move |profile| {
        let mut profile = profile?;
        if is_running {
            profile.run.end = End::Running;
        }
        Ok(profile)
    })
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
