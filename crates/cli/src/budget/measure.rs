//! What a rule measures in one run. A figure that would be a guess is refused.

use xhprof_profile::{
    Function, FunctionId, Metric, Mode, Profile,
    analysis::{Figures, GroupFigures, queries_within},
};

use super::{Limit, Measure, Rule};
use crate::units;

const NO_PATHS: &str =
    "the profile has only caller-callee pairs for these calls, which cannot tell";

/// `None` where no function matches. An error says why the profile cannot answer.
pub(super) fn read(rule: &Rule, profile: &Profile) -> Result<Option<i64>, String> {
    let metric = rule.measure.metric();
    if !profile.metrics.contains(metric) {
        return Err(units::not_measured(metric));
    }
    if profile.run.cut_short {
        return Err("the profile was cut short, so it does not cover the whole run".into());
    }
    let functions = profile.functions.as_slice();
    if rule.measure == Measure::Queries && !has_builtins(functions) {
        return Err(
            "the profile has no builtin calls, and so no queries; record it with builtins".into()
        );
    }

    let cost = match &rule.subject {
        None if rule.measure == Measure::Queries => {
            return Ok(Some(Figures::new(profile).query_count(profile)));
        }
        // Samples only estimate the time, in steps of their interval.
        None if profile.mode == Mode::Sampled && profile.run.duration_us > 0 => {
            return Ok(profile.run.duration_us.saturating_mul(1000).try_into().ok());
        }
        None => Figures::new(profile).total,
        Some(pattern) => {
            refuse_coarse_samples(rule, profile)?;
            if pattern.names_detail() && lacks_details(functions) {
                return Err("the profile has no query shapes or URLs; record it with \
                    xhprof.collect_additional_info=1"
                    .into());
            }
            let members: Vec<bool> =
                functions.iter().map(|function| pattern.matches(function)).collect();
            if !members.contains(&true) {
                return Ok(None);
            }
            if rule.measure == Measure::Queries {
                let count = queries_within(profile, &members);
                return count.map(Some).ok_or(format!("{NO_PATHS} who issued the queries"));
            }
            let group = GroupFigures::new(profile, &members);
            match rule.is_self || rule.measure == Measure::Calls {
                true => group.figures.own,
                false if group.inclusive_is_exact => group.figures.inclusive,
                false => {
                    return Err(format!(
                        "{NO_PATHS} whether they nest; name one function, or limit self cost"
                    ));
                }
            }
        }
    };
    // What was taken and freed again shows only in the peak, and what stayed below an earlier
    // peak only in what was kept.
    Ok(Some(if metric == Metric::Memory { cost.memory.max(cost.peak) } else { cost[metric] }))
}

fn refuse_coarse_samples(rule: &Rule, profile: &Profile) -> Result<(), String> {
    const SAMPLES_PER_LIMIT: f64 = 10.0;
    let interval =
        profile.timeline.as_ref().map_or(0.0, |timeline| timeline.interval_us as f64 * 1000.0);
    match rule.limit {
        Limit::Absolute(limit) if interval * SAMPLES_PER_LIMIT > limit && interval > 0.0 => {
            Err(format!(
                "samples {} apart are too coarse for this limit; use a tenth of it as the interval, or time every call",
                units::duration(interval)
            ))
        }
        _ => Ok(()),
    }
}

/// It made calls that would have had a detail, had that been asked for.
fn lacks_details(functions: &[Function]) -> bool {
    functions.iter().all(|function| function.detail.is_none())
        && functions.iter().any(|function| function.is_query() || *function.name == *b"curl_exec")
}

/// Our files give every user function a file. In a classic one, only well-known names can tell.
fn has_builtins(functions: &[Function]) -> bool {
    let recorded = || {
        functions[FunctionId::TRUNCATED.index() + 1..]
            .iter()
            .filter(|function| !function.is_compilation())
    };
    let has_files = recorded().any(|function| function.file.is_some());
    recorded().any(|function| {
        function.is_query()
            || function.name.ends_with(b"xhprof_disable")
            || (has_files && function.file.is_none())
    })
}
