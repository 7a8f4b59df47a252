//! Options that several commands share.

use std::path::PathBuf;

use anyhow::{Context, anyhow, bail, ensure};
use bstr::ByteSlice;
use xhprof_profile::{
    Metric, Metrics, Mode, Profile,
    analysis::{Merger, MixedModes},
};

use crate::{
    input::{self, Counts},
    labels, units,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ModeName {
    Hierarchical,
    Sampled,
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
}

impl From<MetricName> for Metric {
    fn from(name: MetricName) -> Self {
        match name {
            MetricName::Wall => Self::Wall,
            MetricName::Cpu => Self::Cpu,
            MetricName::Memory => Self::Memory,
            MetricName::Peak => Self::Peak,
            MetricName::Calls => Self::Calls,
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
pub struct Selection {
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

impl Selection {
    fn includes(&self, profile: &Profile) -> bool {
        let run = &profile.run;
        let has_label = |(name, value): &(String, String)| {
            run.label(name.as_bytes()).is_some_and(|known| known.as_bstr() == value)
        };
        self.mode.is_none_or(|mode| (mode == ModeName::Sampled) == (profile.mode == Mode::Sampled))
            && (self.url.as_ref()).is_none_or(|text| {
                labels::subject(run).is_some_and(|subject| subject.contains(text))
            })
            && self.label.iter().all(has_label)
    }

    /// As [`input::for_each`], for the chosen runs.
    pub fn for_each(
        &self,
        paths: &[PathBuf],
        mut visit: impl FnMut(&std::path::Path, Profile) -> anyhow::Result<()>,
    ) -> anyhow::Result<Counts> {
        let mut runs = 0;
        let all = input::for_each(paths, |path, profile| {
            if !self.includes(&profile) {
                return Ok(());
            }
            runs += 1;
            visit(path, profile)
        })?;
        if runs == 0 {
            bail!("--mode, --url and --label leave none of {}", units::counted(all.runs, "run"));
        }
        Ok(Counts { runs, ..all })
    }

    /// The sum of the chosen runs. A single one comes back as it is, timeline included.
    pub fn merged(
        &self,
        paths: &[PathBuf],
        mut inspect: impl FnMut(&Profile),
    ) -> anyhow::Result<(Profile, Counts)> {
        let mut only = None;
        let mut merger = Merger::default();
        let counts = self.for_each(paths, |_, profile| {
            inspect(&profile);
            if only.is_none() && merger.runs() == 0 {
                only = Some(profile);
                return Ok(());
            }
            let mut waiting = only.take().into_iter().chain([profile]);
            waiting.try_for_each(|profile| merger.add(&profile)).map_err(explain_mixed_modes)
        })?;
        Ok((only.or_else(|| merger.finish()).context("no profiles")?, counts))
    }
}
