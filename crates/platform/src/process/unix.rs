//! Shells, sessions and exit statuses, as Unix has them.

mod confinement;
mod guard;
mod pipe;
mod search;
mod tree;

use std::{
    env::{current_exe, split_paths},
    io::{self, Write},
    os::unix::process::{CommandExt, ExitStatusExt},
    path::{Path, PathBuf},
    process::{Command, ExitStatus, Stdio},
};

use rustix::fs::{Access, access};
use tokio::process::Child;

use self::guard::Announcement;
pub use self::{
    pipe::Pipe,
    tree::{Tree, stop_all_with},
};
use super::Exit;
use crate::Workplace;

/// The shell's name, if it is not a POSIX one.
pub const NON_POSIX_SHELL: Option<&str> = None;

/// Where `cat` is, whatever the user's `PATH` says. The last is for NixOS.
const SYSTEM_PATH: &str = "/usr/bin:/bin:/run/current-system/sw/bin";

/// Runs `line` in bash if there is one, since that is what models write, and in `sh` otherwise.
/// In a sandbox, a script comes with it that tidies up afterwards, and says so in `complaints`.
pub fn shell(
    line: &str,
    workplace: &Workplace,
    complaints: Stdio,
) -> io::Result<(Command, Option<Child>)> {
    let folders = workplace.variables.get("PATH").into_iter().flat_map(split_paths);
    // A relative entry would let a project bring its own shell.
    let bash = folders
        .filter(|folder| folder.is_absolute())
        .chain([PathBuf::from("/bin")])
        .map(|folder| folder.join("bash"))
        .find(|path| path.is_file() && access(path, Access::EXEC_OK).is_ok());
    let shell = bash.as_deref().unwrap_or(Path::new("/bin/sh"));
    let (mut command, tidier) = if let Some(sandbox) = &workplace.sandbox {
        confinement::confine(shell, sandbox, workplace, complaints)?
    } else {
        let mut command = Command::new(shell);
        command.arg0(shell.file_name().unwrap_or_default()).env_clear().envs(&workplace.variables);
        (command, None)
    };
    // Under SSH, even `bash -c` would read `.bashrc`.
    command.args(bash.is_some().then_some("--norc"));
    give_script(&mut command, line);
    Ok((command, tidier))
}

/// Hands a shell its script in variables, which the script's commands do not inherit. In the
/// shell's arguments, any word would be found by `pgrep -f` and `pkill -f`, even `eval`.
fn give_script(shell: &mut Command, script: &str) {
    shell.args(["-c", r#"$_0 "$_1""#]).envs([
        ("_0", "eval"),
        // The space keeps a script that begins with `-` from being taken for an option.
        ("_1", r#"_3=$_2; unset _0 _1 _2; eval " $_3""#),
        ("_2", script),
    ]);
}

/// Runs a script of ours where no signal to this process's group reaches it, and where it keeps
/// none of this process's streams, variables or directory.
fn detached_script(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    give_script(command.env_clear().env("PATH", SYSTEM_PATH), script);
    command
        .arg("guard")
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    start_in_new_session(&mut command, None);
    command
}

/// This very program, even if its file has been replaced since, in a session with no terminal.
pub fn own_program() -> io::Result<Command> {
    let running = Path::new("/proc/self/exe");
    let mut command = Command::new(if running.exists() { running.into() } else { current_exe()? });
    command.arg0("chatcli");
    start_in_new_session(&mut command, None);
    Ok(command)
}

/// Makes this process the command's. It returns only if that fails.
pub fn replace_self(command: &mut Command) -> io::Error {
    command.exec()
}

/// Has the child lead a session with no terminal. It makes the announcement itself, before it
/// runs anything, so there is no moment at which the guard does not know of it.
#[expect(unsafe_code)]
fn start_in_new_session(command: &mut Command, announcement: Option<Announcement>) {
    let prepare = move || -> io::Result<()> {
        let leader = rustix::process::setsid()?.as_raw_nonzero();
        let Some(Announcement { pipe, ticket }) = &announcement else { return Ok(()) };
        // One short write is atomic, so lines from several children do not mix.
        let mut line = io::Cursor::new([0; 48]);
        writeln!(line, "started {ticket} {leader}")?;
        (&**pipe).write_all(&line.get_ref()[..line.position() as usize])
    };
    // SAFETY: between fork and exec, `prepare` makes two async-signal-safe calls, `setsid` and
    // `write`. It formats on the stack, and neither allocates nor locks.
    unsafe { command.pre_exec(prepare) };
}

pub fn exit_of(status: ExitStatus) -> Exit {
    status.code().map_or_else(|| Exit::Signal(status.signal().unwrap_or_default()), Exit::Code)
}
