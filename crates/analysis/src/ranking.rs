//! Which functions a report lists, and in which order.

use std::cmp::Reverse;

use anyhow::bail;
use xhprof_profile::{FunctionId, Metric, Profile};

use crate::{Figures, FunctionFigures, Pattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Own,
    Inclusive,
    Calls,
}

impl Order {
    /// Memory goes by size, so that what one function frees stands beside what another took.
    pub fn size(self, figures: &FunctionFigures, metric: Metric) -> u64 {
        match self {
            Self::Own => figures.own[metric],
            Self::Inclusive => figures.inclusive[metric],
            Self::Calls => figures.own[Metric::Calls],
        }
        .unsigned_abs()
    }
}

/// The functions that ran, the largest first.
pub fn ranked(figures: &Figures, metric: Metric, order: Order) -> Vec<FunctionId> {
    let mut ranks: Vec<_> =
        figures.iter().map(|(id, row)| (Reverse(order.size(row, metric)), id)).collect();
    ranks.sort_unstable();
    ranks.into_iter().map(|(_, id)| id).collect()
}

/// What all functions gained and what all freed, each by itself. Together they make the total.
pub fn gains_and_losses(figures: &Figures, metric: Metric) -> (i64, i64) {
    figures.iter().map(|(_, row)| row.own[metric]).fold((0, 0), |(gains, losses), own| {
        (own.max(0).saturating_add(gains), own.min(0).saturating_add(losses))
    })
}

/// The functions of that name or, without any, those that have it in their name or path.
pub fn find(profile: &Profile, all: &[FunctionId], name: &str) -> anyhow::Result<Vec<FunctionId>> {
    let pattern = Pattern::new(name);
    for test in [Pattern::matches, Pattern::occurs_in] {
        let passes = |id: &FunctionId| test(&pattern, &profile.functions[*id]);
        let found: Vec<FunctionId> = all.iter().copied().filter(passes).collect();
        if !found.is_empty() {
            return Ok(found);
        }
    }
    match pattern.nearest(all.iter().map(|&id| &profile.functions[id])) {
        Some(nearest) => bail!("no function matches {name}; did you mean {nearest}?"),
        None => bail!("no function matches {name}"),
    }
}
