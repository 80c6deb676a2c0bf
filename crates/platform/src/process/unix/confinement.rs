//! Starting a shell inside a sandbox, and tidying up once the sandbox is gone.

use std::{
    io,
    path::Path,
    process::{Command, Stdio},
};

use tokio::process::Child;

use crate::{Sandbox, Workplace};

/// The command that runs `shell` in the sandbox, and the script that outlives it to put back the
/// frozen paths that no mount can hold. That does its work even if this process is killed.
#[cfg(target_os = "linux")]
pub fn confine(
    shell: &Path,
    sandbox: &Sandbox,
    workplace: &Workplace,
    complaints: Stdio,
) -> io::Result<(Command, Option<Child>)> {
    use std::os::unix::process::CommandExt;

    use rustix::io::{FdFlags, fcntl_setfd};

    let (end_of_sandbox, held) = io::pipe()?;
    let (mut command, loose) = crate::sandbox::bubblewrap::command(sandbox, workplace, &held);
    command.arg(shell).env_clear().envs(&workplace.variables);
    // SAFETY: between fork and exec it makes one async-signal-safe call, `fcntl`, so that this
    // child alone inherits the pipe.
    #[expect(unsafe_code)]
    unsafe {
        command.pre_exec(move || Ok(fcntl_setfd(&held, FdFlags::empty())?))
    };
    let mut script = super::detached_script(include_str!("restore.sh"));
    script.args(loose.into_iter().flat_map(|(path, target)| [path, target.unwrap_or_default()]));
    script.stdin(end_of_sandbox).stdout(complaints);
    Ok((command, Some(tokio::process::Command::from(script).spawn()?)))
}

/// Seatbelt's rules go by path, and so leave nothing to put back.
#[cfg(not(target_os = "linux"))]
pub fn confine(
    shell: &Path,
    sandbox: &Sandbox,
    workplace: &Workplace,
    _: Stdio,
) -> io::Result<(Command, Option<Child>)> {
    let mut command = crate::sandbox::seatbelt::command(sandbox);
    command.env_clear().envs(&workplace.variables).env("TMPDIR", &sandbox.temporary);
    command.arg("--").arg(shell);
    Ok((command, None))
}
