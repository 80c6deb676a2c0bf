//! The ways in which the system tells chatcli to go.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows::{ctrl_break, ctrl_c};

use super::modes;
use crate::messages::failure::Exit;

/// Waits for one of them. They are caught so that the terminal's modes can be put back.
pub async fn ending() -> io::Result<Exit> {
    #[cfg(unix)]
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    #[cfg(windows)]
    let (mut interrupt, mut terminate) = (ctrl_c()?, ctrl_break()?);
    Ok(tokio::select! {
        _ = interrupt.recv() => Exit::Interrupted,
        _ = terminate.recv() => Exit::Terminated,
    })
}

/// Waits until the window closes, or the link to it drops.
pub async fn hangup() -> io::Result<Exit> {
    modes::hangup().await.map(|()| Exit::HungUp)
}
