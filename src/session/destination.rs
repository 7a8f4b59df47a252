//! Where profiles are saved. Errors are sentences for the user.

use std::{
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::{
        Arc, LazyLock,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use xhprof_profile::{
    Profile,
    store::{self, checkpoint},
};

use crate::{
    engine::{self, KeptOpen, Request, without_file_size_signal},
    settings,
};

/// As it was before any program could change `TMPDIR`.
static TEMPORARY_FOLDER: LazyLock<PathBuf> = LazyLock::new(store::temporary_dir);

/// What `xhprof.output_dir` stands for.
#[derive(Clone)]
pub enum Folder {
    Private,
    /// The program has a say in a path that it has set, or that depends on its working folder. So
    /// `open_basedir` applies to that one.
    Named {
        path: PathBuf,
        is_the_programs: bool,
    },
}

impl Folder {
    pub fn start_request() {
        LazyLock::force(&TEMPORARY_FOLDER);
    }

    pub fn configured(request: Request<'_>) -> Self {
        let path = settings::OUTPUT_DIR.get(request);
        if path.as_os_str().is_empty() {
            return Self::Private;
        }
        let is_the_programs = path.is_relative() || settings::OUTPUT_DIR.is_the_programs(request);
        Self::Named { path: request.absolute(&path), is_the_programs }
    }

    pub fn path(&self) -> PathBuf {
        match self {
            Self::Private => store::private_dir(&TEMPORARY_FOLDER),
            Self::Named { path, .. } => path.clone(),
        }
    }

    fn check(&self, request: Request<'_>, entry: &str) -> Result<(), String> {
        match self {
            Self::Named { path, is_the_programs: true } => check(request, &path.join(entry)),
            _ => Ok(()),
        }
    }

    fn write<T>(&self, write: impl FnOnce(&Path) -> store::Result<T>) -> Result<T, String> {
        let path = self.path();
        if let Self::Private = self {
            store::claim_private_dir(&path).map_err(|error| error.to_string())?;
        }
        harmlessly(|| write(&path))
    }

    pub fn save(&self, request: Request<'_>, profile: &Profile) -> Result<PathBuf, String> {
        let name = store::file_name(&profile.run);
        self.check(request, &name)?;
        self.write(|folder| store::save(profile, &folder.join(&name)).map(|()| folder.join(&name)))
    }
}

/// For an automatic profile. It is read when that starts, so that the program cannot redirect it.
#[derive(Clone)]
pub struct Destination {
    folder: Folder,
    max_bytes: u64,
    checkpoint: Arc<Mutex<Option<Checkpoint>>>,
}

struct Checkpoint {
    path: PathBuf,
    lock: KeptOpen,
}

impl Drop for Checkpoint {
    fn drop(&mut self) {
        if self.lock.is_ours() {
            checkpoint::remove(&self.path);
        }
    }
}

impl Destination {
    pub fn configured(request: Request<'_>) -> Result<Self, String> {
        let folder = Folder::configured(request);
        folder.check(request, store::AUTO_FOLDER)?;
        let max_bytes = settings::AUTO_MAX_SIZE.get(request);
        Ok(Self { folder, max_bytes, checkpoint: Arc::default() })
    }

    pub fn save(&self, profile: &Profile) -> Result<PathBuf, String> {
        let saved = self.folder.write(|folder| {
            self.adopt_orphans(folder);
            store::save_auto(profile, folder, self.max_bytes)
        });
        // Even in the copy of the process that saves for one which a signal is killing.
        self.checkpoint.lock().take().inspect(|done| checkpoint::remove(&done.path));
        saved
    }

    /// A failure is not worth a word: the profile itself may yet be saved, and else says why not.
    pub fn save_checkpoint(&self, profile: &Profile) {
        let mut current = self.checkpoint.lock();
        let begin = || {
            let (path, lock) = (self.folder)
                .write(|folder| {
                    self.adopt_orphans(folder);
                    checkpoint::begin(&profile.run, folder)
                })
                .ok()?;
            let lock = KeptOpen::new(lock).inspect_err(|_| checkpoint::remove(&path)).ok()?;
            Some(Checkpoint { path, lock })
        };
        *current = current.take().or_else(begin);
        if let Some(Checkpoint { path, .. }) = &*current {
            let _ = checkpoint::write(profile, path, self.max_bytes);
        }
    }

    pub fn has_checkpoint(&self) -> bool {
        self.checkpoint.lock().is_some()
    }

    pub fn remove_checkpoint(&self) {
        self.checkpoint.lock().take();
    }

    fn adopt_orphans(&self, folder: &Path) {
        const PAUSE_NS: i64 = 10_000_000_000;
        static NEXT: AtomicI64 = AtomicI64::new(0);
        let now = engine::monotonic_nanoseconds();
        if NEXT
            .fetch_update(Relaxed, Relaxed, |next| (now >= next).then_some(now + PAUSE_NS))
            .is_ok()
        {
            checkpoint::adopt_orphans(folder, self.max_bytes);
        }
    }
}

/// `given` is a file or a folder. Returns the file's path in the same form.
pub fn save_at(request: Request<'_>, profile: &Profile, given: &Path) -> Result<PathBuf, String> {
    let is_folder =
        given.as_os_str().as_bytes().ends_with(b"/") || request.absolute(given).is_dir();
    let path = if is_folder { given.join(store::file_name(&profile.run)) } else { given.into() };
    let absolute = request.absolute(&path);
    check(request, &absolute)?;
    harmlessly(|| store::save(profile, &absolute).map(|()| path))
}

fn check(request: Request<'_>, path: &Path) -> Result<(), String> {
    match request.may_write(path) {
        true => Ok(()),
        false => Err(format!("cannot write {}: open_basedir forbids it", path.display())),
    }
}

fn harmlessly<T>(write: impl FnOnce() -> store::Result<T>) -> Result<T, String> {
    without_file_size_signal(write).map_err(|error| error.to_string())
}
