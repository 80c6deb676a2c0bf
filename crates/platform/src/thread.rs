//! Work that may be slow or may block, kept off the thread that all tasks share.

use std::{
    future, io, panic,
    sync::{Arc, Weak},
};

/// Whoever waits for work on another thread.
pub struct Caller(Weak<()>);

impl Caller {
    /// Fails once the result is no longer wanted.
    pub fn check_is_waiting(&self) -> io::Result<()> {
        self.0.upgrade().map(drop).ok_or_else(|| io::Error::other("it was stopped"))
    }
}

/// Dropping the future cannot stop a thread, so long work asks its [`Caller`] now and then.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce(&Caller) -> T + Send + 'static) -> T {
    let waiting = Arc::new(());
    let caller = Caller(Arc::downgrade(&waiting));
    match tokio::task::spawn_blocking(move || work(&caller)).await.map_err(|it| it.try_into_panic())
    {
        Ok(value) => value,
        Err(Ok(cause)) => panic::resume_unwind(cause),
        // The runtime is shutting down, and is about to drop this future.
        Err(Err(_)) => future::pending().await,
    }
}
