//! Where `xhprof.so` is.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};

use super::{
    command::{Php, ini_line},
    info::PhpInfo,
};

const FILE: &str = "xhprof.so";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extension {
    /// PHP's own settings load it.
    Loaded,
    /// This file was seen to load.
    File(PathBuf),
}

/// What a PHP has loaded under the name `xhprof`, with its version.
pub enum Loaded<'a> {
    Nothing,
    Ours(&'a str),
    Namesake(&'a str),
}

impl<'a> Loaded<'a> {
    pub fn by(info: &'a PhpInfo) -> Self {
        let row = |name| info.module_row("xhprof", name);
        let version = row("Version").unwrap_or("unknown");
        match row("Hooks") {
            _ if !info.has_module("xhprof") => Self::Nothing,
            Some(_) => Self::Ours(version),
            None => Self::Namesake(version),
        }
    }
}

/// Where it may lie. Neither file need exist.
pub struct Files {
    pub beside_this_program: Option<PathBuf>,
    pub installed: PathBuf,
}

impl Files {
    pub fn of(info: &PhpInfo) -> Self {
        Self {
            beside_this_program: std::env::current_exe()
                .ok()
                .map(|program| program.with_file_name(FILE)),
            installed: Path::new(info.row("extension_dir").unwrap_or_default()).join(FILE),
        }
    }
}

/// Looks first at what is loaded, then beside this program, then in PHP's extension folder.
pub fn find_extension(php: &Php) -> Result<Extension> {
    let info = PhpInfo::ask(php)?;
    match Loaded::by(&info) {
        Loaded::Ours(_) => return Ok(Extension::Loaded),
        Loaded::Namesake(version) => bail!(
            "this PHP already loads another extension named xhprof, version {version}; \
             remove its `extension=xhprof` line from the files that `php --ini` lists"
        ),
        Loaded::Nothing => {}
    }
    let Files { beside_this_program, installed } = Files::of(&info);
    let files: Vec<PathBuf> = beside_this_program.into_iter().chain([installed]).collect();
    let mut refusal = None;
    for path in files.iter().filter_map(|file| file.canonicalize().ok()) {
        let Err(cause) = try_loading(php, &path) else { return Ok(Extension::File(path)) };
        refusal.get_or_insert(anyhow!(
            "{} does not load into PHP {}: {cause:#}; build it for this PHP, or name another with --php",
            path.display(),
            info.version()
        ));
    }
    let folders: Vec<_> =
        files.iter().filter_map(|file| Some(file.parent()?.to_string_lossy())).collect();
    Err(refusal.unwrap_or_else(|| {
        anyhow!(
            "no {FILE} in {}; install the extension, or put it beside this program",
            folders.join(" or ")
        )
    }))
}

fn try_loading(php: &Php, file: &Path) -> Result<()> {
    let options = vec!["-n".into(), "-d".into(), ini_line("extension", file)];
    let info = PhpInfo::ask(&Php { program: php.program.clone(), options })?;
    match Loaded::by(&info) {
        Loaded::Ours(_) => Ok(()),
        Loaded::Namesake(version) => bail!("it is another project's xhprof, version {version}"),
        Loaded::Nothing => bail!("{}", info.startup_messages.join("; ")),
    }
}
