//! What an agent waits for. These types are stored in journals: their serde names never change.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use policy::{Act, Park};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Outcome, Specs, headers};

/// A `park` call that has been checked, with its times made absolute.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    pub kind: Kind,
    /// A label for people.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unused: Vec<Unused>,
    /// The call asked that its command run outside the sandbox. That alone grants nothing.
    #[serde(skip)]
    pub outside: bool,
}

/// What a call gave and its mode has no use for. The wake says so, or the model would count on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unused {
    Command,
    Url,
    Condition,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Kind {
    Delay {
        duration: SignedDuration,
        until: Timestamp,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        deadline: Option<Timestamp>,
    },
    Until {
        when: Timestamp,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        deadline: Option<Timestamp>,
    },
    Poll(Poll),
    Exit(Background),
    Signal(Listener),
}

/// A wait for `chatcli signal`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Listener {
    pub name: String,
    pub deadline: Timestamp,
    pub defaulted: Defaulted,
}

/// A command that is started once, and waited for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Background {
    pub command: String,
    pub deadline: Timestamp,
    #[serde(default)]
    pub defaulted: Defaulted,
}

/// A probe that is repeated until its answer matches.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Poll {
    pub probe: Probe,
    /// From the end of one probe to the start of the next.
    pub interval: SignedDuration,
    pub deadline: Timestamp,
    /// All must hold. None means status 2xx, or exit code 0.
    pub success_when: Specs,
    /// Any one is enough, and these are tested first.
    #[serde(default, skip_serializing_if = "Specs::is_empty")]
    pub fail_when: Specs,
    #[serde(default)]
    pub defaulted: Defaulted,
}

/// The fields that the call left out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Defaulted {
    pub interval: bool,
    pub deadline: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Probe {
    /// Header values keep their `${NAME}`s, which are read at each probe.
    Url {
        url: String,
        method: String,
        headers: BTreeMap<String, String>,
    },
    Command(String),
    Mcp(ToolCall),
}

/// A call of an MCP server's tool.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolCall {
    pub server: String,
    pub tool: String,
    pub arguments: Map<String, Value>,
}

/// What a host must do for a wait.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Work<'a> {
    /// Nothing, until [`Wait::ends_by`].
    Timer,
    Poll(&'a Poll),
    Command(&'a Background),
    /// Nothing either, since whoever sends the signal ends the wait.
    Signal(&'a Listener),
}

impl Wait {
    pub fn work(&self) -> Work<'_> {
        match &self.kind {
            Kind::Delay { .. } | Kind::Until { .. } => Work::Timer,
            Kind::Poll(poll) => Work::Poll(poll),
            Kind::Exit(background) => Work::Command(background),
            Kind::Signal(listener) => Work::Signal(listener),
        }
    }

    /// What it needs permission for, with the URL or the command exactly as it will be used.
    pub fn act(&self) -> Act<'_> {
        Act::Park(self.as_park())
    }

    pub fn mode(&self) -> &'static str {
        self.as_park().into()
    }

    fn as_park(&self) -> Park<'_> {
        match &self.kind {
            Kind::Delay { .. } => Park::Delay,
            Kind::Until { .. } => Park::Until,
            Kind::Poll(poll) => poll.probe.as_park(),
            Kind::Exit(background) => Park::ForExit(&background.command),
            Kind::Signal(_) => Park::ForSignal,
        }
    }

    /// When there is first something to do. The condition of a poll may hold already.
    pub fn first_due(&self, now: Timestamp) -> Timestamp {
        match self.work() {
            Work::Timer | Work::Signal(_) => self.ends_by(),
            Work::Poll(_) | Work::Command(_) => now,
        }
    }

    /// The timer's end or the deadline, whichever is first.
    pub fn ends_by(&self) -> Timestamp {
        match &self.kind {
            Kind::Delay { until: end, deadline, .. } | Kind::Until { when: end, deadline } => {
                deadline.map_or(*end, |deadline| deadline.min(*end))
            }
            Kind::Poll(poll) => poll.deadline,
            Kind::Exit(background) => background.deadline,
            Kind::Signal(listener) => listener.deadline,
        }
    }

    /// From when it is too late to act on a timer, if the call said so.
    pub fn timer_deadline(&self) -> Option<Timestamp> {
        match self.kind {
            Kind::Delay { deadline, .. } | Kind::Until { deadline, .. } => deadline,
            Kind::Poll(_) | Kind::Exit(_) | Kind::Signal(_) => None,
        }
    }

    /// How a timer or a wait for a signal that is due ends at `now`.
    pub fn timer_outcome(&self, now: Timestamp) -> Outcome {
        match self.timer_deadline() {
            Some(deadline) if now >= deadline => Outcome::Timeout,
            None if matches!(self.kind, Kind::Signal(_)) => Outcome::Timeout,
            _ => Outcome::Elapsed,
        }
    }

    /// The variables that headers name as `${NAME}`, each once.
    pub fn secret_variables(&self) -> Vec<String> {
        match self.work() {
            Work::Poll(poll) => poll.probe.secret_variables().into_iter().map(Into::into).collect(),
            Work::Timer | Work::Command(_) | Work::Signal(_) => Vec::new(),
        }
    }
}

