//! What other profilers' files and format version 1 do not say. It is guessed once, as they are read.

use bstr::ByteSlice;

use crate::{
    Capture, Cost, DetailKind, Dialect, Function, FunctionId, Io, IoBuilder, IoCalls, IoKey, Kind,
    Loop, Metric, NodeId, Peak, Profile, Role, StackFrame, Verb, calls, inclusive_costs,
    kind::OVERFLOW, sanitize,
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

/// Fills in the capture, the I/O and the totals, from functions that have their kinds.
pub fn complete(profile: &mut Profile) {
    let any = |test: fn(&Function) -> bool| profile.functions.as_slice().iter().any(test);
    let is_builtin =
        |function: &Function| function.kind == Kind::Builtin || function.kind.io().is_some();
    profile.capture = Capture {
        builtins: any(is_builtin).then_some(true),
        details: any(|function| function.detail.is_some()).then_some(true),
        interval_us: profile.samples.as_ref().map(|samples| samples.interval_us),
        ..std::mem::take(&mut profile.capture)
    };
    profile.io = io(profile);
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

/// The I/O calls that are in the tree. They have no lines, and folded ones hang under `(folded)`.
pub fn io(profile: &Profile) -> Io {
    /// No database layer is deeper, and the bound keeps a deep tree from costing quadratic time.
    const CALLERS_SEARCHED: usize = 64;

    let Profile { nodes, functions, .. } = profile;
    let key_of = |function: &Function| {
        let kind = function.kind.io()?;
        let role = calls::find(&function.name).map_or(Role::Request, |call| call.role);
        Some(IoKey { frame: NodeId::ROOT, kind, role, verb: Verb::default(), status: 0 })
    };
    let keys: Vec<_> = functions.as_slice().iter().map(key_of).collect();
    if keys.iter().all(Option::is_none) {
        return Io::default();
    }
    let mut builder = IoBuilder::default();
    let child = |builder: &mut IoBuilder, parent, function| {
        builder.stacks.intern(StackFrame { parent, function, line: 0 })
    };
    let add = |builder: &mut IoBuilder, key: IoKey, cost: Cost, own: Cost, repeated_by| {
        let (count, wall) = (cost[Metric::Calls], cost[Metric::Wall]);
        builder.add(IoCalls { key, count, wall, repeated_by });
        let time = &mut builder.times[key.kind as usize];
        *time = time.saturating_add(own[Metric::Wall]);
    };

    let mut leads_to_io: Vec<bool> =
        nodes.iter().map(|node| keys[node.function.index()].is_some()).collect();
    for (index, node) in nodes.iter().enumerate().rev() {
        leads_to_io[node.parent.index()] |= leads_to_io[index];
    }
    let mut copies = vec![NodeId::ROOT; nodes.len()];
    for (index, cost) in inclusive_costs(nodes).into_iter().enumerate().skip(1) {
        let node = &nodes[index];
        if leads_to_io[index] {
            copies[index] = child(&mut builder, copies[node.parent.index()], node.function);
        }
        let Some(key) = keys[node.function.index()] else { continue };
        // The nearest caller that ran at most half as often holds the loop.
        let parent = |id: &NodeId| (*id != NodeId::ROOT).then(|| nodes[id.index()].parent);
        let holder = (std::iter::successors(Some(node.parent), parent).take(CALLERS_SEARCHED))
            .find(|id| {
                (1..=cost[Metric::Calls] / 2).contains(&nodes[id.index()].cost[Metric::Calls])
            });
        let repeated_by = holder.map(|id| Loop { frame: copies[id.index()], line: 0 });
        add(&mut builder, IoKey { frame: copies[index], ..key }, cost, node.cost, repeated_by);
    }
    for edge in &profile.folded_edges {
        let Some(key) = keys[edge.callee.function.index()] else { continue };
        let path = [FunctionId::FOLDED, edge.caller.function, edge.callee.function];
        let frame =
            path.into_iter().fold(NodeId::ROOT, |parent, id| child(&mut builder, parent, id));
        add(&mut builder, IoKey { frame, ..key }, edge.cost, edge.cost, None);
    }
    builder.finish()
}
