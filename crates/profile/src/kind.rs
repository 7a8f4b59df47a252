//! What a function and its detail are. The recorder knows, so no reader has to guess.

use serde::{Deserialize, Serialize};

use crate::Text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Another profiler's file does not say whether it is PHP code or a builtin.
    #[default]
    Unknown,
    /// `main()`, `(folded)` or `(truncated)`.
    Marker,
    /// `(other)`: the calls that a recording had no room to tell apart.
    Overflow,
    User,
    Builtin,
    /// The compilation of a file or a string.
    Compile,
    /// A builtin that talks to a database.
    Sql,
    Http,
    Cache,
    /// A builtin that waits for anything else.
    Wait,
    /// An included file's own code.
    File,
    Template,
    Event,
    Job,
    /// A part of the program that the program has named.
    Span,
    /// A run of the garbage collector.
    Gc,
}

impl Kind {
    /// It names a part of the run, and no function.
    pub fn is_section(self) -> bool {
        matches!(
            self,
            Self::File | Self::Template | Self::Event | Self::Job | Self::Span | Self::Gc
        )
    }

    pub fn io(self) -> Option<IoKind> {
        IoKind::ALL.into_iter().find(|&io| self == io.into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IoKind {
    Sql,
    Cache,
    Http,
    Wait,
}

impl IoKind {
    pub const ALL: [Self; 4] = [Self::Sql, Self::Cache, Self::Http, Self::Wait];
}

impl From<IoKind> for Kind {
    fn from(kind: IoKind) -> Self {
        match kind {
            IoKind::Sql => Self::Sql,
            IoKind::Cache => Self::Cache,
            IoKind::Http => Self::Http,
            IoKind::Wait => Self::Wait,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    #[serde(rename = "mysql")]
    MySql,
    Postgres,
    Sqlite,
    Unknown,
}

/// Says by which rules a detail was sanitised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DetailKind {
    Sql(Dialect),
    Url,
    /// A cache's key.
    Key,
    /// It could have been anything, so only `?` is left.
    Hidden,
    /// `(other)`: the recording had no room for more details.
    Overflow,
}

/// What one call of a builtin was about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Detail {
    pub kind: DetailKind,
    /// Already through the sanitiser.
    pub text: Text,
}

/// The name of whatever a recording had no room for.
pub(crate) const OVERFLOW: &str = "(other)";

impl Detail {
    pub fn overflow() -> Self {
        Self { kind: DetailKind::Overflow, text: OVERFLOW.into() }
    }
}
