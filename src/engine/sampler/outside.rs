//! Samples without interrupting PHP, and without a hook on its calls.
//!
//! While PHP runs, the handler of a CPU timer takes snapshots and posts them. At each tick the timer
//! thread collects those, and asks PHP's CPU clock whether PHP stands still. If so, it reads the
//! frames itself. [`Sightings`] decides which stack gets which tick.

use std::{
    cell::UnsafeCell,
    io,
    ops::Range,
    sync::atomic::{
        AtomicBool, AtomicI64, AtomicU64, AtomicUsize,
        Ordering::{Acquire, Relaxed, Release, SeqCst},
    },
    time::Duration,
};

use parking_lot::Mutex;
use xhprof_record::{
    recorder::FrameId,
    sampling::{Look, Sample, SampleLog, Sightings},
};

use super::{
    Book, Sampling, TickClock, Ticks, instruction::CurrentFrame, namer::Namer, rest_after,
    snapshot::Snapshot,
};
use crate::engine::{
    Request,
    frames::heap,
    os::{
        clock::{self, CpuClock},
        cpu_timer::{self, Callback, CpuTimer},
        memory::{Copied, Memory, Probed},
    },
};

const NO_CLAIM: usize = usize::MAX;
/// A fatal error leaves a claim open.
const MAX_CLAIMS: usize = 64;
const MAX_KEPT: usize = 4096;
/// Once PHP has stood still for ten times this long, it is looked at no more often.
const IDLE_PAUSE_NS: u64 = 1_000_000;

pub struct Outside {
    current_frame: CurrentFrame,
    measures_cpu: bool,
    clock: TickClock,
    kernel_tick_ns: u64,
    /// Two, since a tick's snapshot may come just before it or just after.
    mailboxes: [Mailbox; 2],
    /// The handler leaves the stack alone until then.
    next_snapshot: AtomicU64,
    claimed: AtomicUsize,
    has_kept: AtomicBool,
    /// Only PHP's thread uses it.
    claims: Mutex<Vec<FrameId>>,
    reader: Mutex<Reader>,
}

/// The handler fills it while it is empty, and whoever holds the reader empties it.
struct Mailbox {
    /// Zero while it is empty.
    time: AtomicU64,
    memory_used: AtomicI64,
    snapshot: UnsafeCell<Snapshot>,
}

// SAFETY: `time` says which of the two sides may use the snapshot.
unsafe impl Sync for Mailbox {}

/// What the timer thread works with.
struct Reader {
    cpu_clock: CpuClock,
    has_cpu_timer: bool,
    sightings: Sightings,
    snapshot: Snapshot,
    namer: Namer,
    last_moved: u64,
    /// At this look.
    frames_read: usize,
    /// Ticks that wait for the release of a claimed frame.
    kept: Vec<(FrameId, Ticks)>,
}

impl Outside {
    /// # Safety
    /// It is no longer used once the request's thread has ended.
    pub unsafe fn new(
        _: Request<'_>,
        clock: TickClock,
        now: u64,
        sampling: Sampling,
        may_run_jit_code: bool,
    ) -> io::Result<Self> {
        Copied::check().map_err(|error| {
            io::Error::other(format!("here it needs process_vm_readv, which failed: {error}"))
        })?;
        let cpu_clock = CpuClock::of_this_thread();
        let reader = Reader {
            cpu_clock,
            has_cpu_timer: false,
            sightings: Sightings::new(
                clock.interval,
                Look { time: now, cpu: cpu_clock.nanoseconds() },
            ),
            snapshot: Snapshot::new(sampling.sections, may_run_jit_code),
            namer: Namer::default(),
            last_moved: now,
            frames_read: 0,
            kept: Vec::new(),
        };
        let mailbox = |()| Mailbox {
            time: AtomicU64::new(0),
            memory_used: AtomicI64::new(0),
            snapshot: Snapshot::new(sampling.sections, may_run_jit_code).into(),
        };
        Ok(Self {
            current_frame: CurrentFrame::of_this_thread(),
            measures_cpu: sampling.measures_cpu,
            clock,
            kernel_tick_ns: clock::kernel_tick_nanoseconds() as u64,
            mailboxes: [(); 2].map(mailbox),
            next_snapshot: AtomicU64::new(0),
            claimed: AtomicUsize::new(NO_CLAIM),
            has_kept: AtomicBool::new(false),
            claims: Mutex::default(),
            reader: Mutex::new(reader),
        })
    }

    /// Again in a forked child, which has a new CPU clock and no timers.
    ///
    /// # Safety
    /// This is PHP's thread, and the timer is dropped before `self` is dropped or moved.
    pub unsafe fn start_on_this_thread(&self) -> Option<CpuTimer> {
        // SAFETY: the caller's promise. `post` takes no lock, allocates nothing and trusts nothing.
        let timer = unsafe {
            let function = |this: *const (), register| (*this.cast::<Self>()).post(register);
            CpuTimer::start(Callback { function, argument: std::ptr::from_ref(self).cast() })
        };
        let mut reader = self.reader.lock();
        (reader.cpu_clock, reader.has_cpu_timer) = (CpuClock::of_this_thread(), timer.is_some());
        timer
    }

