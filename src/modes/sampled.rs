//! Looks at the stack whenever a tick has passed.
//!
//! Ticks are the wall-clock multiples of the interval. The timer thread only says that one is due;
//! how many have passed comes from the clock, so a long wait counts in full.

use std::{
    io,
    time::{Duration, Instant},
};

use hashbrown::HashSet;
use xhprof_profile::{
    Function, FunctionId, Profile,
    recorder::{CallSite, FrameId},
    sample_log::SampleLog,
};

use super::catalog::Catalog;
use crate::engine::{Compile, Frame, Mode, clock, timer::Ticker};

/// A deeper stack keeps its innermost frames, under a marker.
const MAX_FRAMES: usize = 20_000;
/// After a walk, ticks pile up for this long per frame. A deep stack could otherwise take longer
/// to walk than the interval lasts, and the program would stand still.
const REST_PER_FRAME: Duration = Duration::from_nanos(200);
const CHEAP_FRAMES: usize = 500;

/// Which frame the ticks that have passed belong to.
#[derive(Clone, Copy)]
enum Blame {
    Innermost,
    /// The innermost frame is only just starting.
    Caller,
    /// The innermost frame, unless it has run nothing yet. The engine checks for interrupts on
    /// entering a function, and would blame it for the straight-line code before.
    WhoeverRan,
    Compile(FunctionId),
}

pub struct Sampled {
    ticker: Ticker,
    log: SampleLog,
    catalog: Catalog,
    started: Instant,
    started_unix_ns: u64,
    interval_ns: u64,
    /// The first tick that no stack has been given yet.
    next_tick: u64,
    rests_until: Instant,
    /// The open compiles, innermost last: one can run an autoloader that starts another.
    compiles: Vec<(FrameId, Function)>,
    stack: Vec<FunctionId>,
}

impl Sampled {
    pub fn start(interval_us: u64, depth: u32, with_details: bool) -> io::Result<Self> {
        let (started, started_unix_ns) = (Instant::now(), clock::unix_nanoseconds() as u64);
        let interval_ns = interval_us * 1000;
        let next_tick = started_unix_ns / interval_ns + 1;
        let first_tick = started + Duration::from_nanos(next_tick * interval_ns - started_unix_ns);
        Ok(Self {
            ticker: Ticker::start(first_tick, Duration::from_nanos(interval_ns))?,
            log: SampleLog::new(interval_us, depth),
            catalog: Catalog::new(HashSet::new(), with_details),
            started,
            started_unix_ns,
            interval_ns,
            next_tick,
            rests_until: started,
            compiles: Vec::new(),
            stack: Vec::new(),
        })
    }

    /// Called from one of our PHP functions, or with no frame left.
    pub fn finish(mut self) -> Profile {
        self.record(Instant::now(), Blame::Caller);
        self.log.finish()
    }

    /// Called from a signal handler, where frames can be trusted only during a system call.
    pub fn finish_interrupted(mut self, was_waiting: bool) -> Profile {
        if was_waiting {
            self.record(Instant::now(), Blame::Innermost);
        }
        self.log.finish()
    }

    #[inline(always)]
    pub(super) fn try_begin(&mut self, frame: Frame<'_>) -> bool {
        // A forwarder must get no `end`, which would look at its freed function.
        !self.ticker.is_due() && !frame.is_forwarder()
    }

    #[inline(always)]
    pub(super) fn try_end(&mut self, _: FrameId) -> bool {
        !self.ticker.is_due()
    }

    #[inline(always)]
    fn sample_if_due(&mut self, blame: Blame) {
        if self.ticker.is_due() {
            self.sample(blame);
        }
    }

    #[cold]
    fn sample(&mut self, blame: Blame) {
        self.ticker.clear();
        let now = Instant::now();
        if now >= self.rests_until {
            self.record(now, blame);
        }
    }

    fn record(&mut self, now: Instant, blame: Blame) {
        let now_unix_ns = self.started_unix_ns + (now - self.started).as_nanos() as u64;
        let ticks = self.next_tick..now_unix_ns / self.interval_ns + 1;
        if ticks.is_empty() {
            return;
        }
        self.next_tick = ticks.end;
        self.walk(blame);
        self.log.record(self.stack.iter().rev().copied(), ticks);
        self.rests_until =
            now + REST_PER_FRAME * self.stack.len().saturating_sub(CHEAP_FRAMES) as u32;
    }

    fn walk(&mut self, blame: Blame) {
        let Self { stack, catalog, log: SampleLog { functions, .. }, .. } = self;
        stack.clear();
        Frame::with_stack(|frames| {
            let mut frames = frames.peekable();
            match blame {
                Blame::Innermost => {}
                Blame::Caller => _ = frames.next(),
                Blame::WhoeverRan => _ = frames.next_if(|frame| frame.has_run_nothing()),
                Blame::Compile(compile) => stack.push(compile),
            }
            let mut calls = frames.filter(|frame| frame.is_call());
            let resolve = |frame| Some(catalog.resolve(frame, functions)?.function);
            stack.extend(calls.by_ref().take(MAX_FRAMES).filter_map(resolve));
            stack.extend(calls.next().map(|_| FunctionId::TRUNCATED));
        });
    }
}

impl Mode for Sampled {
    #[inline(always)]
    fn begin(&mut self, _: Frame<'_>) {
        self.sample_if_due(Blame::Caller);
    }

    #[inline(always)]
    fn end(&mut self, _: FrameId) {
        self.sample_if_due(Blame::Innermost);
    }

    fn begin_compile(&mut self, source: Compile<'_>, site: CallSite) {
        self.sample_if_due(Blame::Innermost);
        self.compiles.push((site.frame, source.function()));
    }

    fn end_compile(&mut self, frame: FrameId) {
        let Some(index) = self.compiles.iter().rposition(|&(open, _)| open == frame) else {
            return;
        };
        let (_, compile) = self.compiles.remove(index);
        if self.ticker.is_due() {
            let compile = self.log.functions.intern(compile);
            self.sample(Blame::Compile(compile));
        }
    }

    fn interrupt(&mut self) {
        self.sample_if_due(Blame::WhoeverRan);
    }
}
