//! Hints quote commands for the shell. Here, one that has a twin with a slash is shown as that.

use super::slash::{self, Line};
use crate::{console, failure::Failure};

pub fn report(failure: Failure) {
    let hint = failure.hint.map(|hint| {
        let parts = hint.split('`').map(|part| with_slash(part).unwrap_or_else(|| part.to_owned()));
        parts.collect::<Vec<_>>().join("`")
    });
    console::report(&Failure { hint, ..failure });
}

/// The parser decides, because a twin may take other arguments.
fn with_slash(command: &str) -> Option<String> {
    let twin = format!("/{}", command.strip_prefix("chatcli ")?);
    matches!(slash::parse(&twin), Ok(Line::Command(_))).then_some(twin)
}
