//! Moves a session's profiles to where the user wants them.

use std::{
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use xhprof_profile::{Profile, Run, file, store};

use super::Session;
use crate::{import, siblings};

pub enum Destination {
    /// Each profile keeps its own name.
    Folder(PathBuf),
    /// The main profile gets this name, and the others one with their id in it.
    File(PathBuf),
}

pub struct Saved {
    pub path: PathBuf,
    pub run: Run,
}

impl Destination {
    /// Fails now, not after the command has run, if nothing can be saved there.
    pub fn new(output: Option<&Path>) -> anyhow::Result<Self> {
        let Some(path) = output else { return Ok(Self::Folder(store::output_dir(Path::new(""))?)) };
        let failed = || format!("cannot save to {}", path.display());
        let destination = if path.is_dir() || path.as_os_str().as_bytes().ends_with(b"/") {
            fs::create_dir_all(path).with_context(failed)?;
            Self::Folder(path.into())
        } else {
            ensure!(path.is_file() || !path.exists(), "{}: it is not a file or folder", failed());
            let is_export =
                path.extension().is_some_and(|ending| ending == "svg" || ending == "html");
            ensure!(
                !is_export,
                "{}: run saves a profile; make this from it with xhprof export",
                failed()
            );
            ensure!(may_replace(path), "{}: it exists and is not a profile", failed());
            Self::File(path.into())
        };
        rustix::fs::access(destination.folder(), rustix::fs::Access::WRITE_OK)
            .map_err(std::io::Error::from)
            .with_context(failed)?;
        Ok(destination)
    }

    pub fn folder(&self) -> &Path {
        match self {
            Self::Folder(folder) => folder,
            Self::File(path) => {
                path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
            }
        }
    }

    pub(super) fn path(&self, run: &Run, is_main: bool) -> PathBuf {
        match self {
            Self::Folder(folder) => folder.join(store::file_name(run)),
            Self::File(path) if is_main => path.clone(),
            Self::File(path) => siblings::path_for(path, &run.id),
        }
    }
}

pub(super) fn read(path: &Path) -> anyhow::Result<Profile> {
    let file = fs::File::open(path).map_err(Into::into);
    let profile = file.and_then(|file| import::read_one(file, import::MAX_BYTES));
    profile.with_context(|| path.display().to_string())
}

/// A rename cannot cross file systems.
pub(super) fn move_to(path: &Path, target: &Path) -> anyhow::Result<()> {
    if fs::rename(path, target).is_err() {
        store::save(&read(path)?, target)?;
        fs::remove_file(path)?;
    }
    Ok(())
}

impl Session {
    /// The main profile, and every saved one with the main one first. That is the longest, or of a
    /// server the longest request.
    pub fn collect(
        &self,
        destination: &Destination,
        moved_early: Vec<PathBuf>,
        is_server: bool,
    ) -> anyhow::Result<Option<(Profile, Vec<Saved>)>> {
        let rank = |profile: &Profile| {
            (
                is_server && profile.run.method.is_some(),
                !only_restarted(profile),
                profile.run.duration_us,
            )
        };
        let mut main: Option<(Profile, usize)> = None;
        let mut saved = Vec::new();
        for path in
            self.saved().into_iter().chain(moved_early.into_iter().filter(|path| path.exists()))
        {
            let profile = read(&path)?;
            saved.push(Saved { path, run: profile.run.clone() });
            if main.as_ref().is_none_or(|(main, _)| rank(&profile) > rank(main)) {
                main = Some((profile, saved.len() - 1));
            }
        }
        let Some((main, position)) = main else { return Ok(None) };
        saved[..=position].rotate_right(1);
        // The requests of `php -S` are runs of their own.
        let is_process = |run: &Run| run.method.is_none();
        let processes = saved.iter().filter(|saved| is_process(&saved.run)).count();
        let command = (is_process(&main.run) && processes > 1).then(|| main.run.id.clone());
        if let Destination::File(path) = destination {
            siblings::remove_children_of(path);
        }
        for (index, Saved { path, run }) in saved.iter_mut().enumerate() {
            let target = destination.path(run, index == 0);
            let joins = is_process(run) && command.is_some() && run.command != command;
            if joins {
                run.command.clone_from(&command);
                store::save(&Profile { run: run.clone(), ..read(path)? }, &target)?;
                fs::remove_file(&*path)?;
            } else {
                move_to(path, &target)?;
            }
            *path = target;
        }
        Ok(Some((main, saved)))
    }
}

/// A slip such as `-o script.php` must not cost the user that file.
fn may_replace(path: &Path) -> bool {
    fs::metadata(path).map_or(true, |file| file.len() == 0)
        || path.as_os_str().as_bytes().ends_with(file::EXTENSION.as_bytes())
        || import::open(path)
            .is_ok_and(|mut profiles| profiles.next().is_some_and(|first| first.is_ok()))
}

/// Composer and its kin start themselves anew without Xdebug, and then only wait.
fn only_restarted(profile: &Profile) -> bool {
    let mut functions = profile.functions.as_slice().iter();
    functions.any(|function| function.name.ends_with(b"XdebugHandler::doRestart"))
}
