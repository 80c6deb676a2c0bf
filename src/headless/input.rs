//! The prompt of a one-shot run.

use std::io::{self, IsTerminal, Read};

use agent::PROMPT_LIMIT;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::{console, failure::Failure};

const PATIENCE: Timespec = Timespec { tv_sec: 3, tv_nsec: 0 };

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
    if poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&PATIENCE)) == Ok(0) {
        console::note("reading piped input; if there is none, add </dev/null");
    }
    let mut bytes = Vec::new();
    let read = stdin.take(PROMPT_LIMIT + 1).read_to_end(&mut bytes);
    read.map_err(|error| Failure::new(format!("cannot read the piped input: {error}")))?;
    if bytes.len() as u64 > PROMPT_LIMIT {
        return Err(agent::Error::PromptTooLarge.into());
    }
    Ok(platform::file::decode_text_lossily(&bytes).into_owned())
}
