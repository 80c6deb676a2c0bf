//! Which kind of wait a call names, or asks for by its fields.

use std::fmt;

use super::{
    COMMAND, CallError, DURATION, FAIL_WHEN, Field, Fields, INTERVAL, NAME, SERVER, SUCCESS_WHEN,
    URL, WHEN,
};
use crate::Unused;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Delay,
    Until,
    ForUrl,
    ForCmd,
    ForExit,
    ForSignal,
    ForMcp,
}

impl Mode {
    /// Those that every model is told of. `for_mcp` needs a server.
    pub const ALL: [Self; 6] =
        [Self::Delay, Self::Until, Self::ForUrl, Self::ForCmd, Self::ForExit, Self::ForSignal];

    pub fn named(name: &str) -> Option<Self> {
        Some(match name.trim().to_ascii_lowercase().as_str() {
            "delay" | "sleep" | "timer" => Self::Delay,
            "until" | "at" => Self::Until,
            "for_url" | "url" | "http" | "poll_url" => Self::ForUrl,
            "for_cmd" | "cmd" | "shell" | "poll_cmd" => Self::ForCmd,
            "for_exit" => Self::ForExit,
            "for_signal" => Self::ForSignal,
            "for_mcp" => Self::ForMcp,
            _ => return None,
        })
    }

    /// The modes that these fields may be meant for. A command alone could be a check to repeat
    /// or a job to start once, and a wrong guess would repeat the job.
    pub fn suggested_by(fields: &Fields) -> Vec<Self> {
        let repeats = fields.has(INTERVAL) || has_condition(fields);
        let fits = |mode: &Self| fields.has(mode.subject()) && !(repeats && *mode == Self::ForExit);
        Self::ALL.into_iter().chain([Self::ForMcp]).filter(fits).collect()
    }

    /// The field that says what is waited for.
    pub fn subject(self) -> Field {
        match self {
            Self::Delay => DURATION,
            Self::Until => WHEN,
            Self::ForUrl => URL,
            Self::ForCmd | Self::ForExit => COMMAND,
            Self::ForSignal => NAME,
            Self::ForMcp => SERVER,
        }
    }

    /// Refuses another mode's way of saying when the wait ends, since it would end at another time.
    pub fn check_end(self, fields: &Fields) -> Result<(), CallError> {
        let for_polls = match self {
            Self::ForSignal => "only for_url and for_cmd check it, and any signal ends the wait",
            _ => "only for_url and for_cmd check it, and for_exit waits for the job's end",
        };
        let has_own_end = matches!(self, Self::ForExit | Self::ForSignal);
        let ends = [
            (DURATION, self == Self::Delay, "only delay takes it, and a time limit is `deadline`"),
            (WHEN, self == Self::Until, "only until takes it, and a time limit is `deadline`"),
            (SUCCESS_WHEN, !has_own_end, for_polls),
            (FAIL_WHEN, !has_own_end, for_polls),
        ];
        let advice = "Call park again without it, or change the mode.";
        match ends.into_iter().find(|&(field, is_allowed, _)| !is_allowed && fields.has(field)) {
            Some((field, _, problem)) => Err(field.error_with(problem, advice.to_owned())),
            None => Ok(()),
        }
    }

    pub fn unused(self, fields: &Fields) -> Vec<Unused> {
        let runs = matches!(self, Self::ForCmd | Self::ForExit);
        let polls = matches!(self, Self::ForCmd | Self::ForUrl | Self::ForMcp);
        [
            (Unused::Command, fields.has(COMMAND) && !runs),
            (Unused::Url, fields.has(URL) && self != Self::ForUrl),
            (Unused::Condition, has_condition(fields) && !polls),
        ]
        .into_iter()
        .filter_map(|(unused, applies)| applies.then_some(unused))
        .collect()
    }
}

fn has_condition(fields: &Fields) -> bool {
    fields.has(SUCCESS_WHEN) || fields.has(FAIL_WHEN)
}

/// The form of its call, and what it is for.
impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (name, purpose) = match self {
            Self::Delay => ("delay", "waits for a length of time"),
            Self::Until => ("until", "waits for a clock time"),
            Self::ForUrl => ("for_url", "polls a URL"),
            Self::ForCmd => ("for_cmd", "repeats a quick check"),
            Self::ForExit => ("for_exit", "starts a long job once"),
            Self::ForSignal => ("for_signal", "waits for `chatcli signal`"),
            Self::ForMcp => ("for_mcp", "polls its `tool` with `arguments`"),
        };
        write!(f, r#"{{"mode":"{name}",{}}} {purpose}"#, self.subject())
    }
}
