//! The options that say which of the runs in the named files and folders count.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, anyhow, bail};
use hashbrown::HashSet;
use jiff::{Timestamp, ToSpan, Zoned, civil};
use xhprof_analysis::{
    Sum, Summer, latency,
    route::Address,
    selection::{Period, Selection, Status, commoner_mode},
    units,
};
use xhprof_profile::{Mode, Profile, quantity};

use super::options::ModeName;
use crate::{
    catalog::{self, Catalog, Entry, Listing, Place},
    input::{self, Skips},
    siblings, terminal,
};

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Choosing runs")]
pub struct RunOptions {
    /// Only runs since then: 1h, 09:30, 2027-01-04 or "2027-01-04 09:30"
    #[arg(long, value_name = "TIME", value_parser = |text: &str| moment(text, false))]
    since: Option<u64>,

    /// Only runs that started by then
    #[arg(long, value_name = "TIME", value_parser = |text: &str| moment(text, true))]
    until: Option<u64>,

    /// Only runs that took longer until their response, as in 500ms
    #[arg(long, value_name = "TIME", value_parser = length)]
    slower_than: Option<i64>,

    /// Only runs of this route, as `xhprof routes` names it
    #[arg(long)]
    route: Option<String>,

    /// Only runs with one of these: ok, failed, killed, or a code such as 500 or 5xx
    #[arg(long, value_delimiter = ',')]
    status: Vec<Status>,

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

fn length(text: &str) -> anyhow::Result<i64> {
    Ok(quantity::duration(text, None)?.as_nanos().try_into().unwrap_or(i64::MAX))
}

/// Milliseconds since the Unix epoch. A time of day is the last one that has passed, and a date
/// lasts until its `is_end`.
fn moment(text: &str, is_end: bool) -> anyhow::Result<u64> {
    let (text, now) = (text.trim(), Zoned::now());
    let ago = quantity::duration(text.trim_end_matches("ago"), None);
    // A bare number would pass for a time or a date.
    let time = match (
        ago,
        text.parse::<Timestamp>(),
        text.parse::<civil::DateTime>(),
        text.contains([':', '-']),
    ) {
        (Ok(ago), ..) => now.timestamp().saturating_sub(ago)?,
        (_, Ok(exact), ..) => exact,
        (.., Ok(local), true) if is_end && !text.contains(':') => {
            local.end_of_day().to_zoned(now.time_zone().clone())?.timestamp()
        }
        (.., Ok(local), true) => local.to_zoned(now.time_zone().clone())?.timestamp(),
        _ => {
            let time = (["%H:%M", "%H:%M:%S"]
                .iter()
                .find_map(|form| civil::Time::strptime(form, text).ok()))
            .ok_or_else(|| {
                anyhow!("write a time as in 1h, 09:30, 2027-01-04 or \"2027-01-04 09:30\"")
            })?;
            let today = now.with().time(time).build()?;
            if today > now { today.checked_sub(1.day())? } else { today }.timestamp()
        }
    };
    Ok(time.as_millisecond().try_into().unwrap_or(0))
}

impl RunOptions {
    fn selection(&self) -> anyhow::Result<Selection> {
        if self.since.zip(self.until).is_some_and(|(since, until)| since > until) {
            bail!("--since is later than --until");
        }
        Ok(Selection {
            mode: self.mode.map(Into::into),
            subject: self.url.clone(),
            labels: self.label.clone(),
            statuses: self.status.clone(),
            period: Period { from: self.since, to: self.until },
            slower_than: self.slower_than,
            class: None,
        })
    }

    /// For when no run is left.
    pub fn nothing_in(&self, paths: &[PathBuf]) -> anyhow::Error {
        let options = [
            ("--since", self.since.is_some()),
            ("--until", self.until.is_some()),
            ("--slower-than", self.slower_than.is_some()),
            ("--route", self.route.is_some()),
            ("--status", !self.status.is_empty()),
            ("--mode", self.mode.is_some()),
            ("--url", self.url.is_some()),
            ("--label", !self.label.is_empty()),
        ];
        let given: Vec<_> =
            options.iter().filter(|option| option.1).map(|option| option.0).collect();
        let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        match &given[..] {
            [] => anyhow!("no profiles in {}", names.join(", ")),
            _ => anyhow!("no run in {} passes {}", names.join(", "), given.join(" and ")),
        }
    }

    /// Every run of the period, each with the path under which [`input::for_each`] would read it.
    fn entries(paths: &[PathBuf], period: Period) -> anyhow::Result<Vec<(PathBuf, Arc<Entry>)>> {
        let (folders, files): (Vec<_>, Vec<_>) = paths.iter().partition(|path| path.is_dir());
        let mut entries = Vec::new();
        for folder in folders {
            let found = Catalog::updated(folder, period)?.entries(period, usize::MAX)?;
            entries.extend(found.into_iter().map(|entry| (folder.join(&entry.place.file), entry)));
        }
        input::for_each(
            &files,
            period,
            |_| true,
            |path, profile| {
                let place = Place { file: path.into(), ordinal: entries.len() };
                entries.push((path.into(), Entry::of(place, profile).into()));
                Ok(())
            },
        )?;
        Ok(entries)
    }

