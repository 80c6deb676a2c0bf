//! Waiting on conditions, and on state that another thread fills.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

const DEADLINE: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_millis(10);

/// Returns once `condition` holds.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || condition().then_some(()), String::new);
}

/// Returns what `find` finds. At the deadline it panics with `seen`.
#[track_caller]
pub(crate) fn wait_for<T>(
    what: &str,
    mut find: impl FnMut() -> Option<T>,
    seen: impl FnOnce() -> String,
) -> T {
    let start = Instant::now();
    while start.elapsed() < DEADLINE {
        if let Some(found) = find() {
            return found;
        }
        thread::sleep(PAUSE);
    }
    panic!("gave up waiting for {what}\n{}", seen());
}

/// State that threads share. It stays readable after a panic, when it is needed most.
#[derive(Default)]
pub(crate) struct Shared<T>(Arc<Mutex<T>>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(Mutex::new(value)))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}
