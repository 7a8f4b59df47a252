//! The lines above every report: what ran, and what it cost in all.

use std::io;

use jiff::{Timestamp, tz::TimeZone};
use xhprof_profile::{Metric, Mode};

use super::Report;
use crate::{
    labels,
    terminal::{BOLD, CAUTION, DIM, Page, printable},
    units,
};

impl Report<'_> {
    pub(super) fn print_summary(&self, page: &mut Page) -> io::Result<()> {
        let run = &self.profile.run;
        let subject = labels::subject(run).unwrap_or_else(|| "Profile".into());
        let subject = printable(page.relative(&subject));
        let facts = self.facts().join(" · ");
        let gap = if facts.is_empty() { "" } else { "  " };
        page.line(format_args!("{BOLD}{subject}{BOLD:#}{gap}{DIM}{}{DIM:#}", printable(facts)))?;
        page.line(self.totals(1))?;
        if self.counts.runs > 1 {
            page.line(format_args!("{DIM}The mean run:{DIM:#} {}", self.totals(self.counts.runs)))?;
        }
        if self.profile.mode == Mode::Sampled && self.figures.total.wall == 0 {
            page.line(format_args!(
                "{CAUTION}No samples:{CAUTION:#} it ended within one interval."
            ))?;
        }
        if run.cut_short {
            page.line(format_args!("{CAUTION}Cut short{CAUTION:#} by a signal, or by the program's own xhprof_enable()."))?;
        }
        Ok(())
    }

    fn facts(&self) -> Vec<String> {
        let run = &self.profile.run;
        let mut facts = Vec::new();
        if self.counts.runs > 1 {
            facts.push(format!("sum of {}", units::counted(self.counts.runs, "run")));
        }
        if self.counts.skipped > 0 {
            facts.push(format!("{} skipped", self.counts.skipped));
        }
        if self.profile.mode == Mode::Sampled {
            facts.push(self.profile.timeline.as_ref().map_or("sampled".into(), |timeline| {
                let interval = timeline.interval_us as f64 * 1000.0;
                let samples = (self.figures.total.wall as f64 / interval).round() as usize;
                format!("{} at {}", units::counted(samples, "sample"), units::duration(interval))
            }));
        }
        facts.extend(run.status.map(|status| format!("status {status}")));
        facts.extend(run.php_version.as_ref().map(|version| format!("PHP {version}")));
        let started =
            i64::try_from(run.started_us).ok().filter(|&time| time > 0 && self.counts.runs == 1);
        if let Some(started) = started.and_then(|time| Timestamp::from_microsecond(time).ok()) {
            facts.push(started.to_zoned(TimeZone::system()).strftime("%F %T").to_string());
        }
        facts.extend(run.labels.iter().map(|(name, value)| format!("{name}={value}")));
        facts
    }

    /// Samples only estimate the time, in steps of their interval, but the run's length is known.
    fn total(&self, metric: Metric) -> f64 {
        match self.profile.run.duration_us {
            measured @ 1.. if self.profile.mode == Mode::Sampled => measured as f64 * 1000.0,
            _ => self.figures.total[metric] as f64,
        }
    }

    /// The totals, divided by `runs`.
    fn totals(&self, runs: usize) -> String {
        let mut totals = Vec::new();
        let mut add =
            |amount: String, name: &str| totals.push(format!("{BOLD}{amount}{BOLD:#} {name}"));
        for metric in [Metric::Wall, Metric::Cpu, Metric::Peak, Metric::Calls] {
            // Peaks of separate runs do not add up to anything.
            let is_peak = metric == Metric::Peak;
            if self.profile.metrics.contains(metric) && (!is_peak || runs == self.counts.runs) {
                let name = if is_peak { "peak memory growth" } else { units::metric_name(metric) };
                add(units::amount(metric, self.total(metric) / runs as f64), name);
            }
        }
        let queries = self.figures.query_count(self.profile) as f64 / runs as f64;
        if queries > 0.0 {
            add(units::count(queries), if queries == 1.0 { "query" } else { "queries" });
        }
        totals.join(" · ")
    }
}
