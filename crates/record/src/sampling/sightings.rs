//! Shares out the ticks where PHP cannot be stopped to look at its stack.
//!
//! At each tick a look tells whether PHP stood still. If so, the look has its stack. If it ran, the
//! tick goes to the nearest stack that was seen while it ran. Those come at the kernel's own rate.

use std::ops::Range;

use super::{Interval, Sample, SampleLog};
use xhprof_profile::NodeId;

/// A look that comes later than this may find PHP waiting for something that began after the tick.
const PUNCTUAL_NS: u64 = 100_000;
/// Late looks make up for this many ticks that the CPU clock does not bear out.
const MAX_BALANCE: f64 = 8.0;
/// Stretches of running that may wait for a stack.
const MAX_OWED: usize = 128;

/// When PHP was looked at, and its CPU clock then.
#[derive(Clone, Copy, Debug)]
pub struct Look {
    pub time: u64,
    pub cpu: u64,
}

/// It gets a node only with its first tick.
struct Seen {
    time: u64,
    stack: Sample,
    node: Option<NodeId>,
}

impl Seen {
    fn new(time: u64, stack: Sample) -> Self {
        Self { time, stack, node: None }
    }

    fn record(&mut self, ticks: Range<u64>, is_on_cpu: bool, log: &mut SampleLog) {
        if !ticks.is_empty() {
            let node =
                *self.node.get_or_insert_with(|| log.node_of(self.stack.functions.iter().copied()));
            log.record_lines(&self.stack.lines, &ticks, is_on_cpu);
            log.record(node, ticks, is_on_cpu);
        }
    }
}

/// Ticks at which PHP ran, and that have no stack yet.
struct Owed {
    ticks: Range<u64>,
    /// Stands in if no stack is seen later. It may lack its innermost frames.
    glance: Option<Seen>,
}

pub struct Sightings {
    interval: Interval,
    last_look: Look,
    /// Where PHP stood at the last look, if it did.
    still: Option<Seen>,
    running: Option<Seen>,
    /// For the next ticks that are owed.
    glance: Option<Seen>,
    owed: Vec<Owed>,
    /// The running ticks that the CPU clock calls for, less those that were counted.
    balance: Option<f64>,
}

impl Sightings {
    pub fn new(interval: Interval, start: Look) -> Self {
        let (still, running, glance, owed) = (None, None, None, Vec::new());
        Self { interval, last_look: start, still, running, glance, owed, balance: None }
    }

    /// For a log that has been [cut](SampleLog::cut).
    pub fn forget_nodes(&mut self) {
        let glances = self.owed.iter_mut().map(|owed| &mut owed.glance);
        let all = [&mut self.still, &mut self.running, &mut self.glance].into_iter().chain(glances);
        all.flatten().for_each(|seen| seen.node = None);
    }

    /// When a stack was last seen while PHP ran, and how deep it was.
    pub fn last_seen_running(&self) -> Option<(u64, usize)> {
        self.running.as_ref().map(|seen| (seen.time, seen.stack.functions.len()))
    }

    pub fn saw_running(&mut self, time: u64, stack: Sample, log: &mut SampleLog) {
        let mut newer = Seen::new(time, stack);
        for Owed { ticks, .. } in self.owed.drain(..) {
            let mut split = ticks.start;
            if let Some(older) = &mut self.running {
                let halfway = self.interval.first_tick_after(older.time.midpoint(time));
                split = halfway.clamp(ticks.start, ticks.end);
                older.record(ticks.start..split, true, log);
            }
            newer.record(split..ticks.end, true, log);
        }
        self.running = Some(newer);
    }

    /// What could be read of a running PHP at the look that is reported next.
    pub fn glanced(&mut self, time: u64, stack: Sample) {
        self.glance = Some(Seen::new(time, stack));
    }

    /// True where PHP has not run since the last look, so that its stack need not be read again.
    pub fn has_not_moved(&self, look: Look) -> bool {
        self.still.is_some() && look.cpu == self.last_look.cpu
    }

    /// `still` is the stack in which PHP was found standing, if it has moved to one.
    pub fn looked(
        &mut self,
        look: Look,
        ticks: Range<u64>,
        still: Option<Sample>,
        log: &mut SampleLog,
    ) {
        let is_still = still.is_some() || self.has_not_moved(look);
        let running = self.count_running(look, &ticks, is_still);
        if let Some(stack) = still {
            self.still = Some(Seen::new(look.time, stack));
        }
        // A wait that goes on began after the running, and one that is over came before it.
        let (ran, waited) = match is_still {
            true => (ticks.start..ticks.start + running, ticks.start + running..ticks.end),
            false => (ticks.end - running..ticks.end, ticks.start..ticks.end - running),
        };
        match &mut self.still {
            Some(wait) => wait.record(waited, false, log),
            None => self.owe(waited, log),
        }
        self.owe(ran, log);
        self.still.take_if(|_| !is_still);
        self.glance = None;
    }

    /// For ticks that got their stack in another way.
    pub fn pass_over(&mut self, look: Look) {
        (self.last_look, self.still) = (look, None);
    }

    /// A late look says little of the tick: on a shared core it comes just when PHP starts to wait.
    fn count_running(&mut self, look: Look, ticks: &Range<u64>, is_still: bool) -> u64 {
        let last = std::mem::replace(&mut self.last_look, look);
        let count = ticks.end - ticks.start;
        let cpu = look.cpu.saturating_sub(last.cpu);
        let ticks_of_cpu = cpu as f64 / self.interval.0 as f64;
        // The first tick stands for a whole interval, though only part of one has passed.
        let share = (cpu as f64 / look.time.saturating_sub(last.time).max(1) as f64).min(1.0);
        let balance = self.balance.map_or(count as f64 * share, |balance| balance + ticks_of_cpu);
        let lateness = look.time.saturating_sub(self.interval.time_of(ticks.start));
        let running = match count == 1 && lateness < PUNCTUAL_NS {
            true => u64::from(!is_still),
            false => (balance.round() as u64).min(count).min(cpu.div_ceil(self.interval.0)),
        };
        self.balance = Some((balance - running as f64).clamp(-MAX_BALANCE, MAX_BALANCE));
        running
    }

    /// Notes ticks at which PHP ran.
    fn owe(&mut self, ticks: Range<u64>, log: &mut SampleLog) {
        match self.owed.last_mut() {
            _ if ticks.is_empty() => {}
            Some(last) if last.ticks.end == ticks.start && self.glance.is_none() => {
                last.ticks.end = ticks.end
            }
            _ => self.owed.push(Owed { ticks, glance: self.glance.take() }),
        }
        if self.owed.len() >= MAX_OWED {
            self.settle(log).into_iter().for_each(|ticks| log.record(NodeId::ROOT, ticks, true));
        }
    }

    /// Gives what is owed to the last stack that was seen by then, and returns what has none.
    pub fn settle(&mut self, log: &mut SampleLog) -> Vec<Range<u64>> {
        let (mut last_glance, mut unseen) = (None, Vec::new());
        for Owed { ticks, glance } in self.owed.drain(..) {
            last_glance = glance.or(last_glance);
            match last_glance.as_mut().or(self.running.as_mut()) {
                Some(seen) => seen.record(ticks, true, log),
                None => unseen.push(ticks),
            }
        }
        unseen
    }
}
