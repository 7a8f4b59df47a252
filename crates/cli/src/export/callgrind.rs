//! Valgrind's callgrind format: each function's self cost, and its calls with their cost.

use std::io::{self, Write};

use hashbrown::HashMap;
use xhprof_profile::{
    Cost, FunctionId, Metric, Profile,
    analysis::{CallGraph, Figures},
};

use crate::{labels, terminal::printable};

/// The format's costs cannot be negative, which rules out `Metric::Memory`.
const EVENTS: [(Metric, &str); 3] =
    [(Metric::Wall, "Time_(ns)"), (Metric::Cpu, "CPU_(ns)"), (Metric::Peak, "Peak_(bytes)")];

pub(super) fn write(profile: &Profile, out: &mut impl Write) -> io::Result<()> {
    let (mut metrics, mut events): (Vec<_>, Vec<_>) =
        EVENTS.into_iter().filter(|&(metric, _)| profile.metrics.contains(metric)).unzip();
    if metrics.is_empty() {
        (metrics, events) = (vec![Metric::Calls], vec!["Calls"]);
    }
    let figures = Figures::new(profile);
    let mut calls = CallGraph::new(profile).into_calls();
    calls.sort_unstable_by_key(|call| (call.caller, call.callee));

    writeln!(out, "# callgrind format\nversion: 1\ncreator: xhprof {}", env!("CARGO_PKG_VERSION"))?;
    if let Some(subject) = labels::subject(&profile.run) {
        writeln!(out, "cmd: {}", printable(subject))?;
    }
    writeln!(out, "positions: line\nevents: {}", events.join(" "))?;
    let mut writer = Writer::new(profile, metrics, out);
    writer.out.write_all(b"summary:")?;
    writer.costs(figures.total)?;

    for (id, function) in figures.iter() {
        let line = profile.functions[id].line;
        writer.function(["\nfl=(", "fn=("], id)?;
        writer.number("", line)?;
        writer.costs(function.own)?;
        let first = calls.partition_point(|call| call.caller < id);
        for call in calls[first..].iter().take_while(|call| call.caller == id) {
            writer.function(["cfl=(", "cfn=("], call.callee)?;
            // Readers take a call with a count of zero for the caller's own cost.
            writer.number("calls=", call.cost.calls.max(1))?;
            writer.number(" ", profile.functions[call.callee].line)?;
            writer.number("\n", line)?;
            writer.costs(call.entering)?;
        }
    }
    Ok(())
}

/// Spells out each name once, and gives only its number after that.
struct Writer<'a, W> {
    profile: &'a Profile,
    metrics: Vec<Metric>,
    out: W,
    file_numbers: HashMap<Option<&'a [u8]>, usize>,
    /// For each function that was named already, its file's number.
    named: Vec<Option<usize>>,
}

impl<'a, W: Write> Writer<'a, W> {
    fn new(profile: &'a Profile, metrics: Vec<Metric>, out: W) -> Self {
        let named = vec![None; profile.functions.as_slice().len()];
        Self { profile, metrics, out, file_numbers: HashMap::new(), named }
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
            self.number(" ", cost[self.metrics[index]].max(0))?;
        }
        self.out.write_all(b"\n")
    }
}
