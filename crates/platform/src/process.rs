//! Shell commands that cannot hang on a prompt, overrun their time or outlive this process.

mod capture;
mod helper;
mod interruption;
mod leftovers;
mod printout;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::{
    future::pending,
    io,
    process::{Command, Stdio},
    time::Duration,
};

use tokio::{
    io::AsyncWriteExt,
    process::{Child, ChildStdin},
    task::yield_now,
    time::sleep,
};

use self::system::{Pipe, Tree};
#[cfg(unix)]
use self::unix as system;
#[cfg(windows)]
use self::windows as system;
pub use self::{
    capture::Capture,
    helper::Helper,
    interruption::unless_interrupted,
    leftovers::stop_leftovers,
    printout::{NOT_UTF8, Printout},
    system::{NON_POSIX_SHELL, own_program, replace_self},
};
use crate::{Workplace, fault};

/// Overrides that keep pagers, editors and password prompts from waiting for a person.
const UNATTENDED: [(&str, &str); 10] = [
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("EDITOR", "true"),
    ("VISUAL", "true"),
    ("GIT_EDITOR", "true"),
    ("GIT_SEQUENCE_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GCM_INTERACTIVE", "never"),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("DEBIAN_FRONTEND", "noninteractive"),
];

/// How long a command may run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limit {
    /// When the command and its children get SIGTERM.
    pub time: Duration,
    /// How long they then have before SIGKILL. With zero, and on Windows, they are killed at once.
    pub grace: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// How a command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
}

/// A shell line that runs with no terminal.
pub struct Shell<'a> {
    line: &'a str,
    workplace: &'a Workplace,
    input: Option<&'a [u8]>,
    separates_streams: bool,
}

impl<'a> Shell<'a> {
    /// It gets no input, and all its output comes as [`Stream::Stdout`], in the order of writing.
    pub fn new(line: &'a str, workplace: &'a Workplace) -> Self {
        Self { line, workplace, input: None, separates_streams: false }
    }

    pub fn with_input(self, input: &'a [u8]) -> Self {
        Self { input: Some(input), ..self }
    }

    pub fn with_separate_streams(self) -> Self {
        Self { separates_streams: true, ..self }
    }

    /// Returns when the shell exits.
    ///
    /// Until then, dropping the future stops the command and its children as the limit would, and
    /// the death of this process kills them. What a finished command left in the background lives
    /// on, its output discarded, unless it is in a sandbox, where no later command could reach it.
    pub async fn run(
        self,
        limit: Limit,
        on_output: &mut dyn FnMut(Stream, &[u8]),
    ) -> io::Result<Exit> {
        self.run_until(async { sleep(limit.time).await }, limit.grace, on_output).await
    }

    /// Like [`Self::run`], with a future for the time limit, first polled once the shell has started.
    pub async fn run_until(
        self,
        time_is_up: impl Future<Output = ()>,
        grace: Duration,
        on_output: &mut dyn FnMut(Stream, &[u8]),
    ) -> io::Result<Exit> {
        let (command, tidier, mut stdout, mut stderr) = self.command()?;
        // Starting drops `command`, which closes this process's copies of the pipes' writing ends.
        let (mut shell, tree) = fault::around("spawn", || Tree::start(command, grace))?;
        let stdin = shell.stdin.take();
        let forward = async {
            loop {
                tokio::select! {
                    read = stdout.read() => on_output(Stream::Stdout, read?),
                    read = stderr.read() => on_output(Stream::Stderr, read?),
                }
                // A flood of output must leave time for timers and other tasks.
                yield_now().await;
            }
        };
        let run = async {
            let is_confined = self.workplace.sandbox.is_some();
            let exit = wait_or_stop(&mut shell, tree, is_confined, time_is_up).await?;
            if let Some(mut tidier) = tidier {
                tidier.wait().await?;
            }
            Ok(exit)
        };
        let exit: io::Result<Exit> = tokio::select! {
            biased;
            exit = run => exit,
            never = feed(stdin.zip(self.input)) => never,
            failure = forward => failure,
        };
        stdout.finish(|bytes| on_output(Stream::Stdout, bytes)).await;
        stderr.finish(|bytes| on_output(Stream::Stderr, bytes)).await;
        exit
    }

    fn command(&self) -> io::Result<(Command, Option<Child>, Pipe, Pipe)> {
        let directory = &self.workplace.directory;
        if !directory.is_dir() {
            let reason = format!("the directory {} is gone", directory.display());
            return Err(io::Error::new(io::ErrorKind::NotFound, reason));
        }
        let (stdout, stdout_writer) = Pipe::open()?;
        let (stderr, stderr_writer) = if self.separates_streams {
            Pipe::open()?
        } else {
            (Pipe::default(), stdout_writer.try_clone()?)
        };
        let (mut command, tidier) =
            system::shell(self.line, self.workplace, stderr_writer.try_clone()?.into())?;
        command
            .current_dir(directory)
            .envs(UNATTENDED)
            .stdin(if self.input.is_some() { Stdio::piped() } else { Stdio::null() })
            .stdout(stdout_writer)
            .stderr(stderr_writer);
        Ok((command, tidier, stdout, stderr))
    }
}

async fn feed<Never>(input: Option<(ChildStdin, &[u8])>) -> Never {
    if let Some((mut stdin, bytes)) = input {
        // A command need not read its input, so a failed write is no error.
        let _ = stdin.write_all(bytes).await;
        let _ = stdin.flush().await;
    }
    pending().await
}

async fn wait_or_stop(
    shell: &mut Child,
    tree: Tree,
    is_confined: bool,
    time_is_up: impl Future<Output = ()>,
) -> io::Result<Exit> {
    tokio::select! {
        biased;
        status = shell.wait() => {
            let exit = system::exit_of(status?);
            if is_confined { tree.kill() } else { tree.leave_running() }
            return Ok(exit);
        }
        () = time_is_up => {}
    }
    // Until it is reaped, the shell would seem to be alive.
    let reap = async {
        let _ = shell.wait().await;
        pending().await
    };
    tokio::select! {
        () = tree.stop() => {}
        () = reap => {}
    }
    Ok(Exit::TimedOut)
}
