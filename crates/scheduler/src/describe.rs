//! A wait in words, for lists and approvals. No literal header value or URL password shows.

use jiff::{Timestamp, tz::TimeZone};
use platform::{format_duration, text::reveal_controls};
use reqwest::Url;

use crate::{
    Kind, Poll, Probe, ToolCall, Wait,
    headers::{self, MASK},
    matcher::Matcher,
};

impl Wait {
    /// One line, without the note or the deadline.
    pub fn describe(&self, zone: &TimeZone) -> String {
        let end = local_time(self.ends_by(), zone);
        match &self.kind {
            Kind::Delay { duration, .. } => format!("wait {}", format_duration(*duration)),
            Kind::Until { .. } => format!("wait until {end}"),
            Kind::Poll(poll) => {
                let action = match &poll.probe {
                    Probe::Url { url, method, .. } => format!("{method} {}", without_password(url)),
                    Probe::Command(command) => format!("run `{command}`"),
                    Probe::Mcp(call) => format!("call {call}"),
                };
                let interval = marked(&format_duration(poll.interval), poll.defaulted.interval);
                let condition = poll.condition();
                let failure = poll.failure().map(|spec| format!(", failing on {spec}"));
                let failure = failure.unwrap_or_default();
                one_line(&format!("{action} every {interval} until {condition}{failure}"))
            }
            Kind::Exit(background) => {
                one_line(&format!("run `{}` once, until it exits", background.command))
            }
            Kind::Signal(listener) => one_line(&format!("wait for the signal `{}`", listener.name)),
        }
    }

    /// The whole call as labels and values. Text is as the model wrote it, line breaks and all.
    pub fn details(&self, zone: &TimeZone) -> Vec<(&'static str, String)> {
        let end = local_time(self.ends_by(), zone);
        let mut rows = match &self.kind {
            Kind::Delay { duration, .. } => {
                vec![("duration", format_duration(*duration)), ("until", end)]
            }
            Kind::Until { .. } => vec![("until", end)],
            Kind::Poll(poll) => {
                let mut rows = poll.probe.details();
                rows.push((
                    "success_when",
                    marked(&poll.condition(), poll.success_when.is_empty()),
                ));
                rows.extend(poll.failure().map(|spec| ("fail_when", spec)));
                rows.extend([
                    ("interval", marked(&format_duration(poll.interval), poll.defaulted.interval)),
                    ("deadline", marked(&end, poll.defaulted.deadline)),
                ]);
                rows
            }
            Kind::Exit(background) => vec![
                ("command", background.command.clone()),
                ("deadline", marked(&end, background.defaulted.deadline)),
            ],
            Kind::Signal(listener) => vec![
                ("name", listener.name.clone()),
                ("deadline", marked(&end, listener.defaulted.deadline)),
            ],
        };
        rows.extend(self.timer_deadline().map(|time| ("deadline", local_time(time, zone))));
        rows.extend(self.note.clone().map(|note| ("note", note)));
        rows
    }
}

impl Poll {
    pub(crate) fn condition(&self) -> String {
        match self.success_when.as_slice() {
            [] => Matcher::default_for(&self.probe).to_owned(),
            specs => specs.join(" and "),
        }
    }

    fn failure(&self) -> Option<String> {
        (!self.fail_when.is_empty()).then(|| self.fail_when.as_slice().join(" or "))
    }
}

impl Probe {
    fn details(&self) -> Vec<(&'static str, String)> {
        match self {
            Self::Command(command) => vec![("command", command.clone())],
            Self::Mcp(call) => vec![("call", call.to_string())],
            Self::Url { url, method, headers } => {
                let header = |(name, value): (_, &String)| {
                    ("header", format!("{name}: {}", headers::masked(value)))
                };
                let request = [("url", without_password(url)), ("method", method.clone())];
                request.into_iter().chain(headers.iter().map(header)).collect()
            }
        }
    }
}

impl std::fmt::Display for ToolCall {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let arguments = serde_json::Value::Object(self.arguments.clone());
        write!(f, "{} {} {arguments}", self.server, self.tool)
    }
}

fn marked(value: &str, is_default: bool) -> String {
    if is_default { format!("{value} (default)") } else { value.to_owned() }
}

fn local_time(moment: Timestamp, zone: &TimeZone) -> String {
    moment.to_zoned_datetime(zone.clone()).strftime("%F %T %Z").to_string()
}

fn without_password(text: &str) -> String {
    let Ok(mut url) = Url::parse(text) else { return "(an invalid URL)".to_owned() };
    let masked = match (url.username(), url.password()) {
        ("", None) => return text.to_owned(),
        // A name with no password is most often a token.
        (_, None) => url.set_username(MASK),
        (_, Some(_)) => url.set_password(Some(MASK)),
    };
    masked.map_or_else(|()| MASK.to_owned(), |()| url.into())
}

/// `text` with its line breaks and other control characters written as escapes.
pub fn one_line(text: &str) -> String {
    reveal_controls(text).replace('\n', r"\n").replace('\t', r"\t")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::testing::{now, wait};

    #[test]
    fn a_description_is_one_line_with_no_secret() {
        for (call, expected) in [
            (json!({"mode": "delay", "duration": "90m", "note": "tea"}), "wait 1h30m"),
            (json!({"mode": "until", "when": "18:00"}), "wait until 2026-05-04 18:00:00 -03"),
            (
                json!({"mode": "for_cmd", "cmd": "a\nb\u{1b}", "success_when": "done"}),
                r"run `a\nb\u{1b}` every 30s (default) until done",
            ),
            (
                json!({"mode": "for_url", "url": "http://token@localhost", "headers": {"A": "b"}}),
                "GET http://***@localhost/ every 30s (default) until status=200..299",
            ),
        ] {
            assert_eq!(wait(call).describe(now().time_zone()), expected);
        }
    }

    #[test]
    fn details_show_the_whole_call_and_its_defaults() {
        let wait = wait(json!({
            "mode": "for_url", "url": "https://ana:hunter2@localhost/ci", "method": "head",
            "headers": {"Authorization": "Bearer ${TOKEN}", "X-Key": "hunter2"},
            "deadline": "10m", "note": "CI",
        }));
        let expected = [
            ("url", "https://ana:***@localhost/ci"),
            ("method", "HEAD"),
            ("header", "Authorization: ***${TOKEN}"),
            ("header", "X-Key: ***"),
            ("success_when", "status=200..299 (default)"),
            ("interval", "30s (default)"),
            ("deadline", "2026-05-04 12:42:00 -03"),
            ("note", "CI"),
        ];
        assert_eq!(wait.details(now().time_zone()), expected.map(|(k, v)| (k, v.to_owned())));
    }
}
