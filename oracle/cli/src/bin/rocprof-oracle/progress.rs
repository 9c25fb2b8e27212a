//! The progress of `check`, as a line on standard error that is drawn only on a terminal.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use rocprof_oracle::Progress;

pub(crate) struct ProgressLine {
    bar: ProgressBar,
    records: AtomicU64,
}

impl ProgressLine {
    pub(crate) fn new() -> Self {
        let template =
            "{spinner} checking [{bar:24}] {binary_bytes}/{binary_total_bytes} {elapsed} {msg}";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new(0).with_style(style.progress_chars("=> "));
        Self { bar, records: AtomicU64::new(0) }
    }

    pub(crate) fn show(&self, progress: Progress) {
        match progress {
            Progress::Started { bytes } if !self.bar.is_hidden() => {
                self.bar.set_length(bytes);
                self.bar.enable_steady_tick(Duration::from_millis(120));
            }
            Progress::Checked { bytes } => self.bar.inc(bytes),
            Progress::Read { records } => {
                let total = self.records.fetch_add(records, Ordering::Relaxed) + records;
                self.bar.set_message(format!("{} records read", HumanCount(total)));
            }
            _ => {}
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
