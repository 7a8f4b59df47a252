//! Tells a change between two sets of runs from their noise, by a t-test.
//!
//! Times are skewed, and their noise grows with them. So they are compared by their logarithms.

use std::cell::RefCell;

use hashbrown::HashMap;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// Logarithms are of one plus the time in this unit, so that a function which did not run has one too.
const GRAIN_NS: f64 = 10_000.0;
/// Runs can agree by luck, but no time is steadier than this share of itself.
const LEAST_SPREAD: f64 = 0.005;
/// Below this many samples a run, a time is more of a count.
const LEAST_SAMPLES: f64 = 3.0;
const MOST_RUNS_ADVISED: usize = 200;

#[derive(Clone, Copy, Debug, Default)]
struct Moments {
    sum: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, value: f64) {
        (self.sum, self.squares) = (self.sum + value, self.squares + value * value);
    }

    fn variance(self, runs: f64) -> f64 {
        ((self.squares - self.sum * self.sum / runs) / (runs - 1.0)).max(0.0)
    }
}

/// One figure over many runs. A run that never adds to it counts as zero.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Series {
    plain: Moments,
    logs: Moments,
}

fn logarithm(value: i64) -> f64 {
    (value.max(0) as f64 / GRAIN_NS).ln_1p()
}

impl Series {
    pub(super) fn add(&mut self, value: i64) {
        self.plain.add(value as f64);
        self.logs.add(logarithm(value));
    }

    pub(super) fn sum(&self) -> f64 {
        self.plain.sum
    }

    /// To judge one request by, with the median and the spread around it. A few slow runs among
    /// `values` would otherwise excuse any other.
    pub(super) fn without_outliers(self, values: &[i64]) -> Self {
        const FEWEST: usize = 10;
        const DEVIATIONS_PER_MEDIAN: f64 = 1.4826;
        if values.len() < FEWEST {
            return self;
        }
        let median =
            |mut all: Vec<f64>| *all.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1;
        let middle = median(values.iter().map(|&value| logarithm(value)).collect());
        let distances = values.iter().map(|&value| (logarithm(value) - middle).abs());
        let (spread, runs) =
            (DEVIATIONS_PER_MEDIAN * median(distances.collect()), values.len() as f64);
        let squares = runs * middle * middle + (runs - 1.0) * spread * spread;
        Self { logs: Moments { sum: runs * middle, squares }, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Real,
    /// Noise could explain it, or it is too small to matter.
    Noise,
    /// One run on each side says nothing of noise.
    Unknown,
}

/// The mean per run on each side.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Change {
    pub before: f64,
    pub after: f64,
    /// How large a difference noise can explain.
    pub noise: Option<f64>,
    pub verdict: Verdict,
}

impl Change {
    pub fn delta(&self) -> f64 {
        self.after - self.before
    }
}

#[derive(Clone, Copy)]
pub(super) enum Scale {
    Plain,
    /// With the interval between samples, or zero.
    Time(f64),
}

pub(super) struct Test {
    runs: [f64; 2],
    /// The runs, or 1 for a side whose mean is judged as one run.
    observations: [f64; 2],
    /// That noise alone passes for a change.
    chance: f64,
    critical: RefCell<HashMap<u32, f64>>,
}

/// What is tested of two series.
struct Sides {
    is_logarithmic: bool,
    difference: f64,
    variances: [f64; 2],
}

impl Test {
    pub(super) fn new(runs: [usize; 2], observations: [usize; 2], chance: f64) -> Self {
        let [runs, observations] =
            [runs, observations].map(|sides| sides.map(|count| count as f64));
        Self { runs, observations, chance, critical: RefCell::default() }
    }

    fn means(&self, moments: [Moments; 2]) -> [f64; 2] {
        [0, 1].map(|side| moments[side].sum / self.runs[side])
    }

    /// `None` for one run a side.
    fn sides(&self, series: [Series; 2], scale: Scale) -> Option<Sides> {
        let [before, after] = self.means(series.map(|series| series.plain));
        let (is_logarithmic, least) = match (scale, before.max(after)) {
            (Scale::Plain, _) => (false, 0.0),
            // Samples round a time to their interval.
            (Scale::Time(interval), most) if most < LEAST_SAMPLES * interval => {
                (false, interval.powi(2) / 6.0)
            }
            (Scale::Time(interval), most) => {
                (true, LEAST_SPREAD.powi(2) + (interval / (most + GRAIN_NS)).powi(2) / 6.0)
            }
        };
        let moments = series.map(|series| if is_logarithmic { series.logs } else { series.plain });
        let [first, second] = [0, 1].map(|side| {
            (self.observations[side] > 1.0)
                .then(|| moments[side].variance(self.runs[side]).max(least))
        });
        let [old, new] =
            [0, 1].map(|side| match is_logarithmic && self.observations[side] == 1.0 {
                true => logarithm([before, after][side] as i64),
                false => self.means(moments)[side],
            });
        // A single run is taken to be as noisy as those of the other side.
        Some(Sides {
            is_logarithmic,
            difference: new - old,
            variances: [first.or(second)?, second.or(first)?],
        })
    }

    fn margin(&self, [a, b]: [f64; 2], [m, n]: [f64; 2]) -> f64 {
        let (first, second) = (a / m, b / n);
        if first + second == 0.0 {
            return 0.0;
        }
        let welch =
            || (first + second).powi(2) / (first * first / (m - 1.0) + second * second / (n - 1.0));
        // With as many runs on each side, unequal noise does little harm, and Welch's test only loses power.
        let freedom = if m == n || m.min(n) == 1.0 { m + n - 2.0 } else { welch() };
        let quantile = |&freedom: &u32| {
            let curve = StudentsT::new(0.0, 1.0, freedom.into()).expect("the freedom is positive");
            curve.inverse_cdf(1.0 - self.chance / 2.0)
        };
        let freedom = (freedom as u32).clamp(1, 200);
        *self.critical.borrow_mut().entry(freedom).or_insert_with_key(quantile)
            * (first + second).sqrt()
    }

    pub(super) fn change(&self, series: [Series; 2], scale: Scale) -> Change {
        let [before, after] = self.means(series.map(|series| series.plain));
        let Some(Sides { is_logarithmic, difference, variances }) = self.sides(series, scale)
        else {
            return Change { before, after, noise: None, verdict: Verdict::Unknown };
        };
        let margin = self.margin(variances, self.observations);
        let is_real = difference.abs() > margin && difference * (after - before) > 0.0;
        let noise = match is_logarithmic {
            true => (before + GRAIN_NS) * margin.min(20.0).copysign(after - before).exp_m1().abs(),
            false => margin,
        };
        Change {
            before,
            after,
            noise: Some(noise),
            verdict: if is_real { Verdict::Real } else { Verdict::Noise },
        }
    }

    /// With how many runs a side the present difference would stand out, if it stayed.
    pub(super) fn runs_needed(&self, series: [Series; 2], scale: Scale) -> Option<usize> {
        let Sides { difference, variances, .. } = self.sides(series, scale)?;
        let fewest = self.runs[0].min(self.runs[1]) as usize + 1;
        // Barely enough would succeed only half of the time.
        (fewest..=MOST_RUNS_ADVISED)
            .find(|&runs| difference.abs() > 1.25 * self.margin(variances, [runs as f64; 2]))
    }
}
