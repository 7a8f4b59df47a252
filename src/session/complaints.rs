//! Tells the error log of automatic profiles that could not be saved.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::engine::Php;

/// A full disk fails every save, and must not fill the log as well.
const PAUSE: Duration = Duration::from_secs(600);

/// The last one's time, and its text until it is logged. PHP cannot log once a response is over, nor
/// on the timer thread.
static LAST: Mutex<Option<(Instant, Option<String>)>> = Mutex::new(None);

pub fn note(problem: String) {
    let mut last = LAST.lock();
    if last.as_ref().is_none_or(|(time, _)| time.elapsed() >= PAUSE) {
        *last = Some((Instant::now(), Some(problem)));
    }
}

pub fn log(php: Php<'_>) {
    let problem = LAST.try_lock().and_then(|mut last| last.as_mut()?.1.take());
    if let Some(problem) = problem {
        php.log(&format!("xhprof: an automatic profile was lost: {problem}"));
    }
}
