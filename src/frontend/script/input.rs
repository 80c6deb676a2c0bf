//! The prompt of a one-shot run.

use std::{
    io::{self, BufRead, IsTerminal, Read},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use agent::PROMPT_LIMIT;

use crate::{messages::failure::Failure, tty::console};

const PATIENCE: Duration = Duration::from_secs(3);
const NO_INPUT: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

pub fn with_piped_input(prompt: &str) -> Result<String, Failure> {
    let piped = read_piped()?;
    match (prompt.trim(), piped.trim()) {
        ("", "") => Err(Failure::usage("the prompt is empty").hint("say what to do after -p")),
        (_, "") => Ok(prompt.to_owned()),
        ("", _) => Ok(piped),
        _ => Ok(format!("{prompt}\n\n{piped}")),
    }
}

fn read_piped() -> Result<String, Failure> {
    let stdin = io::stdin();
    if stdin.is_terminal() {
        return Ok(String::new());
    }
    await_input();
    let mut bytes = Vec::new();
    let read = stdin.take(PROMPT_LIMIT + 1).read_to_end(&mut bytes);
    read.map_err(|error| Failure::new(format!("cannot read the piped input: {error}")))?;
    if bytes.len() as u64 > PROMPT_LIMIT {
        return Err(agent::Error::PromptTooLarge.into());
    }
    Ok(platform::file::decode_text_lossily(&bytes).into_owned())
}

/// Some callers leave a pipe open that they never write to, so a long wait is explained.
fn await_input() {
    let (_waiting, ended) = mpsc::channel::<()>();
    let _ = thread::Builder::new().spawn(move || {
        if ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            console::note(&format!("reading piped input; if there is none, add <{NO_INPUT}"));
        }
    });
    // The read that follows meets the same error.
    let _ = io::stdin().lock().fill_buf();
}
