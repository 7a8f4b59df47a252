//! What other profilers' files and format version 1 do not say. It is guessed once, as they are read.

use bstr::ByteSlice;

use crate::{
    Capture, DetailKind, Dialect, Function, Kind, Metric, Peak, Profile, calls, kind::OVERFLOW,
    sanitize,
};

const COMPILE_PREFIXES: [&str; 3] = ["load::", "eval::", "run_init::"];

/// `has_files` says that the profiler gave every function of PHP code its file.
pub fn kind(function: &Function, has_files: bool) -> Kind {
    let name = &*function.name;
    if COMPILE_PREFIXES.iter().any(|prefix| name.starts_with_str(prefix)) {
        Kind::Compile
    } else if function.file.is_some() {
        Kind::User
    } else if name == OVERFLOW.as_bytes() {
        Kind::Overflow
    } else if has_files
        || function.detail.is_some()
        || calls::find(name).is_some()
        || name.ends_with(b"xhprof_disable")
    {
        calls::kind_of(name)
    } else {
        Kind::Unknown
    }
}

pub fn detail_kind(function: &[u8], detail: &[u8]) -> DetailKind {
    const FAMILIES: [(&str, DetailKind); 8] = [
        ("mysql", DetailKind::Sql(Dialect::MySql)),
        ("pg_", DetailKind::Sql(Dialect::Postgres)),
        ("sqlite", DetailKind::Sql(Dialect::Sqlite)),
        ("pdo", DetailKind::Sql(Dialect::Unknown)),
        ("oci_", DetailKind::Sql(Dialect::Unknown)),
        ("odbc_", DetailKind::Sql(Dialect::Unknown)),
        ("sqlsrv_", DetailKind::Sql(Dialect::Unknown)),
        ("curl_", DetailKind::Url),
    ];
    let named = |prefix: &str| {
        let start = function.get(..prefix.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
    };
    match FAMILIES.iter().find(|(prefix, _)| named(prefix)) {
        _ if detail == OVERFLOW.as_bytes() => DetailKind::Overflow,
        Some(&(_, kind)) => kind,
        None if sanitize::is_url(detail) => DetailKind::Url,
        None => DetailKind::Hidden,
    }
}

/// Fills in the capture and the totals, from functions that have their kinds.
pub fn complete(profile: &mut Profile) {
    let any = |test: fn(&Function) -> bool| profile.functions.as_slice().iter().any(test);
    let is_builtin =
        |function: &Function| matches!(function.kind, Kind::Builtin | Kind::Sql | Kind::Http);
    profile.capture = Capture {
        builtins: any(is_builtin).then_some(true),
        details: any(|function| function.detail.is_some()).then_some(true),
        interval_us: profile.timeline.as_ref().map(|timeline| timeline.interval_us),
        ..std::mem::take(&mut profile.capture)
    };
    if profile.metrics.contains(Metric::Peak) {
        let total = profile.total();
        // Only `memory_reset_peak_usage()` lowers PHP's peak.
        let mut growths = profile
            .nodes
            .iter()
            .map(|node| node.cost)
            .chain(profile.folded_edges.iter().map(|edge| edge.cost))
            .map(|cost| cost[Metric::Peak]);
        let largest = growths.clone().max().unwrap_or(0);
        let was_reset = growths.any(|growth| growth < 0);
        let bytes =
            total[Metric::Peak].max(total[Metric::Memory]).max(if was_reset { largest } else { 0 });
        // A run that never raised PHP's peak may have used anything below it.
        let at_most = (total[Metric::Peak] > 0 && !was_reset).then_some(bytes);
        let inherited = at_most.map(|_| 0);
        profile.run.peak = Some(Peak { bytes, at_most, inherited, was_reset });
    }
}
