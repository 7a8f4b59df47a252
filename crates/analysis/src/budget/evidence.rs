//! What a profile lacks. A rule can be broken by what is there, but not kept on what is not.

use bstr::ByteSlice;
use xhprof_profile::{DetailKind, End, Function, IoKind, Kind, Mode, Profile, Role, calls};

use super::rule::{Limit, Measure, Rule};
use crate::{Pattern, labels, totals::nanoseconds, units};

/// PHP compiles these into opcodes where it can, and then makes no call.
const OPCODES: &str = "array_key_exists array_slice boolval call_user_func call_user_func_array chr \
    count defined doubleval floatval func_get_args func_num_args get_called_class get_class gettype \
    in_array intval is_array is_bool is_double is_float is_int is_integer is_long is_null is_object \
    is_resource is_scalar is_string ord sizeof sprintf strlen strval";

/// Those of PHP's own extensions, and of PECL's widespread ones.
const BUILTIN_NAMESPACES: &str = "bcmath dom ds ffi grpc mongodb openswoole parallel pdo phalcon \
    random rdkafka relay swoole uri";

/// For each function, whether it is where the rule looks: on the stacks of I/O, or in the tree.
pub(super) fn with_figures(rule: &Rule, profile: &Profile) -> Vec<bool> {
    let mut is_there = vec![false; profile.functions.as_slice().len()];
    let in_edges =
        profile.folded_edges.iter().flat_map(|edge| [edge.caller.function, edge.callee.function]);
    let in_io = profile
        .io
        .frames
        .iter()
        .filter(|_| is_recorded_io(rule, profile))
        .map(|frame| frame.function);
    for function in profile.nodes.iter().map(|node| node.function).chain(in_edges).chain(in_io) {
        is_there[function.index()] = true;
    }
    is_there
}

/// Why no figure for this rule can be trusted at all.
pub(super) fn refusal(rule: &Rule, profile: &Profile) -> Option<String> {
    const SAMPLES_PER_LIMIT: f64 = 10.0;
    let capture = &profile.capture;
    let interval = capture.interval_us.map_or(0, nanoseconds) as f64;
    let is_coarse =
        matches!(rule.limit, Limit::Absolute(limit) if interval * SAMPLES_PER_LIMIT > limit);
    let is_from_samples = profile.mode == Mode::Sampled
        && rule.measure.metric().is_time()
        && (rule.subject.is_some() || matches!(rule.measure, Measure::Time(_)))
        && !is_recorded_io(rule, profile);
    if let Some(flaw) = capture.flaws.first().filter(|_| rule.measure.metric().is_time()) {
        Some(format!("its times cannot be right: {flaw}"))
    } else if is_from_samples && is_coarse {
        Some(format!(
            "samples {} apart are too coarse for this limit; use a tenth of it as the interval, or time every call",
            units::duration(interval)
        ))
    } else {
        None
    }
}

/// Why the true figure may be higher than the profile's. `members` are the functions that match.
pub(super) fn gap(rule: &Rule, profile: &Profile, members: &[&Function]) -> Option<String> {
    let in_tree = || {
        (ignored(rule, profile, members))
            .or_else(|| no_builtins(rule, profile, members).map(Into::into))
            .or_else(|| {
                unrecorded_io(rule, profile)
                    .or_else(|| folded_section(profile, members))
                    .map(Into::into)
            })
    };
    early_end(profile)
        .or_else(|| (!is_recorded_io(rule, profile)).then(in_tree).flatten())
        .or_else(|| overflow(rule, profile).map(Into::into))
        .or_else(|| {
            rule.subject.as_ref().and_then(|subject| unnamed(rule, subject, profile, members))
        })
}

/// That does not depend on the mode, the flags or the tree.
pub(super) fn is_recorded_io(rule: &Rule, profile: &Profile) -> bool {
    profile.capture.io && rule.measure.io().is_some()
}

const QUERIES: Measure = Measure::Count(IoKind::Sql);

/// A tree shows every query, but not every request, command or fetch.
fn unrecorded_io(rule: &Rule, profile: &Profile) -> Option<&'static str> {
    let needs_it =
        matches!(rule.measure, Measure::Count(_) | Measure::Time(_)) && rule.measure != QUERIES;
    (needs_it && !profile.capture.io)
        .then_some("the profile has no record of its I/O, as an imported or an older one has none")
}

fn folded_section(profile: &Profile, members: &[&Function]) -> Option<&'static str> {
    let is_folded =
        !profile.folded_edges.is_empty() && members.iter().any(|member| !member.is_call());
    is_folded.then_some(
        "the run had so many call paths that some were folded, and those keep no sections",
    )
}

