use std::time::Duration;

use platform::{
    Workplace,
    process::{Capture, Exit, Limit, Shell},
    text::strip_escapes,
};
use transcript::Output;

use crate::{OUTPUT_LIMIT, failure::Failure};

/// Enough for a tool such as git to remove its lock file.
const GRACE: Duration = Duration::from_secs(1);

pub async fn exec(
    line: &str,
    timeout: Duration,
    workplace: &Workplace,
    on_output: &mut dyn FnMut(&[u8]),
) -> Result<Output, Failure> {
    let mut capture = Capture::new(OUTPUT_LIMIT / 2, OUTPUT_LIMIT / 2);
    let limit = Limit { time: timeout, grace: GRACE };
    let exit = Shell::new(line, workplace)
        .run(limit, &mut |_, bytes| {
            capture.push(bytes);
            on_output(bytes);
        })
        .await?;

    let status = match exit {
        Exit::Code(code) => format!("exit code: {code}"),
        Exit::Signal(signal) => format!("exit code: {} (killed by signal {signal})", 128 + signal),
        Exit::TimedOut => format!(
            "timed out after {timeout:?} and was killed. To wait for longer work, use `park`."
        ),
    };
    // A replacement character takes three bytes, so binary output would triple in size.
    let output = strip_escapes(&capture.into_text(&workplace.secrets))
        .replace(char::REPLACEMENT_CHARACTER, "?");
    let text = if output.is_empty() { status } else { format!("{status}\n{output}") };
    Ok(Output { text, is_error: exit != Exit::Code(0) })
}
