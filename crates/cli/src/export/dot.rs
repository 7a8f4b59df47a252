//! A Graphviz call graph of the costliest functions.

use std::{
    cmp::Reverse,
    io::{self, Write},
};

use hashbrown::HashSet;
use xhprof_analysis::{Call, CallGraph, Sum, labels, units};
use xhprof_profile::{Function, FunctionId, Metric};

use crate::terminal::printable;

/// Graphviz needs minutes for much more, and nobody could read the result.
const MAX_FUNCTIONS: usize = 60;
const SMALLEST_SHARE: f64 = 0.005;
const MAX_NAME_CHARS: usize = 80;

pub(super) fn write(
    Sum { profile, figures, runs, .. }: &Sum,
    metric: Metric,
    out: &mut impl Write,
) -> io::Result<()> {
    let total = figures.total[metric];
    let share = |value: i64| (value as f64 / total.max(1) as f64).clamp(0.0, 1.0);
    let amount = |value: i64| units::amount(metric, value as f64);

    let mut functions: Vec<_> = figures.iter().collect();
    let function_count = functions.len();
    functions.retain(|&(id, row)| {
        id == FunctionId::MAIN || share(row.inclusive[metric]) >= SMALLEST_SHARE
    });
    functions.sort_by_key(|&(id, row)| (id != FunctionId::MAIN, Reverse(row.inclusive[metric])));
    functions.truncate(MAX_FUNCTIONS);
    let shown: HashSet<FunctionId> = functions.iter().map(|&(id, _)| id).collect();
    let mut calls: Vec<Call> = CallGraph::new(profile).into_calls();
    calls.retain(|call| shown.contains(&call.caller) && shown.contains(&call.callee));
    calls.sort_by_key(|call| Reverse(call.cost[metric]));
    // Each function keeps its costliest caller, however small.
    let mut called = HashSet::new();
    calls.retain(|call| called.insert(call.callee) || share(call.cost[metric]) >= SMALLEST_SHARE);
    calls.truncate(4 * MAX_FUNCTIONS);

    let subject = labels::title(&profile.run, *runs);
    writeln!(
        out,
        r##"digraph profile {{
  graph [label="{}\n{} of {}, {} of {} shown\n ", labelloc=t, fontname="Helvetica", fontsize=16];
  node [shape=box, style="filled,rounded", color="#94a3b8", fontname="Helvetica", fontsize=11];
  edge [color="#64748b", fontname="Helvetica", fontsize=10];"##,
        quoted(&subject),
        amount(total),
        metric.title(),
        functions.len(),
        units::counted(function_count, "function"),
    )?;
    for (id, row) in functions {
        let (own, inclusive) = (row.own[metric], row.inclusive[metric]);
        writeln!(
            out,
            r#"  f{} [label="{}\nself {}, inclusive {}", fillcolor="0.04 {:.2} 1"];"#,
            id.0,
            node_label(&profile.functions[id]),
            amount(own),
            amount(inclusive),
            share(own).sqrt() * 0.8,
        )?;
    }
    for Call { caller, callee, cost, .. } in calls {
        let mut label = amount(cost[metric]);
        if metric != Metric::Calls && cost[Metric::Calls] > 1 {
            label += &format!(r"\n {}×", units::count(cost[Metric::Calls] as f64));
        }
        let width = 0.6 + 4.0 * share(cost[metric]);
        writeln!(
            out,
            r#"  f{} -> f{} [label=" {label}", penwidth={width:.1}];"#,
            caller.0, callee.0
        )?;
    }
    writeln!(out, "}}")
}

/// A long namespace gets a line of its own, to keep the box narrow.
fn node_label(function: &Function) -> String {
    const SHORT: usize = 30;
    let name = labels::distinct_name(function);
    match name.rfind('\\').filter(|_| name.len() > SHORT && !name.contains([' ', '#'])) {
        Some(at) => format!(r"{}\n{}", quoted(&name[..=at]), quoted(&name[at + 1..])),
        None => quoted(&name),
    }
}

/// Graphviz reads both backslash escapes and HTML entities in a label.
fn quoted(text: &str) -> String {
    let mut text = printable(text);
    if let Some((end, _)) = text.char_indices().nth(MAX_NAME_CHARS) {
        text.replace_range(end.., "…");
    }
    text.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;")
}
