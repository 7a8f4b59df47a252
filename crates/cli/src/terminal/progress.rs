use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Quicker work shows no bar, which would only flicker.
const DELAY: Duration = Duration::from_millis(300);

/// A bar on stderr, if that is a terminal. Dropping it clears it.
pub struct Progress {
    bar: ProgressBar,
    shown_from: Instant,
}

impl Progress {
    pub fn new(activity: &'static str, files: usize) -> Self {
        let style = ProgressStyle::with_template(
            "{msg} {bar:30.cyan} {human_pos}/{human_len} files, {eta} left",
        );
        let bar = ProgressBar::with_draw_target(Some(files as u64), ProgressDrawTarget::hidden())
            .with_style(style.expect("the template is valid").progress_chars("━╸ "))
            .with_message(activity);
        Self { bar, shown_from: Instant::now() + DELAY }
    }

    pub fn advance_by(&self, files: usize) {
        if self.bar.is_hidden() && Instant::now() >= self.shown_from {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.inc(files as u64);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