    /// In the signal handler, on PHP's thread.
    fn post(&self, register: usize) {
        let now = self.clock.now();
        let empty = self.mailboxes.iter().find(|mailbox| mailbox.time.load(Acquire) == 0);
        let Some(mailbox) = empty.filter(|_| now >= self.next_snapshot.load(Relaxed)) else {
            return;
        };
        if self.innermost_frame() == self.claimed.load(Relaxed) {
            return;
        }
        // SAFETY: this is that handler.
        unsafe { self.current_frame.note(register) };
        // SAFETY: an empty mailbox is ours. Only PHP's thread, which we have stopped, unmaps its memory.
        let (snapshot, mut memory) = unsafe { (&mut *mailbox.snapshot.get(), Probed::new()) };
        let found = snapshot.find_frames(&mut memory, self.innermost_frame());
        if found.and_then(|()| snapshot.identify(&mut memory)).is_none() {
            return;
        }
        let rested = self.clock.now() + rest_after(snapshot.frames_read());
        let next = self.clock.interval.next_sighting(now, self.kernel_tick_ns);
        self.next_snapshot.store(next.max(rested), Relaxed);
        mailbox.memory_used.store(heap::read().used, Relaxed);
        mailbox.time.store(now, Release);
    }

    fn innermost_frame(&self) -> usize {
        // SAFETY: the promise made to `new`.
        unsafe { self.current_frame.get() }
    }

    /// PHP stands still too when this thread has taken its core, so this steps aside for a moment.
    fn is_on_cpu(&self, reader: &Reader, look: Look) -> bool {
        let has_run = || reader.cpu_clock.nanoseconds() != look.cpu;
        let step_aside = || std::thread::sleep(Duration::from_micros(10));
        self.measures_cpu
            && (has_run() || {
                step_aside();
                has_run()
            })
    }

    /// On the timer thread, at a tick. Returns how long at least to wait for the next.
    pub fn look(&self, clock: TickClock, book: &mut Book) -> Duration {
        let reader = &mut *self.reader.lock();
        let look = Look { time: clock.now(), cpu: reader.cpu_clock.nanoseconds() };
        let ticks = book.take_ticks(clock, look.time);
        let log = &mut book.log;
        if !reader.sightings.has_not_moved(look) {
            reader.last_moved = look.time;
        }
        if ticks.is_empty() || self.keep_back(reader, look, &ticks) {
            return Duration::ZERO;
        }
        if look.time > reader.last_moved {
            reader.sightings.looked(look, ticks, None, log);
            let is_idle = look.time - reader.last_moved > 10 * IDLE_PAUSE_NS;
            return Duration::from_nanos(
                IDLE_PAUSE_NS.saturating_sub(clock.interval.0) * u64::from(is_idle),
            );
        }

        let is_running = self.is_on_cpu(reader, look);
        let still = (!is_running).then(|| self.read_if_still(reader, look, log)).flatten();
        self.collect(reader, &mut Copied::default(), log);
        if still.is_none() {
            self.make_sure_of_a_running_stack(reader, look, log);
        }
        reader.sightings.looked(look, ticks, still, log);
        Duration::from_nanos(rest_after(std::mem::take(&mut reader.frames_read)))
    }

    /// A short wait may end at any moment, so whatever could go away with it is read first.
    fn read_if_still(
        &self,
        reader: &mut Reader,
        look: Look,
        log: &mut SampleLog,
    ) -> Option<Sample> {
        let cpu_clock = reader.cpu_clock;
        let is_still = || cpu_clock.nanoseconds() == look.cpu;
        let (snapshot, memory) = (&mut reader.snapshot, &mut Copied::default());
        is_still().then_some(())?;
        snapshot.find_frames(memory, self.innermost_frame())?;
        reader.frames_read += snapshot.frames_read();
        snapshot.touch_closures(memory);
        is_still().then_some(())?;
        snapshot.identify(memory)?;
        if snapshot.needs_its_frames() && !is_still() {
            snapshot.confirm(self.innermost_frame())?;
        }
        reader.namer.stack_of(snapshot, memory, &mut log.functions)
    }

    /// The profile may end before the handler's next turn, and on an old kernel there is none.
    fn make_sure_of_a_running_stack(&self, reader: &mut Reader, look: Look, log: &mut SampleLog) {
        let is_recent =
            |(time, frames)| time + self.kernel_tick_ns + 2 * rest_after(frames) > look.time;
        if reader.has_cpu_timer && reader.sightings.last_seen_running().is_some_and(is_recent) {
            return;
        }
        match self.glance(reader, log) {
            Some(stack) if reader.has_cpu_timer => {
                cpu_timer::install();
                reader.sightings.glanced(look.time, stack);
            }
            Some(stack) => reader.sightings.saw_running(look.time, stack, log),
            None => {}
        }
    }

