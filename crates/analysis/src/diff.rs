//! What changed between two runs, or two sets of runs.

use bstr::ByteSlice;
use hashbrown::HashMap;

use crate::{
    Change, CommandTotals, Figures, MixedModes, Totals, commands::Commands,
    identity::SharedFunctions, merge::Measured, noise::Series,
};
use xhprof_profile::{Function, FunctionId, Metric, Metrics, Profile};

#[derive(Clone, Copy, Debug, Default)]
struct FunctionSeries {
    ran: bool,
    calls: Series,
    own: Series,
    inclusive: Series,
}

/// One run: its totals, and the calls, self cost and inclusive cost of each function in each process.
#[derive(Clone, Debug)]
struct Command {
    totals: CommandTotals,
    functions: Vec<(FunctionId, [i64; 3])>,
}

impl Command {
    fn add(&mut self, process: Self) {
        self.totals.add(process.totals);
        self.functions.extend(process.functions);
        self.sum_by_function();
    }

    fn sum_by_function(&mut self) {
        self.functions.sort_by_key(|&(id, _)| id);
        self.functions.dedup_by(|(id, figures), (first, sums)| {
            if id == first {
                *sums = std::array::from_fn(|index| sums[index].saturating_add(figures[index]));
            }
            id == first
        });
    }
}

/// One side of a diff, in one metric. Only commands of several processes take memory of their own.
#[derive(Clone, Debug)]
pub struct Tally {
    metric: Metric,
    measured: Measured,
    runs: usize,
    unfinished: Commands<Command>,
    functions: SharedFunctions,
    rows: Vec<FunctionSeries>,
    total: Series,
    calls: Series,
}

impl Tally {
    pub fn new(metric: Metric) -> Self {
        Self {
            metric,
            measured: Measured::default(),
            runs: 0,
            unfinished: Commands::default(),
            functions: SharedFunctions::default(),
            rows: Vec::new(),
            total: Series::default(),
            calls: Series::default(),
        }
    }

    pub fn add(&mut self, profile: &Profile) -> Result<(), MixedModes> {
        self.measured.add(profile.mode, profile.metrics)?;
        let ids = self.functions.adopt(&profile.functions);
        self.rows.resize(self.functions.functions.as_slice().len(), FunctionSeries::default());

        let functions = (Figures::new(profile).iter())
            .map(|(id, row)| {
                (
                    ids[id.index()],
                    [row.own[Metric::Calls], row.own[self.metric], row.inclusive[self.metric]],
                )
            })
            .collect();
        let mut process =
            Command { totals: CommandTotals::new(&profile.run, Totals::new(profile)), functions };
        process.sum_by_function();
        if let Some(command) = self.unfinished.add(&profile.run, process, Command::add) {
            self.count(command);
        }
        Ok(())
    }

    fn count(&mut self, Command { totals: CommandTotals { totals, .. }, functions }: Command) {
        self.runs += 1;
        self.total.add(totals.of(self.metric).unwrap_or(0));
        self.calls.add(totals.calls.unwrap_or(0));
        for (id, [calls, own, inclusive]) in functions {
            let row = &mut self.rows[id.index()];
            row.ran = true;
            row.calls.add(calls);
            row.own.add(own);
            row.inclusive.add(inclusive);
        }
    }

    fn function(&self, id: FunctionId) -> &Function {
        &self.functions.functions[id]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FunctionChange<'a> {
    /// As the later side has it, unless it is gone.
    pub function: &'a Function,
    /// The same function on the earlier side, where it may have another place. `None` if new.
    pub earlier: Option<&'a Function>,
    pub is_gone: bool,
    pub calls: Change,
    pub own: Change,
    pub inclusive: Change,
}

#[derive(Clone, Debug)]
pub struct Diff<'a> {
    pub metric: Metric,
    /// On each side.
    pub runs: [usize; 2],
    /// What every run measured. Changes in any other metric mean nothing.
    pub metrics: Metrics,
    pub total: Change,
    pub calls: Change,
    /// The largest change in self cost first.
    pub functions: Vec<FunctionChange<'a>>,
}

