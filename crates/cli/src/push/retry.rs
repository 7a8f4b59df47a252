//! Tries again, with growing pauses.

use std::time::Duration;

use anyhow::{Result, bail};
use backon::{BackoffBuilder, ExponentialBuilder};

use super::{spool::Outcome, stop::Stop};
use crate::terminal;

const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// Chance adds up to as much again, and keeps a fleet from coming back all at once.
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(250))
    .with_max_delay(Duration::from_secs(LONGEST_PAUSE.as_secs() / 2))
    .with_jitter();
/// Before giving up.
const FEW_PAUSES: usize = 3;

/// How one request went.
pub enum Attempt {
    Settled(Outcome),
    /// The server is away or busy.
    Later {
        cause: String,
        after: Option<Duration>,
    },
    /// It may be busy, or may have no room for just this.
    OverQuota(String),
}

#[derive(Debug, thiserror::Error)]
#[error("stopped by a signal")]
pub(super) struct Stopped;

pub struct Retry<'a> {
    pub(super) stop: &'a Stop,
    /// A single round does, so that a script or a cron job ends.
    pub(super) gives_up: bool,
}

impl Retry<'_> {
    /// Repeats `attempt` until it has an outcome.
    pub fn until_settled(&self, mut attempt: impl FnMut() -> Result<Attempt>) -> Result<Outcome> {
        let mut pauses = if self.gives_up {
            PAUSES.with_max_times(FEW_PAUSES)
        } else {
            PAUSES.without_max_times()
        }
        .build();
        loop {
            let (cause, after) = match attempt()? {
                Attempt::Settled(outcome) => return Ok(outcome),
                Attempt::Later { cause, after } => (cause, after.unwrap_or_default()),
                Attempt::OverQuota(cause) => (cause, Duration::ZERO),
            };
            let Some(pause) = pauses.next() else {
                bail!("{cause}; the profiles stay for the next try")
            };
            self.wait(&cause, pause.max(after.min(LONGEST_PAUSE)))?;
        }
    }

    /// For what must not hold up newer profiles.
    pub fn few_pauses() -> impl Iterator<Item = Duration> {
        PAUSES.with_max_times(FEW_PAUSES).build()
    }

    pub fn wait(&self, cause: &str, pause: Duration) -> Result<()> {
        terminal::warning(format_args!("{cause}; next try in {:.1} s", pause.as_secs_f64()));
        if self.stop.comes_within(pause) { bail!(Stopped) } else { Ok(()) }
    }
}
