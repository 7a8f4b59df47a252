//! What a rule measures in one process. A figure that would be a guess is refused.

use xhprof_profile::{Cost, Heap, IoCalls, Metric, Peak, Profile, Role, inclusive_costs};

use super::{
    evidence,
    rule::{Measure, Rule},
};
use crate::{Bounds, GroupFigures, Totals, io, units};

const NO_PATHS: &str =
    "the profile has only caller-callee pairs for these calls, which cannot tell";
const EARLIER_PEAK: &str = "this memory is only a lower bound, since PHP keeps one peak for the whole \
    process; where earlier work raised that, call memory_reset_peak_usage() before the profile starts";
const HEAP_SAMPLES: &str = "the heap is sampled, and this figure is too near the limit to tell";

pub(super) struct Reading {
    pub bounds: Bounds,
    /// Why the bounds differ.
    pub doubt: Option<String>,
    /// Some function fits the rule.
    pub matched: bool,
}

/// An error says why the profile cannot answer.
pub(super) fn read(rule: &Rule, profile: &Profile) -> Result<Reading, String> {
    if let Some(cause) = evidence::refusal(rule, profile) {
        return Err(cause);
    }
    let functions = profile.functions.as_slice();
    let mut members = Vec::new();
    let bounds = match &rule.subject {
        None => of_the_run(rule.measure, profile)?,
        Some(pattern) => {
            let is_member: Vec<bool> =
                (functions.iter().zip(evidence::with_figures(rule, profile)))
                    .map(|(function, has_figures)| has_figures && pattern.matches(function))
                    .collect();
            members
                .extend(functions.iter().zip(&is_member).filter(|pair| *pair.1).map(|pair| pair.0));
            of_functions(rule, profile, &is_member)?
        }
    };
    let bounds = match rule.measure {
        Measure::Heap(_) => with_margin(bounds.at_least),
        _ => bounds,
    };
    let matched = rule.subject.is_none() || !members.is_empty();
    Ok(match evidence::gap(rule, profile, &members) {
        None => {
            let cause = match rule.measure.io() {
                Some(_) if profile.capture.io => "some I/O was done too deep in the stack, or in too many places, to tell who did it".into(),
                Some(_) => format!("{NO_PATHS} who issued the queries"),
                None if rule.measure.metric().is_of_heap() => HEAP_SAMPLES.into(),
                None => EARLIER_PEAK.into(),
            };
            Reading { bounds, doubt: (!bounds.is_exact()).then_some(cause), matched }
        }
        doubt => Reading { bounds: Bounds { at_most: None, ..bounds }, doubt, matched },
    })
}

/// Three standard deviations, if each sample of the heap stood for as much as one can.
fn with_margin(estimate: i64) -> Bounds {
    let gap = Heap::WIDEST_GAP.max(estimate / Heap::MOST_GAPS) as f64;
    let margin = (3.0 * (gap * (estimate.max(0) as f64 + gap)).sqrt()) as i64;
    Bounds {
        at_least: estimate.saturating_sub(margin).max(0),
        at_most: Some(estimate.saturating_add(margin)),
    }
}

fn of_the_run(measure: Measure, profile: &Profile) -> Result<Bounds, String> {
    let totals = Totals::new(profile);
    let bounds = match measure {
        Measure::Memory => totals
            .peak_memory
            .or(totals.net_memory.map(|net| Bounds { at_least: net, at_most: None })),
        Measure::Count(kind) => totals.count(kind).or(totals.calls.map(|_| 0)).map(Bounds::exactly),
        Measure::Time(part) => {
            Some(Bounds::exactly(totals.split.map_or(0, |split| split.time(part))))
        }
        _ => totals.of(measure.metric()).map(Bounds::exactly),
    };
    bounds.ok_or_else(|| units::not_measured(measure.metric()))
}

fn of_functions(rule: &Rule, profile: &Profile, members: &[bool]) -> Result<Bounds, String> {
    let metric = rule.measure.metric();
    let is_recorded_io = evidence::is_recorded_io(rule, profile);
    if !profile.metrics.contains(metric) && !is_recorded_io {
        return Err(units::not_measured(metric));
    }
    if !members.contains(&true) && !is_recorded_io {
        return Ok(Bounds::exactly(0));
    }
    if let Some(kind) = rule.measure.io() {
        // While transfers run, the program's own time is in the calls that wait for them.
        let amount = |calls: &IoCalls| match rule.measure {
            Measure::Count(_) => io::count(calls, kind),
            _ if calls.key.kind == kind && calls.key.role != Role::Transfer => calls.wall,
            _ => 0,
        };
        return Ok(io::within(profile, members, amount));
    }
    let group = GroupFigures::new(profile, members);
    let cost = match rule.is_self || rule.measure == Measure::Calls {
        true => group.figures.own,
        false if group.inclusive_is_exact => group.figures.inclusive,
        false => {
            return Err(format!(
                "{NO_PATHS} whether they nest; name one function, or limit self cost"
            ));
        }
    };
    if metric != Metric::Memory {
        return Ok(Bounds::exactly(cost[metric]));
    }
    Ok(memory(
        cost,
        if rule.is_self { 0 } else { largest_call(profile, members) },
        profile.run.peak,
    ))
}

/// What was taken and freed again shows only in PHP's peak, and only above where that stood.
fn memory(cost: Cost, largest_call: i64, run: Option<Peak>) -> Bounds {
    let ceiling = run.and_then(|peak| peak.at_most);
    let in_one_call = cost[Metric::Peak].max(largest_call);
    // Calls cannot have kept more than the run ever held. Their callers have freed it in between.
    if ceiling.is_some_and(|ceiling| cost[Metric::Memory] > ceiling) {
        return Bounds { at_least: in_one_call.min(ceiling.unwrap_or(0)), at_most: ceiling };
    }
    let at_least = cost[Metric::Memory].max(in_one_call);
    let at_most = run.and_then(|peak| {
        let unless_reset = cost[Metric::Peak].saturating_add(peak.inherited?);
        Some(if peak.was_reset { ceiling? } else { unless_reset.min(ceiling?) }.max(at_least))
    });
    Bounds { at_least, at_most }
}

/// The most that the mean call on any path at or below a member returned with.
fn largest_call(profile: &Profile, members: &[bool]) -> i64 {
    let mut is_inside = vec![false; profile.nodes.len()];
    let mut largest = 0;
    for (index, (node, cost)) in
        profile.nodes.iter().zip(inclusive_costs(&profile.nodes)).enumerate()
    {
        is_inside[index] = is_inside[node.parent.index()] || members[node.function.index()];
        if is_inside[index] && cost[Metric::Calls] > 0 {
            largest = largest.max(cost[Metric::Memory] / cost[Metric::Calls]);
        }
    }
    largest
}
