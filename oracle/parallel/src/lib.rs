//! The thread pool.
//!
//! This crate is a part of the `rocprof-oracle` command, and exports only what that needs.

use rayon::ThreadPoolBuilder;
use rayon::iter::{ParallelBridge, ParallelIterator};

/// As much as the main thread has, so that no input depends on which thread takes it.
const STACK_BYTES: usize = 8 << 20;

/// Starts `tasks` in order on up to `threads` threads, and returns their results in order.
///
/// If the system refuses the threads, the calling thread does the work.
pub fn map<T: Send, R: Send>(
    threads: usize,
    tasks: Vec<T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let threads = threads.min(tasks.len());
    let pool =
        || ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build().ok();
    let Some(pool) = (threads > 1).then(pool).flatten() else {
        return tasks.into_iter().map(work).collect();
    };
    let tasks = tasks.into_iter().enumerate().par_bridge();
    let mut results: Vec<_> = pool.install(|| tasks.map(|(at, task)| (at, work(task))).collect());
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn tasks_run_at_once_and_results_keep_their_order() {
        let both = Barrier::new(2);
        let results = map(2, vec![1, 2], |task| {
            both.wait();
            map(2, vec![task, task * 10], |part| part + 1)
        });
        assert_eq!(results, [[2, 11], [3, 21]]);
    }
}
