use serde::{Deserialize, Serialize};

use crate::Text;

/// Why a profile was taken. Only `Auto` runs are a fair sample of a server's traffic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The program started it.
    #[default]
    Manual,
    /// `xhprof.auto_start` drew it.
    Auto,
    /// `xhprof.auto_start` drew it, and it was kept for lasting `min_duration_us` or longer.
    Slow,
    /// The request carried a signed token.
    Triggered,
    /// It came from another profiler's file or upload.
    Imported,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum End {
    /// The file does not say.
    #[default]
    Unknown,
    Normal,
    /// The message is never kept, since it can hold anything.
    Fatal {
        kind: Fatal,
        file: Option<Text>,
        line: u32,
    },
    Signal(i32),
    /// `pcntl_exec()` made the process another program.
    Exec,
    /// The program started a profile of its own.
    CutShort,
    /// `xhprof.auto_flush` ended it, and the next part follows.
    Flushed,
    /// It is the last checkpoint of a process that is gone.
    Killed,
    /// The profile was written while the run went on.
    Running,
}

impl End {
    /// The profile ended before the program did.
    pub fn is_cut_short(&self) -> bool {
        !matches!(self, Self::Unknown | Self::Normal | Self::Fatal { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fatal {
    MemoryLimit,
    TimeLimit,
    Exception,
    /// Code did not parse or compile.
    Compile,
    Error,
}

/// The most memory that a run used at once. All figures count from PHP's usage at its start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Peak {
    /// Only a lower bound, unless it equals `at_most`.
    pub bytes: i64,
    pub at_most: Option<i64>,
    /// Where PHP's own peak stood at the start. Growth below that is in no function's figures.
    pub inherited: Option<i64>,
    /// The program called `memory_reset_peak_usage()`.
    pub was_reset: bool,
}

/// The runs of PHP's garbage collector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Collections {
    pub runs: u64,
    /// With the destructors that they ran.
    pub wall_ns: u64,
    /// Arrays and objects.
    pub collected: u64,
}

impl Collections {
    pub fn plus(self, other: Self) -> Self {
        Self {
            runs: self.runs.saturating_add(other.runs),
            wall_ns: self.wall_ns.saturating_add(other.wall_ns),
            collected: self.collected.saturating_add(other.collected),
        }
    }
}

/// Facts about the run that a profile covers.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// 16 hexadecimal digits.
    pub id: String,
    /// Microseconds since the Unix epoch; zero where unknown.
    pub started_us: u64,
    /// Measured wall time. A sampled tree's total is only an estimate of it.
    pub duration_us: u64,
    /// Until `fastcgi_finish_request()`, if the program called it.
    pub response_us: Option<u64>,
    /// That of PHP's thread.
    pub cpu_us: Option<u64>,
    pub peak: Option<Peak>,
    /// In bytes, where the run died at it.
    pub memory_limit: Option<u64>,
    pub gc: Option<Collections>,
    pub host: Option<Text>,
    pub pid: Option<u32>,
    pub parent_pid: Option<u32>,
    /// Where a command has several processes, each has the id of the main one's run here.
    pub command: Option<String>,
    pub php_version: Option<String>,
    /// The script's path, without its arguments.
    pub script: Option<Text>,
    pub method: Option<Text>,
    /// Already through the sanitiser.
    pub url: Option<Text>,
    /// The HTTP status of a request, or the exit status of a command.
    pub status: Option<i32>,
    /// Pairs of name and value. Names are distinct.
    pub labels: Vec<(Text, Text)>,
    pub reason: Reason,
    /// The chance that this run had of being drawn for its mode, above 0 and at most 1.
    pub rate: f64,
    /// The share of all drawn runs that get this mode.
    pub mode_share: f64,
    /// Its number, from 1, where `xhprof.auto_flush` has cut the process. Otherwise zero.
    pub part: u32,
    pub min_duration_us: u64,
    pub end: End,
}

impl Default for Run {
    fn default() -> Self {
        Self {
            id: String::new(),
            started_us: 0,
            duration_us: 0,
            response_us: None,
            cpu_us: None,
            peak: None,
            memory_limit: None,
            gc: None,
            host: None,
            pid: None,
            parent_pid: None,
            command: None,
            php_version: None,
            script: None,
            method: None,
            url: None,
            status: None,
            labels: Vec::new(),
            reason: Reason::default(),
            rate: 1.0,
            mode_share: 1.0,
            part: 0,
            min_duration_us: 0,
            end: End::Unknown,
        }
    }
}

impl Run {
    /// How many requests it stands for, among the runs of both modes.
    pub fn weight(&self) -> f64 {
        self.mode_share / self.rate
    }

    /// A further process of some other run's command.
    pub fn is_child(&self) -> bool {
        self.command.as_ref().is_some_and(|command| *command != self.id)
    }

    pub fn label(&self, name: &[u8]) -> Option<&Text> {
        self.labels.iter().find(|(known, _)| **known == *name).map(|(_, value)| value)
    }

    pub fn set_label(&mut self, name: Text, value: Text) {
        match self.labels.iter_mut().find(|(known, _)| *known == name) {
            Some(label) => label.1 = value,
            None => self.labels.push((name, value)),
        }
    }
}
