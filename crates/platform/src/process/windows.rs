//! The shell, detaching and exit statuses, as Windows has them.

mod job;
mod pipe;
mod tree;

use std::{
    env::current_exe,
    io::{self, ErrorKind},
    os::windows::{io::AsRawHandle, process::CommandExt},
    path::Path,
    process::{Command, ExitStatus, Stdio},
};

use tokio::process::Child;

use windows_sys::Win32::{
    Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation},
    System::Threading::{CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, DETACHED_PROCESS},
};

pub use self::{pipe::Pipe, tree::Tree};
use super::Exit;
use crate::Workplace;

pub const NON_POSIX_SHELL: Option<&str> = Some("cmd.exe");

/// Refuses what cmd.exe would run otherwise than it was approved: in part, or in another folder.
pub fn shell(line: &str, workplace: &Workplace, _: Stdio) -> io::Result<(Command, Option<Child>)> {
    let refused = |reason| Err(io::Error::new(ErrorKind::InvalidInput, reason));
    if workplace.sandbox.is_some() {
        return refused("there is no sandbox on Windows");
    }
    let line = line.trim();
    if line.contains(['\r', '\n']) {
        return refused(
            "cmd.exe takes a single line; join the commands with &&, or write a script",
        );
    }
    if crate::path::to_bytes(&workplace.directory).starts_with(br"\\") {
        return refused("cmd.exe cannot work in a folder on a share; use one on a local disk");
    }
    let windows = workplace.variables.get("SYSTEMROOT").map_or(r"C:\Windows", String::as_str);
    let mut command = Command::new(Path::new(windows).join(r"System32\cmd.exe"));
    // The registry must not change what a line means.
    command.args(["/d", "/e:on", "/v:off", "/s", "/c"]).raw_arg(format!("\"{line}\""));
    command.env_clear().envs(&workplace.variables);
    // Without this, `git status` would run a `git.bat` that the project brought.
    command.env("NoDefaultCurrentDirectoryInExePath", "1");
    stop_inheritance_of_streams();
    Ok((command, None))
}

/// This very program, with no console, and outside this one's job where that is allowed.
pub fn own_program() -> io::Result<Command> {
    let breakaway = if job::may_leave_own() { CREATE_BREAKAWAY_FROM_JOB } else { 0 };
    let mut command = Command::new(current_exe()?);
    command.creation_flags(DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP | breakaway);
    stop_inheritance_of_streams();
    Ok(command)
}

/// Always fails: Windows cannot replace a running process.
pub fn replace_self(_: &mut Command) -> io::Error {
    io::Error::new(ErrorKind::Unsupported, "on Windows it has to be started again")
}

/// Does nothing: Windows has no documented way to read another process's variables.
pub async fn stop_all_with(_assignment: String, _grace: std::time::Duration) {}

pub fn exit_of(status: ExitStatus) -> Exit {
    Exit::Code(status.code().unwrap_or(1))
}

/// A child would inherit our standard streams beside the ones that it is given, and whoever
/// reads this process's output would wait for that child's end.
#[expect(unsafe_code)]
fn stop_inheritance_of_streams() {
    let (input, output, errors) = (io::stdin(), io::stdout(), io::stderr());
    for stream in [input.as_raw_handle(), output.as_raw_handle(), errors.as_raw_handle()] {
        // SAFETY: it only changes a flag, and fails harmlessly for a stream that is closed.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
}
