//! Keeps the folder's catalog up to date from a thread of its own, and its newest runs in memory.

use std::{
    sync::{
        Arc, Mutex,
        mpsc::{self, SyncSender},
    },
    thread,
    time::{Duration, Instant},
};

use serde::Serialize;
use xhprof_analysis::{Presence, selection::Period};

use crate::{
    catalog::{Catalog, Entry, Listing, lock},
    running::Running,
};

/// Older runs are loaded when a period or an id asks for them.
const MAX_RESIDENT: usize = 100_000;
const MAX_IN_A_PERIOD: usize = 500_000;
/// The time between rounds while nobody looks.
const IDLE_ROUND: Duration = Duration::from_secs(60);
const SHORTEST_ROUND: Duration = Duration::from_millis(500);
/// The pause after a round lasts this many times as long as listing the folder did.
const REST_PER_SCAN: u32 = 4;
/// In a large folder, most rounds look only at the runs of this last stretch.
const RECENT_MS: u64 = 3_600_000;
const REST_PER_FULL_SCAN: u32 = 30;

pub struct Index {
    pub catalog: Catalog,
    state: Mutex<State>,
    /// The last period that was asked for and is not resident.
    older: Mutex<Option<(Period, Arc<Snapshot>)>>,
    running: Mutex<Running>,
    interest: SyncSender<()>,
}

#[derive(Clone, Default)]
struct State {
    resident: Arc<Snapshot>,
    files: usize,
    waiting: usize,
    trouble: Option<String>,
    outside_changes: i64,
}

#[derive(Default)]
pub struct Snapshot {
    /// Differs after every change, and every restart. Zero until the first files have been read.
    version: u64,
    /// The newest first.
    pub rows: Vec<Listing>,
    /// Every file that was found has been read.
    pub is_complete: bool,
    /// Runs before this are left out, since there are too many.
    pub cut_at: Option<u64>,
}

#[derive(Serialize)]
pub struct Status {
    folder: String,
    version: u64,
    runs: usize,
    files: usize,
    waiting: usize,
    trouble: Option<String>,
    running: Vec<Presence>,
}

fn now_ms() -> u64 {
    jiff::Timestamp::now().as_millisecond() as u64
}

impl Snapshot {
    fn of(&self, entries: &[Arc<Entry>], limit: usize) -> Self {
        let rows = Listing::all(entries);
        let cut_at = rows.last().filter(|_| entries.len() >= limit).map(Listing::started_ms);
        Self { rows, cut_at, ..*self }
    }
}

impl Index {
    pub fn start(catalog: Catalog) -> Arc<Self> {
        let (interest, looks) = mpsc::sync_channel(1);
        let running = Running::new(vec![catalog.folder.clone()]).into();
        let (state, older) = Default::default();
        let index = Arc::new(Self { catalog, state, older, running, interest });
        let shared = Arc::clone(&index);
        thread::spawn(move || {
            // What an earlier start has read can be shown at once.
            let _ = shared.publish(false, |rows| !rows.is_empty());
            let mut next_full_scan = Instant::now();
            loop {
                let rest = shared.round(&mut next_full_scan).unwrap_or_else(|error| {
                    lock(&shared.state).trouble = Some(format!("{error:#}"));
                    SHORTEST_ROUND
                });
                thread::sleep(rest);
                let _ = looks.recv_timeout(IDLE_ROUND);
            }
        });
        index
    }

    /// Returns how long to rest.
    fn round(&self, next_full_scan: &mut Instant) -> anyhow::Result<Duration> {
        let (start, is_full) = (Instant::now(), Instant::now() >= *next_full_scan);
        let from = (!is_full).then(|| now_ms().saturating_sub(RECENT_MS));
        let mut scan = self.catalog.scan(Period { from, to: None })?;
        let took = start.elapsed();
        if is_full {
            *next_full_scan = start + took * REST_PER_FULL_SCAN;
            lock(&self.state).files = scan.files;
        }
        lock(&self.state).trouble = scan.trouble.take();
        let mut is_due = scan.has_removed || !lock(&self.state).resident.is_complete;
        let changes = self.catalog.outside_changes()?;
        is_due |= std::mem::replace(&mut lock(&self.state).outside_changes, changes) != changes;
        let mut next_list = start;
        while scan.unread() > 0 {
            lock(&self.state).waiting = scan.unread();
            self.catalog.read_some(&mut scan)?;
            if scan.unread() > 0 && Instant::now() >= next_list {
                let start = Instant::now();
                self.publish(false, |_| true)?;
                next_list = start + start.elapsed() * REST_PER_FULL_SCAN;
            }
            is_due = true;
        }
        if is_due {
            self.publish(true, |_| true)?;
        }
        lock(&self.state).waiting = 0;
        Ok(SHORTEST_ROUND.max(took * REST_PER_SCAN))
    }

    fn publish(
        &self,
        is_complete: bool,
        is_worth_it: fn(&[Arc<Entry>]) -> bool,
    ) -> anyhow::Result<()> {
        let entries = self.catalog.entries(Period::default(), MAX_RESIDENT)?;
        if is_worth_it(&entries) {
            let version = now_ms().max(lock(&self.state).resident.version + 1);
            let empty = Snapshot { version, is_complete, ..Snapshot::default() };
            let snapshot = Arc::new(empty.of(&entries, MAX_RESIDENT));
            lock(&self.state).resident = snapshot;
        }
        Ok(())
    }

    fn state(&self) -> State {
        let _ = self.interest.try_send(());
        lock(&self.state).clone()
    }

    /// One that has the runs of these ids, or else those of the period.
    pub fn snapshot(&self, ids: &[&str], period: Period) -> anyhow::Result<Arc<Snapshot>> {
        let resident = self.state().resident;
        let Some(oldest) = resident.cut_at else { return Ok(resident) };
        if !ids.is_empty() {
            let is_there = |id: &&str| {
                resident.rows.iter().flat_map(Listing::processes).any(|row| row.id == *id)
            };
            if ids.iter().all(is_there) {
                return Ok(resident);
            }
            let entries: Result<Vec<_>, _> =
                ids.iter().map(|id| self.catalog.entries_of(id)).collect();
            return Ok(resident.of(&entries?.concat(), usize::MAX).into());
        }
        if period.from.or(period.to).is_none_or(|time| time > oldest) {
            return Ok(resident);
        }
        let mut older = lock(&self.older);
        let is_current = |known: &&(Period, Arc<Snapshot>)| {
            (known.0, known.1.version) == (period, resident.version)
        };
        if let Some((_, snapshot)) = older.as_ref().filter(is_current) {
            return Ok(Arc::clone(snapshot));
        }
        let limit = if period.from.is_some() { MAX_IN_A_PERIOD } else { MAX_RESIDENT };
        let snapshot = Arc::new(resident.of(&self.catalog.entries(period, limit)?, limit));
        *older = Some((period, Arc::clone(&snapshot)));
        Ok(snapshot)
    }

    pub fn status(&self) -> Status {
        let State { resident, files, waiting, trouble, .. } = self.state();
        let (running, unreadable) = lock(&self.running).look();
        Status {
            folder: self.catalog.folder.display().to_string(),
            version: resident.version,
            runs: resident.rows.len(),
            files,
            waiting,
            trouble: trouble.or(unreadable),
            running,
        }
    }
}
