//! The sampled mode's instrument. It gets its stacks in one of two ways.
//!
//! - **By interrupts.** The timer thread says that a tick is due and raises PHP's interrupt. PHP's
//!   thread walks its own frames at the next safe point, and takes all ticks that have passed.
//! - **From outside**, where an interrupt is not safe. See [`outside`].

mod instruction;
mod namer;
mod outside;
mod progress;
mod snapshot;
mod spots;
pub(super) mod timer;

use std::{
    io,
    marker::PhantomData,
    sync::{
        Arc,
        atomic::{AtomicU8, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use xhprof_profile::{FunctionId, Functions, NodeId, Profile};
use xhprof_record::{
    recorder::FrameId,
    sampling::{Interval, SampleLog},
};

use super::{
    Chore, Frame, Request, Section, Stack,
    frames::{heap, walk},
    interrupter::Interrupter,
    os::{
        clock,
        cpu_timer::{self, Callback, CpuTimer},
    },
};
use instruction::CurrentFrame;
use outside::Outside;
use progress::Visitor;
use spots::Spots;

#[derive(Clone, Copy)]
pub struct Sampling {
    pub interval_us: u64,
    /// How many frames the classic array shows.
    pub depth: u32,
    pub measures_cpu: bool,
    pub sections: &'static [Section],
}

/// How a mode names what PHP's own thread samples.
pub trait Naming {
    /// Outermost first.
    fn stack(&mut self, stack: Stack<'_>, functions: &mut Functions) -> Vec<FunctionId>;

    fn frame(&mut self, frame: Frame<'_>, functions: &mut Functions) -> Option<FunctionId>;

    /// The innermost frame is waiting for work that has no frame, and so stands at its line.
    fn is_frameless(&self) -> bool;
}

/// Ticks, and whether PHP was on the CPU at them.
type Ticks = (std::ops::Range<u64>, bool);

/// Unix time in nanoseconds that never steps, and the ticks on it.
#[derive(Clone, Copy)]
struct TickClock {
    unix_at_boot: i64,
    interval: Interval,
}

impl TickClock {
    fn now(self) -> u64 {
        (self.unix_at_boot + clock::monotonic_nanoseconds()) as u64
    }

    fn monotonic(self, time: u64) -> u64 {
        time.wrapping_add_signed(-self.unix_at_boot)
    }

    fn until_next_tick(self, now: u64) -> Duration {
        Duration::from_nanos(self.interval.time_of(self.interval.first_tick_after(now)) - now)
    }
}

/// How many nanoseconds to leave a stack alone after reading it. A deep one could otherwise take
/// longer to read than the interval lasts, and the program would stand still.
fn rest_after(frames: usize) -> u64 {
    const CHEAP_FRAMES: usize = 500;
    const NS_PER_FRAME: u64 = 300;
    frames.saturating_sub(CHEAP_FRAMES) as u64 * NS_PER_FRAME
}

/// The samples so far.
struct Book {
    log: SampleLog,
    /// The first tick that nobody has taken yet.
    next_tick: u64,
    spots: Spots,
}

impl Book {
    fn take_ticks(&mut self, clock: TickClock, now: u64) -> std::ops::Range<u64> {
        let end = clock.interval.first_tick_after(now).max(self.next_tick);
        std::mem::replace(&mut self.next_tick, end)..end
    }
}

/// What PHP's thread shares with the timer thread.
struct Shared {
    /// How many ticks have been due, up to a limit, since PHP's thread last looked.
    due: AtomicU8,
    clock: TickClock,
    sections: &'static [Section],
    may_run_jit_code: bool,
    book: Mutex<Book>,
    way: Way,
}

enum Way {
    Interrupts(Interrupter, CurrentFrame),
    Outside(Box<Outside>),
}

/// After this many unanswered interrupts PHP is waiting, and the timer thread may sleep too.
const DOZING: u8 = 16;
/// In case another extension has swallowed the interrupt.
const DOZE: Duration = Duration::from_millis(200);

impl timer::Target for Shared {
    fn tick(&self) -> Duration {
        let pause = match &self.way {
            Way::Interrupts(interrupter, current) => {
                let tick = self.clock.interval.first_tick_after(self.clock.now()) - 1;
                // SAFETY: a sampler is taken away from us before its thread ends.
                let has_moved = self.book.lock().spots.note(tick, unsafe { current.get() });
                let count = |due: u8| Some(if has_moved { 1 } else { DOZING.min(due + 1) });
                let was_dozing =
                    self.due.fetch_update(Relaxed, Relaxed, count) == Ok(DOZING) && !has_moved;
                interrupter.raise();
                if was_dozing { DOZE } else { Duration::ZERO }
            }
            Way::Outside(outside) => outside.look(self.clock, &mut self.book.lock()),
        };
        pause + self.clock.until_next_tick(self.clock.now() + pause.as_nanos() as u64)
    }
}

pub struct Sampler {
    /// First, so that it is gone before what its handler uses.
    cpu_timer: Option<CpuTimer>,
    shared: Arc<Shared>,
    visitor: Option<Arc<Visitor>>,
    rests_until: u64,
    /// How many the last walk met.
    frames_read: usize,
    /// Where it interrupts, the CPU timer starts with the first sample, which many profiles never get.
    has_sampled: bool,
    pinned: Vec<NodeId>,
    /// It reads this thread's frames.
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Sampler {
    pub(super) fn start(
        request: Request<'_>,
        sampling: Sampling,
        may_interrupt: bool,
        may_run_jit_code: bool,
    ) -> io::Result<Self> {
        let Sampling { interval_us, depth, measures_cpu, sections } = sampling;
        let unix_at_boot = clock::unix_nanoseconds() - clock::monotonic_nanoseconds();
        let clock = TickClock { unix_at_boot, interval: Interval(interval_us.max(1) * 1000) };
        let now = clock.now();
        // SAFETY: the engine drops every sampler before the request's thread can end, and dropping
        // it takes it away from the timer thread.
        let way = unsafe {
            let outside = || {
                Outside::new(request, clock, now, sampling, may_run_jit_code)
                    .map(|way| Way::Outside(way.into()))
            };
            let interrupts =
                |interrupter| Way::Interrupts(interrupter, CurrentFrame::of_this_thread());
            match Interrupter::new().filter(|_| may_interrupt) {
                // Only a look from outside tells whether PHP is running.
                Some(interrupter) if measures_cpu => {
                    outside().unwrap_or_else(|_| interrupts(interrupter))
                }
                Some(interrupter) => interrupts(interrupter),
                None => outside()?,
            }
        };
        let mut log = SampleLog::new(interval_us, depth);
        log.measures_cpu = measures_cpu && matches!(way, Way::Outside(_));
        let next_tick = clock.interval.first_tick_after(now);
        let book = Mutex::new(Book { log, next_tick, spots: Spots::default() });
        let mut sampler = Self {
            cpu_timer: None,
            shared: Arc::new(Shared {
                due: AtomicU8::new(0),
                clock,
                sections,
                may_run_jit_code,
                book,
                way,
            }),
            visitor: None,
            rests_until: 0,
            frames_read: 0,
            has_sampled: false,
            pinned: Vec::new(),
            stays_on_its_thread: PhantomData,
        };
        sampler.start_timers()?;
        Ok(sampler)
    }

    fn start_timers(&mut self) -> io::Result<()> {
        if let Some(outside) = self.outside() {
            // SAFETY: the timer is dropped first.
            self.cpu_timer = unsafe { outside.start_on_this_thread() };
        }
        let clock = self.shared.clock;
        timer::add(self.shared.clone(), clock.until_next_tick(clock.now()))
    }

    pub(super) fn set_chore(&mut self, chore: Option<(Duration, Chore)>) {
        self.visitor.take().inspect(timer::remove);
        if let Some((pause, chore)) = chore {
            let visitor = self.visitor.insert(Arc::new(Visitor::new(self.shared.clone(), chore)));
            // The thread is running already, for the samples.
            drop(timer::add(visitor.clone(), pause));
        }
    }

    pub(super) fn resume_in_child(&mut self) {
        self.has_sampled = false;
        // A child that is out of threads goes on unsampled; its next enable reports the cause.
        drop(self.start_timers());
    }

    fn outside(&self) -> Option<&Outside> {
        match &self.shared.way {
            Way::Outside(outside) => Some(outside),
            Way::Interrupts(..) => None,
        }
    }

    pub(super) fn interrupts(&self) -> bool {
        self.outside().is_none()
    }

    #[inline(always)]
    fn is_due(&self) -> bool {
        self.shared.due.load(Relaxed) != 0
    }

    #[inline(always)]
    pub(super) fn try_begin(&mut self, frame: Frame<'_>) -> bool {
        // A forwarder must get no `end`, which would look at its freed function.
        !self.is_due() && !frame.is_forwarder()
    }

    #[inline(always)]
    pub(super) fn try_end(&mut self, _: FrameId) -> bool {
        !self.is_due()
    }

    /// If a tick is due, gives all that have passed to the stack that `name` makes of the present
    /// frames, outermost first.
    #[inline]
    pub fn sample_if_due(&mut self, name: impl Naming) {
        if !self.is_due() {
            return;
        }
        let (clock, was_due) = (self.shared.clock, self.shared.due.swap(0, Relaxed));
        let now = clock.now();
        if was_due == DOZING {
            timer::reschedule(&self.shared, clock.until_next_tick(now));
        }
        self.start_noting_instructions();
        if now >= self.rests_until {
            self.record(|book| vec![(book.take_ticks(clock, now), false)], name);
            self.shared.book.lock().log.memory.note(clock.monotonic(now), heap::read().used);
            self.rests_until = clock.now() + rest_after(self.frames_read);
        }
    }

    /// Has the ticks kept back at which this frame is the innermost, until it is released. That is
    /// for what only PHP's thread can name: a compile, or a call with its arguments.
    pub fn claim(&mut self, frame: FrameId) {
        self.outside().inspect(|outside| outside.claim(frame));
    }

    /// Like [`sample_if_due`](Self::sample_if_due), for the ticks that were kept back too.
    pub fn release(&mut self, frame: FrameId, name: impl Naming) {
        match self.outside().map(|outside| outside.release(frame)) {
            Some(kept) if kept.is_empty() => {}
            Some(kept) => self.record(|_| kept, name),
            None => self.sample_if_due(name),
        }
    }

    /// Likewise, for all ticks that have no stack yet. It ends the sampling.
    pub fn sample_the_rest(&mut self, name: impl Naming) {
        self.stop_timers();
        let shared = self.shared.clone();
        let rest = |book: &mut Book| match &shared.way {
            Way::Interrupts(..) => vec![(book.take_ticks(shared.clock, shared.clock.now()), false)],
            Way::Outside(outside) => outside.finish(shared.clock, book),
        };
        self.record(rest, name);
    }

    fn start_noting_instructions(&mut self) {
        if let (Way::Interrupts(_, current), false) =
            (&self.shared.way, std::mem::replace(&mut self.has_sampled, true))
        {
            // SAFETY: the timer is this thread's, and `note` neither allocates nor trusts anything.
            self.cpu_timer = unsafe {
                let function =
                    |current: *const (), register| _ = CurrentFrame(current.addr()).note(register);
                CpuTimer::start(Callback {
                    function,
                    argument: std::ptr::without_provenance(current.0),
                })
            };
        }
    }

    fn record(&mut self, ticks: impl FnOnce(&mut Book) -> Vec<Ticks>, mut name: impl Naming) {
        let book = &mut *self.shared.book.lock();
        let mut ticks = ticks(book);
        ticks.retain(|(ticks, _)| !ticks.is_empty());
        if ticks.is_empty() {
            return;
        }
        let Book { log, spots, .. } = book;
        let record = |stack: Stack<'_>| {
            self.frames_read =
                if stack.is_truncated { walk::MAX_FRAMES } else { stack.frames().len() };
            let functions = name.stack(stack, &mut log.functions);
            let (node, is_frameless) = (log.node_of(functions), name.is_frameless());
            for (ticks, is_on_cpu) in ticks {
                let mut name = |frame: Frame<'_>| name.frame(frame, &mut log.functions);
                let shares = match is_frameless {
                    true => vec![(
                        spots::call_sites(stack.frames(), &mut name).collect(),
                        ticks.clone(),
                    )],
                    false => spots.drain(ticks.clone(), stack, name),
                };
                shares.iter().for_each(|(lines, ticks)| log.record_lines(lines, ticks, is_on_cpu));
                log.record(node, ticks, is_on_cpu);
            }
            *spots = Spots::default();
        };
        // SAFETY: a mode has the sampler only while PHP is stopped in one of our callbacks, and
        // nothing that it can call runs PHP code.
        unsafe { Stack::with_running(walk::MAX_FRAMES, record) };
    }

    /// Gives the present stack a node, and returns its index in [`take_pinned`](Self::take_pinned).
    pub fn pin(&mut self, mut name: impl Naming) -> usize {
        let log = &mut self.shared.book.lock().log;
        // SAFETY: as in `record`.
        let functions = unsafe {
            Stack::with_running(walk::MAX_FRAMES, |stack| name.stack(stack, &mut log.functions))
        };
        self.pinned.push(log.node_of(functions));
        self.pinned.len() - 1
    }

    pub(super) fn take_pinned(&mut self) -> Vec<NodeId> {
        std::mem::take(&mut self.pinned)
    }

    fn stop_timers(&mut self) {
        self.cpu_timer = None;
        self.set_chore(None);
        timer::remove(&self.shared);
    }

    pub(super) fn finish(self) -> Profile {
        self.shared.book.lock().log.finish()
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        self.stop_timers();
    }
}

/// Before the library is unloaded.
pub(super) fn stop_module() {
    timer::shut_down();
    cpu_timer::uninstall();
}
