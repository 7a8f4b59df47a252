//! What a rule measures in one run. A figure that would be a guess is refused.

use xhprof_profile::{
    Function, FunctionId, Metric, Profile,
    analysis::{Figures, GroupFigures, queries_within},
};

use super::{Measure, Rule};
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
        None => Figures::new(profile).total,
        Some(pattern) => {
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
