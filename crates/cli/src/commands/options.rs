//! Options that several commands share.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use hashbrown::HashSet;
use xhprof_analysis::{MixedModes, Sum, Summer, selection, units};
use xhprof_profile::{Metric, Metrics, Mode, Profile};

use crate::{
    input::{self, Skips},
    siblings,
};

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

pub fn explain_mixed_modes(error: MixedModes) -> anyhow::Error {
    anyhow!("{error}; pick one kind with --mode")
}

/// Which of the runs in the named files and folders count.
#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Choosing runs")]
pub struct RunOptions {
    /// Only runs of this mode
    #[arg(long)]
    mode: Option<ModeName>,

    /// Only runs whose method and URL, or script, contain this text
    #[arg(long, value_name = "TEXT")]
    url: Option<String>,

    /// Only runs with this label
    #[arg(long, value_name = "NAME=VALUE", value_parser = label)]
    label: Vec<(String, String)>,
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

impl RunOptions {
    /// As [`input::for_each`], for the chosen runs.
    pub fn for_each(
        &self,
        paths: &[PathBuf],
        mut visit: impl FnMut(&Path, Profile) -> anyhow::Result<()>,
    ) -> anyhow::Result<Skips> {
        let selection = selection::Selection {
            mode: self.mode.map(Into::into),
            subject: self.url.clone(),
            labels: self.label.clone(),
            ..Default::default()
        };
        let (mut all, mut chosen) = (0, 0);
        let skips = input::for_each(paths, |path, profile| {
            all += 1;
            if !selection.admits(&profile.run, Some(profile.mode)) {
                return Ok(());
            }
            chosen += 1;
            visit(path, profile)
        })?;
        if chosen == 0 {
            bail!("--mode, --url and --label leave none of {}", units::counted(all, "run"));
        }
        Ok(skips)
    }

    /// The same, but the file of a command's main process brings those of its children.
    pub fn for_each_process(
        &self,
        paths: &[PathBuf],
        mut visit: impl FnMut(&Path, Profile) -> anyhow::Result<()>,
    ) -> anyhow::Result<Skips> {
        let (mut commands, mut seen, mut children) = (HashSet::new(), HashSet::new(), Vec::new());
        let named: HashSet<&Path> = paths.iter().map(PathBuf::as_path).collect();
        let skips = self.for_each(paths, |path, profile| {
            let run = &profile.run;
            if run.is_child() {
                seen.insert(run.id.clone());
            } else if run.command.is_some() && named.contains(path) {
                commands.insert(run.id.clone());
                children.extend(siblings::candidates(path));
            }
            visit(path, profile)
        })?;
        if !children.is_empty() {
            input::for_each(&children, |path, profile| {
                let belongs = profile.run.command.as_ref().is_some_and(|id| commands.contains(id));
                if belongs && seen.insert(profile.run.id.clone()) {
                    visit(path, profile)
                } else {
                    Ok(())
                }
            })?;
        }
        Ok(skips)
    }

    pub fn sum(&self, paths: &[PathBuf]) -> anyhow::Result<(Sum, Skips)> {
        let mut summer = Summer::default();
        let skips =
            self.for_each(paths, |_, profile| summer.add(profile).map_err(explain_mixed_modes))?;
        Ok((summer.finish().context("no profiles")?, skips))
    }
}
