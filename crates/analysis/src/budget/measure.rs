//! What a rule measures in one process. A figure that would be a guess is refused.

use xhprof_profile::{
    Cost, FunctionId, Heap, IoCalls, Metric, Peak, Profile, Role, inclusive_costs,
};

use super::{
    evidence,
    rule::{Measure, Rule},
};
use crate::{Bounds, Figures, GroupFigures, Totals, io, units};

const NO_PATHS: &str =
    "the profile has only caller-callee pairs for these calls, which cannot tell";
const EARLIER_PEAK: &str = "this memory is only a lower bound, since PHP keeps one peak for the whole \
    process; where earlier work raised that, call memory_reset_peak_usage() before the profile starts";
const HEAP_SAMPLES: &str = "the heap is sampled, and this figure is too near the limit to tell";

#[derive(Clone)]
pub(super) struct Reading {
    /// Where the rule limits each match by itself.
    pub function: Option<FunctionId>,
    pub bounds: Bounds,
    /// Why the bounds differ.
    pub doubt: Option<String>,
    /// Some function fits the rule.
    pub matched: bool,
}

/// For each function, whether the rule is about it.
pub(super) fn members(rule: &Rule, profile: &Profile) -> Vec<bool> {
    let functions = profile.functions.as_slice().iter().zip(evidence::with_figures(rule, profile));
    let fits = |function| rule.subject.as_ref().is_some_and(|pattern| pattern.matches(function));
    functions.map(|(function, has_figures)| has_figures && fits(function)).collect()
}

/// One reading, or one for each match. An error says why the profile cannot answer.
pub(super) fn read(rule: &Rule, profile: &Profile) -> Result<Vec<Reading>, String> {
    if let Some(cause) = evidence::refusal(rule, profile) {
        return Err(cause);
    }
    let is_member = if rule.subject.is_some() { members(rule, profile) } else { Vec::new() };
    let ids = (0..).map(FunctionId).zip(&is_member).filter(|pair| *pair.1).map(|pair| pair.0);
    let members: Vec<_> = ids.clone().map(|id| &profile.functions[id]).collect();
    let matched = rule.subject.is_none() || !members.is_empty();
    let gap = evidence::gap(rule, profile, &members);
    let reading = |function, bounds: Bounds| {
        let bounds =
            if rule.measure.metric().is_of_heap() { with_margin(bounds.at_least) } else { bounds };
        let cause = || match rule.measure.io() {
            Some(_) if profile.capture.io => {
                "some I/O was done too deep in the stack, or in too many places, to tell who did it"
                    .into()
            }
            Some(_) => format!("{NO_PATHS} who issued the queries"),
            None if rule.measure.metric().is_of_heap() => HEAP_SAMPLES.into(),
            None => EARLIER_PEAK.into(),
        };
        match gap.clone() {
            None => Reading { function, bounds, doubt: (!bounds.is_exact()).then(cause), matched },
            doubt => {
                Reading { function, bounds: Bounds { at_most: None, ..bounds }, doubt, matched }
            }
        }
    };
    if rule.subject.is_none() {
        return Ok(vec![reading(None, of_the_run(rule.measure, profile)?)]);
    }
    if !profile.metrics.contains(rule.measure.metric()) && !evidence::is_recorded_io(rule, profile)
    {
        return Err(units::not_measured(rule.measure.metric()));
    }
    if !rule.is_each || !matched {
        return Ok(vec![reading(None, of_functions(rule, profile, &is_member)?)]);
    }
    let each = of_each_function(rule, profile);
    Ok(ids.map(|id| reading(Some(id), each[id.index()])).collect())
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
    if !members.contains(&true) && !evidence::is_recorded_io(rule, profile) {
        return Ok(Bounds::exactly(0));
    }
    if rule.measure.io().is_some() {
        return Ok(io::within(profile, members, |calls| io_amount(rule.measure, calls)));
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
    let largest = || {
        largest_calls(profile)
            .into_iter()
            .zip(members)
            .filter(|pair| *pair.1)
            .map(|pair| pair.0)
            .max()
    };
    Ok(memory(cost, if rule.is_self { 0 } else { largest().unwrap_or(0) }, profile.run.peak))
}

fn of_each_function(rule: &Rule, profile: &Profile) -> Vec<Bounds> {
    if rule.measure.io().is_some() {
        return io::within_each(profile, |calls| io_amount(rule.measure, calls));
    }
    let (figures, metric) = (Figures::new(profile), rule.measure.metric());
    let bounds = |(id, largest_call): (FunctionId, i64)| match (metric, rule.is_self) {
        (Metric::Memory, true) => memory(figures[id].own, 0, profile.run.peak),
        (Metric::Memory, false) => memory(figures[id].inclusive, largest_call, profile.run.peak),
        (_, true) => Bounds::exactly(figures[id].own[metric]),
        (_, false) => Bounds::exactly(figures[id].inclusive[metric]),
    };
    (0..).map(FunctionId).zip(largest_calls(profile)).map(bounds).collect()
}

/// While transfers run, the program's own time is in the calls that wait for them.
fn io_amount(measure: Measure, calls: &IoCalls) -> i64 {
    match measure {
        Measure::Count(kind) => io::count(calls, kind),
        _ if Some(calls.key.kind) == measure.io() && calls.key.role != Role::Transfer => calls.wall,
        _ => 0,
    }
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

/// For each function, the most that the mean call on any path at or below it returned with.
fn largest_calls(Profile { nodes, functions, .. }: &Profile) -> Vec<i64> {
    let mean =
        |cost: &Cost| cost[Metric::Memory].checked_div(cost[Metric::Calls]).unwrap_or(0).max(0);
    let mut below: Vec<i64> = inclusive_costs(nodes).iter().map(mean).collect();
    let mut largest = vec![0; functions.as_slice().len()];
    for (index, node) in nodes.iter().enumerate().rev() {
        largest[node.function.index()] = below[index].max(largest[node.function.index()]);
        below[node.parent.index()] = below[index].max(below[node.parent.index()]);
    }
    largest
}
