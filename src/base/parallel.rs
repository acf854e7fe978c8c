//! Work on several threads, with results taken in the order of their inputs.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::error::{Error, Result, error};

/// Room for expressions at the depth limit.
const STACK_BYTES: usize = 16 << 20;

struct Queue<T, F> {
    next: usize,
    waiting: BTreeMap<usize, Result<T>>,
    reduce: F,
    failure: Option<Error>,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls `work` on every item of `produce` and `reduce` on the results, in order. So sums and the
/// first error do not depend on `threads`. Each thread reads its own items, and only a few results
/// may wait for their turn, which bounds the memory.
pub(crate) fn map_in_order<I, T: Send>(
    threads: usize,
    produce: impl FnMut() -> Result<Option<I>> + Send,
    work: impl Fn(I) -> Result<T> + Sync,
    reduce: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let source = Mutex::new((0, Some(produce)));
    let queue = Mutex::new(Queue { next: 0, waiting: BTreeMap::new(), reduce, failure: None });
    let turn = Condvar::new();
    let take = || {
        let (count, produce) = &mut *lock(&source);
        let item = produce.as_mut()?().transpose();
        if !matches!(item, Some(Ok(_))) {
            *produce = None;
        }
        *count += 1;
        Some((*count - 1, item?))
    };
    let serve = || {
        while let Some((index, item)) = take() {
            let result = item.and_then(&work);
            let too_early =
                |queue: &mut Queue<T, _>| queue.failure.is_none() && index > queue.next + 2 * threads;
            let queue =
                &mut *turn.wait_while(lock(&queue), too_early).unwrap_or_else(PoisonError::into_inner);
            queue.waiting.insert(index, result);
            while queue.failure.is_none()
                && let Some(result) = queue.waiting.remove(&queue.next)
            {
                queue.failure = result.and_then(&mut queue.reduce).err();
                queue.next += 1;
            }
            turn.notify_all();
            if queue.failure.is_some() {
                return;
            }
        }
    };
    // Without this, the other threads would wait for a lost result for ever.
    let abandon = |cause: Error| {
        lock(&queue).failure.get_or_insert(cause);
        turn.notify_all();
    };
    let worker = || {
        if std::panic::catch_unwind(std::panic::AssertUnwindSafe(serve)).is_err() {
            abandon(error!("a worker thread failed"; "this is a bug in tagcast; please report it"));
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..threads {
            if let Err(cause) =
                std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker)
            {
                return abandon(error!("cannot start a thread: {cause}"; "lower --threads"));
            }
        }
    });
    lock(&queue).failure.take().map_or(Ok(()), Err)
}

/// `work` on each item, on up to `threads` threads.
pub(crate) fn map_each<I: Send, T: Send>(
    threads: usize,
    items: Vec<I>,
    work: impl Fn(I) -> T + Sync,
) -> Result<Vec<T>> {
    let (threads, mut items, mut results) = (threads.min(items.len()), items.into_iter(), Vec::new());
    let keep = |result| {
        results.push(result);
        Ok(())
    };
    map_in_order(threads, || Ok(items.next()), |item| Ok(work(item)), keep)?;
    Ok(results)
}

/// Calls `work` on a thread that has the workers' stack, since the caller's may be small.
pub(crate) fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|cause| error!("cannot start a thread: {cause}"))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn collect(threads: usize, fails: impl Fn(u64) -> bool + Sync) -> (Vec<u64>, Result<()>) {
        let (mut items, mut seen) = (0..200, Vec::new());
        let work = |item: u64| {
            std::thread::sleep(std::time::Duration::from_micros(item * 37 % 300));
            if fails(item) { Err(error!("item {item}")) } else { Ok(item) }
        };
        let reduce = |item| {
            seen.push(item);
            Ok(())
        };
        let outcome = map_in_order(threads, || Ok(items.next()), work, reduce);
        (seen, outcome)
    }

    #[test]
    fn keeps_the_order() {
        assert_eq!(collect(7, |_| false).0, (0..200).collect::<Vec<_>>());
    }

    #[test]
    fn reports_the_earliest_error() {
        let (seen, outcome) = collect(7, |item| item >= 50);
        assert_eq!((seen.len(), outcome.unwrap_err().to_string()), (50, "item 50".to_owned()));
    }
}
