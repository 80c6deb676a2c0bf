//! A console's modes. Raw mode leaves its output alone.

use std::{
    io,
    sync::atomic::{AtomicBool, Ordering},
};

use crossterm::terminal::{disable_raw_mode, enable_raw_mode};

/// Global, so that the panic hook can reach it.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// While this lives, keys come unechoed and one at a time, Ctrl-C among them.
pub struct Modes(());

impl Modes {
    pub fn take() -> io::Result<Self> {
        enable_raw_mode()?;
        IS_TAKEN.store(true, Ordering::Relaxed);
        Ok(Self(()))
    }

    /// The line editor leaves raw mode when it returns.
    pub fn reclaim(&self) {
        // It fails only if the console is gone.
        let _ = enable_raw_mode();
    }

    /// Windows has no job control.
    pub fn suspend(&self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Modes {
    fn drop(&mut self) {
        restore();
    }
}

/// Returns once the window is being closed. Windows then allows five seconds.
pub async fn hangup() -> io::Result<()> {
    tokio::signal::windows::ctrl_close()?.recv().await;
    Ok(())
}

/// A console outlasts the processes that write to it.
pub fn means_hangup(_: &io::Error) -> bool {
    false
}

/// A console takes escape sequences once it has been asked to, which this does.
pub fn takes_escapes() -> bool {
    crossterm::ansi_support::supports_ansi()
}

/// For an exit that runs no destructors.
pub fn restore() {
    if IS_TAKEN.swap(false, Ordering::Relaxed) {
        let _ = disable_raw_mode();
    }
}
