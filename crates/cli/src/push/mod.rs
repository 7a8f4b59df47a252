//! Watches a folder and hands its new profiles to a [`Sender`], each at least once.

pub mod http;
mod marks;
pub mod pyroscope;
mod spool;
mod stop;
pub mod viewer;

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
pub use spool::{Outcome, Spool, Ticket};
pub use stop::Stop;

use crate::terminal;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A single round gives up, so that a script or a cron job ends.
const TRIES_IN_A_SINGLE_ROUND: u32 = 4;

/// A kind of server.
pub trait Sender {
    /// Names the files in which the folder remembers what this kind of server has got.
    fn name(&self) -> &'static str;

    /// Takes profiles from [`Spool::next_profile`] until there are none, delivers them through
    /// `retry`, and settles each. An error ends the command; what is unsettled is sent next time.
    fn send(&mut self, spool: &mut Spool, retry: &Retry) -> Result<()>;
}

/// How one request went.
pub enum Attempt {
    Settled(Outcome),
    /// The server is away or busy.
    Later {
        cause: String,
        after: Option<Duration>,
    },
}

pub struct Retry<'a> {
    stop: &'a Stop,
    max_tries: Option<u32>,
}

impl Retry<'_> {
    /// Repeats `attempt`, with growing pauses, until it has an outcome.
    pub fn until_settled(&self, mut attempt: impl FnMut() -> Result<Attempt>) -> Result<Outcome> {
        let (mut pause, mut tries) = (FIRST_PAUSE, 0);
        loop {
            let (cause, after) = match attempt()? {
                Attempt::Settled(outcome) => return Ok(outcome),
                Attempt::Later { cause, after } => (cause, after.unwrap_or_default()),
            };
            tries += 1;
            if self.max_tries == Some(tries) {
                bail!("{cause}; the profiles stay for the next try");
            }
            // Chance keeps a fleet from coming back all at once.
            let wait = pause.mul_f64(0.5 + fastrand::f64() / 2.0).max(after.min(LONGEST_PAUSE));
            terminal::warning(format_args!("{cause}; next try in {:.1} s", wait.as_secs_f64()));
            if self.stop.comes_within(wait) {
                bail!(Stopped);
            }
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("stopped by a signal")]
struct Stopped;

/// Sends a round every `interval` until a signal comes, or a single one for `None`.
/// Returns whether the last round left no profile behind.
pub fn watch(
    spool: &mut Spool,
    sender: &mut dyn Sender,
    interval: Option<Duration>,
    stop: &Stop,
) -> Result<bool> {
    let retry = Retry { stop, max_tries: interval.is_none().then_some(TRIES_IN_A_SINGLE_ROUND) };
    loop {
        let started = Instant::now();
        spool.refresh()?;
        let sent = sender.send(spool, &retry);
        let is_complete = spool.report() && !stop.has_come();
        match sent {
            Err(error) if error.is::<Stopped>() => return Ok(false),
            other => other?,
        }
        if interval.is_none_or(|every| stop.comes_within(every.saturating_sub(started.elapsed()))) {
            return Ok(is_complete);
        }
    }
}
