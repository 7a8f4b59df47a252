//! What changed between two runs, or two sets of runs.

mod noise;
mod notable;
mod pairs;
mod tally;

use std::cmp::Reverse;

pub use noise::{Change, Verdict};
use noise::{Scale, Series, Test};
pub use notable::Notable;
use pairs::pair_up;
use serde::Serialize;
use tally::OperationSeries;
pub use tally::Tally;
use xhprof_profile::{Function, FunctionId, IoKind, Metric, Metrics};

use crate::{MixedModes, Totals, io::Part, labels::Place, units};

/// That noise alone makes a diff name any function, or call its total changed.
const FALSE_ALARMS: f64 = 0.006;
/// One request that is known to be unusual is searched for its causes with less caution.
const FALSE_ALARMS_PER_CAUSE: f64 = 0.02;
/// A change of a figure by less than this share is not worth more runs.
const WORTH_MORE_RUNS: f64 = 0.1;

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

#[derive(Clone, Debug, Serialize)]
pub struct PartChange {
    pub kind: Part,
    pub title: &'static str,
    pub wall: Change,
    /// How many queries, commands or requests there were.
    pub count: Option<Change>,
}

#[derive(Clone, Debug, Serialize)]
pub struct IoChange<'a> {
    pub kind: IoKind,
    pub label: String,
    pub is_new: bool,
    pub count: Change,
    pub wall: Change,
    /// The line that has added the most calls.
    pub place: Option<&'a Place>,
}

#[derive(Clone, Debug)]
pub struct Diff<'a> {
    pub metric: Metric,
    /// On each side.
    pub runs: [usize; 2],
    /// The side that is one run, or is judged as one.
    lone_side: Option<usize>,
    /// What every run measured. Changes in any other metric mean nothing.
    pub metrics: Metrics,
    pub total: Change,
    pub calls: Change,
    /// Those that either side has any time in. Empty where some run does not know its I/O.
    pub parts: Vec<PartChange>,
    /// What is new, more frequent or slower, the most telling first.
    pub io: Vec<IoChange<'a>>,
    /// The largest change in self cost first.
    pub functions: Vec<FunctionChange<'a>>,
    /// No smaller change counts as real.
    pub smallest: f64,
    /// How many runs a side would settle the largest change that noise could explain.
    runs_needed: Option<usize>,
}

fn series(values: &[i64]) -> Series {
    let mut series = Series::default();
    values.iter().for_each(|&value| series.add(value));
    series
}

fn unless_below(smallest: f64, change: Change) -> Change {
    match change.verdict {
        Verdict::Real if change.delta().abs() <= smallest => {
            Change { verdict: Verdict::Noise, ..change }
        }
        _ => change,
    }
}

impl<'a> Diff<'a> {
    /// Of the run, in percent.
    pub const USUAL_MINIMUM: f64 = 0.5;

    /// Both sides must be of the same metric and hold at least one run.
    pub fn new(
        before: &'a mut Tally,
        after: &'a mut Tally,
        minimum_percent: f64,
    ) -> Result<Self, MixedModes> {
        let tallies @ [before, after] = [before.finish(), after.finish()];
        let mut measured = before.measured;
        if let Some((mode, metrics)) = after.measured.0 {
            measured.add(mode, metrics)?;
        }
        let judge = Judge::new(tallies);
        let (alone, totals) =
            (judge.test(FALSE_ALARMS), judge.whole(|totals| totals.of(before.metric)));
        let total = alone.change(totals, judge.scale(0));
        let smallest = total.before.abs().max(total.after.abs()) * minimum_percent / 100.0;
        let among = |candidates: usize| match judge.lone_side() {
            Some(_) if total.verdict == Verdict::Real => judge.test(FALSE_ALARMS_PER_CAUSE),
            _ => judge.test(FALSE_ALARMS / candidates.max(1) as f64),
        };
        let (functions, mut runs_needed) = judge.functions(smallest, among);
        if is_open(&total, smallest) {
            runs_needed = alone.runs_needed(totals, judge.scale(0));
        }

        let wall = alone.change(judge.whole(|totals| totals.wall), Scale::Time(0.0));
        let shortest = wall.before.max(wall.after) * minimum_percent / 100.0;
        let parts = part_changes(tallies, &among(Part::ALL.len()), shortest);
        let io = match parts.is_empty() {
            true => Vec::new(),
            false => io_changes(tallies, &among(after.operations.len()), shortest),
        };
        Ok(Self {
            metric: before.metric,
            runs: judge.runs,
            lone_side: judge.lone_side(),
            metrics: measured.0.map(|(_, metrics)| metrics).unwrap_or_default(),
            total,
            calls: alone.change(judge.whole(|totals| totals.calls), Scale::Plain),
            parts,
            io,
            functions,
            smallest,
            runs_needed,
        })
    }

