//! Shows on standard error that a run is alive: a bar on a terminal, a line now and then anywhere else.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::screen;

const LINE_INTERVAL: Duration = Duration::from_secs(15);

pub struct Progress {
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

impl Progress {
    pub fn start(activity: &str) -> Progress {
        let style = ProgressStyle::with_template("{prefix} [{bar:24}] {elapsed:>3} {wide_msg}");
        let bar = ProgressBar::new(1)
            .with_style(style.expect("the template is valid").progress_chars("=> "))
            .with_prefix(activity.to_owned())
            .with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        Progress { bar, last_line: Mutex::new(Instant::now()) }
    }

    /// `share` runs from 0 to 1.
    pub fn show(&self, share: f64, status: String) {
        if !self.bar.is_hidden() {
            self.bar.set_length(1000);
            self.bar.set_position((share * 1000.0) as u64);
            self.bar.set_message(status);
        } else if let Ok(mut last) = self.last_line.lock()
            && last.elapsed() >= LINE_INTERVAL
        {
            *last = Instant::now();
            screen::note(&format!("{}: {status}", self.bar.prefix()));
        }
    }

    pub fn cases(&self, done: usize, total: usize) {
        self.show(done as f64 / total.max(1) as f64, format!("{done} of {total} cases"));
    }
}
