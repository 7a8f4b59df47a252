//! I/O calls by what they ask for.

use std::{cmp::Reverse, collections::BTreeMap};

use hashbrown::HashMap;
use xhprof_profile::{DetailKind, FunctionId, IoCalls, IoKind, Profile, Role, Text, sanitize};

use super::sites::{Issuer, Site, Sites};
use crate::units;

/// All calls with one shape, URL or key. Those that have none go by their builtin and their site.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operation {
    pub kind: IoKind,
    /// `SELECT …`, `GET price:{id}` or `usleep`.
    pub label: Text,
    pub has_detail: bool,
    /// False where the label hides more than values, so that it may stand for different things.
    pub is_one_shape: bool,
    /// False for connects, commits and the like.
    pub is_counted: bool,
    /// One of the builtins that it was sent with.
    pub function: FunctionId,
    pub count: i64,
    /// With its prepares and its fetches.
    pub wall: i64,
    /// How often each HTTP status came. Zero stands for no answer.
    pub statuses: BTreeMap<u16, i64>,
    /// The busiest first.
    pub issuers: Vec<Issuer>,
}

impl Operation {
    /// One that has a shape.
    pub fn is_query(&self) -> bool {
        self.kind == IoKind::Sql && self.has_detail
    }

    /// The calls that wait for transfers tell nothing that those do not.
    pub(crate) fn is_telling(&self) -> bool {
        self.kind != IoKind::Http || self.is_counted
    }

    /// `200`, or `58× 200, 2× no answer`. Empty for other kinds than HTTP.
    pub fn describe_statuses(&self) -> String {
        let describe = |(&status, &count): (&u16, &i64)| {
            let status = if status == 0 { "no answer".into() } else { status.to_string() };
            if self.statuses.len() == 1 {
                status
            } else {
                format!("{}× {status}", units::count(count as f64))
            }
        };
        self.statuses.iter().map(describe).collect::<Vec<_>>().join(", ")
    }
}

/// The most frequent first, then the slowest.
pub fn operations(profile: &Profile) -> Vec<Operation> {
    operations_where(profile, |_| true)
}

pub(crate) fn operations_where(
    profile: &Profile,
    counts: impl Fn(&IoCalls) -> bool,
) -> Vec<Operation> {
    if !profile.io.calls.iter().any(&counts) {
        return Vec::new();
    }
    let sites = Sites::new(profile);
    let mut groups = HashMap::<_, Vec<(&IoCalls, Issuer)>>::new();
    for calls in profile.io.calls.iter().filter(|calls| counts(calls)) {
        let (function, issuer) =
            (&profile.functions[builtin_of(profile, calls)], sites.issuer(calls));
        let what = function.detail_text().ok_or((&function.name, issuer.site));
        groups.entry((calls.key.kind, calls.key.verb, what)).or_default().push((calls, issuer));
    }
    let mut all: Vec<_> = groups.into_values().map(|group| operation(profile, group)).collect();
    all.sort_by(|a, b| {
        let [a, b] =
            [a, b].map(|one| (Reverse((one.count, one.wall)), &one.label, one.issuers[0].site));
        a.cmp(&b)
    });
    all
}

pub(crate) fn builtin_of(profile: &Profile, calls: &IoCalls) -> FunctionId {
    profile.io.frames[calls.key.frame.index()].function
}

pub(crate) fn label(profile: &Profile, calls: &IoCalls) -> Text {
    let (function, verb) = (&profile.functions[builtin_of(profile, calls)], calls.key.verb);
    match (function.detail_text(), verb.is_empty()) {
        (Some(text), true) => text.clone(),
        (Some(text), false) => [verb.as_str().as_bytes(), b" ", text].concat().into(),
        (None, true) => function.name.clone(),
        (None, false) => [verb.as_str().as_bytes(), b" by ", &function.name].concat().into(),
    }
}

fn operation(profile: &Profile, group: Vec<(&IoCalls, Issuer)>) -> Operation {
    let counted = group.iter().find(|(calls, _)| calls.key.role.is_counted());
    let (is_counted, sample) = (counted.is_some(), counted.unwrap_or(&group[0]).0);
    let (id, label) = (builtin_of(profile, sample), label(profile, sample));
    let function = &profile.functions[id];
    let is_one_shape = function.detail.as_ref().is_some_and(|detail| {
        !matches!(detail.kind, DetailKind::Hidden | DetailKind::Overflow)
            && !sanitize::hides_more_than_values(&detail.text)
    });

    let (mut statuses, mut by_site) =
        (BTreeMap::<u16, i64>::new(), HashMap::<Site, Vec<Issuer>>::new());
    for (calls, mut issuer) in group {
        if is_counted && calls.key.role == Role::Preparation {
            (issuer.count, issuer.repeated_by) = (0, None);
        }
        if calls.key.kind == IoKind::Http && is_counted && profile.capture.io {
            let count = statuses.entry(calls.key.status).or_default();
            *count = count.saturating_add(calls.count);
        }
        by_site.entry(issuer.site).or_default().push(issuer);
    }
    let mut issuers: Vec<Issuer> = by_site.into_values().flat_map(join_issuers).collect();
    issuers.sort_by_key(|one| (Reverse((one.count, one.wall)), one.site, one.repeated_by));
    let sum = |of: fn(&Issuer) -> i64| issuers.iter().map(of).fold(0, i64::saturating_add);
    let (count, wall) = (sum(|issuer| issuer.count), sum(|issuer| issuer.wall));
    // A line that only prepares is not where the query is sent.
    issuers.retain(|issuer| issuer.count > 0 || count == 0);
    let (kind, has_detail) = (sample.key.kind, function.detail.is_some());
    Operation {
        kind,
        label,
        has_detail,
        is_one_shape,
        is_counted,
        function: id,
        count,
        wall,
        statuses,
        issuers,
    }
}

/// One for each loop behind a site. Its prepares go to the busiest.
fn join_issuers(mut all: Vec<Issuer>) -> Vec<Issuer> {
    all.sort_by_key(|issuer| Reverse(issuer.count));
    let (busiest, mut joined) = (all[0].repeated_by, HashMap::<_, Issuer>::new());
    for issuer in all {
        let repeated_by =
            if issuer.count == 0 { busiest.or(issuer.repeated_by) } else { issuer.repeated_by };
        let sum = joined.entry(repeated_by).or_insert(Issuer {
            repeated_by,
            count: 0,
            wall: 0,
            ..issuer
        });
        (sum.count, sum.wall) =
            (sum.count.saturating_add(issuer.count), sum.wall.saturating_add(issuer.wall));
    }
    joined.into_values().collect()
}