    fn glance(&self, reader: &mut Reader, log: &mut SampleLog) -> Option<Sample> {
        let Reader { namer, snapshot, frames_read, .. } = reader;
        let stack = namer.glance(snapshot, || self.innermost_frame(), &mut log.functions);
        *frames_read += 3 * snapshot.frames_read();
        stack
    }

    fn collect(&self, reader: &mut Reader, memory: &mut impl Memory, log: &mut SampleLog) {
        let mut posted =
            self.mailboxes.each_ref().map(|mailbox| (mailbox.time.load(Acquire), mailbox));
        posted.sort_by_key(|&(time, _)| time);
        for (time, mailbox) in posted.into_iter().filter(|&(time, _)| time != 0) {
            // SAFETY: a full mailbox belongs to whoever holds the reader.
            let snapshot = unsafe { &*mailbox.snapshot.get() };
            let stack = reader.namer.stack_of(snapshot, memory, &mut log.functions);
            log.memory.note(self.clock.monotonic(time), mailbox.memory_used.load(Relaxed));
            mailbox.time.store(0, Release);
            if let Some(stack) = stack {
                reader.sightings.saw_running(time, stack, log);
            }
        }
    }

    /// False unless the innermost frame is the claimed one.
    fn keep_back(&self, reader: &mut Reader, look: Look, ticks: &Range<u64>) -> bool {
        let frame = self.innermost_frame();
        if self.claimed.load(SeqCst) != frame || reader.kept.len() == MAX_KEPT {
            return false;
        }
        // Either the release sees this, or we see the release.
        self.has_kept.store(true, SeqCst);
        if self.claimed.load(SeqCst) != frame {
            return false;
        }
        reader.sightings.pass_over(look);
        let is_on_cpu = self.is_on_cpu(reader, look);
        match reader.kept.last_mut() {
            Some((last, kept))
                if (last.0, kept.0.end, kept.1) == (frame, ticks.start, is_on_cpu) =>
            {
                kept.0.end = ticks.end
            }
            _ => reader.kept.push((FrameId(frame), (ticks.clone(), is_on_cpu))),
        }
        true
    }

    pub fn claim(&self, frame: FrameId) {
        let mut claims = self.claims.lock();
        if claims.len() == MAX_CLAIMS {
            claims.remove(0);
        }
        claims.push(frame);
        self.claimed.store(frame.0, SeqCst);
    }

    /// Returns the ticks that were kept back for the frame.
    pub fn release(&self, frame: FrameId) -> Vec<Ticks> {
        let mut claims = self.claims.lock();
        if let Some(index) = claims.iter().rposition(|&claimed| claimed == frame) {
            claims.remove(index);
        }
        self.claimed.store(claims.last().map_or(NO_CLAIM, |outer| outer.0), SeqCst);
        if !self.has_kept.load(SeqCst) {
            return Vec::new();
        }
        let kept = &mut self.reader.lock().kept;
        let ticks =
            kept.extract_if(.., |(kept, _)| *kept == frame).map(|(_, ticks)| ticks).collect();
        self.has_kept.store(!kept.is_empty(), SeqCst);
        ticks
    }

    /// The ticks that wait for the release of a claimed frame.
    pub fn kept(&self) -> Vec<Ticks> {
        self.reader.lock().kept.iter().map(|(_, ticks)| ticks.clone()).collect()
    }

    /// Before the log is cut or finished. Gives away all ticks that have no stack.
    pub fn start_over(&self, log: &mut SampleLog) -> Vec<Ticks> {
        let Reader { sightings, kept, .. } = &mut *self.reader.lock();
        let unseen = sightings.settle(log).into_iter().map(|ticks| (ticks, true));
        sightings.forget_nodes();
        unseen.chain(kept.drain(..).map(|(_, ticks)| ticks)).collect()
    }

    /// On PHP's thread, once both timers have stopped. Returns the ticks that are for its present
    /// stack: those of a claim that is still open, and any for which nothing better was seen.
    pub fn finish(&self, clock: TickClock, book: &mut Book) -> Vec<Ticks> {
        let mut reader = self.reader.lock();
        let look = Look { time: clock.now(), cpu: reader.cpu_clock.nanoseconds() };
        let ticks = book.take_ticks(clock, look.time);
        // SAFETY: only this thread unmaps PHP's memory.
        self.collect(&mut reader, &mut unsafe { Probed::new() }, &mut book.log);
        reader.sightings.looked(look, ticks, None, &mut book.log);
        drop(reader);
        self.start_over(&mut book.log)
    }
}

impl Drop for Outside {
    fn drop(&mut self) {
        self.reader.get_mut().snapshot.recycle();
        self.mailboxes.iter_mut().for_each(|mailbox| mailbox.snapshot.get_mut().recycle());
    }
}
