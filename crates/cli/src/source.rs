//! A function's source beside the costs of its lines.
//!
//! A profile may come from anywhere, and source holds secrets. So only PHP files and templates below
//! the folder that the user has named are ever read.

use std::{
    fs::{self, File},
    io::Read,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

use anyhow::{Context, ensure};
use bstr::ByteSlice;
use xhprof_profile::{Function, Run};

const EXTENSIONS: [&str; 8] =
    ["php", "phtml", "inc", "module", "install", "theme", "engine", "twig"];
const MAX_BYTES: u64 = 16 << 20;
/// Shown around each line that has a cost.
const CONTEXT: u32 = 2;
const MAX_LINE_CHARS: usize = 200;

#[derive(Clone, Debug)]
pub struct SourceFolder(PathBuf);

/// Why a file is not shown. It ends a sentence that starts with the file.
pub type Withheld = &'static str;

impl SourceFolder {
    pub fn new(path: &Path) -> anyhow::Result<Self> {
        let folder = path
            .canonicalize()
            .with_context(|| format!("cannot read the folder {}", path.display()))?;
        ensure!(folder.is_dir(), "{} is not a folder", path.display());
        Ok(Self(folder))
    }

    /// The working folder, unless another is named.
    pub fn named_or_here(named: Option<&Path>) -> anyhow::Result<Option<Self>> {
        named.map_or_else(|| Ok(Self::new(Path::new(".")).ok()), |path| Self::new(path).map(Some))
    }

    pub fn read(&self, function: &Function, run: &Run) -> Result<SourceFile, Withheld> {
        const MISSING: Withheld = "is not on this machine";
        let named = function.file.as_deref().ok_or(MISSING)?;
        let path =
            self.0.join(std::ffi::OsStr::from_bytes(named)).canonicalize().or(Err(MISSING))?;
        if !path.starts_with(&self.0) {
            return Err("is outside the folder of --source");
        }
        let facts = fs::metadata(&path).or(Err(MISSING))?;
        if !facts.is_file()
            || !path.extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own == *known))
        {
            return Err("is not named as a PHP file or a template is");
        }
        if facts.len() > MAX_BYTES {
            return Err("is larger than 16 MiB");
        }
        let started = UNIX_EPOCH.checked_add(Duration::from_micros(run.started_us));
        if facts.modified().ok() > started {
            return Err("has changed since the run");
        }
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|mut file| file.read_to_end(&mut bytes))
            .or(Err("cannot be read"))?;
        Ok(SourceFile::new(&bytes))
    }
}

pub struct SourceFile(Vec<String>);

impl SourceFile {
    /// PHP ends a line at a lone carriage return too.
    fn new(bytes: &[u8]) -> Self {
        let text = bytes.to_str_lossy();
        let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
        Self(
            lines
                .map(|line| {
                    line.replace('\t', "    ").trim_end().chars().take(MAX_LINE_CHARS).collect()
                })
                .collect(),
        )
    }

    pub fn line(&self, number: u32) -> Option<&str> {
        self.0.get((number as usize).checked_sub(1)?).map(String::as_str)
    }

    /// The numbers of the function's first line, and of those near the ones with a cost.
    pub fn around(&self, function: &Function, with_cost: impl Iterator<Item = u32>) -> Vec<u32> {
        let near = |number: u32| {
            number.saturating_sub(CONTEXT).max(function.line)..=number.saturating_add(CONTEXT)
        };
        let mut numbers: Vec<u32> =
            with_cost.filter(|&number| number > 0).flat_map(near).chain([function.line]).collect();
        numbers.retain(|&number| self.line(number).is_some());
        numbers
    }
}

/// One line of a function, with or without a cost.
#[derive(Clone, Debug, serde::Serialize)]
pub struct ListedLine {
    /// Zero stands for the lines that are not known.
    pub number: u32,
    pub text: Option<String>,
}

/// The lines to show of a function, in order, and why they have no text.
pub fn list(
    folder: Option<&SourceFolder>,
    function: &Function,
    run: &Run,
    with_cost: &[u32],
) -> (Vec<ListedLine>, Option<Withheld>) {
    let file =
        folder.map_or(Err("is shown only with --source"), |folder| folder.read(function, run));
    let mut numbers = with_cost.to_vec();
    numbers.extend(file.iter().flat_map(|file| file.around(function, with_cost.iter().copied())));
    numbers.sort_unstable();
    numbers.dedup();
    let text = |number| Some(file.as_ref().ok()?.line(number)?.to_owned());
    (
        numbers.into_iter().map(|number| ListedLine { number, text: text(number) }).collect(),
        file.err(),
    )
}
