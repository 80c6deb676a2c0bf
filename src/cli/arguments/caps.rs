//! The flags that limit a task.

use std::time::Duration;

use clap::{Args, builder::NonEmptyStringValueParser};
use transcript::{Caps, Dollars};

use super::first_given;

#[derive(Clone, Args)]
#[command(about = None, long_about = None)]
pub struct CapFlags {
    /// End the task once it has cost this many dollars, across its wakes
    #[arg(long, value_name = "USD")]
    max_cost: Option<Dollars>,

    /// End the task once it has used this many tokens, input and output together
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_tokens: Option<u64>,

    /// End the task after this long, waits included, such as 90m
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    timeout: Option<Duration>,

    /// Run this when the model has finished; a failure goes back to it, three times at most
    #[arg(long, value_name = "CMD", value_parser = NonEmptyStringValueParser::new())]
    check: Option<String>,
}

impl CapFlags {
    pub fn caps(&self) -> Caps {
        let Self { max_cost, max_tokens, timeout, check } = self.clone();
        Caps { max_cost, max_tokens, timeout, check }
    }

    pub fn first_given(&self) -> Option<&'static str> {
        first_given([
            ("--max-cost", self.max_cost.is_some()),
            ("--max-tokens", self.max_tokens.is_some()),
            ("--timeout", self.timeout.is_some()),
            ("--check", self.check.is_some()),
        ])
    }

    /// These flags, together with those that stood before the command.
    pub fn over(&self, before: &Self) -> Self {
        let Caps { max_cost, max_tokens, timeout, check } = self.caps().or(before.caps());
        Self { max_cost, max_tokens, timeout, check }
    }
}

fn duration(text: &str) -> Result<Duration, String> {
    let duration = platform::parse_duration(text).map_err(|error| error.to_string())?;
    if duration.is_positive() { Ok(duration.unsigned_abs()) } else { Err("not above 0".into()) }
}
