//! A process that carries conversations on with this one's environment, and then exits.
//!
//! It prints its host's id, is given the conversations, and begins when its input ends.

use std::{
    io::{self, BufRead, BufReader},
    process::Stdio,
};

use super::serve;
use crate::{
    App, console,
    failure::{Exit, Failure},
};

pub const COMMAND: &str = "detached";

pub fn start(app: &App, conversations: &[String]) -> Result<(), Failure> {
    let unstarted = |cause: &dyn ToString| {
        Failure::new(format!("cannot start a detached process: {}", cause.to_string()))
            .hint("the task is saved; `chatcli wait` carries it on")
    };
    let spawn = || {
        let mut command = platform::process::own_program()?;
        command.arg(COMMAND).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        platform::fault::around("spawn", || command.spawn())
    };
    let mut child = spawn().map_err(|error| unstarted(&error))?;
    let host = child.stdout.take().and_then(|said| BufReader::new(said).lines().next()?.ok());
    let host = host.ok_or_else(|| unstarted(&"it ended at once"))?;
    Ok(app.host.hand_over(conversations, &host)?)
}

/// For a front end that is going away. Says how many conversations went on.
pub fn start_if_needed(app: &App) -> Result<usize, Failure> {
    let conversations = app.host.unattended()?;
    if !conversations.is_empty() {
        start(app, &conversations)?;
    }
    Ok(conversations.len())
}

pub async fn run(app: &App) -> Result<Exit, Failure> {
    console::say(app.host.id());
    io::copy(&mut io::stdin(), &mut io::sink())?;
    serve(app, |is_idle| {
        app.host.journal.check_schema()?;
        Ok(!is_idle || app.host.has_unfinished()?)
    })
    .await?;
    Ok(Exit::Done)
}
