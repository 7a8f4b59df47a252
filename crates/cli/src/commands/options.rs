//! Options that several commands share.

use anyhow::ensure;
use xhprof_analysis::units;
use xhprof_profile::{Metric, Metrics, Mode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ModeName {
    Hierarchical,
    Sampled,
}

impl From<ModeName> for Mode {
    fn from(name: ModeName) -> Self {
        match name {
            ModeName::Hierarchical => Self::Hierarchical,
            ModeName::Sampled => Self::Sampled,
        }
    }
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum MetricName {
    #[value(alias = "time", alias = "wt")]
    Wall,
    Cpu,
    #[value(alias = "mu")]
    Memory,
    #[value(alias = "pmu")]
    Peak,
    #[value(alias = "ct")]
    Calls,
    Allocated,
    Live,
    #[value(alias = "peak_live")]
    PeakLive,
}

impl From<MetricName> for Metric {
    fn from(name: MetricName) -> Self {
        match name {
            MetricName::Wall => Self::Wall,
            MetricName::Cpu => Self::Cpu,
            MetricName::Memory => Self::Memory,
            MetricName::Peak => Self::Peak,
            MetricName::Calls => Self::Calls,
            MetricName::Allocated => Self::Allocated,
            MetricName::Live => Self::Live,
            MetricName::PeakLive => Self::PeakLive,
        }
    }
}

/// The metric that was asked for, which must have been measured, or else the usual one.
pub fn measured_metric(asked: Option<MetricName>, measured: Metrics) -> anyhow::Result<Metric> {
    let metric = asked.map_or(measured.primary(), Metric::from);
    ensure!(measured.contains(metric), units::not_measured(metric));
    Ok(metric)
}

pub fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or("expected a number from 0 to 100")
}

/// Zero means all, and so does no number where a program reads the output.
pub fn row_limit(asked: Option<usize>, is_json: bool, usual: usize) -> usize {
    match asked {
        None if !is_json => usual,
        None | Some(0) => usize::MAX,
        Some(rows) => rows,
    }
}