impl Probe {
    pub fn as_park(&self) -> Park<'_> {
        match self {
            Self::Url { url, .. } => Park::ForUrl(url),
            Self::Command(line) => Park::ForCmd(line),
            Self::Mcp(ToolCall { server, tool, .. }) => Park::ForMcp { server, tool },
        }
    }
    pub(crate) fn secret_variables(&self) -> BTreeSet<&str> {
        match self {
            Self::Url { headers, .. } => {
                headers.values().flat_map(|value| headers::variables_in(value)).collect()
            }
            Self::Command(_) | Self::Mcp(_) => BTreeSet::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{after, wait};

    #[test]
    fn the_stored_form_is_stable() {
        for (call, stored) in [
            (
                json!({"mode": "delay", "duration": "5m", "note": "tea"}),
                json!({"kind": {"delay": {"duration": "PT5M", "until": "2026-05-04T15:37:00Z"}}, "note": "tea"}),
            ),
            (
                json!({"mode": "until", "when": "18:00"}),
                json!({"kind": {"until": {"when": "2026-05-04T21:00:00Z"}}}),
            ),
            (
                json!({"mode": "until", "when": "18:00", "deadline": "19:00", "cmd": "make"}),
                json!({
                    "kind": {"until": {"when": "2026-05-04T21:00:00Z", "deadline": "2026-05-04T22:00:00Z"}},
                    "unused": ["command"],
                }),
            ),
            (
                json!({"mode": "for_cmd", "cmd": "true", "interval": 5, "success_when": "exit=1"}),
                json!({"kind": {"poll": {
                    "probe": {"command": "true"},
                    "interval": "PT5S", "deadline": "2026-05-04T16:32:00Z", "success_when": "exit=1",
                    "defaulted": {"interval": false, "deadline": true},
                }}}),
            ),
            (
                json!({"mode": "for_url", "url": "http://localhost", "headers": {"A": "${B}"}, "deadline": "1m"}),
                json!({"kind": {"poll": {
                    "probe": {"url": {"url": "http://localhost", "method": "GET", "headers": {"A": "${B}"}}},
                    "interval": "PT30S", "deadline": "2026-05-04T15:33:00Z", "success_when": "",
                    "defaulted": {"interval": true, "deadline": false},
                }}}),
            ),
            (
                json!({"mode": "for_mcp", "server": "a", "tool": "b", "arguments": {"Id": 7}}),
                json!({"kind": {"poll": {
                    "probe": {"mcp": {"server": "a", "tool": "b", "arguments": {"Id": 7}}},
                    "interval": "PT30S", "deadline": "2026-05-04T16:32:00Z", "success_when": "",
                    "defaulted": {"interval": true, "deadline": true},
                }}}),
            ),
            (
                json!({"mode": "for_exit", "cmd": "make", "deadline": "1m"}),
                json!({"kind": {"exit": {
                    "command": "make", "deadline": "2026-05-04T15:33:00Z",
                    "defaulted": {"interval": false, "deadline": false},
                }}}),
            ),
            (
                json!({"mode": "for_signal", "name": "go"}),
                json!({"kind": {"signal": {
                    "name": "go", "deadline": "2026-05-18T15:32:00Z",
                    "defaulted": {"interval": false, "deadline": true},
                }}}),
            ),
        ] {
            let wait = wait(call);
            assert_eq!(serde_json::to_value(&wait).unwrap(), stored);
            assert_eq!(serde_json::from_value::<Wait>(stored).unwrap(), wait);
        }
    }

    #[test]
    fn a_poll_is_due_at_once_and_a_timer_at_its_end() {
        let poll = wait(json!({"mode": "for_cmd", "cmd": "true", "deadline": "1m"}));
        let timer = wait(json!({"mode": "delay", "duration": "1m"}));
        assert_eq!((poll.first_due(after(1)), poll.ends_by()), (after(1), after(60)));
        assert_eq!((timer.first_due(after(1)), timer.ends_by()), (after(60), after(60)));
    }

    #[test]
    fn each_secret_is_named_once() {
        let headers = json!({"A": "${USER}:${KEY}", "B": "${KEY}", "C": "$PLAIN"});
        let wait = wait(json!({"mode": "for_url", "url": "http://localhost", "headers": headers}));
        assert_eq!(wait.secret_variables(), ["KEY", "USER"]);
    }
}
