//! `exec`: a shell command.

use std::{io, time::Duration};

use platform::{
    Workplace, parse_duration,
    process::{Exit, Limit, NOT_UTF8, Printout, Shell},
};
use policy::Act;
use transcript::Output;

use crate::{
    arguments::{ArgumentError, Arguments, Field, number_of},
    limits::OUTPUT_LIMIT,
    tool::{Context, Definition, Running, Tool},
};

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(2);
const MAX_TIMEOUT: Duration = Duration::from_mins(10);
/// From SIGTERM to SIGKILL: enough for a program such as git to remove its lock file.
const GRACE: Duration = Duration::from_secs(1);

pub const CMD: Field = Field::text("cmd", r#""cargo test""#);
const TIMEOUT: Field = Field::integer("timeout", "300");
/// The model hears of it only when a command has failed on the sandbox.
const OUTSIDE: Field = Field::flag("outside", "true").unlisted();

pub const DEFINITION: Definition = Definition {
    name: "exec",
    description: "Run a bash command, with no stdin. Each call is a new shell in the working \
                  directory. timeout: seconds (default 120, max 600). To wait, use park, not sleep.",
    required: &[CMD],
    optional: &[TIMEOUT, OUTSIDE],
    from_arguments: |arguments| {
        let (cmd, outside) = (arguments.text(CMD)?.into(), arguments.flag(OUTSIDE)?);
        Ok(Box::new(Exec { cmd, timeout: timeout(arguments)?, outside }))
    },
};

#[derive(Debug)]
struct Exec {
    cmd: String,
    timeout: Duration,
    outside: bool,
}

impl Tool for Exec {
    fn name(&self) -> &'static str {
        DEFINITION.name
    }

    fn subject(&self) -> &str {
        &self.cmd
    }

    fn acts(&self) -> Vec<Act<'_>> {
        vec![Act::Exec(&self.cmd)]
    }

    fn asks_for_outside(&self) -> bool {
        self.outside
    }

    fn shows_output(&self) -> bool {
        true
    }

    fn run<'a>(&'a self, context: &'a Context, on_output: &'a mut dyn FnMut(&[u8])) -> Running<'a> {
        Box::pin(async {
            let output = exec(self, &context.workplace, on_output).await;
            output.unwrap_or_else(|error| context.cannot("run", "the command", error)).into()
        })
    }
}

/// Seconds, or a duration such as `10m`. Zero counts as not given.
fn timeout(arguments: &Arguments) -> Result<Duration, ArgumentError> {
    let Some(value) = arguments.get(TIMEOUT) else { return Ok(DEFAULT_TIMEOUT) };
    let timeout = match number_of(value) {
        Some(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        None => value.as_str().and_then(|text| parse_duration(text).ok()?.try_into().ok()),
    };
    match timeout.ok_or(TIMEOUT.invalid("a number of seconds"))? {
        Duration::ZERO => Ok(DEFAULT_TIMEOUT),
        timeout if timeout > MAX_TIMEOUT => Err(ArgumentError::TimeoutTooLong),
        timeout => Ok(timeout),
    }
}

async fn exec(
    Exec { cmd, timeout, .. }: &Exec,
    workplace: &Workplace,
    on_output: &mut dyn FnMut(&[u8]),
) -> io::Result<Output> {
    let mut printout = Printout::new(OUTPUT_LIMIT / 2, OUTPUT_LIMIT / 2);
    let limit = Limit { time: *timeout, grace: GRACE };
    let exit = Shell::new(cmd, workplace)
        .run(limit, &mut |_, bytes| {
            printout.push(bytes);
            on_output(bytes);
        })
        .await?;

    let mut status = match exit {
        Exit::Code(code) => format!("exit code: {code}"),
        Exit::Signal(signal) => format!("exit code: {} (killed by signal {signal})", 128 + signal),
        Exit::TimedOut => format!(
            "timed out after {timeout:?} and was killed. To wait for longer work, use `park`."
        ),
    };
    if printout.is_garbled() {
        status += &format!("\n[{NOT_UTF8}]");
    }
    let output = printout.into_text(&workplace.secrets);
    if let Some(advice) = workplace.sandbox.as_ref().and_then(|it| it.advice(exit, &output)) {
        status += &format!("\n{advice}");
    }
    let text = if output.is_empty() { status } else { format!("{status}\n{output}") };
    Ok(Output::new(text, exit != Exit::Code(0)))
}