    /// What the runs say of the total: `beyond the noise of ±3.10 ms`.
    pub fn verdict(&self) -> String {
        let noise = units::amount(self.metric, self.total.noise.unwrap_or(0.0));
        match (self.total.verdict, self.lone_side) {
            (Verdict::Unknown, _) => "one run a side, so the noise is unknown".into(),
            (verdict, Some(side)) => {
                let lone = match self.runs[side] {
                    1 => "one run".into(),
                    runs => units::counted(runs, "slow run"),
                };
                let place = if verdict == Verdict::Real { "far outside" } else { "within" };
                let others = units::counted(self.runs[1 - side], "run");
                format!("{lone}, {place} the spread of the other {others}")
            }
            (Verdict::Real, None) => format!("beyond the noise of ±{noise}"),
            (Verdict::Noise, None) => format!("within the noise of ±{noise}"),
        }
    }

    /// What more runs would settle.
    pub fn advice(&self) -> Option<String> {
        if self.total.verdict == Verdict::Unknown {
            return Some(
                "One run a side cannot tell change from noise; take 4 more on each side.".into(),
            );
        }
        let needed = self
            .runs_needed
            .filter(|_| self.lone_side.is_none() || self.total.verdict != Verdict::Real)?;
        let more = match self.runs.map(|runs| needed.saturating_sub(runs)) {
            [before, after] if before == after => format!("{before} more on each side"),
            [0, after] => format!("{after} more after"),
            [before, 0] => format!("{before} more before"),
            [before, after] => format!("{before} more before and {after} more after"),
        };
        Some(format!(
            "These runs cannot settle every large change; about {more} would settle the largest."
        ))
    }
}

/// Noise could explain it, but it is large enough to be worth more runs.
fn is_open(change: &Change, smallest: f64) -> bool {
    change.verdict == Verdict::Noise
        && change.delta().abs() > smallest.max(WORTH_MORE_RUNS * change.before.abs())
}

/// The two sides, and how much their runs count for.
struct Judge<'a> {
    tallies: [&'a Tally; 2],
    runs: [usize; 2],
    /// Outliers that are set against usual runs count as one.
    observations: [usize; 2],
}

