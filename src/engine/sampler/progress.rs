//! Does a sampled profile's chore on the timer thread, whatever PHP is doing.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use xhprof_profile::{Function, LastSeen, Position, Profile, calls};
use xhprof_record::sampling::{Look, SampleLog};

use super::{
    Shared, Ticks, Way, instruction::CurrentFrame, namer::Namer, snapshot::Snapshot, timer,
};
use crate::engine::{
    Chore, Progress,
    os::{clock::CpuClock, descriptors},
};

pub(super) struct Visitor(Mutex<(Chore, Onlooker)>);

struct Onlooker {
    shared: Arc<Shared>,
    current_frame: CurrentFrame,
    cpu_clock: CpuClock,
    started: u64,
    last_look: Look,
    cpu_share: f64,
    /// The stack at the last look, and since when PHP had been there.
    last_seen: (Vec<Position>, u64),
}

impl Visitor {
    /// On PHP's thread.
    pub(super) fn new(shared: Arc<Shared>, chore: Chore) -> Self {
        let (cpu_clock, started) = (CpuClock::of_this_thread(), shared.clock.now());
        let onlooker = Onlooker {
            shared,
            current_frame: CurrentFrame::of_this_thread(),
            cpu_clock,
            started,
            last_look: Look { time: started, cpu: cpu_clock.nanoseconds() },
            cpu_share: 0.0,
            last_seen: Default::default(),
        };
        Self(Mutex::new((chore, onlooker)))
    }
}

impl timer::Target for Visitor {
    fn tick(&self) -> Duration {
        let (chore, onlooker) = &mut *self.0.lock();
        let look =
            Look { time: onlooker.shared.clock.now(), cpu: onlooker.cpu_clock.nanoseconds() };
        let last = std::mem::replace(&mut onlooker.last_look, look);
        let share =
            look.cpu.saturating_sub(last.cpu) as f64 / (look.time - last.time).max(1) as f64;
        onlooker.cpu_share = share.min(1.0);
        if descriptors::stand_apart() { chore(onlooker) } else { Duration::from_secs(1) }
    }
}

impl Onlooker {
    /// Gives the ticks that have no stack yet to the present one, and cuts the log.
    fn complete(
        &mut self,
        log: &mut SampleLog,
        ticks: Vec<Ticks>,
        waiting_in: Option<&Function>,
    ) -> Profile {
        let Shared { clock, sections, may_run_jit_code, .. } = *self.shared;
        let mut snapshot = Snapshot::new(sections, may_run_jit_code);
        // SAFETY: a sampler takes its chore away from us before its thread ends.
        let innermost = || unsafe { self.current_frame.get() };
        let mut present = Namer::default()
            .glance(&mut snapshot, innermost, &mut log.functions)
            .unwrap_or_default();
        snapshot.recycle();
        let mut stack = present.positions();
        if let (Some(call), Some(in_tree), Some((seen, _))) =
            (waiting_in, present.functions.last_mut(), stack.last_mut())
            && call.name == log.functions[*seen].name
        {
            *seen = log.functions.record(call.clone());
            if calls::find(&call.name).is_some_and(|call| call.is_named_by_detail()) {
                *in_tree = *seen;
            }
        }
        let node = log.node_of(present.functions);
        for (ticks, is_on_cpu) in ticks.into_iter().filter(|(ticks, _)| !ticks.is_empty()) {
            log.record_lines(&present.lines, &ticks, is_on_cpu);
            log.record(node, ticks, is_on_cpu);
        }

        let (mut profile, now) = (log.cut(), clock.now());
        let samples = profile.samples.as_ref().filter(|samples| samples.dropped == 0);
        let since = match samples.map(|samples| &samples.runs[..]) {
            // It may have stood there through earlier parts too.
            Some(runs) if runs.iter().all(|run| run.node == node) && self.last_seen.0 == stack => {
                self.last_seen.1
            }
            Some([.., last]) if last.node == node => clock.interval.time_of(last.first_tick),
            _ => now,
        };
        self.last_seen = (stack.clone(), since);
        let [for_us, age_us] = [since, self.started].map(|time| now.saturating_sub(time) / 1000);
        profile.last_seen = Some(LastSeen { stack, for_us, age_us, cpu_share: self.cpu_share });
        profile
    }
}

impl Progress for Onlooker {
    fn snapshot(&mut self, waiting_in: Option<&Function>) -> Option<Profile> {
        let (shared, clock) = (self.shared.clone(), self.shared.clock);
        let book = shared.book.lock();
        let ticks = match &shared.way {
            Way::Interrupts(..) => {
                vec![(book.next_tick..clock.interval.first_tick_after(clock.now()), false)]
            }
            Way::Outside(outside) => outside.kept(),
        };
        let mut log = book.log.clone();
        drop(book);
        Some(self.complete(&mut log, ticks, waiting_in))
    }

    fn cut(&mut self, waiting_in: Option<&Function>) -> Profile {
        let (shared, clock) = (self.shared.clone(), self.shared.clock);
        let book = &mut *shared.book.lock();
        let ticks = match &shared.way {
            Way::Interrupts(..) => vec![(book.take_ticks(clock, clock.now()), false)],
            Way::Outside(outside) => outside.start_over(&mut book.log),
        };
        Profile { last_seen: None, ..self.complete(&mut book.log, ticks, waiting_in) }
    }
}
