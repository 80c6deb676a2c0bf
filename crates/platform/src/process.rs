//! Shell commands that cannot hang on a prompt, overrun their time or outlive this process.

mod capture;
mod guard;
mod pipe;
mod tree;
mod unix;

use std::{future::pending, io, process::Stdio, time::Duration};

use tokio::{
    process::{Child, Command},
    task::yield_now,
    time::sleep,
};

pub use self::{capture::Capture, unix::own_program};
use self::{guard::Watch, pipe::Pipe, tree::Tree};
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
    /// How long they then have before SIGKILL. With zero, they are killed at once.
    pub grace: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Streams {
    /// One pipe, which keeps the order of writes. It is reported as [`Stream::Stdout`].
    Merged,
    Separate,
}

/// How a command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
}

/// Runs a shell line with no input and no terminal, and returns when the shell exits.
///
/// Until then, dropping the future stops the command and its children as the limit would, and the
/// death of this process kills them. What a finished command left in the background lives on, its output discarded.
pub async fn run(
    line: &str,
    workplace: &Workplace,
    streams: Streams,
    limit: Limit,
    on_output: &mut dyn FnMut(Stream, &[u8]),
) -> io::Result<Exit> {
    let time_is_up = async { sleep(limit.time).await };
    run_until(line, workplace, streams, time_is_up, limit.grace, on_output).await
}

/// Like [`run`], with a future for the time limit. It is first polled once the shell has started.
pub async fn run_until(
    line: &str,
    workplace: &Workplace,
    streams: Streams,
    time_is_up: impl Future<Output = ()>,
    grace: Duration,
    on_output: &mut dyn FnMut(Stream, &[u8]),
) -> io::Result<Exit> {
    if !workplace.directory.is_dir() {
        let reason = format!("the directory {} is gone", workplace.directory.display());
        return Err(io::Error::new(io::ErrorKind::NotFound, reason));
    }
    let (mut stdout, stdout_writer) = Pipe::open(Stream::Stdout)?;
    let (mut stderr, stderr_writer) = match streams {
        Streams::Merged => (Pipe::closed(Stream::Stderr), stdout_writer.try_clone()?),
        Streams::Separate => Pipe::open(Stream::Stderr)?,
    };
    let watch = Watch::new()?;
    let mut command = unix::shell(line, &workplace.variables);
    command
        .current_dir(&workplace.directory)
        .env_clear()
        .envs(&workplace.variables)
        .envs(UNATTENDED)
        .stdin(Stdio::null())
        .stdout(stdout_writer)
        .stderr(stderr_writer);
    unix::start_in_new_session(&mut command, Some(watch.announcement()));
    // The temporary takes our copies of the writing ends with it.
    let mut shell = fault::around("spawn", || Command::from(command).spawn())?;
    let tree = Tree::led_by(&shell, grace);

    let forward = async {
        loop {
            tokio::select! {
                read = stdout.read() => stdout.deliver(read?, on_output),
                read = stderr.read() => stderr.deliver(read?, on_output),
            }
            // A flood must leave time for timers and other tasks.
            yield_now().await;
        }
    };
    let exit: io::Result<Exit> = tokio::select! {
        biased;
        exit = supervise(&mut shell, tree, time_is_up) => exit,
        failure = forward => failure,
    };
    stdout.finish(on_output);
    stderr.finish(on_output);
    exit
}

async fn supervise(
    shell: &mut Child,
    tree: Tree,
    time_is_up: impl Future<Output = ()>,
) -> io::Result<Exit> {
    tokio::select! {
        biased;
        status = shell.wait() => {
            let exit = unix::exit_of(status?);
            tree.spare();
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
