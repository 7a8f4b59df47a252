//! Saves an automatic profile while it runs: as checkpoints, and in parts.

use std::time::{Duration, Instant};

use xhprof_profile::{End, Profile};
use xhprof_record::handover::Receiver;

use super::{complaints, destination::Destination, record::Record};
use crate::{
    engine::{Progress, Request},
    probes::Onlooker,
};

const FIRST_CHECKPOINT: Duration = Duration::from_secs(5);
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// A large profile waits this many times as long as its last checkpoint took.
const PAUSE_PER_WORK: u32 = 100;

struct Interim {
    record: Receiver<Record>,
    probes: Onlooker,
    destination: Destination,
    next_checkpoint: Option<Instant>,
    /// With the length of a part.
    next_cut: Option<(Instant, Duration)>,
}

pub fn start(
    request: Request<'_>,
    record: Receiver<Record>,
    destination: Destination,
    keeps_checkpoints: bool,
    part_length: Option<Duration>,
) {
    if keeps_checkpoints || part_length.is_some() {
        let now = Instant::now();
        let mut interim = Interim {
            record,
            probes: Onlooker::start(|request| complaints::log(*request)),
            destination,
            next_checkpoint: keeps_checkpoints.then_some(now + FIRST_CHECKPOINT),
            next_cut: part_length.map(|length| (now + length, length)),
        };
        request
            .set_chore(Some((interim.pause(), Box::new(move |progress| interim.work(progress)))));
    }
}

impl Interim {
    fn pause(&self) -> Duration {
        let next =
            self.next_checkpoint.into_iter().chain(self.next_cut.map(|(time, _)| time)).min();
        next.map_or(SHORTEST_PAUSE, |next| next.saturating_duration_since(Instant::now()))
    }

    fn work(&mut self, progress: &mut dyn Progress) -> Duration {
        let now = Instant::now();
        let mut wants_checkpoint = self.next_checkpoint.is_some_and(|due| due <= now);
        if let Some((_, length)) = self.next_cut.filter(|&(due, _)| due <= now) {
            self.next_cut = Some((now + length, length));
            wants_checkpoint |= self.destination.has_checkpoint();
            let saved =
                self.so_far(progress, End::Flushed).map(|part| self.destination.save(&part));
            saved.and_then(Result::err).into_iter().for_each(complaints::note);
        }
        if wants_checkpoint {
            // It is only ever read as a run once its process is gone.
            if let Some(profile) = self.so_far(progress, End::Killed) {
                self.destination.save_checkpoint(&profile);
            }
            let pause = SHORTEST_PAUSE.max(now.elapsed() * PAUSE_PER_WORK);
            self.next_checkpoint = Some(now + pause);
        }
        self.pause()
    }

    fn so_far(&self, progress: &mut dyn Progress, end: End) -> Option<Profile> {
        let cuts = end == End::Flushed;
        let mut record = if cuts { self.record.cut() } else { self.record.snapshot() };
        record.read_clocks();
        record.run.end = end;
        if cuts {
            record.become_part();
        }
        let mut profile = self.probes.so_far(cuts, |waiting_in| {
            let calls =
                if cuts { progress.cut(waiting_in) } else { progress.snapshot(waiting_in)? };
            Some(record.describe(calls))
        })?;
        record.arrange_timeline(&mut profile);
        Some(profile)
    }
}