/// Why the true figure may be lower.
pub(super) fn excuse(rule: &Rule, profile: &Profile) -> Option<String> {
    let name = profile
        .capture
        .ignored
        .first()
        .filter(|_| rule.is_self && rule.measure != Measure::Calls)?;
    Some(format!("self costs include those of the profile's ignored_functions, such as {name}"))
}

fn early_end(Profile { run, .. }: &Profile) -> Option<String> {
    let failure = if run.method.is_some() { 500 } else { 255 };
    let how = match run.end {
        End::Unknown if run.status == Some(failure) => {
            format!("may have died, with status {failure}")
        }
        _ => labels::early_end(run)?,
    };
    Some(format!("the run {how}, so the profile may not cover all of its work"))
}

fn ignored(rule: &Rule, profile: &Profile, members: &[&Function]) -> Option<String> {
    let name = profile.capture.ignored.iter().find(|name| {
        let is_query = calls::find(name)
            .is_some_and(|call| call.kind == IoKind::Sql && call.role.is_counted());
        match &rule.subject {
            _ if is_query && rule.measure == QUERIES => true,
            // An ignored function has no place on record.
            Some(subject) if subject.name().contains(".php") => {
                members.is_empty() || subject.has_wildcard()
            }
            Some(subject) => subject.may_match(name),
            None => rule.measure == Measure::Calls,
        }
    })?;
    Some(format!("{name} is among the profile's ignored_functions"))
}

fn no_builtins(rule: &Rule, profile: &Profile, members: &[&Function]) -> Option<&'static str> {
    let builtins = profile.capture.builtins;
    let needs_them = match &rule.subject {
        _ if builtins == Some(true) => false,
        _ if rule.measure == QUERIES => true,
        Some(subject) if members.is_empty() => may_name_builtins(subject, profile),
        // A file that does not say may well have all that it called.
        Some(subject) => {
            builtins.is_some() && subject.has_wildcard() && may_name_builtins(subject, profile)
        }
        None => builtins.is_some() && rule.measure == Measure::Calls,
    };
    needs_them.then_some(
        "the profile has no builtin calls, which this rule counts; record it with builtins",
    )
}

fn may_name_builtins(subject: &Pattern, profile: &Profile) -> bool {
    let text = subject.name();
    if text.contains(".php") || text.contains('{') || text.starts_with("load::") {
        return false;
    }
    match (text.split_once('\\'), text.split_once("::")) {
        (Some((root, _)), _) => {
            root.contains('*') || BUILTIN_NAMESPACES.split(' ').any(|known| known == root)
        }
        (None, Some((class, _))) if !class.contains('*') => {
            let methods = Pattern::new(&format!("{class}::*"));
            !profile.functions.as_slice().iter().any(|function| methods.matches(function))
        }
        _ => true,
    }
}

/// The whole run's calls and times are exact even then.
fn overflow(rule: &Rule, profile: &Profile) -> Option<&'static str> {
    let needs_names = rule.subject.is_some() || rule.measure == QUERIES && !profile.capture.io;
    let is_stand_in = |function: &Function| {
        let has_no_shape =
            function.detail.as_ref().is_some_and(|detail| detail.kind == DetailKind::Overflow);
        let is_other_section = function.kind.is_section() && function.name.ends_with(b" (other)");
        function.kind == Kind::Overflow
            || is_other_section
                && rule.subject.as_ref().is_some_and(|subject| subject.name().contains(' '))
            || (has_no_shape
                && rule.subject.as_ref().is_some_and(|subject| subject.wants_detail_of(function)))
    };
    (needs_names && profile.functions.as_slice().iter().any(is_stand_in)).then_some(
        "the run had more distinct calls than a profile holds, so some are only `(other)`",
    )
}

/// Calls that took place, but not under the name that the rule gives.
fn unnamed(
    rule: &Rule,
    subject: &Pattern,
    profile: &Profile,
    members: &[&Function],
) -> Option<String> {
    if members.is_empty() && OPCODES.split(' ').any(|name| name == subject.name()) {
        return Some(format!(
            "PHP runs {} without making a call, so no profile has it",
            subject.name()
        ));
    }
    let is_lacking = |function: &Function| {
        let is_sender = calls::find(&function.name).is_some_and(|call| call.role == Role::Request);
        function.detail.is_none() && is_sender && matches!(function.kind, Kind::Sql | Kind::Http)
    };
    let (lacking, _) = (profile.functions.as_slice().iter().zip(with_figures(rule, profile)))
        .find(|&(function, is_there)| {
            is_there && subject.wants_detail_of(function) && is_lacking(function)
        })?;
    Some(match profile.capture.details {
        Some(true) => format!("some calls of {} have no shape or URL", lacking.name.as_bstr()),
        _ => "the profile has no query shapes or URLs; record it with xhprof.collect_additional_info=1".into(),
    })
}
