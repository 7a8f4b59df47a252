//! Tells a change between two sets of runs from their noise, by Welch's t-test.

use serde::Serialize;

/// One figure over many runs. A run that never adds to it counts as zero.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Series {
    sum: f64,
    squares: f64,
}

impl Series {
    pub(crate) fn add(&mut self, value: i64) {
        self.sum += value as f64;
        self.squares += (value as f64).powi(2);
    }

    fn variance(self, runs: f64) -> f64 {
        ((self.squares - self.sum * self.sum / runs) / (runs - 1.0)).max(0.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Noise alone would cause so large a difference less than once in 1,000 tries.
    Real,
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
    pub(crate) fn new(series: [Series; 2], runs: [usize; 2]) -> Self {
        let runs = runs.map(|count| count as f64);
        let (before, after) = (series[0].sum / runs[0], series[1].sum / runs[1]);
        let noise = margin(series, runs);
        let verdict = match noise {
            None => Verdict::Unknown,
            Some(noise) if (after - before).abs() > noise => Verdict::Real,
            Some(_) => Verdict::Noise,
        };
        Self { before, after, noise, verdict }
    }

    pub fn delta(&self) -> f64 {
        self.after - self.before
    }
}

fn margin(series: [Series; 2], runs: [f64; 2]) -> Option<f64> {
    let (variance, freedom) = match runs.map(|count| count > 1.0) {
        [false, false] => return None,
        [true, true] => {
            let [a, b] = [0, 1].map(|side| series[side].variance(runs[side]) / runs[side]);
            (a + b, (a + b).powi(2) / (a * a / (runs[0] - 1.0) + b * b / (runs[1] - 1.0)))
        }
        // A single run is taken to be as noisy as those of the other side.
        [_, many_after] => {
            let side = usize::from(many_after);
            (series[side].variance(runs[side]) * (1.0 + 1.0 / runs[side]), runs[side] - 1.0)
        }
    };
    Some(if variance > 0.0 { critical_t(freedom) * variance.sqrt() } else { 0.0 })
}

/// Student's t for p = 0.001, two-sided: strict, because a diff tests many functions at once.
fn critical_t(freedom: f64) -> f64 {
    const FIRST: [f64; 10] = [636.62, 31.6, 12.92, 8.61, 6.87, 5.96, 5.41, 5.04, 4.78, 4.59];
    let index = (freedom.round() as usize).saturating_sub(1);
    FIRST.get(index).copied().unwrap_or(3.29 + 9.73 / freedom + 32.0 / (freedom * freedom))
}
