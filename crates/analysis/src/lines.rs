//! Which lines cost most.

use std::cmp::Reverse;

use xhprof_profile::{FunctionId, Line, Metric, Mode, Profile};

use crate::units;

/// Samples of the stack have lines, and so have those of the heap. Timed calls have none.
pub fn has_lines(profile: &Profile, metric: Metric) -> bool {
    profile.metrics.contains(metric)
        && (metric.is_of_heap() || metric.is_time() && profile.mode == Mode::Sampled)
}

/// Says why there are none by this metric, and how to get them.
pub fn lack(profile: &Profile, metric: Metric) -> Option<String> {
    let has_costs = profile.nodes.iter().any(|node| node.cost[metric] != 0);
    Some(match metric {
        _ if !profile.metrics.contains(metric) => units::not_measured(metric),
        _ if has_lines(profile, metric) && has_costs && profile.lines.is_empty() => {
            "the profile has no lines, as an imported or an older one has none".into()
        }
        _ if has_lines(profile, metric) => return None,
        Metric::Wall | Metric::Cpu => {
            "only samples have the time of lines; record with `xhprof run --mode sampled`".into()
        }
        _ => {
            format!("lines have no {}; try `--metric allocated` or `--metric live`", metric.title())
        }
    })
}

/// Why some of the cost is on no line.
pub fn caveat(profile: &Profile) -> Option<&'static str> {
    let has_unknown = profile.lines.iter().any(|line| line.number == 0);
    (profile.capture.jit && has_unknown).then_some(
        "JIT code does not tell its line. For every line, record with opcache.jit=disable.",
    )
}

/// By their own cost, which includes the builtins that they call.
pub fn costliest(profile: &Profile, metric: Metric) -> Vec<Line> {
    let mut lines: Vec<Line> =
        profile.lines.iter().copied().filter(|line| line.own[metric] > 0).collect();
    lines.sort_by_key(|line| (Reverse(line.own[metric]), line.function, line.number));
    lines
}

/// In the order of the source.
pub fn of_function(profile: &Profile, function: FunctionId, metric: Metric) -> Vec<Line> {
    let is_wanted = |line: &Line| line.function == function && line.inclusive[metric] > 0;
    let mut lines: Vec<Line> = profile.lines.iter().copied().filter(is_wanted).collect();
    lines.sort_by_key(|line| line.number);
    lines
}
