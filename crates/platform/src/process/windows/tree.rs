//! A command with everything that it started.

use std::{
    io,
    os::windows::{io::BorrowedHandle, process::CommandExt},
    time::Duration,
};

use tokio::process::{Child, Command};
use windows_sys::Win32::System::Threading::{CREATE_NO_WINDOW, CREATE_SUSPENDED};

use super::job::Job;

/// Dropping it kills every process in it.
pub struct Tree(Job);

impl Tree {
    /// Windows has no SIGTERM, and so no use for a time of grace.
    pub fn start(mut shell: std::process::Command, _grace: Duration) -> io::Result<(Child, Self)> {
        let job = Job::new()?;
        // Suspended, so that it starts nothing before it is in the job.
        shell.creation_flags(CREATE_NO_WINDOW | CREATE_SUSPENDED);
        let shell = Command::from(shell).kill_on_drop(true).spawn()?;
        let handle = shell.raw_handle().ok_or(io::ErrorKind::NotFound)?;
        // SAFETY: `shell` keeps its handle open until it has been waited for.
        #[expect(unsafe_code)]
        job.add_and_resume(unsafe { BorrowedHandle::borrow_raw(handle) })?;
        Ok((shell, Self(job)))
    }

    /// Lets whatever is left run on.
    pub fn leave_running(self) {
        // The command has run, so its result stands even if this fails.
        let _ = self.0.release_members();
    }

    pub fn kill(self) {
        drop(self);
    }

    pub async fn stop(self) {
        self.kill();
    }
}
