//! A tty's modes. Raw mode is for its input alone, so that a line feed still starts a line.

use std::{
    fs::File,
    io::{self, Write},
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use rustix::{
    io::Errno,
    process::{Signal, kill_current_process_group},
    termios::{OptionalActions, Termios, tcgetattr, tcsetattr},
};
use tokio::signal::unix::{SignalKind, signal};

const MARK_PASTES: &str = "\x1b[?2004h";
const PLAIN_PASTES_AND_CURSOR: &str = "\x1b[?2004l\x1b[?25h";

/// Global, so that the panic hook can reach it.
static TAKEN: Mutex<Option<(File, Termios)>> = Mutex::new(None);

/// While this lives, keys come unechoed and one at a time, Ctrl-C among them. There is no gap in
/// which the terminal would echo type-ahead, because the line editor returns to these modes too.
pub struct Modes(());

impl Modes {
    pub fn take() -> io::Result<Self> {
        apply().map(|()| Self(()))
    }

    /// The line editor stops the marking of pastes when it returns.
    pub fn reclaim(&self) {
        if let Some((terminal, _)) = &*taken() {
            command(terminal, MARK_PASTES);
        }
    }

    /// Does what Ctrl-Z does in other programs, and returns after `fg`.
    pub fn suspend(&self) -> io::Result<()> {
        restore();
        kill_current_process_group(Signal::TSTP)?;
        apply()
    }
}

impl Drop for Modes {
    fn drop(&mut self) {
        restore();
    }
}

/// Returns once the window is gone, which not every shell passes on as SIGHUP.
pub async fn hangup() -> io::Result<()> {
    let mut hangup = signal(SignalKind::hangup())?;
    let is_gone = async {
        while taken().as_ref().is_none_or(|(terminal, _)| tcgetattr(terminal).is_ok()) {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    };
    tokio::select! {
        _ = hangup.recv() => Ok(()),
        () = is_gone => Ok(()),
    }
}

/// Whether a write failed because the window is gone.
pub fn means_hangup(error: &io::Error) -> bool {
    error.raw_os_error() == Some(Errno::IO.raw_os_error())
}

pub fn takes_escapes() -> bool {
    true
}

/// For an exit that runs no destructors.
pub fn restore() {
    if let Some((terminal, original)) = taken().take() {
        command(&terminal, PLAIN_PASTES_AND_CURSOR);
        // It fails only if the terminal is gone.
        let _ = tcsetattr(&terminal, OptionalActions::Now, &original);
    }
}

fn apply() -> io::Result<()> {
    let terminal = File::options().read(true).write(true).open("/dev/tty")?;
    let original = tcgetattr(&terminal)?;
    let mut keywise = original.clone();
    keywise.make_raw();
    keywise.output_modes = original.output_modes;
    tcsetattr(&terminal, OptionalActions::Now, &keywise)?;
    command(&terminal, MARK_PASTES);
    *taken() = Some((terminal, original));
    Ok(())
}

fn command(mut terminal: &File, sequence: &str) {
    if !super::is_dumb() {
        let _ = terminal.write_all(sequence.as_bytes());
    }
}

fn taken() -> MutexGuard<'static, Option<(File, Termios)>> {
    TAKEN.lock().unwrap_or_else(PoisonError::into_inner)
}
