//! A parallel map, with one thread for each core.

use std::sync::Mutex;

/// Applies `function` to each of `items`. The order of the results is unspecified.
pub fn map_unordered<T: Send, R: Send>(items: Vec<T>, function: impl Fn(T) -> R + Sync) -> Vec<R> {
    let worker_count = std::thread::available_parallelism().map_or(1, usize::from).min(items.len());
    let queue = Mutex::new(items.into_iter());
    let take_item = || queue.lock().unwrap().next();
    let run_worker = || std::iter::from_fn(take_item).map(&function).collect::<Vec<_>>();
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..worker_count).map(|_| scope.spawn(run_worker)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a worker does not panic")).collect()
    })
}
