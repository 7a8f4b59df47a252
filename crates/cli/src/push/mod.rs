//! Watches a folder and hands its new profiles to a [`Sender`], each at least once.

pub mod http;
mod marks;
pub mod pyroscope;
mod retry;
mod spool;
mod stop;
pub mod viewer;

use std::time::{Duration, Instant};

use anyhow::Result;
pub use retry::Retry;
use retry::Stopped;
pub use spool::{Outcome, Spool, Ticket};
pub use stop::Stop;

/// A kind of server.
pub trait Sender {
    /// Names the files in which the folder remembers what this kind of server has got.
    fn name(&self) -> &'static str;

    /// Takes profiles from [`Spool::next_profile`] until there are none, delivers them through
    /// `retry`, and settles each. An error ends the command; what is unsettled is sent next time.
    fn send(&mut self, spool: &mut Spool, retry: &Retry) -> Result<()>;
}

/// Sends a round every `interval` until a signal comes, or a single one for `None`.
/// Returns whether the last round left no profile behind.
pub fn watch(
    spool: &mut Spool,
    sender: &mut dyn Sender,
    interval: Option<Duration>,
    stop: &Stop,
) -> Result<bool> {
    let retry = Retry { stop, gives_up: interval.is_none() };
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
