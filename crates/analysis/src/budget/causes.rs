//! The queries or calls behind a figure that is over its limit.

use hashbrown::HashMap;
use serde::Serialize;
use xhprof_profile::{FunctionId, IoCalls, IoKind, Kind, Metric, Profile};

use super::{
    measure,
    rule::{Measure, Rule},
};
use crate::{
    io::{self, Part, operations_where},
    labels::{self, Place, ShortPaths},
};

const MOST_CAUSES: usize = 3;
/// Of the largest cause.
const LEAST_SHARE: f64 = 0.1;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cause {
    pub what: String,
    /// In the rule's unit.
    pub value: i64,
    /// The same in the baseline, where the rule has one.
    pub baseline: Option<i64>,
    pub place: Option<Place>,
}

/// The largest, or against a baseline those that have grown most. `only` is one match of an `each` rule.
pub(super) fn causes(
    rule: &Rule,
    profile: &Profile,
    only: Option<FunctionId>,
    baseline: Option<&Profile>,
) -> Vec<Cause> {
    let mut causes = all(rule, profile, only);
    if let Some(baseline) = baseline {
        let mut earlier = HashMap::<_, i64>::new();
        for Cause { what, value, place, .. } in all(rule, baseline, None) {
            // An edit moves lines, and a checkout folders.
            *earlier.entry((what, file_name(place.as_ref()))).or_default() += value;
        }
        for cause in &mut causes {
            let left =
                earlier.entry((cause.what.clone(), file_name(cause.place.as_ref()))).or_default();
            cause.baseline = Some(cause.value.min(*left));
            *left -= cause.value.min(*left);
        }
    }
    let size = |cause: &Cause| cause.value.saturating_sub(cause.baseline.unwrap_or(0));
    causes.sort_by(|a, b| (size(b), &a.what).cmp(&(size(a), &b.what)));
    // One more query can break a rule.
    let share = if matches!(rule.measure, Measure::Count(_)) { 0.0 } else { LEAST_SHARE };
    let least = causes.first().map_or(0.0, |largest| size(largest) as f64 * share);
    causes
        .into_iter()
        .take_while(|cause| size(cause) as f64 > least.max(0.0))
        .take(MOST_CAUSES)
        .collect()
}

fn file_name(place: Option<&Place>) -> Option<String> {
    Some(place?.file.as_ref()?.rsplit('/').next()?.into())
}

fn all(rule: &Rule, profile: &Profile, only: Option<FunctionId>) -> Vec<Cause> {
    let ids = (0..profile.functions.as_slice().len() as u32).map(FunctionId);
    let members: Vec<bool> = match only.or(rule.subject.is_none().then_some(FunctionId::MAIN)) {
        Some(only) => ids.map(|id| id == only).collect(),
        None => measure::members(rule, profile),
    };
    let paths = ShortPaths::new(&profile.functions);
    match rule.measure {
        Measure::Count(_) | Measure::Time(_) if rule.measure.io().is_some() => {
            in_io(rule, profile, &members, &paths)
        }
        Measure::Wall if !rule.is_self && profile.capture.io => {
            [in_io(rule, profile, &members, &paths), in_tree(rule, profile, &members, &paths)]
                .concat()
        }
        _ => in_tree(rule, profile, &members, &paths),
    }
}

fn in_io(rule: &Rule, profile: &Profile, members: &[bool], paths: &ShortPaths) -> Vec<Cause> {
    let is_inside = io::frames_inside(profile, members);
    let is_count = matches!(rule.measure, Measure::Count(_));
    let is_of_kind = |kind: IoKind| rule.measure.io().is_none_or(|wanted| wanted == kind);
    let counts = |calls: &IoCalls| {
        is_of_kind(calls.key.kind) && is_inside[calls.key.frame.index()] == Some(true)
    };
    let mut causes = Vec::new();
    for operation in
        operations_where(profile, counts).iter().filter(|one| one.is_counted || !is_count)
    {
        causes.extend(operation.issuers.iter().map(|issuer| Cause {
            what: operation.label.to_string(),
            value: if is_count { issuer.count } else { issuer.wall },
            baseline: None,
            place: Some(issuer.place(profile, paths)),
        }));
    }
    causes
}

/// Self costs by function. A builtin, and a function whose calls are limited, goes by its caller too.
fn in_tree(rule: &Rule, profile: &Profile, members: &[bool], paths: &ShortPaths) -> Vec<Cause> {
    let (nodes, metric) = (&profile.nodes, rule.measure.metric());
    let limits_calls = rule.measure == Measure::Calls && rule.subject.is_some();
    let has_io_apart = rule.measure.io().is_none()
        && metric == Metric::Wall
        && !rule.is_self
        && profile.capture.io;
    let functions = profile.functions.as_slice();
    let is_own: Vec<bool> = functions.iter().map(|function| function.is_application()).collect();
    // For each node: whether it counts, and its nearest caller with a file, and in the application.
    let mut states = vec![(false, None, None); nodes.len()];
    let mut sums = HashMap::<(FunctionId, Option<FunctionId>), i64>::new();
    for (index, node) in nodes.iter().enumerate() {
        let (id, function) = (node.function, &functions[node.function.index()]);
        let (is_below, caller, own_caller) = states[node.parent.index()];
        let is_member = match rule.measure {
            Measure::Time(Part::Template) => function.kind == Kind::Template,
            _ => members[id.index()],
        };
        let with_file = function.file.as_ref().map(|_| id);
        states[index] = (
            is_below || is_member,
            with_file.or(caller),
            is_own[id.index()].then_some(id).or(own_caller),
        );
        let counts = is_member || is_below && !rule.is_self && !limits_calls;
        if counts && !(has_io_apart && function.kind.io().is_some()) {
            let at = with_file.filter(|_| !limits_calls).or(own_caller).or(caller);
            let sum = sums.entry((id, at)).or_default();
            *sum = sum.saturating_add(
                node.cost[if metric == Metric::Memory { Metric::Peak } else { metric }],
            );
        }
    }
    let cause = |((id, at), value): ((FunctionId, Option<FunctionId>), i64)| Cause {
        what: labels::name(&profile.functions[id]),
        value,
        baseline: None,
        place: at.map(|at| {
            let function = &profile.functions[at];
            paths.place(function, if at == id { function.line } else { 0 })
        }),
    };
    sums.into_iter().filter(|&(_, value)| value > 0).map(cause).collect()
}
