//! From a model's arguments to a wait that can work.

mod fields;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, fmt::Display};

use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use reqwest::Method;
use serde_json::Value;

use self::fields::{Field, Fields};
use crate::{
    Background, Defaulted, Kind, Poll, Probe, Wait, format_duration, headers, matcher::Matcher,
    parse_duration, parse_time, probe::web_url, time::later_by,
};

const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(14 * 24);
const SHORTEST_INTERVAL: SignedDuration = SignedDuration::from_secs(5);
const DEFAULT_INTERVAL: SignedDuration = SignedDuration::from_secs(30);
const DEFAULT_DEADLINE: SignedDuration = SignedDuration::from_hours(1);
const MOST_HEADERS: usize = 100;

const MODE: Field = Field::new("mode", r#""delay""#);
const NOTE: Field = Field::new("note", r#""waiting for CI""#);
const DURATION: Field = Field::new("duration", r#""5m""#);
const WHEN: Field = Field::new("when", r#""18:00""#);
const URL: Field = Field::new("url", r#""http://localhost:8080/health""#);
const METHOD: Field = Field::new("method", r#""GET""#);
const HEADERS: Field = Field::new("headers", r#"{"Authorization":"Bearer ${TOKEN}"}"#);
const COMMAND: Field = Field::new("cmd", r#""test -f done""#).or("command");
const INTERVAL: Field = Field::new("interval", r#""30s""#);
const DEADLINE: Field = Field::new("deadline", r#""1h""#).or("timeout");
const SUCCESS_WHEN: Field = Field::new("success_when", r#""body contains:ready""#);
const FAIL_WHEN: Field = Field::new("fail_when", r#""body contains:failed""#);

/// Why a call parks nothing, worded for the model.
#[derive(Debug, thiserror::Error)]
pub enum CallError {
    #[error(r#"{0}. A right call: {{"mode":"delay","duration":"5m"}}"#)]
    Shape(String),
    #[error(r#"`{name}`: {problem}. A right value: "{name}":{example}"#)]
    Field { name: &'static str, problem: String, example: &'static str },
}

impl Wait {
    /// Reads the flat form, or any of the Go program's. Fields of other modes are not looked at.
    pub fn from_arguments(arguments: &Value, now: &ZonedDateTime) -> Result<Self, CallError> {
        let fields = Fields::new(arguments)?;
        let mode = fields.optional(MODE, verbatim)?.unwrap_or_default();
        let kind = match mode.to_ascii_lowercase().as_str() {
            "delay" | "sleep" | "timer" => {
                let duration = fields.required(DURATION, length)?;
                Kind::Delay { duration, until: later_by(now.timestamp(), duration) }
            }
            "until" | "at" => {
                Kind::Until { when: fields.required(WHEN, |text| moment(text, now))? }
            }
            "for_url" | "url" | "http" | "poll_url" => poll(url_probe(&fields)?, &fields, now)?,
            "for_cmd" | "cmd" | "shell" | "poll_cmd" => {
                poll(Probe::Command(fields.required(COMMAND, command)?), &fields, now)?
            }
            "for_exit" => {
                let (deadline, is_default) = deadline(&fields, now)?;
                Kind::Exit(Background {
                    command: fields.required(COMMAND, command)?,
                    deadline,
                    defaulted: Defaulted { interval: false, deadline: is_default },
                })
            }
            _ => return Err(MODE.error("must be delay, until, for_url, for_cmd or for_exit")),
        };
        Ok(Self { kind, note: fields.optional(NOTE, verbatim)? })
    }
}

fn poll(probe: Probe, fields: &Fields, now: &ZonedDateTime) -> Result<Kind, CallError> {
    let interval = fields.optional(INTERVAL, interval)?;
    let (deadline, is_default) = deadline(fields, now)?;
    let matcher =
        |spec: &str| Matcher::parse(spec, &probe).map(|_| spec.to_owned()).map_err(worded);
    Ok(Kind::Poll(Poll {
        success_when: fields.optional(SUCCESS_WHEN, matcher)?.unwrap_or_default(),
        fail_when: fields.optional(FAIL_WHEN, matcher)?,
        probe,
        interval: interval.unwrap_or(DEFAULT_INTERVAL),
        deadline,
        defaulted: Defaulted { interval: interval.is_none(), deadline: is_default },
    }))
}

/// Also says whether it is the default.
fn deadline(fields: &Fields, now: &ZonedDateTime) -> Result<(Timestamp, bool), CallError> {
    let given = fields.optional(DEADLINE, |text| moment(text, now))?;
    Ok((given.unwrap_or_else(|| later_by(now.timestamp(), DEFAULT_DEADLINE)), given.is_none()))
}

fn url_probe(fields: &Fields) -> Result<Probe, CallError> {
    let headers = fields.get(HEADERS).map(header_table).transpose();
    Ok(Probe::Url {
        url: fields.required(URL, |text| web_url(text).map(|_| text.to_owned()))?,
        method: fields.optional(METHOD, method)?.unwrap_or(Method::GET).to_string(),
        headers: headers.map_err(|problem| HEADERS.error(problem))?.unwrap_or_default(),
    })
}

fn header_table(value: &Value) -> Result<BTreeMap<String, String>, String> {
    let table = fields::object(value).ok_or("must be an object")?;
    if table.len() > MOST_HEADERS {
        return Err(format!("must hold at most {MOST_HEADERS} headers"));
    }
    let header = |(name, value): (String, Value)| {
        let value = fields::text(&value).ok_or("every value must be a string")?;
        headers::checked(&name, &value).map_err(worded)?;
        Ok((name, value))
    };
    table.into_iter().map(header).collect()
}

fn method(text: &str) -> Result<Method, String> {
    text.to_ascii_uppercase().parse().map_err(|_| "not an HTTP method".to_owned())
}

fn command(text: &str) -> Result<String, String> {
    if text.contains('\0') { Err("holds a NUL character".to_owned()) } else { verbatim(text) }
}

fn length(text: &str) -> Result<SignedDuration, String> {
    match parse_duration(text).map_err(worded)? {
        length if !length.is_positive() => Err("must be above zero".to_owned()),
        length if length > LONGEST_WAIT => Err("must be at most 14 days".to_owned()),
        length => Ok(length),
    }
}

fn interval(text: &str) -> Result<SignedDuration, String> {
    let interval = length(text)?;
    if interval < SHORTEST_INTERVAL {
        return Err(format!("must be at least {}", format_duration(SHORTEST_INTERVAL)));
    }
    Ok(interval)
}

fn moment(text: &str, now: &ZonedDateTime) -> Result<Timestamp, String> {
    let moment = parse_time(text, now).map_err(worded)?;
    let rule = match moment.duration_since(now.timestamp()) {
        ahead if !ahead.is_positive() => "in the future",
        ahead if ahead > LONGEST_WAIT => "within 14 days",
        _ => return Ok(moment),
    };
    // A model seldom knows the date.
    Err(format!("must be {rule}, and it is now {}", now.strftime("%FT%T%:z")))
}

fn verbatim(text: &str) -> Result<String, String> {
    Ok(text.to_owned())
}

fn worded(error: impl Display) -> String {
    error.to_string()
}
