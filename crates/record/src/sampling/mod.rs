//! Gives the ticks of a sampled profile to stacks.

mod log;
mod sightings;

pub use log::{MAX_SAMPLED_PATHS, Sample, SampleLog};
pub use sightings::{Look, Sightings};

/// Ticks fall on the wall-clock multiples of the interval: tick `n` is `n` intervals after the
/// Unix epoch. Times here are nanoseconds since then.
#[derive(Clone, Copy, Debug)]
pub struct Interval(pub u64);

impl Interval {
    pub fn first_tick_after(self, time: u64) -> u64 {
        time / self.0 + 1
    }

    pub fn time_of(self, tick: u64) -> u64 {
        tick * self.0
    }

    /// Of the running stacks that come at each kernel tick, a tick needs only the first that comes
    /// within half a kernel tick of it, or later. Given one, this is the earliest time for the next.
    pub fn next_sighting(self, time: u64, kernel_tick: u64) -> u64 {
        self.time_of(self.first_tick_after(time + kernel_tick / 2)) - kernel_tick / 2
    }
}