impl<'a> Diff<'a> {
    /// Both sides must be of the same metric and hold at least one run.
    pub fn new(before: &'a mut Tally, after: &'a mut Tally) -> Result<Self, MixedModes> {
        let [before, after] = [before, after].map(|tally| {
            tally.unfinished.finish().for_each(|command| tally.count(command));
            &*tally
        });
        let mut measured = before.measured;
        if let Some((mode, metrics)) = after.measured.0 {
            measured.add(mode, metrics)?;
        }
        let change = |old, new| Change::new([old, new], [before.runs, after.runs]);
        let mut functions = Vec::new();
        pair_up([before, after], |old, new| {
            let earlier = old.map(|id| before.function(id));
            let Some(function) = new.map(|id| after.function(id)).or(earlier) else { return };
            let old_row = old.map(|id| before.rows[id.index()]).unwrap_or_default();
            let new_row = new.map(|id| after.rows[id.index()]).unwrap_or_default();
            functions.push(FunctionChange {
                function,
                earlier,
                is_gone: new.is_none(),
                calls: change(old_row.calls, new_row.calls),
                own: change(old_row.own, new_row.own),
                inclusive: change(old_row.inclusive, new_row.inclusive),
            });
        });
        // The bits of a positive float sort as it does.
        functions.sort_by_cached_key(|row| std::cmp::Reverse(row.own.delta().abs().to_bits()));
        Ok(Self {
            metric: before.metric,
            runs: [before.runs, after.runs],
            metrics: measured.0.map(|(_, metrics)| metrics).unwrap_or_default(),
            total: change(before.total, after.total),
            calls: change(before.calls, after.calls),
            functions,
        })
    }
}

type Sides = [Vec<FunctionId>; 2];

/// Finds each function's counterpart, though an edit may have moved it. Namesakes are told apart
/// by their file's name; within a file by their order if both sides have as many, else by line.
fn pair_up(tallies: [&Tally; 2], mut pair: impl FnMut(Option<FunctionId>, Option<FunctionId>)) {
    let all = tallies.map(|tally| {
        let ids = (0..).map(FunctionId).zip(&tally.rows);
        ids.filter(|(_, row)| row.ran).map(|(id, _)| id).collect()
    });
    let mut pair_in_order = |[old, new]: &Sides| {
        for index in 0..old.len().max(new.len()) {
            pair(old.get(index).copied(), new.get(index).copied());
        }
    };
    for namesakes in group(tallies, all, |function| (stem(function), function.detail_text())) {
        if namesakes.iter().all(|ids| ids.len() <= 1) {
            pair_in_order(&namesakes);
            continue;
        }
        for mut neighbours in group(tallies, namesakes, Function::file_name) {
            if neighbours[0].len() == neighbours[1].len() {
                for (ids, tally) in neighbours.iter_mut().zip(tallies) {
                    ids.sort_by_key(|&id| (&tally.function(id).file, tally.function(id).line));
                }
                pair_in_order(&neighbours);
            } else {
                let by_line =
                    group(tallies, neighbours, |function| (function.line, &function.name));
                by_line.iter().for_each(&mut pair_in_order);
            }
        }
    }
}

/// From PHP 8.4 a closure's name holds its line, as in `{closure:Cart::total():53}`.
fn stem(function: &Function) -> &[u8] {
    let name = &*function.name;
    name.find("{closure").map_or(name, |start| &name[..=start])
}

fn group<'a, Key: Eq + std::hash::Hash>(
    tallies: [&'a Tally; 2],
    sides: Sides,
    key: impl Fn(&'a Function) -> Key,
) -> Vec<Sides> {
    let mut groups: Vec<Sides> = Vec::new();
    let mut indices = HashMap::new();
    for (side, ids) in sides.into_iter().enumerate() {
        for id in ids {
            let index = *indices.entry(key(tallies[side].function(id))).or_insert_with(|| {
                groups.push(Sides::default());
                groups.len() - 1
            });
            groups[index][side].push(id);
        }
    }
    groups
}
