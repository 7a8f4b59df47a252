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

/// Facts about the run that a profile covers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    /// 16 hexadecimal digits.
    pub id: String,
    /// Microseconds since the Unix epoch; zero where unknown.
    pub started_us: u64,
    /// Measured wall time. A sampled tree's total is only an estimate of it.
    pub duration_us: u64,
    pub host: Option<Text>,
    pub pid: Option<u32>,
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
    /// The chance that this run had of being drawn, above 0 and at most 1.
    pub rate: f64,
    pub min_duration_us: u64,
    /// It ended before the program did: by a signal, or by the program's own enable.
    pub cut_short: bool,
}

impl Default for Run {
    fn default() -> Self {
        Self {
            id: String::new(),
            started_us: 0,
            duration_us: 0,
            host: None,
            pid: None,
            php_version: None,
            script: None,
            method: None,
            url: None,
            status: None,
            labels: Vec::new(),
            reason: Reason::default(),
            rate: 1.0,
            min_duration_us: 0,
            cut_short: false,
        }
    }
}

impl Run {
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
