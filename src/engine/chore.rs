//! Work that is done now and then while a profile runs: on the timer thread for a sampled one,
//! and at the end of a call for a hierarchical one.

use std::time::Duration;

use xhprof_profile::{Function, Profile};

/// Returns the time until its next turn.
pub type Chore = Box<dyn FnMut(&mut dyn Progress) -> Duration + Send>;

/// What the running mode has recorded. `waiting_in` is the builtin that PHP is known to be in, with
/// the detail that a look from outside cannot read.
pub trait Progress {
    /// `None` in the hierarchical mode, which cannot tell while PHP is blocked.
    fn snapshot(&mut self, waiting_in: Option<&Function>) -> Option<Profile>;

    /// The recording goes on, with its figures at zero.
    fn cut(&mut self, waiting_in: Option<&Function>) -> Profile;
}
