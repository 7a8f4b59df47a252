//! A set of runs, as a query string names it.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
    time::Duration,
};

use axum::http::StatusCode;
use hashbrown::HashSet;
use serde::Deserialize;
use xhprof_analysis::{
    MixedModes, Sum, Summer,
    selection::{Class, Period, Selection, commoner_mode, count_modes, is_typical},
    traffic::Band,
};
use xhprof_profile::{Mode, Profile, quantity};

use super::{
    index::{Index, Snapshot},
    refusal::Refusal,
};
use crate::{catalog::Listing, import, page::Source, read_ahead};

/// Of a larger selection the newest are merged, and the page says so.
const MAX_MERGED: usize = 1000;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Search {
    /// Separated by commas.
    ids: Option<String>,
    except: Option<String>,
    /// Words that must all occur.
    q: String,
    route: Option<String>,
    status: Option<String>,
    kind: Option<Class>,
    mode: Option<Mode>,
    /// Milliseconds since the Unix epoch, both inclusive.
    from: Option<u64>,
    to: Option<u64>,
    /// A time as it was typed.
    slower: Option<String>,
    /// Of the runs that meet all else.
    band: Option<Band>,
}

impl Search {
    pub fn parse(query: &str) -> Result<Self, Refusal> {
        serde_urlencoded::from_str(query).map_err(|_| Refusal::bad_address())
    }

    fn ids(&self) -> Vec<&str> {
        self.ids.iter().flat_map(|ids| ids.split(',')).collect()
    }

    fn period(&self) -> Period {
        Period { from: self.from, to: self.to }
    }

    pub fn snapshot(&self, index: &Index) -> Result<Arc<Snapshot>, Refusal> {
        index
            .snapshot(&self.ids(), self.period())
            .map_err(|error| Refusal::internal(format!("{error:#}")))
    }

    fn selection(&self) -> Result<Selection, Refusal> {
        let time = |text| quantity::duration(text, Some(Duration::from_millis(1)));
        let slower = self.slower.as_deref().map(time).transpose().map_err(Refusal::bad_request)?;
        let statuses: Result<_, _> = self.status.iter().map(|status| status.parse()).collect();
        Ok(Selection {
            mode: self.mode,
            statuses: statuses.map_err(Refusal::bad_request)?,
            class: self.kind,
            period: self.period(),
            slower_than: slower.map(|time| time.as_nanos().try_into().unwrap_or(i64::MAX)),
            ..Selection::default()
        })
    }

    /// The newest first. A child process is found only by its id.
    pub fn rows<'a>(&self, snapshot: &'a Snapshot) -> Result<Vec<&'a Listing>, Refusal> {
        let (selection, ids) = (self.selection()?, HashSet::<&str>::from_iter(self.ids()));
        let except: HashSet<&str> = self.except.iter().flat_map(|ids| ids.split(',')).collect();
        let is_named = |row: &&Listing| ids.is_empty() || ids.contains(row.id.as_str());
        let words = self.q.to_lowercase();
        let words: Vec<&str> = words.split_whitespace().collect();
        let has_words = |row: &Listing| words.iter().all(|word| row.entry.has_word(word));
        let mut rows: Vec<_> = (snapshot.rows.iter())
            .flat_map(|row| if is_named(&row) { std::slice::from_ref(row) } else { &row.children })
            .filter(is_named)
            .filter(|row| selection.admits(row.run(), row.mode(), row.totals.latency))
            .filter(|row| !except.contains(row.id.as_str()))
            .filter(|row| self.route.as_ref().is_none_or(|route| *route == row.route))
            .filter(|row| row.processes().any(has_words))
            .collect();
        if let Some(band) = self.band {
            let requests: Vec<_> = rows.iter().filter_map(|row| row.request()).collect();
            let picked: HashSet<&str> = band.pick(&requests).iter().map(|one| one.id).collect();
            rows.retain(|row| picked.contains(row.id.as_str()));
        }
        Ok(rows)
    }

    /// The runs to read, which are at least one.
    pub fn choose<'a>(&self, snapshot: &'a Snapshot) -> Result<Chosen<'a>, Refusal> {
        let (rows, damaged): (Vec<_>, Vec<_>) =
            self.rows(snapshot)?.into_iter().partition(|row| row.is_readable());
        if rows.is_empty() {
            return Err(nothing(damaged.first().and_then(|row| row.entry.summary.clone().err())));
        }
        let is_partial = self.ids().len() != rows.len() && !snapshot.is_complete;
        let (band, is_slow_only) = (self.band, self.slower.is_some());
        let are_outliers = is_slow_only || matches!(band, Some(Band::Slowest));
        Ok(Chosen { snapshot, rows, matched: 0, other_mode: 0, is_partial, band, are_outliers })
    }
}

fn nothing(cause: Option<String>) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, cause.as_deref().unwrap_or("no run matches"))
}

