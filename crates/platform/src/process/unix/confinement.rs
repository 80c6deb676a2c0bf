//! Starting a shell inside a sandbox, and tidying up once the sandbox is gone.

use std::{
    io::{self, PipeWriter},
    os::{fd::AsRawFd, unix::process::CommandExt},
    path::Path,
    process::{Command, Stdio},
};

use rustix::io::{FdFlags, fcntl_setfd};
use tokio::process::Child;

use super::detached_script;
use crate::{
    Sandbox, Workplace,
    sandbox::{bubblewrap, seatbelt},
};

/// The command that runs `shell` in the sandbox, and the script that outlives it to put back the
/// frozen paths that no mount can hold. That does its work even if this process is killed.
pub fn confine(
    shell: &Path,
    sandbox: &Sandbox,
    workplace: &Workplace,
    complaints: Stdio,
) -> io::Result<(Command, Option<Child>)> {
    if cfg!(target_os = "macos") {
        let mut command = seatbelt::command(sandbox);
        command.env_clear().envs(&workplace.variables).env("TMPDIR", &sandbox.temporary);
        command.arg("--").arg(shell);
        return Ok((command, None));
    }
    let (mut command, loose) = bubblewrap::command(sandbox, &workplace.variables);
    let (end_of_sandbox, held_by_sandbox) = io::pipe()?;
    let mut script = detached_script(include_str!("restore.sh"));
    script.args(loose.into_iter().flat_map(|(path, target)| [path, target.unwrap_or_default()]));
    script.stdin(end_of_sandbox).stdout(complaints);
    let script = tokio::process::Command::from(script).spawn()?;
    command.arg("--sync-fd").arg(held_by_sandbox.as_raw_fd().to_string());
    hand_down(&mut command, held_by_sandbox);
    command.arg("--chdir").arg(&workplace.directory).arg("--").arg(shell);
    command.env_clear().envs(&workplace.variables);
    Ok((command, Some(script)))
}

/// Has this child alone inherit the pipe.
#[expect(unsafe_code)]
fn hand_down(command: &mut Command, pipe: PipeWriter) {
    // SAFETY: between fork and exec, it makes one async-signal-safe call, `fcntl`.
    unsafe { command.pre_exec(move || Ok(fcntl_setfd(&pipe, FdFlags::empty())?)) };
}
