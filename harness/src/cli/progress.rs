//! Shows on standard error that a run is alive: a bar on a terminal, a line now and then anywhere else.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::screen;
use crate::judge::program::in_words;
use crate::targets::program::account;
use crate::text::secrets::mask;

const LINE_INTERVAL: Duration = Duration::from_secs(15);

pub struct Progress {
    bar: ProgressBar,
    /// The lines stop when this is dropped.
    _lines: Sender<()>,
}

impl Progress {
    pub fn start(activity: &str) -> Progress {
        let style = ProgressStyle::with_template("{prefix} [{bar:24}] {elapsed:>3} {wide_msg}");
        let bar = ProgressBar::new(1)
            .with_style(style.expect("the template is valid").progress_chars("=> "))
            .with_prefix(activity.to_owned())
            .with_message("starting")
            .with_finish(ProgressFinish::AndClear);
        let (lines, dropped) = mpsc::channel();
        if bar.is_hidden() {
            let bar = bar.clone();
            std::thread::spawn(move || {
                while dropped.recv_timeout(LINE_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    screen::note(&format!(
                        "{}: {}, after {}",
                        bar.prefix(),
                        bar.message(),
                        in_words(bar.elapsed())
                    ));
                }
            });
        } else {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        Progress { bar, _lines: lines }
    }

    /// Prints what programs are seen to do, above the bar.
    pub fn tell_of_programs(&self) {
        let bar = self.bar.downgrade();
        account::listen(move |sentence| {
            bar.upgrade().into_iter().for_each(|bar| bar.suspend(|| screen::note(&mask(sentence))));
        });
    }

    /// `share` runs from 0 to 1.
    pub fn show(&self, share: f64, status: String) {
        self.bar.set_length(1000);
        self.bar.set_position((share * 1000.0) as u64);
        self.bar.set_message(status);
    }

    pub fn cases(&self, done: usize, total: usize) {
        self.show(done as f64 / total.max(1) as f64, format!("{done} of {total} cases"));
    }
}
