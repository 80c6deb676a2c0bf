//! The flags that limit a task.

use std::time::Duration;

use clap::Args;
use transcript::{Caps, Dollars, Reason};

use super::first_given;

#[derive(Clone, Args)]
#[command(about = None, long_about = None)]
pub struct CapFlags {
    /// End the task after this many model calls [default: 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_turns: Option<u32>,
    /// End the task once it has cost this many dollars
    #[arg(long, value_name = "USD")]
    max_cost: Option<Dollars>,

    /// End the task once it has used this many tokens, input and output together
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_tokens: Option<u64>,

    /// End the task after this long, waits included, such as 90m
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    timeout: Option<Duration>,

    /// Run this when the model has finished; a failure goes back to it, three times at most
    #[arg(long, value_name = "CMD", value_parser = command)]
    check: Option<String>,
}

impl CapFlags {
    pub fn caps(&self) -> Caps {
        let Self { max_cost, max_tokens, timeout, check, .. } = self.clone();
        Caps { max_cost, max_tokens, timeout, check }
    }

    pub fn first_given(&self) -> Option<&'static str> {
        first_given([
            ("--max-turns", self.max_turns.is_some()),
            ("--max-cost", self.max_cost.is_some()),
            ("--max-tokens", self.max_tokens.is_some()),
            ("--timeout", self.timeout.is_some()),
            ("--check", self.check.is_some()),
        ])
    }

    /// These flags, together with those that stood before the command.
    pub fn over(&self, before: &Self) -> Self {
        let Caps { max_cost, max_tokens, timeout, check } = self.caps().or(before.caps());
        let max_turns = self.max_turns.or(before.max_turns);
        Self { max_turns, max_cost, max_tokens, timeout, check }
    }
}

/// How to go on with a task that has ended at `cap`.
pub fn way_past(cap: Reason, id: &str) -> String {
    let (flag, effect) = match cap {
        Reason::MaxCost(_) => ("--max-cost USD", "a higher cap"),
        Reason::MaxTokens(_) => ("--max-tokens N", "a higher cap"),
        Reason::MaxTurns(_) => ("--max-turns N", "a higher cap"),
        _ => ("--check CMD", "three more tries"),
    };
    format!("`chatcli wait {id} {flag}` goes on with {effect}")
}

fn duration(text: &str) -> Result<Duration, String> {
    let duration = platform::parse_duration(text).map_err(|error| error.to_string())?;
    if duration.is_positive() { Ok(duration.unsigned_abs()) } else { Err("not above 0".into()) }
}

/// A blank one would always pass.
fn command(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("not a command") } else { Ok(text.to_owned()) }
}
