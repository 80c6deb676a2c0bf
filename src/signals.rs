//! The ways in which the system tells chatcli to go.

use std::io;

use tokio::signal::unix::{SignalKind, signal};

use crate::{failure::Exit, keyboard};

/// Waits for one of them. They are caught so that the terminal's modes can be put back.
pub async fn ending() -> io::Result<Exit> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(tokio::select! {
        _ = interrupt.recv() => Exit::Interrupted,
        _ = terminate.recv() => Exit::Terminated,
    })
}

/// Waits until the window closes, or the link to it drops.
pub async fn hangup() -> io::Result<Exit> {
    let mut hangup = signal(SignalKind::hangup())?;
    tokio::select! {
        _ = hangup.recv() => {}
        () = keyboard::hangup() => {}
    }
    Ok(Exit::HungUp)
}
