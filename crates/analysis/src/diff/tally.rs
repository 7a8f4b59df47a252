//! One side of a diff.

use std::cell::LazyCell;

use hashbrown::HashMap;
use xhprof_profile::{Function, FunctionId, IoKind, Metric, Profile, Text};

use super::noise::Series;
use crate::{
    CommandTotals, Figures, MixedModes, Totals,
    commands::Commands,
    identity::SharedFunctions,
    io::{Part, operations},
    labels::{Place, ShortPaths},
    merge::Measured,
    totals::nanoseconds,
};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FunctionSeries {
    pub ran: bool,
    pub calls: Series,
    pub own: Series,
    pub inclusive: Series,
}

/// Without a detail, it goes by the function that it is called from. A line would move with an edit.
pub(super) type OperationName = (IoKind, Text, Option<Text>);

#[derive(Clone, Debug, Default)]
pub(super) struct OperationSeries {
    pub count: Series,
    pub wall: Series,
    /// Its sites in the process that did it most, with their counts.
    pub sites: Vec<(Place, i64)>,
    most: i64,
}

/// Rows of a table, each with its figures.
type Amounts<const FIGURES: usize> = Vec<(usize, [i64; FIGURES])>;

fn sum_by_row<const FIGURES: usize>(amounts: &mut Amounts<FIGURES>) {
    amounts.sort_by_key(|&(row, _)| row);
    amounts.dedup_by(|(row, figures), (first, sums)| {
        if row == first {
            *sums = std::array::from_fn(|index| sums[index].saturating_add(figures[index]));
        }
        row == first
    });
}

/// One run, with all of its processes.
#[derive(Clone, Debug)]
struct Command {
    totals: CommandTotals,
    /// Calls, self cost and inclusive cost.
    functions: Amounts<3>,
    /// Count and time.
    operations: Amounts<2>,
}

impl Command {
    fn add(&mut self, process: Self) {
        self.totals.add(process.totals);
        self.functions.extend(process.functions);
        self.operations.extend(process.operations);
        self.sum();
    }

    fn sum(&mut self) {
        sum_by_row(&mut self.functions);
        sum_by_row(&mut self.operations);
    }
}

/// In one metric. Only commands of several processes take memory of their own.
#[derive(Clone, Debug)]
pub struct Tally {
    pub(super) metric: Metric,
    pub(super) measured: Measured,
    /// The longest between samples, in nanoseconds.
    pub(super) interval: i64,
    /// The runs were picked for being slow. Each may have its own cause, so their spread is no noise.
    pub are_outliers: bool,
    /// One for each run.
    pub(super) totals: Vec<Totals>,
    unfinished: Commands<Command>,
    functions: SharedFunctions,
    pub(super) rows: Vec<FunctionSeries>,
    pub(super) operation_rows: HashMap<OperationName, usize>,
    pub(super) operations: Vec<OperationSeries>,
}

impl Tally {
    pub fn new(metric: Metric) -> Self {
        let (measured, totals, unfinished, functions, rows, operation_rows, operations) =
            Default::default();
        Self {
            metric,
            measured,
            interval: 0,
            are_outliers: false,
            totals,
            unfinished,
            functions,
            rows,
            operation_rows,
            operations,
        }
    }

    pub fn add(&mut self, profile: &Profile) -> Result<(), MixedModes> {
        self.measured.add(profile.mode, profile.metrics)?;
        self.interval = self.interval.max(profile.capture.interval_us.map_or(0, nanoseconds));
        let ids = self.functions.adopt(&profile.functions);
        self.rows.resize(self.functions.functions.as_slice().len(), FunctionSeries::default());
        let functions = (Figures::new(profile).iter())
            .map(|(id, row)| {
                (
                    ids[id.index()].index(),
                    [row.own[Metric::Calls], row.own[self.metric], row.inclusive[self.metric]],
                )
            })
            .collect();
        let totals = CommandTotals::new(&profile.run, Totals::new(profile));
        let mut process = Command { totals, functions, operations: self.add_operations(profile) };
        process.sum();
        if let Some(command) = self.unfinished.add(&profile.run, process, Command::add) {
            self.count(command);
        }
        Ok(())
    }

    fn add_operations(&mut self, profile: &Profile) -> Amounts<2> {
        let paths = LazyCell::new(|| ShortPaths::new(&profile.functions));
        let all = operations(profile).into_iter().filter(|operation| operation.is_telling());
        all.map(|operation| {
            let caller = operation.issuers.first().filter(|_| !operation.has_detail);
            let caller = caller.map(|issuer| profile.functions[issuer.site.function].name.clone());
            let row = *self
                .operation_rows
                .entry((operation.kind, operation.label, caller))
                .or_insert_with(|| {
                    self.operations
                        .push(OperationSeries { most: -1, ..OperationSeries::default() });
                    self.operations.len() - 1
                });
            let series = &mut self.operations[row];
            if operation.count > series.most {
                let sites = operation
                    .issuers
                    .iter()
                    .map(|issuer| (issuer.place(profile, &paths), issuer.count));
                (series.most, series.sites) = (operation.count, sites.collect());
            }
            (row, [operation.count, operation.wall])
        })
        .collect()
    }

    fn count(&mut self, Command { totals, functions, operations }: Command) {
        self.totals.push(totals.totals);
        for (row, [calls, own, inclusive]) in functions {
            let row = &mut self.rows[row];
            row.ran = true;
            row.calls.add(calls);
            row.own.add(own);
            row.inclusive.add(inclusive);
        }
        for (row, [count, wall]) in operations {
            self.operations[row].count.add(count);
            self.operations[row].wall.add(wall);
        }
    }

    pub(super) fn finish(&mut self) -> &Self {
        self.unfinished.finish().for_each(|command| self.count(command));
        self
    }

    /// `None` unless every run has the figure.
    pub(super) fn values(&self, of: impl Fn(&Totals) -> Option<i64>) -> Option<Vec<i64>> {
        self.totals.iter().map(of).collect()
    }

    pub(super) fn times_of(&self, part: Part) -> Option<Vec<i64>> {
        self.values(|totals| Some(totals.split?.time(part)))
    }

    pub(super) fn function(&self, id: FunctionId) -> &Function {
        &self.functions.functions[id]
    }
}
