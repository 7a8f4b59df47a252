use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use signal_hook::{
    consts::{SIGINT, SIGTERM},
    flag,
};

/// Lets a request that is under way be answered and noted, so that a restart sends nothing twice.
#[derive(Clone)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    /// A second signal ends the process at once.
    pub fn on_signals() -> io::Result<Self> {
        let asked = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_default(signal, Arc::clone(&asked))?;
            flag::register(signal, Arc::clone(&asked))?;
        }
        Ok(Self(asked))
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Sleeps for `wait`, or until the stop comes.
    pub fn comes_within(&self, wait: Duration) -> bool {
        let start = Instant::now();
        while !self.has_come() && start.elapsed() < wait {
            std::thread::sleep(
                wait.saturating_sub(start.elapsed()).min(Duration::from_millis(200)),
            );
        }
        self.has_come()
    }
}