impl<'a> Judge<'a> {
    fn new(tallies: [&'a Tally; 2]) -> Self {
        let runs = tallies.map(|tally| tally.totals.len());
        let observations = [0, 1].map(|side| {
            let has_usual_runs = !tallies[1 - side].are_outliers && runs[1 - side] > 1;
            if tallies[side].are_outliers && has_usual_runs { 1 } else { runs[side] }
        });
        Self { tallies, runs, observations }
    }

    fn lone_side(&self) -> Option<usize> {
        self.observations.iter().position(|&count| count == 1)
    }

    fn test(&self, false_alarms: f64) -> Test {
        Test::new(self.runs, self.observations, false_alarms)
    }

    fn scale(&self, interval: i64) -> Scale {
        if self.tallies[0].metric.is_time() { Scale::Time(interval as f64) } else { Scale::Plain }
    }

    /// One of the totals, on each side.
    fn whole(&self, of: impl Fn(&Totals) -> Option<i64>) -> [Series; 2] {
        self.tallies.map(|tally| {
            let values = tally.values(|totals| of(totals).or(Some(0))).unwrap_or_default();
            match self.lone_side() {
                Some(_) => series(&values).without_outliers(&values),
                None => series(&values),
            }
        })
    }

    /// With the runs that would settle the largest open change. `among` gives the test for so many.
    fn functions(
        &self,
        smallest: f64,
        among: impl Fn(usize) -> Test,
    ) -> (Vec<FunctionChange<'a>>, Option<usize>) {
        let Self { tallies: tallies @ [before, after], runs, .. } = *self;
        let mut pairs = Vec::new();
        pair_up(tallies, |old, new| pairs.push([old, new]));
        let rows = |ids: [Option<FunctionId>; 2]| {
            [0, 1]
                .map(|side| ids[side].map(|id| tallies[side].rows[id.index()]).unwrap_or_default())
        };
        let is_candidate =
            |ids| (0..2).any(|side| rows(ids)[side].own.sum().abs() / runs[side] as f64 > smallest);
        let test = among(pairs.iter().filter(|&&ids| is_candidate(ids)).count());
        let scale = self.scale(before.interval.max(after.interval));
        let (mut largest_open, mut runs_needed) = (0.0, None);
        let mut functions = Vec::with_capacity(pairs.len());
        for ids @ [old, new] in pairs {
            let (earlier, rows) = (old.map(|id| before.function(id)), rows(ids));
            let Some(function) = new.map(|id| after.function(id)).or(earlier) else { continue };
            let own = test.change(rows.map(|row| row.own), scale);
            if is_open(&own, smallest) && own.delta().abs() > largest_open {
                largest_open = own.delta().abs();
                runs_needed = test.runs_needed(rows.map(|row| row.own), scale);
            }
            let inclusive = test.change(rows.map(|row| row.inclusive), scale);
            functions.push(FunctionChange {
                function,
                earlier,
                is_gone: new.is_none(),
                calls: test.change(rows.map(|row| row.calls), Scale::Plain),
                own: unless_below(smallest, own),
                inclusive: unless_below(smallest, inclusive),
            });
        }
        // The bits of a positive float sort as it does.
        functions.sort_by_cached_key(|row| Reverse(row.own.delta().abs().to_bits()));
        (functions, runs_needed)
    }
}

fn part_changes(tallies: [&Tally; 2], test: &Test, shortest: f64) -> Vec<PartChange> {
    let both = |values: [Option<Vec<i64>>; 2]| {
        Some([series(values[0].as_ref()?), series(values[1].as_ref()?)])
    };
    let interval = tallies[0].interval.max(tallies[1].interval) as f64;
    let part = |kind: Part| {
        let scale = Scale::Time(if kind == Part::Template { interval } else { 0.0 });
        let wall = unless_below(
            shortest,
            test.change(both(tallies.map(|tally| tally.times_of(kind)))?, scale),
        );
        let counted = kind.io().filter(|&io| io != IoKind::Wait);
        let counts = counted
            .and_then(|io| both(tallies.map(|tally| tally.values(|totals| totals.count(io)))));
        let count = counts.map(|counts| test.change(counts, Scale::Plain));
        (wall.before + wall.after > 0.0).then_some(PartChange {
            kind,
            title: kind.title(),
            wall,
            count,
        })
    };
    Part::ALL.into_iter().filter_map(part).collect()
}

fn io_changes<'a>(
    [before, after]: [&'a Tally; 2],
    test: &Test,
    shortest: f64,
) -> Vec<IoChange<'a>> {
    let none = OperationSeries::default();
    let has_grown = |change: &Change| change.delta() > 0.0 && change.verdict != Verdict::Noise;
    let mut changes = Vec::new();
    for (name @ (kind, label, _), &row) in &after.operation_rows {
        let earlier = before.operation_rows.get(name).map(|&row| &before.operations[row]);
        let (old, new) = (earlier.unwrap_or(&none), &after.operations[row]);
        let count = test.change([old.count, new.count], Scale::Plain);
        let wall = unless_below(shortest, test.change([old.wall, new.wall], Scale::Time(0.0)));
        // Programs read files and write output all the time, so a wait has to cost something too.
        let matters = *kind != IoKind::Wait || wall.delta() > shortest;
        let is_always_new = earlier.is_none() && count.after >= 1.0;
        let is_slower =
            has_grown(&wall) && (wall.verdict == Verdict::Real || wall.delta() > 20.0 * shortest);
        if matters && (has_grown(&count) || is_always_new || is_slower) {
            let added = |(place, calls): &&(Place, i64)| {
                let known = old.sites.iter().filter(|(other, _)| other.text == place.text);
                Reverse(calls.saturating_sub(known.map(|(_, calls)| *calls).max().unwrap_or(0)))
            };
            let place = new.sites.iter().min_by_key(added).map(|(place, _)| place);
            changes.push(IoChange {
                kind: *kind,
                label: label.to_string(),
                is_new: earlier.is_none(),
                count,
                wall,
                place,
            });
        }
    }
    // On a developer's machine a query costs next to nothing, so each call counts as a round trip.
    const ROUND_TRIP_NS: f64 = 200_000.0;
    let weight = |change: &IoChange| change.wall.delta() + ROUND_TRIP_NS * change.count.delta();
    changes.sort_by(|a, b| weight(b).total_cmp(&weight(a)).then_with(|| a.label.cmp(&b.label)));
    changes
}
