//! The lines above every report: what ran, and what it cost in all.

use std::io;

use jiff::{Timestamp, tz::TimeZone};
use xhprof_analysis::{Presence, Totals, io::Part, labels, memory, units};
use xhprof_profile::{IoKind, Metric, Mode, Profile};

use super::{Body, Report, heap::NOTABLE_SHOWN};
use crate::terminal::{BOLD, CAUTION, DIM, Page, printable};

impl Report<'_> {
    pub(super) fn print_summary(&self, page: &mut Page) -> io::Result<()> {
        let run = &self.profile.run;
        let subject = labels::subject(run).unwrap_or_else(|| "Profile".into());
        let subject = printable(page.relative(&subject));
        page.title(format_args!("{BOLD}{subject}{BOLD:#}{}", self.split().unwrap_or_default()))?;
        page.line(self.totals(1))?;
        if self.sum.runs > 1 {
            page.line(format_args!("{DIM}The mean run:{DIM:#} {}", self.totals(self.sum.runs)))?;
        }
        let facts = self.facts().join(" · ");
        if !facts.is_empty() {
            page.line(format_args!("{DIM}{}{DIM:#}", printable(facts)))?;
        }
        if self.profile.mode == Mode::Sampled && self.figures.total[Metric::Wall] == 0 {
            page.line(format_args!(
                "{CAUTION}No samples:{CAUTION:#} it ended within one interval."
            ))?;
        }
        if let Some(collections) = memory::collections(self.sum) {
            page.line(format_args!("{CAUTION}{collections}{CAUTION:#}"))?;
        }
        self.print_usage(page)?;
        let is_leak = memory::died_at_limit(self.profile) && self.sum.processes == 1;
        if let Some(how) = labels::early_end(run) {
            let how = printable(page.without_here(&how));
            let which = if self.sum.processes > 1 { "A" } else { "The" };
            match how.strip_prefix("died").filter(|_| is_leak) {
                Some(rest) => page.line(format_args!("{CAUTION}Died{rest}{CAUTION:#}"))?,
                None => page.line(format_args!("{CAUTION}{which} run {how}.{CAUTION:#}"))?,
            }
        }
        if let Some(seen) = Presence::new(self.profile) {
            page.line(format_args!("{CAUTION}{}{CAUTION:#}", printable(seen.sentence())))?;
        }
        let mut holders = memory::notable_holders(self.profile).take(NOTABLE_SHOWN).peekable();
        if matches!(self.body, Body::Top { .. }) && (is_leak || holders.peek().is_some()) {
            if !is_leak {
                page.line("At the end")?;
            }
            self.print_holders(page, holders)?;
        }
        memory::advice(self.profile).map_or(Ok(()), |advice| page.note(advice))
    }

    fn split(&self) -> Option<String> {
        let (wall, split) = self.sum.totals.wall.zip(self.sum.totals.split)?;
        let parts = (Part::ALL.into_iter().zip(split.percents()))
            .filter(|&(part, percent)| part != Part::Wait || percent > 0)
            .map(|(part, percent)| format!("{} {percent}%", part.title()));
        let each = if self.sum.runs > 1 { " a run" } else { "" };
        let time = units::duration(wall as f64 / self.sum.runs as f64);
        Some(format!("   {time}{each}: {}", parts.collect::<Vec<_>>().join(" · ")))
    }

    fn facts(&self) -> Vec<String> {
        let run = &self.profile.run;
        let mut facts = Vec::new();
        if self.sum.runs > 1 {
            facts.push(format!("sum of {}", units::counted(self.sum.runs, "run")));
        }
        if self.sum.processes > self.sum.runs {
            facts.push(format!("{} processes", self.sum.processes));
        }
        if self.skipped > 0 {
            facts.push(format!("{} skipped", self.skipped));
        }
        if self.profile.mode == Mode::Sampled {
            facts.push(self.profile.capture.interval_us.map_or("sampled".into(), |interval_us| {
                let interval = interval_us as f64 * 1000.0;
                let samples = (self.figures.total[Metric::Wall] as f64 / interval).round() as usize;
                format!("{} at {}", units::counted(samples, "sample"), units::duration(interval))
            }));
        }
        if let Some((before, after)) = self.sum.totals.latency.zip(self.sum.totals.after_response())
        {
            let [before, after] =
                [before, after].map(|time| units::duration(time as f64 / self.sum.runs as f64));
            facts.push(format!("{before} until the response, {after} after it"));
        }
        facts.extend((run.part > 0).then(|| format!("part {}", run.part)));
        facts.extend(run.status.map(|status| format!("status {status}")));
        facts.extend(run.php_version.as_ref().map(|version| format!("PHP {version}")));
        let started =
            i64::try_from(run.started_us).ok().filter(|&time| time > 0 && self.sum.runs == 1);
        if let Some(started) = started.and_then(|time| Timestamp::from_microsecond(time).ok()) {
            facts.push(started.to_zoned(TimeZone::system()).strftime("%F %T").to_string());
        }
        facts.extend(run.labels.iter().map(|(name, value)| format!("{name}={value}")));
        facts
    }

    /// The totals, divided by `runs`.
    fn totals(&self, runs: usize) -> String {
        let totals = &self.sum.totals;
        let figure = |metric, value: i64, title: &str| {
            format!("{BOLD}{}{BOLD:#} {title}", units::amount(metric, value as f64 / runs as f64))
        };
        let plain = |metric: Metric| Some(figure(metric, totals.of(metric)?, metric.title()));
        // Peaks of separate runs do not add up to anything.
        let peak = totals.peak_memory.filter(|_| runs == self.sum.runs).map(|peak| {
            let bound = if peak.is_exact() { "" } else { "at least " };
            format!("{bound}{}", figure(Metric::Peak, peak.at_least, "peak memory"))
        });
        let counts = [
            (IoKind::Sql, "query", "queries"),
            (IoKind::Cache, "cache command", "cache commands"),
            (IoKind::Http, "HTTP request", "HTTP requests"),
        ]
        .map(|(kind, one, many)| {
            let count = totals.count(kind).filter(|&count| count > 0)?;
            Some(figure(Metric::Calls, count, if count == runs as i64 { one } else { many }))
        });
        let all = [
            plain(Metric::Wall),
            plain(Metric::Cpu),
            peak,
            plain(Metric::Allocated),
            plain(Metric::Calls),
        ];
        all.into_iter().chain(counts).flatten().collect::<Vec<_>>().join(" · ")
    }
}

/// `GET /cart  200  34.2 ms  12 queries  PHP 55% · SQL 40%  3f9c2a71d04be856`.
pub fn request_line(profile: &Profile) -> String {
    let (run, totals) = (&profile.run, Totals::new(profile));
    let mut parts: Vec<_> =
        totals.split.iter().flat_map(|split| Part::ALL.into_iter().zip(split.percents())).collect();
    parts.retain(|&(_, percent)| percent >= 5);
    parts.sort_by_key(|&(_, percent)| std::cmp::Reverse(percent));
    let parts: Vec<_> =
        parts.iter().map(|(part, percent)| format!("{} {percent}%", part.title())).collect();
    let queries = |count: i64| {
        format!("{} {}", units::count(count as f64), if count == 1 { "query" } else { "queries" })
    };
    let fields = [
        labels::subject(run),
        run.status.map(|status| status.to_string()),
        totals.latency.map(|time| units::duration(time as f64)),
        totals.count(IoKind::Sql).filter(|&count| count > 0).map(queries),
        Some(parts.join(" · ")),
        Some(run.id.clone()),
    ];
    fields.into_iter().flatten().collect::<Vec<_>>().join("  ")
}