    /// The chosen runs as a list has them. A folder's files are read only once, and then come from its index.
    pub fn listings(&self, paths: &[PathBuf]) -> anyhow::Result<Vec<Listing>> {
        let selection = self.selection()?;
        let (files, entries): (Vec<_>, Vec<_>) =
            Self::entries(paths, selection.period)?.into_iter().unzip();
        let damaged: Vec<_> = (files.iter().zip(&entries))
            .filter_map(|(file, entry)| Some((file.display(), entry.summary.as_ref().err()?)))
            .collect();
        if let Some((file, cause)) = damaged.first() {
            let count = units::counted(damaged.len(), "unreadable profile");
            terminal::warning(format_args!("skipped {count}, such as {file}: {cause}"));
        }
        let mut rows = Listing::all(&entries);
        rows.retain(|row| {
            row.is_readable()
                && selection.admits(row.run(), row.mode(), row.totals.latency)
                && self.route.as_ref().is_none_or(|route| *route == row.route)
        });
        if rows.is_empty() { Err(self.nothing_in(paths)) } else { Ok(rows) }
    }

    /// As [`input::for_each`], for the chosen runs. It fails if there is none.
    pub fn for_each(
        &self,
        paths: &[PathBuf],
        mut visit: impl FnMut(&Path, Profile) -> anyhow::Result<()>,
    ) -> anyhow::Result<Skips> {
        let selection = self.selection()?;
        // What a path's route is called depends on the other runs. A pipe cannot be read twice.
        let can_reread =
            |path: &&PathBuf| self.route.is_some() && (path.is_dir() || path.is_file());
        let known = Self::entries(
            &Vec::from_iter(paths.iter().filter(can_reread).cloned()),
            selection.period,
        )?;
        let routes = catalog::routes(known.iter().map(|(_, entry)| entry));
        let is_of_route = |address: &Address| {
            self.route.as_ref().is_none_or(|route| routes.is_of(address, route))
        };
        let mut unwanted: HashSet<&Path> = known.iter().map(|(path, _)| &**path).collect();
        for (path, _) in
            known.iter().filter(|(_, entry)| entry.summary.is_err() || is_of_route(&entry.address))
        {
            unwanted.remove(&**path);
        }

        let mut is_any_chosen = false;
        let skips = input::for_each(
            paths,
            selection.period,
            |path| !unwanted.contains(path),
            |path, profile| {
                let is_chosen =
                    selection.admits(&profile.run, Some(profile.mode), latency(&profile))
                        && (self.route.is_none() || is_of_route(&Address::of(&profile.run)));
                is_any_chosen |= is_chosen;
                if is_chosen { visit(path, profile) } else { Ok(()) }
            },
        )?;
        if is_any_chosen { Ok(skips) } else { Err(self.nothing_in(paths)) }
    }

    /// The same, but the file of a command's main process brings those of its children.
    pub fn for_each_process(
        &self,
        paths: &[PathBuf],
        mut visit: impl FnMut(&Path, Profile) -> anyhow::Result<()>,
    ) -> anyhow::Result<Skips> {
        let (mut commands, mut seen, mut children) = (HashSet::new(), HashSet::new(), Vec::new());
        let paths =
            paths.iter().map(|path| input::resolve(path)).collect::<anyhow::Result<Vec<_>>>()?;
        let named: HashSet<&Path> = paths.iter().map(PathBuf::as_path).collect();
        let skips = self.for_each(&paths, |path, profile| {
            let run = &profile.run;
            if run.is_child() {
                seen.insert(run.id.clone());
            } else if run.command.is_some() && named.contains(path) {
                commands.insert(run.id.clone());
                children.extend(siblings::candidates(path));
            }
            visit(path, profile)
        })?;
        input::for_each(
            &children,
            Period::default(),
            |_| true,
            |path, profile| {
                let belongs = profile.run.command.as_ref().is_some_and(|id| commands.contains(id));
                if belongs && seen.insert(profile.run.id.clone()) {
                    visit(path, profile)
                } else {
                    Ok(())
                }
            },
        )?;
        Ok(skips)
    }

    /// Of the mode that has more runs.
    pub fn sum(&self, paths: &[PathBuf]) -> anyhow::Result<(Sum, Skips)> {
        let (mut summers, mut counts) = (<[Summer; 2]>::default(), [0; 2]);
        let skips = self.for_each(paths, |_, profile| {
            counts[profile.mode as usize] += 1;
            Ok(summers[profile.mode as usize].add(profile)?)
        })?;
        let mode = commoner_mode(counts);
        mention_other_mode(mode, counts);
        Ok((std::mem::take(&mut summers[mode as usize]).finish().context("no profiles")?, skips))
    }
}

pub fn mention_other_mode(taken: Mode, counts: [usize; 2]) {
    let runs = |mode: Mode| units::counted(counts[mode as usize], &format!("{} run", mode.name()));
    if let Some(other) =
        Mode::ALL.into_iter().find(|&mode| mode != taken && counts[mode as usize] > 0)
    {
        let (taken, left, name) = (runs(taken), runs(other), other.name());
        terminal::status(format_args!(
            "Using {taken} and leaving out {left}; --mode {name} picks those."
        ));
    }
}
