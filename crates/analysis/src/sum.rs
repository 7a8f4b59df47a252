//! Several runs as one profile, with what that profile no longer tells of them.

use xhprof_profile::{Heap, Holder, Profile, Run};

use crate::{
    CommandTotals, Figures, Merger, MixedModes, Totals,
    commands::Commands,
    io::{Operation, Repeats, operations},
};

pub struct Sum {
    /// A single run stays as it is, timeline included.
    pub profile: Profile,
    pub figures: Figures,
    /// A command counts once, however many processes it had.
    pub runs: usize,
    pub processes: usize,
    /// Summed over the runs.
    pub totals: Totals,
    pub operations: Vec<Operation>,
    pub repeats: Repeats,
}

impl Sum {
    pub fn of(profile: Profile) -> Self {
        let figures = Figures::new(&profile);
        let (totals, mut repeats) = (Totals::new(&profile), Repeats::default());
        let operations = operations(&profile);
        repeats.add(&profile, &operations);
        Self { profile, figures, runs: 1, processes: 1, totals, operations, repeats }
    }
}

#[derive(Default)]
pub struct Summer {
    only: Option<Profile>,
    merger: Merger,
    repeats: Repeats,
    commands: Commands<CommandTotals>,
    runs: usize,
    totals: Option<Totals>,
    /// Of a command whose processes are all that is summed.
    main: Option<(Run, Option<Heap>)>,
}

impl Summer {
    pub fn add(&mut self, profile: Profile) -> Result<(), MixedModes> {
        if self.only.is_none() && self.merger.runs() == 0 {
            self.only = Some(profile);
            return Ok(());
        }
        self.only.take().into_iter().chain([profile]).try_for_each(|profile| self.merge(profile))
    }

    fn merge(&mut self, profile: Profile) -> Result<(), MixedModes> {
        let function_ids = self.merger.adopt(&profile)?;
        self.repeats.add(&profile, &operations(&profile));
        let process = CommandTotals::new(&profile.run, Totals::new(&profile));
        if let Some(command) = self.commands.add(&profile.run, process, CommandTotals::add) {
            self.count(command.totals);
        }
        if !profile.run.is_child() {
            let mut heap = profile.heap;
            for Holder { origin, .. } in heap.iter_mut().flat_map(|heap| &mut heap.holders) {
                *origin = origin.map(|(function, line)| (function_ids[function.index()], line));
            }
            self.main = Some((profile.run, heap));
        }
        Ok(())
    }

    fn count(&mut self, totals: Totals) {
        self.runs += 1;
        self.totals = Some(self.totals.map_or(totals, |sum| sum.plus(totals)));
    }

    /// `None` without runs.
    pub fn finish(mut self) -> Option<Sum> {
        if let Some(only) = self.only {
            return Some(Sum::of(only));
        }
        self.commands.finish().for_each(|command| self.count(command.totals));
        let Self { merger, repeats, runs, totals, main, .. } = self;
        let (processes, mut profile) = (merger.runs(), merger.finish()?);
        if let Some(main) = main.filter(|_| runs == 1) {
            (profile.run, profile.heap) = main;
        }
        Some(Sum {
            figures: Figures::new(&profile),
            operations: operations(&profile),
            profile,
            runs,
            processes,
            totals: totals?,
            repeats,
        })
    }
}
