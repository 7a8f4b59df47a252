//! A set of runs, as a query string names it.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use axum::http::StatusCode;
use hashbrown::HashSet;
use serde::Deserialize;
use xhprof_analysis::{
    MixedModes, Sum, Summer,
    selection::{Class, Outcome, Selection, is_typical},
};
use xhprof_profile::{Mode, Profile};

use super::{index::Snapshot, listing::Listing, refusal::Refusal};
use crate::{import, input, page::Source};

/// Of a larger selection the newest are merged, and the page says so.
const MAX_MERGED: usize = 1000;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Search {
    /// Separated by commas.
    ids: Option<String>,
    except: Option<String>,
    /// Words that must all occur.
    q: String,
    route: Option<String>,
    status: Option<Outcome>,
    kind: Option<Class>,
    mode: Option<Mode>,
    /// Milliseconds since the Unix epoch, both inclusive.
    from: Option<u64>,
    to: Option<u64>,
}

impl Search {
    pub fn parse(query: &str) -> Result<Self, Refusal> {
        serde_urlencoded::from_str(query).map_err(Refusal::bad_request)
    }

    /// The newest first. A child process is found only by its id.
    pub fn rows<'a>(&self, snapshot: &'a Snapshot) -> Vec<&'a Listing> {
        let Self { status: outcome, kind: class, mode, from, to, .. } = *self;
        let selection = Selection { mode, outcome, class, from, to, ..Selection::default() };
        let ids: Option<HashSet<&str>> = self.ids.as_ref().map(|ids| ids.split(',').collect());
        let is_named =
            |row: &&Listing| ids.as_ref().is_none_or(|ids| ids.contains(row.id.as_str()));
        let words = self.q.to_lowercase();
        let words: Vec<&str> = words.split_whitespace().collect();
        let has_words = |row: &Listing| words.iter().all(|word| row.summary.text.contains(word));
        (snapshot.rows.iter())
            .flat_map(|row| if is_named(&row) { std::slice::from_ref(row) } else { &row.children })
            .filter(is_named)
            .filter(|row| selection.admits(row.run(), row.summary.mode))
            .filter(|row| self.except.as_ref() != Some(&row.id))
            .filter(|row| self.route.as_ref().is_none_or(|route| *route == row.route))
            .filter(|row| row.processes().any(has_words))
            .collect()
    }

    /// The runs to read, which are at least one.
    pub fn choose<'a>(&self, snapshot: &'a Snapshot) -> Result<Chosen<'a>, Refusal> {
        let (mut rows, damaged): (Vec<_>, Vec<_>) =
            self.rows(snapshot).into_iter().partition(|row| row.is_readable());
        let matched = rows.len();
        if matched == 0 {
            return Err(nothing(damaged.first().and_then(|row| row.summary.damage.clone())));
        }
        rows.truncate(MAX_MERGED);
        let has_all = self.ids.as_ref().is_some_and(|ids| ids.split(',').count() == matched);
        Ok(Chosen { snapshot, rows, matched, is_partial: !has_all && !snapshot.is_complete })
    }
}

fn nothing(cause: Option<String>) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, cause.as_deref().unwrap_or("no run matches"))
}

pub struct Chosen<'a> {
    snapshot: &'a Snapshot,
    /// The newest first.
    pub rows: Vec<&'a Listing>,
    /// How many runs the selection holds, merged or not.
    matched: usize,
    /// More of its runs may be waiting for the index.
    is_partial: bool,
}

impl Chosen<'_> {
    /// Fails if none can be read.
    pub fn for_each(
        &self,
        folder: &Path,
        mut visit: impl FnMut(Profile) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let (mut is_any_read, mut failure) = (false, None);
        for profile in read(folder, &self.rows) {
            match profile {
                Ok(profile) => is_any_read = visit(profile).map(|()| true)?,
                // The cap on `auto/` may remove a file at any moment.
                Err(error) => failure = Some(error.to_string()),
            }
        }
        if is_any_read { Ok(()) } else { Err(nothing(failure)) }
    }

    /// `visit` sees each process.
    pub fn sum(
        &self,
        folder: &Path,
        mut visit: impl FnMut(&Profile) -> Result<(), MixedModes>,
    ) -> Result<Sum, Refusal> {
        if self.rows.iter().any(|row| row.summary.mode != self.rows[0].summary.mode) {
            return Err(MixedModes.into());
        }
        let mut summer = Summer::default();
        self.for_each(folder, |profile| Ok(visit(&profile).and_then(|()| summer.add(profile))?))?;
        summer.finish().ok_or_else(|| nothing(None))
    }

    pub fn source(&self, sum: &Sum) -> Source {
        let (newest, oldest) = (self.rows[0], self.rows[self.rows.len() - 1]);
        let only = (self.rows.len() == 1).then_some(newest);
        let has_one_route = self.rows.iter().all(|row| row.route == newest.route);
        let is_peer = |row: &Listing| {
            (&row.route, row.summary.mode) == (&newest.route, newest.summary.mode)
                && is_typical(row.run())
                && row.id != newest.id
        };
        Source {
            has_peers: has_one_route && self.snapshot.rows.iter().any(is_peer),
            runs: sum.runs,
            processes: sum.processes,
            matched: self.matched,
            is_partial: self.is_partial,
            id: only.map(|row| row.id.clone()),
            route: has_one_route.then(|| newest.route.clone()),
            file: only.map(|row| row.summary.place.file.display().to_string()),
            first: oldest.started_ms(),
            last: newest.started_ms(),
        }
    }
}

impl From<MixedModes> for Refusal {
    fn from(error: MixedModes) -> Self {
        Self::new(StatusCode::CONFLICT, error)
    }
}

/// Reads each file once, in the order of their names, as the commands do.
fn read(folder: &Path, rows: &[&Listing]) -> impl Iterator<Item = Result<Profile, import::Error>> {
    let mut files = BTreeMap::<_, BTreeSet<_>>::new();
    for place in rows.iter().flat_map(|row| row.processes()).map(|row| &row.summary.place) {
        files.entry(folder.join(&place.file)).or_default().insert(place.ordinal);
    }
    files.into_iter().flat_map(|(path, ordinals)| {
        let (profiles, failure) = match input::open(&path) {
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
