//! Work started early on other threads, and done once.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::num::NonZero;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;

pub fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, NonZero::get))
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Maps on every core, keeping the order.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    map_on(if items.len() > 1 { cores() } else { 1 }, items, work)
}

/// For work so light that a thread is worth starting only for `per_thread` items.
pub fn map_many<T: Sync, R: Send>(items: &[T], per_thread: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let batches: Vec<_> = items.chunks(per_thread).collect();
    let threads = if items.len() < 2 * per_thread { 1 } else { cores() };
    map_on(threads, &batches, |batch| Vec::from_iter(batch.iter().map(&work))).into_iter().flatten().collect()
}

/// For work that waits more than it computes.
pub fn map_on<T: Sync, R: Send>(threads: usize, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (pending, done) = (Mutex::new(items.iter().enumerate()), Mutex::new(BTreeMap::new()));
    let drain = || {
        while let Some((index, item)) = { lock(&pending).next() } {
            let result = work(item);
            lock(&done).insert(index, result);
        }
    };
    thread::scope(|scope| {
        (1..threads.min(items.len())).for_each(|_| _ = thread::Builder::new().spawn_scoped(scope, drain));
        drain();
    });
    std::mem::take(&mut *lock(&done)).into_values().collect()
}

/// Does two things at once.
pub fn join<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let (first, second) = (scope.spawn(first), second());
        (first.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second)
    })
}

/// Computes each key's value once. Whoever asks first does the work, and the others wait for it.
pub struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let cell = lock(&self.0).entry(key).or_default().clone();
        cell.get_or_init(compute).clone()
    }

    /// True for the first caller to mention a key, who should then see to it.
    pub fn claim(&self, key: K) -> bool {
        let mut is_new = false;
        lock(&self.0).entry(key).or_insert_with(|| {
            is_new = true;
            Arc::default()
        });
        is_new
    }

    pub fn contains(&self, key: &K) -> bool {
        lock(&self.0).contains_key(key)
    }
}

/// Runs jobs on threads that start only when there is work, highest priority first. A job may
/// never run, so it must be one that its consumer can also do itself, as through a [`Memo`].
#[derive(Clone)]
pub struct Pool(Arc<(Mutex<Queue>, Condvar)>);

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Queue {
    jobs: BTreeMap<(u64, Reverse<usize>), Job>,
    submitted: usize,
    limit: usize,
    threads: usize,
    running: usize,
}

impl Pool {
    pub fn new(limit: usize) -> Self {
        Self(Arc::new((Mutex::new(Queue { limit, ..Queue::default() }), Condvar::new())))
    }

    pub fn run(&self, priority: u64, job: impl FnOnce() + Send + 'static) {
        let mut queue = lock(&self.0.0);
        if queue.limit == 0 {
            return;
        }
        queue.submitted += 1;
        let order = Reverse(queue.submitted);
        queue.jobs.insert((priority, order), Box::new(job));
        if queue.threads < queue.limit && queue.jobs.len() > queue.threads - queue.running {
            let pool = self.clone();
            let worker = thread::Builder::new().stack_size(512 << 10).spawn(move || pool.work());
            queue.threads += usize::from(worker.is_ok());
        }
        self.0.1.notify_one();
    }

    /// Drops the jobs that have not started, and waits for the others.
    pub fn close(&self) {
        let mut queue = lock(&self.0.0);
        queue.limit = 0;
        queue.jobs.clear();
        self.0.1.notify_all();
        drop(self.0.1.wait_while(queue, |queue| queue.running > 0));
    }

    fn work(&self) {
        let mut queue = lock(&self.0.0);
        while queue.limit > 0 {
            let Some((_, job)) = queue.jobs.pop_last() else {
                queue = self.0.1.wait(queue).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            queue.running += 1;
            drop(queue);
            job();
            queue = lock(&self.0.0);
            queue.running -= 1;
        }
        self.0.1.notify_all();
    }
}
