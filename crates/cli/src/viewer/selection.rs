//! A set of runs, as a query string names it.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use axum::http::StatusCode;
use hashbrown::HashSet;
use serde::Deserialize;
use xhprof_profile::{
    Mode, Profile,
    analysis::{Merger, MixedModes},
};

use super::{index::Snapshot, refusal::Refusal, row::Row};
use crate::{export::Origin, import, input};

/// Of a larger selection the newest are merged, and the page says so.
const MAX_MERGED: usize = 1000;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Selection {
    /// Separated by commas.
    ids: Option<String>,
    except: Option<String>,
    /// Words that must all occur.
    q: String,
    route: Option<String>,
    status: Option<Outcome>,
    kind: Option<Kind>,
    mode: Option<Mode>,
    /// Milliseconds since the Unix epoch, both inclusive.
    from: Option<u64>,
    to: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Ok,
    Failed,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Typical,
    Slow,
    Triggered,
}

impl Selection {
    pub fn parse(query: &str) -> Result<Self, Refusal> {
        serde_urlencoded::from_str(query).map_err(Refusal::bad_request)
    }

    /// The newest first.
    pub fn rows<'a>(&self, snapshot: &'a Snapshot) -> Vec<&'a Row> {
        let ids: Option<HashSet<&str>> = self.ids.as_ref().map(|ids| ids.split(',').collect());
        let words = self.q.to_lowercase();
        let words: Vec<&str> = words.split_whitespace().collect();
        (snapshot.rows.iter())
            .filter(|row| ids.as_ref().is_none_or(|ids| ids.contains(row.id.as_str())))
            .filter(|row| self.admits(row))
            .filter(|row| words.iter().all(|word| row.summary.text.contains(word)))
            .collect()
    }

    fn admits(&self, row: &Row) -> bool {
        let facts = row.facts();
        let is_kind = |kind| match kind {
            Kind::Typical => facts.is_typical(),
            Kind::Slow => facts.reason == xhprof_profile::Reason::Slow,
            Kind::Triggered => facts.reason == xhprof_profile::Reason::Triggered,
        };
        (self.from.unwrap_or(0)..=self.to.unwrap_or(u64::MAX)).contains(&facts.started)
            && self.except.as_ref() != Some(&row.id)
            && self.route.as_ref().is_none_or(|route| *route == row.route)
            && self.status.is_none_or(|status| facts.failed == (status == Outcome::Failed))
            && self.mode.is_none_or(|mode| facts.mode == Some(mode))
            && self.kind.is_none_or(is_kind)
    }

    /// Reads the runs and sums them. `visit` sees each one.
    pub fn load<'a>(
        &self,
        folder: &Path,
        snapshot: &'a Snapshot,
        mut visit: impl FnMut(&Profile) -> Result<(), MixedModes>,
    ) -> Result<Loaded<'a>, Refusal> {
        let (mut rows, damaged): (Vec<_>, Vec<_>) =
            self.rows(snapshot).into_iter().partition(|row| row.is_readable());
        let matched = rows.len();
        rows.truncate(MAX_MERGED);
        let mut failure = damaged.first().and_then(|row| row.summary.damage.clone());
        if rows.iter().any(|row| row.facts().mode != rows[0].facts().mode) {
            return Err(MixedModes.into());
        }

        let (mut only, mut merger, mut origin) = (None, Merger::default(), Origin::default());
        for profile in read(folder, &rows) {
            // The cap on `auto/` may remove a file at any moment.
            let Ok(profile) = profile.map_err(|error| failure = Some(error.to_string())) else {
                continue;
            };
            visit(&profile)?;
            origin.add(&profile);
            match rows.len() {
                1 => only = Some(profile),
                _ => merger.add(&profile)?,
            }
        }
        let profile = only.or_else(|| merger.finish()).ok_or_else(|| {
            Refusal::new(StatusCode::NOT_FOUND, failure.as_deref().unwrap_or("no run matches"))
        })?;
        let has_all = self.ids.as_ref().is_some_and(|ids| ids.split(',').count() == matched);
        Ok(Loaded { profile, rows, origin, matched, is_partial: !has_all && !snapshot.is_complete })
    }
}

pub struct Loaded<'a> {
    pub profile: Profile,
    /// The newest first. There is at least one.
    pub rows: Vec<&'a Row>,
    pub origin: Origin,
    /// How many runs the selection holds, merged or not.
    pub matched: usize,
    /// More of its runs may be waiting for the index.
    pub is_partial: bool,
}

impl From<MixedModes> for Refusal {
    fn from(error: MixedModes) -> Self {
        Self::new(StatusCode::CONFLICT, error)
    }
}

/// Reads each file once, in the order of their names, as the commands do.
fn read(folder: &Path, rows: &[&Row]) -> impl Iterator<Item = Result<Profile, import::Error>> {
    let mut files = BTreeMap::<_, BTreeSet<_>>::new();
    for place in rows.iter().map(|row| &row.summary.place) {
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
