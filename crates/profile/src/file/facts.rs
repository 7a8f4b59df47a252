//! The file's `run`. `--json` shows it in the same form.

use serde::{Deserialize, Serialize};

use crate::{Collections, End, Fatal, Peak, Reason, Run, Text};

#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct RunFacts {
    id: String,
    started_us: u64,
    duration_us: u64,
    response_us: Option<u64>,
    cpu_us: Option<u64>,
    peak: Option<PeakFacts>,
    memory_limit: Option<u64>,
    gc: Option<Collections>,
    host: Option<Text>,
    pid: Option<u32>,
    parent_pid: Option<u32>,
    command: Option<String>,
    php_version: Option<String>,
    script: Option<Text>,
    method: Option<Text>,
    url: Option<Text>,
    status: Option<i32>,
    labels: Vec<(Text, Text)>,
    reason: Reason,
    rate: f64,
    mode_share: f64,
    part: u32,
    min_duration_us: u64,
    /// It follows from `end`, and is never read but from version 1.
    pub(super) cut_short: bool,
    pub(super) end: EndFacts,
}

#[derive(Serialize, Deserialize)]
struct PeakFacts {
    bytes: i64,
    at_most: Option<i64>,
    inherited: Option<i64>,
    was_reset: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "how", rename_all = "snake_case")]
pub(super) enum EndFacts {
    Unknown,
    Normal,
    Fatal { kind: Fatal, file: Option<Text>, line: u32 },
    Signal { signal: i32 },
    Exec,
    CutShort,
    Flushed,
    Killed,
    Running,
}

impl Default for RunFacts {
    fn default() -> Self {
        Run::default().into()
    }
}

impl From<Run> for RunFacts {
    fn from(run: Run) -> Self {
        Self {
            id: run.id,
            started_us: run.started_us,
            duration_us: run.duration_us,
            response_us: run.response_us,
            cpu_us: run.cpu_us,
            peak: run.peak.map(|Peak { bytes, at_most, inherited, was_reset }| PeakFacts {
                bytes,
                at_most,
                inherited,
                was_reset,
            }),
            memory_limit: run.memory_limit,
            gc: run.gc,
            host: run.host,
            pid: run.pid,
            parent_pid: run.parent_pid,
            command: run.command,
            php_version: run.php_version,
            script: run.script,
            method: run.method,
            url: run.url,
            status: run.status,
            labels: run.labels,
            reason: run.reason,
            rate: run.rate,
            mode_share: run.mode_share,
            part: run.part,
            min_duration_us: run.min_duration_us,
            cut_short: run.end.is_cut_short(),
            end: match run.end {
                End::Unknown => EndFacts::Unknown,
                End::Normal => EndFacts::Normal,
                End::Fatal { kind, file, line } => EndFacts::Fatal { kind, file, line },
                End::Signal(signal) => EndFacts::Signal { signal },
                End::Exec => EndFacts::Exec,
                End::CutShort => EndFacts::CutShort,
                End::Flushed => EndFacts::Flushed,
                End::Killed => EndFacts::Killed,
                End::Running => EndFacts::Running,
            },
        }
    }
}

impl From<RunFacts> for Run {
    fn from(facts: RunFacts) -> Self {
        Self {
            id: facts.id,
            started_us: facts.started_us,
            duration_us: facts.duration_us,
            response_us: facts.response_us,
            cpu_us: facts.cpu_us,
            peak: facts.peak.map(|PeakFacts { bytes, at_most, inherited, was_reset }| Peak {
                bytes,
                at_most,
                inherited,
                was_reset,
            }),
            memory_limit: facts.memory_limit,
            gc: facts.gc,
            host: facts.host,
            pid: facts.pid,
            parent_pid: facts.parent_pid,
            command: facts.command,
            php_version: facts.php_version,
            script: facts.script,
            method: facts.method,
            url: facts.url,
            status: facts.status,
            labels: facts.labels,
            reason: facts.reason,
            rate: facts.rate,
            mode_share: facts.mode_share,
            part: facts.part,
            min_duration_us: facts.min_duration_us,
            end: match facts.end {
                EndFacts::Unknown => End::Unknown,
                EndFacts::Normal => End::Normal,
                EndFacts::Fatal { kind, file, line } => End::Fatal { kind, file, line },
                EndFacts::Signal { signal } => End::Signal(signal),
                EndFacts::Exec => End::Exec,
                EndFacts::CutShort => End::CutShort,
                EndFacts::Flushed => End::Flushed,
                EndFacts::Killed => End::Killed,
                EndFacts::Running => End::Running,
            },
        }
    }
}
