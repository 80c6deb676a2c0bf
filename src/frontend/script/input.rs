//! The prompt of a one-shot run.

use std::{
    io::{self, BufRead, IsTerminal, Read},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use agent::PROMPT_LIMIT;
use platform::file::decode_text_lossily;
use transcript::Image;

use crate::{messages::failure::Failure, tty::console};

const PATIENCE: Duration = Duration::from_secs(3);
const NO_INPUT: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

/// The prompt with the text that is piped in, or with the image.
pub fn with_piped_input(prompt: &str) -> Result<(String, Option<Image>), Failure> {
    let bytes = read_piped()?;
    let image = Image::media_type_of(&bytes).map(|_| Image::new("stdin", &bytes)).transpose();
    let image =
        image.map_err(|error| Failure::new(format!("cannot attach the piped input: {error}")))?;
    let piped =
        image.as_ref().map_or_else(|| decode_text_lossily(&bytes), |it| it.caption().into());
    let text = match (prompt.trim(), piped.trim()) {
        ("", "") => {
            return Err(Failure::usage("the prompt is empty").hint("say what to do after -p"));
        }
        (_, "") => prompt.to_owned(),
        ("", _) => piped.into_owned(),
        _ => format!("{prompt}\n\n{piped}"),
    };
    Ok((text, image))
}

fn read_piped() -> Result<Vec<u8>, Failure> {
    let stdin = io::stdin();
    if stdin.is_terminal() {
        return Ok(Vec::new());
    }
    await_input();
    let mut bytes = Vec::new();
    let read = stdin.take(PROMPT_LIMIT + 1).read_to_end(&mut bytes);
    read.map_err(|error| Failure::new(format!("cannot read the piped input: {error}")))?;
    if bytes.len() as u64 > PROMPT_LIMIT {
        return Err(agent::Error::PromptTooLarge.into());
    }
    Ok(bytes)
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
