//! A program that stays, and is spoken to through its standard streams.

use std::{
    io,
    process::{Command, Stdio},
    time::Duration,
};

use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};

use super::{Exit, Tree, system};
use crate::fault;

const GRACE: Duration = Duration::from_secs(1);

/// Dropping it stops the program and its children, and the death of this process kills them.
pub struct Helper {
    child: Child,
    _tree: Tree,
}

impl Helper {
    pub fn start(mut command: Command) -> io::Result<(Self, ChildStdin, ChildStdout, ChildStderr)> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut child, tree) = fault::around("spawn", || Tree::start(command, GRACE))?;
        match (child.stdin.take(), child.stdout.take(), child.stderr.take()) {
            (Some(stdin), Some(stdout), Some(stderr)) => {
                Ok((Self { child, _tree: tree }, stdin, stdout, stderr))
            }
            _ => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }

    pub async fn wait(&mut self) -> io::Result<Exit> {
        self.child.wait().await.map(system::exit_of)
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }
}
