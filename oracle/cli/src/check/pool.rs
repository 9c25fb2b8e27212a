//! Running tasks on several threads, with progress on a terminal.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressStyle};

/// What a check may use.
#[derive(Clone, Copy)]
pub(crate) struct Resources {
    pub(crate) threads: usize,
    pub(crate) memory: u64,
}

/// A line on standard error, drawn only if that is a terminal.
pub(super) struct Progress {
    bar: ProgressBar,
    records: AtomicU64,
}

impl Progress {
    pub(super) fn new(bytes: u64) -> Self {
        let template =
            "{spinner} checking [{bar:24}] {binary_bytes}/{binary_total_bytes} {elapsed} {msg}";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new(bytes).with_style(style.progress_chars("=> "));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        Self { bar, records: AtomicU64::new(0) }
    }

    pub(super) fn add_bytes(&self, bytes: u64) {
        self.bar.inc(bytes);
    }

    pub(super) fn add_records(&self, records: u64) {
        let total = self.records.fetch_add(records, Ordering::Relaxed) + records;
        self.bar.set_message(format!("{} records read", HumanCount(total)));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// The result of each of `tasks`, in their order. The heaviest start first, so that no thread is
/// left with a long one at the end.
pub(super) fn map<T: Sync, R: Send>(
    tasks: &[T],
    threads: usize,
    weight: impl Fn(&T) -> u64,
    perform: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let mut queue: Vec<_> = tasks.iter().enumerate().collect();
    queue.sort_by_cached_key(|&(_, task)| Reverse(weight(task)));
    let next = AtomicUsize::new(0);
    let drain = || {
        let taken = std::iter::from_fn(|| queue.get(next.fetch_add(1, Ordering::Relaxed)));
        taken.map(|&(index, task)| (index, perform(task))).collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        // If the system has no more threads to give, fewer do the work.
        let spawn = |_| thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, drain).ok();
        let others: Vec<_> = (1..threads.min(tasks.len())).filter_map(spawn).collect();
        let mut results = drain();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
