//! A thread that waits for keys, so that timers and probes go on meanwhile.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use tokio::sync::oneshot;

/// A thread that reads from a closed window may never return.
const PATIENCE: Duration = Duration::from_millis(600);

pub struct Reader<T> {
    stop: Arc<AtomicBool>,
    result: oneshot::Receiver<io::Result<T>>,
    thread: thread::JoinHandle<()>,
}

impl<T: Send + 'static> Reader<T> {
    /// `read` must return soon after `stop` is set.
    pub fn start(
        stop: Arc<AtomicBool>,
        read: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> io::Result<Self> {
        let (sender, result) = oneshot::channel();
        let thread = thread::Builder::new().spawn(move || drop(sender.send(read())))?;
        Ok(Self { stop, result, thread })
    }

    /// Dropping the future loses nothing. Once it has finished, it must not be called again.
    pub async fn result(&mut self) -> io::Result<T> {
        (&mut self.result).await.map_err(|_| io::Error::other("reading the keyboard failed"))?
    }

    pub fn stop(&self) {
        self.stop.store(true, Ordering::Relaxed);
    }
}

/// The thread must let go of the terminal before its modes are put back.
impl<T> Drop for Reader<T> {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        let since = Instant::now();
        while !self.result.is_terminated()
            && !self.thread.is_finished()
            && since.elapsed() < PATIENCE
        {
            thread::sleep(Duration::from_millis(5));
        }
    }
}