pub struct Chosen<'a> {
    snapshot: &'a Snapshot,
    /// The newest first.
    pub rows: Vec<&'a Listing>,
    /// How many runs of its mode the selection holds, merged or not.
    matched: usize,
    other_mode: usize,
    /// More of its runs may be waiting for the index.
    is_partial: bool,
    band: Option<Band>,
    /// They were picked for being slow.
    pub are_outliers: bool,
}

impl Chosen<'_> {
    /// No run may be on both sides. Those that are count as the baseline, unless the other side has no more.
    pub fn apart(mut before: Self, mut after: Self) -> Result<[Self; 2], Refusal> {
        let ids = |side: &Self| side.rows.iter().map(|row| row.id.clone()).collect::<HashSet<_>>();
        let (old, new) = (ids(&before), ids(&after));
        match new.is_subset(&old) {
            true => before.rows.retain(|row| !new.contains(&row.id)),
            false => after.rows.retain(|row| !old.contains(&row.id)),
        }
        match before.rows.is_empty() {
            true => Err(nothing(Some("both sides are the same runs; add or pick others".into()))),
            false => Ok([before, after]),
        }
    }

    pub fn modes(&self) -> [usize; 2] {
        count_modes(self.rows.iter().filter_map(|row| row.mode()))
    }

    /// Keeps the runs that are merged: the newest of this mode, or else of the commoner.
    pub fn of_one_mode(mut self, mode: Option<Mode>) -> Self {
        let (mode, all) = (mode.unwrap_or(commoner_mode(self.modes())), self.rows.len());
        self.rows.retain(|row| row.mode() == Some(mode));
        (self.matched, self.other_mode) = (self.rows.len(), all - self.rows.len());
        self.newest()
    }

    pub fn newest(mut self) -> Self {
        self.rows.truncate(MAX_MERGED);
        self
    }

    /// Fails if none can be read.
    pub fn for_each(
        &self,
        folder: &Path,
        mut visit: impl FnMut(Profile) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let (mut is_any_read, mut failure) = (false, None);
        let rows = &self.rows;
        read_ahead::try_for_each(
            rows.len() > 1,
            || read(folder, rows),
            |profile| {
                match profile {
                    Ok(profile) => is_any_read = visit(profile).map(|()| true)?,
                    // The cap on `auto/` may remove a file at any moment.
                    Err(error) => failure = Some(error.to_string()),
                }
                Ok::<_, Refusal>(())
            },
        )?;
        if is_any_read { Ok(()) } else { Err(nothing(failure)) }
    }

    /// `visit` sees each process.
    pub fn sum(
        &self,
        folder: &Path,
        mut visit: impl FnMut(&Profile) -> Result<(), MixedModes>,
    ) -> Result<Sum, Refusal> {
        let mut summer = Summer::default();
        self.for_each(folder, |profile| {
            // A command that has processes of both modes goes by its main one.
            if Some(profile.mode) == self.rows[0].mode() {
                visit(&profile).and_then(|()| summer.add(profile)).map_err(Refusal::bad_request)?;
            }
            Ok(())
        })?;
        summer.finish().ok_or_else(|| nothing(None))
    }

    pub fn source(&self, sum: &Sum) -> Source {
        let (newest, oldest) = (self.rows[0], self.rows[self.rows.len() - 1]);
        let only = (self.rows.len() == 1).then_some(newest);
        let has_one_route = self.rows.iter().all(|row| row.route == newest.route);
        let is_peer = |row: &Listing| {
            (&row.route, row.mode()) == (&newest.route, newest.mode())
                && is_typical(row.run())
                && row.id != newest.id
        };
        Source {
            has_peers: has_one_route && self.snapshot.rows.iter().any(is_peer),
            runs: sum.runs,
            processes: sum.processes,
            matched: self.matched,
            other_mode: self.other_mode,
            band: self.band,
            is_partial: self.is_partial,
            id: only.map(|row| row.id.clone()),
            route: has_one_route.then(|| newest.route.clone()),
            file: only.map(|row| row.entry.place.file.display().to_string()),
            first: oldest.started_ms(),
            last: newest.started_ms(),
        }
    }
}

/// Reads each file once, in the order of their names, as the commands do.
fn read(folder: &Path, rows: &[&Listing]) -> impl Iterator<Item = Result<Profile, import::Error>> {
    let mut files = BTreeMap::<_, BTreeSet<_>>::new();
    for entry in rows.iter().flat_map(|row| row.processes()).map(|row| &row.entry) {
        files.entry(entry.path_in(folder)).or_default().insert(entry.place.ordinal);
    }
    files.into_iter().flat_map(|(path, ordinals)| {
        let (profiles, failure) = match import::open(&path) {
            Ok(profiles) => (Some(profiles), None),
            Err(error) => (None, Some(Err(error))),
        };
        let count = ordinals.len();
        (profiles.into_iter().flatten().enumerate())
            .filter_map(move |(ordinal, profile)| ordinals.contains(&ordinal).then_some(profile))
            .take(count)
            .chain(failure)
    })
}
