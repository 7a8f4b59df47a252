//! Valgrind's callgrind format: each function's self cost, and its calls with their cost.

use std::io::{self, Write};

use hashbrown::HashMap;
use xhprof_analysis::{Call, CallGraph, Figures, Sum, labels};
use xhprof_profile::{Cost, FunctionId, Metric, Profile};

use crate::terminal::printable;

/// The format's costs cannot be negative, which rules out `Metric::Memory`.
const EVENTS: [(Metric, &str); 5] = [
    (Metric::Wall, "Time"),
    (Metric::Cpu, "CPU"),
    (Metric::Peak, "Peak"),
    (Metric::Allocated, "Allocated"),
    (Metric::Live, "Live"),
];

/// Its name, and its nanoseconds.
#[derive(Clone, Copy)]
pub(super) struct TimeUnit(&'static str, i64);

pub(super) const NANOSECONDS: TimeUnit = TimeUnit("ns", 1);
/// Webgrind assumes these, and keeps costs in 32 bits.
pub(super) const MICROSECONDS: TimeUnit = TimeUnit("us", 1000);

pub(super) fn write(
    Sum { profile, figures, runs, .. }: &Sum,
    unit: TimeUnit,
    out: &mut impl Write,
) -> io::Result<()> {
    let (mut metrics, mut events): (Vec<_>, Vec<_>) = (EVENTS.into_iter())
        .filter(|&(metric, _)| profile.metrics.contains(metric))
        .map(|(metric, name)| {
            (metric, format!("{name}_({})", if metric.is_time() { unit.0 } else { "bytes" }))
        })
        .unzip();
    if metrics.is_empty() {
        (metrics, events) = (vec![Metric::Calls], vec!["Calls".into()]);
    }
    let mut calls = CallGraph::new(profile).into_calls();
    calls.sort_unstable_by_key(|call| (call.caller, call.callee));

    writeln!(out, "# callgrind format\nversion: 1\ncreator: xhprof {}", env!("CARGO_PKG_VERSION"))?;
    writeln!(out, "cmd: {}", printable(labels::title(&profile.run, *runs)))?;
    writeln!(out, "positions: line\nevents: {}", events.join(" "))?;
    let mut writer = Writer::new(profile, metrics, unit, out);
    writer.out.write_all(b"summary:")?;
    writer.costs(figures.total)?;

    let callees = |id: FunctionId| {
        let first = calls.partition_point(|call| call.caller < id);
        &calls[first..first + calls[first..].partition_point(|call| call.caller == id)]
    };
    // Webgrind needs each callee defined before a call of it. In a recursion one call has to wait.
    let mut waiting = Vec::new();
    for id in callees_first(profile, figures, callees) {
        writer.begin(id, figures[id].own)?;
        for call in callees(id) {
            match writer.named[call.callee.index()] {
                Some(_) => writer.call(call)?,
                None => waiting.push(call),
            }
        }
    }
    for calls in waiting.chunk_by(|a, b| a.caller == b.caller) {
        writer.begin(calls[0].caller, Cost::default())?;
        calls.iter().try_for_each(|call| writer.call(call))?;
    }
    Ok(())
}

fn callees_first<'a>(
    profile: &Profile,
    figures: &Figures,
    callees: impl Fn(FunctionId) -> &'a [Call],
) -> Vec<FunctionId> {
    let mut is_seen = vec![false; profile.functions.as_slice().len()];
    let mut order = Vec::new();
    for (root, _) in figures.iter() {
        let mut path = Vec::new();
        let mut next = Some(root);
        loop {
            if let Some(id) = next.filter(|id| !std::mem::replace(&mut is_seen[id.index()], true)) {
                path.push((id, callees(id).iter()));
            }
            let Some((id, rest)) = path.last_mut() else { break };
            next = rest.next().map(|call| call.callee);
            if next.is_none() {
                order.push(*id);
                path.pop();
            }
        }
    }
    order
}

/// Spells out each name once, and gives only its number after that.
struct Writer<'a, W> {
    profile: &'a Profile,
    /// Each with the size of its unit.
    metrics: Vec<(Metric, i64)>,
    out: W,
    file_numbers: HashMap<Option<&'a [u8]>, usize>,
    /// For each function that was named already, its file's number.
    named: Vec<Option<usize>>,
}

impl<'a, W: Write> Writer<'a, W> {
    fn new(profile: &'a Profile, metrics: Vec<Metric>, unit: TimeUnit, out: W) -> Self {
        let metrics = metrics
            .into_iter()
            .map(|metric| (metric, if metric.is_time() { unit.1 } else { 1 }))
            .collect();
        let named = vec![None; profile.functions.as_slice().len()];
        Self { profile, metrics, out, file_numbers: HashMap::new(), named }
    }

    fn begin(&mut self, id: FunctionId, own: Cost) -> io::Result<()> {
        self.function(["\nfl=(", "fn=("], id)?;
        self.number("", self.profile.functions[id].line)?;
        self.costs(own)
    }

    fn call(&mut self, call: &Call) -> io::Result<()> {
        self.function(["cfl=(", "cfn=("], call.callee)?;
        // Readers take a call with a count of zero for the caller's own cost.
        self.number("calls=", call.cost[Metric::Calls].max(1))?;
        self.number(" ", self.profile.functions[call.callee].line)?;
        self.number("\n", self.profile.functions[call.caller].line)?;
        self.costs(call.entering)
    }

    fn function(&mut self, [file_key, name_key]: [&str; 2], id: FunctionId) -> io::Result<()> {
        if let Some(file) = self.named[id.index()] {
            self.number(file_key, file)?;
            self.out.write_all(b")\n")?;
            self.number(name_key, id.0 + 1)?;
            return self.out.write_all(b")\n");
        }
        let function = &self.profile.functions[id];
        let next = self.file_numbers.len() + 1;
        let file = *self.file_numbers.entry(function.file.as_deref()).or_insert(next);
        self.named[id.index()] = Some(file);
        write!(self.out, "{file_key}{file})")?;
        if file == next {
            // Xdebug's name for "no file", which PHP tools know.
            let path = function.file.as_ref().map_or("php:internal".into(), printable);
            write!(self.out, " {path}")?;
        }
        writeln!(
            self.out,
            "\n{name_key}{}) {}",
            id.0 + 1,
            printable(labels::distinct_name(function))
        )
    }

    fn number(&mut self, prefix: &str, number: impl itoa::Integer) -> io::Result<()> {
        self.out.write_all(prefix.as_bytes())?;
        self.out.write_all(itoa::Buffer::new().format(number).as_bytes())
    }

    fn costs(&mut self, cost: Cost) -> io::Result<()> {
        for index in 0..self.metrics.len() {
            let (metric, unit) = self.metrics[index];
            self.number(" ", cost[metric].max(0).saturating_add(unit / 2) / unit)?;
        }
        self.out.write_all(b"\n")
    }
}
