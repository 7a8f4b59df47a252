//! Runs a command so that every PHP process in it saves a profile.
//!
//! The settings travel as one more INI folder in `PHP_INI_SCAN_DIR`, which scripts and child
//! processes pass on without knowing.

mod collect;
mod requests;
mod supervise;

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File},
    io::{self, Write},
    os::unix::{ffi::OsStrExt, fs::OpenOptionsExt},
    path::{Path, PathBuf},
    process::{Command, ExitStatus},
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use bstr::ByteSlice;
pub use collect::{Destination, Saved};
pub use requests::{Requests, is_server};
use rustix::{
    fs::{FlockOperation, flock},
    io::{FdFlags, fcntl_setfd},
};
pub use supervise::exit_like;
use xhprof_analysis::selection::Period;
use xhprof_profile::store;

use crate::{
    folders,
    php::{Extension, Php, ini_line},
};

const SCAN_DIR: &str = "PHP_INI_SCAN_DIR";
const INI_FILE: &str = "zz-xhprof-run.ini";
const LOCK_FILE: &str = ".lock";
const PHP_WRAPPER: &str = ".php";

/// One command's private folder, with its settings and the profiles as they arrive.
pub struct Session {
    folder: PathBuf,
    ini_lines: Vec<OsString>,
}

impl Session {
    /// `settings` are `xhprof.*` entries, without that prefix.
    pub fn new(extension: &Extension, settings: &[(&str, String)]) -> anyhow::Result<Self> {
        let parent = store::output_dir(Path::new(""))?;
        ensure!(
            !parent.as_os_str().as_bytes().contains(&b':'),
            "{SCAN_DIR} cannot hold the colon in {}; set TMPDIR to another folder",
            parent.display()
        );
        let folder = (tempfile::Builder::new().prefix("run-").tempdir_in(&parent))
            .with_context(|| format!("cannot create a folder in {}", parent.display()))?;
        let mut ini_lines = vec![ini_line("xhprof.output_dir", folder.path())];
        if let Extension::File(path) = extension {
            ini_lines.push(ini_line("extension", path));
        }
        ini_lines
            .extend(settings.iter().map(|(name, value)| format!("xhprof.{name}={value}").into()));
        let mut text = ini_lines.join("\n".as_ref());
        text.push("\n");
        let path = folder.path().join(INI_FILE);
        fs::write(&path, text.as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { folder: folder.keep(), ini_lines })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn saved(&self) -> Vec<PathBuf> {
        let files = folders::list(&self.folder.join(store::AUTO_FOLDER), Period::default());
        files.into_iter().flatten().collect()
    }

    /// `artisan serve` hides most of its environment from the server that it starts, but lets
    /// `$PHP_BINARY` name that. This one puts the settings back.
    fn php_wrapper(&self, words: &[OsString]) -> Option<PathBuf> {
        words
            .windows(2)
            .find(|pair| Path::new(&pair[0]).ends_with("artisan") && pair[1] == "serve")?;
        let php =
            which::which(std::env::var_os("PHP_BINARY").unwrap_or(Php::used_by(words).program))
                .ok()?;
        let quoted =
            |text: &OsStr| [b"'", &text.as_bytes().replace("'", r"'\''")[..], b"'"].concat();
        let script = [
            format!("#!/bin/sh\n{SCAN_DIR}=").as_bytes(),
            &quoted(&self.scan_dirs()),
            b" exec ",
            &quoted(php.as_os_str()),
            b" \"$@\"\n",
        ]
        .concat();
        let path = self.folder.join(PHP_WRAPPER);
        File::options()
            .write(true)
            .create_new(true)
            .mode(0o700)
            .open(&path)
            .ok()?
            .write_all(&script)
            .ok()?;
        rustix::fs::access(&path, rustix::fs::Access::EXEC_OK).ok().map(|()| path)
    }

    /// Input and output are the command's own.
    pub fn run(&self, words: &[OsString]) -> io::Result<ExitStatus> {
        let mut command = Command::new(&words[0]);
        if Php::named_by(words).is_some_and(|php| php.ignores_ini_files()) {
            command.args(self.ini_lines.iter().flat_map(|line| ["-d".as_ref(), line.as_os_str()]));
        }
        command.args(&words[1..]).env(SCAN_DIR, self.scan_dirs());
        command.envs(self.php_wrapper(words).map(|path| ("PHP_BINARY", path)));

        // Every descendant inherits this lock, so it is free only once all of them are gone.
        let lock = File::create(self.folder.join(LOCK_FILE))?;
        flock(&lock, FlockOperation::LockShared)?;
        fcntl_setfd(&lock, FdFlags::empty())?;
        supervise::wait(command.spawn()?)
    }

    /// An empty entry stands for PHP's built-in folder, and an empty variable for none.
    fn scan_dirs(&self) -> OsString {
        let mut folders = match std::env::var_os(SCAN_DIR) {
            Some(folders) if folders.is_empty() => return self.folder.clone().into(),
            folders => folders.unwrap_or_default(),
        };
        folders.push(":");
        folders.push(&self.folder);
        folders
    }

    /// Whether all that the command started has ended, or does so within `patience`.
    pub fn has_ended(&self, patience: Duration) -> bool {
        let Ok(lock) = File::open(self.folder.join(LOCK_FILE)) else { return true };
        let deadline = Instant::now() + patience;
        while flock(&lock, FlockOperation::NonBlockingLockExclusive).is_err() {
            if Instant::now() >= deadline {
                return false;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        true
    }

    /// Removes the folder. False if it stays, for profiles that are still in it.
    pub fn clean_up(&self) -> bool {
        let auto = self.folder.join(store::AUTO_FOLDER);
        if self.saved().is_empty() {
            let _ = fs::remove_dir_all(auto);
        }
        for file in [INI_FILE, LOCK_FILE, PHP_WRAPPER] {
            let _ = fs::remove_file(self.folder.join(file));
        }
        fs::remove_dir(&self.folder).is_ok()
    }
}
