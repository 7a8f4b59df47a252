use serde::{Deserialize, Serialize};

use crate::Text;

/// What a recording left out. `None` is unknown, as for another profiler's file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Capture {
    pub builtins: Option<bool>,
    /// The shapes of queries, URLs and keys.
    pub details: Option<bool>,
    /// Every I/O call was counted and timed. Otherwise the profile's I/O is what its tree shows.
    pub io: bool,
    /// The `ignored_functions`, sorted.
    pub ignored: Vec<Text>,
    /// Between samples.
    pub interval_us: Option<u64>,
    pub hooks: Option<Hooks>,
    /// JIT code may have run, and that does not tell its lines.
    pub jit: bool,
    /// Whether opcache was on.
    pub opcache: Option<bool>,
    /// Why the heap was not recorded, though it was asked for.
    pub no_heap: Option<String>,
    /// The tree was made from caller-callee pairs. No file says this, since a file keeps its pairs.
    #[serde(skip)]
    pub has_estimated_paths: bool,
    /// What an importer found that cannot be true.
    pub flaws: Vec<String>,
}

/// How the extension hears of calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hooks {
    Proxy,
    Observer,
    None,
}

impl Hooks {
    pub fn name(self) -> &'static str {
        match self {
            Self::Proxy => "proxy",
            Self::Observer => "observer",
            Self::None => "none",
        }
    }
}
