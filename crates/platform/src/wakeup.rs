//! Telling another process to look at once for what it would otherwise find at its next tick.
//!
//! It is SIGURG, which a process ignores unless it listens, so one that reaches the wrong process
//! does no harm. Windows has no such signal, and there the tick alone does the work.

use std::future::pending;

#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process};
#[cfg(unix)]
use tokio::signal::unix::{self, SignalKind};

#[cfg(unix)]
pub fn send(process: u32) {
    if let Some(process) = process.try_into().ok().and_then(Pid::from_raw) {
        let _ = kill_process(process, Signal::URG);
    }
}

#[cfg(windows)]
pub fn send(_process: u32) {}

pub struct Listener {
    #[cfg(unix)]
    signal: Option<unix::Signal>,
}

impl Listener {
    pub fn start() -> Self {
        Self {
            #[cfg(unix)]
            signal: unix::signal(SignalKind::from_raw(Signal::URG.as_raw())).ok(),
        }
    }

    /// Returns once a wake-up has come since it last returned.
    pub async fn next(&mut self) {
        #[cfg(unix)]
        if let Some(signal) = &mut self.signal
            && signal.recv().await.is_some()
        {
            return;
        }
        pending().await
    }
}
