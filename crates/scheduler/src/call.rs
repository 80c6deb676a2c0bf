//! From a model's arguments to a wait that can work.

mod cancel;
mod fields;
mod mode;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, sync::LazyLock};

use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use platform::{format_duration, parse_duration};
use regex::Regex;
use reqwest::Method;
use serde_json::Value;

pub use self::cancel::token_to_cancel;
use self::{
    fields::{Field, Fields},
    mode::Mode,
};
use crate::{
    Background, Defaulted, Kind, Listener, Poll, Probe, Specs, ToolCall, Wait, headers,
    matcher::Matcher,
    parse_time,
    probe::web_url,
    signal_name,
    time::{LONGEST_WAIT, is_relative, later_by},
};

const SHORTEST_INTERVAL: SignedDuration = SignedDuration::from_secs(5);
const DEFAULT_INTERVAL: SignedDuration = SignedDuration::from_secs(30);
const DEFAULT_POLL_TIME: SignedDuration = SignedDuration::from_hours(1);
const MAX_HEADERS: usize = 100;

/// `exit 0`, `2xx`, `$.a=b`, `changed` or `contains:a`. As plain text these would never match.
static MISSPELT_CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    let code = r"(exit|status)([ _]code[ =]+| +)[0-9]+$|[1-5]xx$";
    let path = r"\$\..*([=<>]| in | changed$)";
    let change = r"(?i:changed|(body|output|stdout)[ _:]+change[ds])$";
    Regex::new(&format!(r"^({code}|{path}|{change}|(output |stdout )?(contains|matches):)"))
        .expect("a valid regex")
});

// The forms hold no sample values, because models copy them.
const LENGTH_FORM: &str = r#""<number><s, m, h or d>""#;
const CONDITION_FORM: &str = r#""body contains:<text>", "body matches:<regex>", "json:$.<key>=<value>", "status=<code>" (for_url) or "exit=<code>" (for_cmd)"#;

const MODE: Field =
    Field::new("mode", r#""<delay, until, for_url, for_cmd, for_exit or for_signal>""#);
const NOTE: Field = Field::new("note", r#""<text>""#);
const DURATION: Field = Field::new("duration", LENGTH_FORM);
const WHEN: Field = Field::new("when", r#""<HH:MM:SS or YYYY-MM-DD HH:MM:SS>""#);
const URL: Field = Field::new("url", r#""<http or https URL>""#);
const METHOD: Field = Field::new("method", r#""<HTTP method>""#);
const HEADERS: Field = Field::new("headers", r#"{"<name>":"<value>"}"#);
const COMMAND: Field = Field::new("cmd", r#""<shell command>""#).or("command");
const NAME: Field = Field::new("name", r#""<the signal's name>""#);
const SERVER: Field = Field::new("server", r#""<the MCP server's name>""#);
const TOOL: Field = Field::new("tool", r#""<the tool's name>""#);
const ARGUMENTS: Field = Field::new("arguments", r#"{"<name>":<value>}"#);
const INTERVAL: Field = Field::new("interval", LENGTH_FORM);
const DEADLINE: Field =
    Field::new("deadline", r#""<number><s, m, h or d>" or "<YYYY-MM-DD HH:MM:SS>""#).or("timeout");
const SUCCESS_WHEN: Field = Field::new("success_when", CONDITION_FORM);
const FAIL_WHEN: Field = Field::new("fail_when", CONDITION_FORM);

/// The model hears of it only when a command has failed on the sandbox.
const OUTSIDE: Field = Field::new("outside", "true");

#[rustfmt::skip]
const FIELDS: [Field; 13] = [
    MODE, DURATION, WHEN, URL, COMMAND, SUCCESS_WHEN, FAIL_WHEN, INTERVAL, DEADLINE, METHOD,
    HEADERS, NAME, NOTE,
];

/// Why a call parks nothing, worded for the model.
#[derive(Debug, thiserror::Error)]
pub enum CallError {
    #[error("{0}. Call park again in one of these forms:{forms}", forms = listed(&Mode::ALL))]
    Shape(String),
    #[error("park takes no `{}`. Call it again with only these: {}", names.join("`, `"), known.join(", "))]
    Unknown { names: Vec<String>, known: Vec<&'static str> },
    /// `advice` says how to mend it.
    #[error("`{name}`: {problem}. {advice}")]
    Field { name: &'static str, problem: String, advice: String },
}

fn listed(modes: &[Mode]) -> String {
    modes.iter().flat_map(|mode| ["\n".to_owned(), mode.to_string()]).collect()
}

impl Wait {
    /// Reads the flat form, or any of the Go program's. Fields of other modes are not acted on.
    pub fn from_arguments(arguments: &Value, now: &ZonedDateTime) -> Result<Self, CallError> {
        let mut fields = Fields::new(arguments)?;
        let outside = fields.take_flag(OUTSIDE)?;
        let is_for_mcp = matches!(mode(&fields), Ok(Mode::ForMcp));
        let for_mcp: &[_] = if is_for_mcp { &[SERVER, TOOL, ARGUMENTS] } else { &[] };
        fields.check_known(&[&FIELDS[..], for_mcp].concat())?;
        let mode = mode(&fields)?;
        let kind = match mode {
            Mode::Delay => {
                let duration = subject(mode, &fields, length)?;
                let until = later_by(now.timestamp(), duration);
                Kind::Delay { duration, until, deadline: timer_deadline(&fields, until, now)? }
            }
            Mode::Until => {
                let when = subject(mode, &fields, |text| moment(text, now))?;
                Kind::Until { when, deadline: timer_deadline(&fields, when, now)? }
            }
            Mode::ForUrl => poll(url_probe(&fields)?, &fields, now)?,
            Mode::ForCmd => poll(Probe::Command(subject(mode, &fields, command)?), &fields, now)?,
            Mode::ForMcp => poll(mcp_probe(&fields)?, &fields, now)?,
            Mode::ForExit => {
                let command = subject(mode, &fields, command)?;
                let (deadline, is_default) = deadline(&fields, LONGEST_WAIT, now)?;
                let defaulted = Defaulted { interval: false, deadline: is_default };
                Kind::Exit(Background { command, deadline, defaulted })
            }
            Mode::ForSignal => {
                let name = subject(mode, &fields, signal_name)?;
                let (deadline, is_default) = deadline(&fields, LONGEST_WAIT, now)?;
                let defaulted = Defaulted { interval: false, deadline: is_default };
                Kind::Signal(Listener { name, deadline, defaulted })
            }
        };
        mode.check_end(&fields)?;
        let outside = outside && matches!(mode, Mode::ForCmd | Mode::ForExit);
        let note = fields.optional(NOTE, verbatim)?;
        Ok(Self { kind, note, unused: mode.unused(&fields), outside })
    }

    /// Reads a call whose wait starts only at `start`, as after a question. Times of day and dates
    /// mean what they meant when it was `made`, and lengths of time count from the start.
    pub fn from_earlier_arguments(
        arguments: &Value,
        made: &ZonedDateTime,
        start: Timestamp,
    ) -> Result<Self, CallError> {
        let (mut wait, fields) = (Self::from_arguments(arguments, made)?, Fields::new(arguments)?);
        let put_off = |field, moment: &mut Timestamp| {
            // A deadline that is left out is a length too.
            if fields.read(field, |text| Ok(is_relative(text))) != Ok(Some(false)) {
                *moment = later_by(*moment, start.duration_since(made.timestamp()));
            }
        };
        let deadline = match &mut wait.kind {
            Kind::Delay { until, deadline, .. } => {
                put_off(DURATION, until);
                deadline.as_mut()
            }
            Kind::Until { when, deadline } => {
                put_off(WHEN, when);
                deadline.as_mut()
            }
            Kind::Poll(Poll { deadline, .. })
            | Kind::Exit(Background { deadline, .. })
            | Kind::Signal(Listener { deadline, .. }) => Some(deadline),
        };
        deadline.into_iter().for_each(|deadline| put_off(DEADLINE, deadline));
        Ok(wait)
    }
}

fn mode(fields: &Fields) -> Result<Mode, CallError> {
    let suggested = Mode::suggested_by(fields);
    let problem = match (fields.get(MODE), &suggested[..]) {
        (None, &[only]) => return Ok(only),
        (None, _) => "it is missing",
        (Some(name), _) => match name.as_str().and_then(Mode::named) {
            Some(mode) => return Ok(mode),
            None => "park has no such mode",
        },
    };
    let advice = if suggested.is_empty() {
        format!("Call park again in one of these forms:{}", listed(&Mode::ALL))
    } else {
        format!("Call park again. Your fields suggest:{}", listed(&suggested))
    };
    Err(MODE.error_with(problem, advice))
}

/// Reads what is waited for. If that is missing or wrong, it may be the mode that is mistaken.
fn subject<T>(
    mode: Mode,
    fields: &Fields,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<T, CallError> {
    let field = mode.subject();
    let problem = match fields.read(field, parse) {
        Ok(Some(value)) => return Ok(value),
        Ok(None) => "this mode needs it".to_owned(),
        Err(problem) => problem,
    };
    let mut others = Mode::suggested_by(fields);
    others.retain(|other| other.subject() != field);
    let mut advice = format!("Call park again in this form:\n{mode}");
    if !others.is_empty() {
        advice += &format!("\nOr change the mode. Your other fields suggest:{}", listed(&others));
    }
    Err(field.error_with(problem, advice))
}

fn poll(probe: Probe, fields: &Fields, now: &ZonedDateTime) -> Result<Kind, CallError> {
    let interval = fields.optional(INTERVAL, interval)?;
    let (deadline, is_default) = deadline(fields, DEFAULT_POLL_TIME, now)?;
    Ok(Kind::Poll(Poll {
        success_when: conditions(SUCCESS_WHEN, fields, &probe)?,
        fail_when: conditions(FAIL_WHEN, fields, &probe)?,
        probe,
        interval: interval.unwrap_or(DEFAULT_INTERVAL),
        deadline,
        defaulted: Defaulted { interval: interval.is_none(), deadline: is_default },
    }))
}

fn conditions(field: Field, fields: &Fields, probe: &Probe) -> Result<Specs, CallError> {
    fields.list(field, |spec| condition(spec, probe)).map(Specs::from_iter)
}

pub(crate) fn condition(spec: &str, probe: &Probe) -> Result<String, String> {
    if spec.trim() != "body changed" && MISSPELT_CONDITION.is_match(spec) {
        return Err("as written, it would only look for these very words in the output".to_owned());
    }
    Matcher::parse(spec, probe).map(|_| spec.to_owned()).map_err(|error| error.to_string())
}

/// The deadline, and whether it is the default.
fn deadline(
    fields: &Fields,
    default: SignedDuration,
    now: &ZonedDateTime,
) -> Result<(Timestamp, bool), CallError> {
    let given = fields.optional(DEADLINE, |text| moment(text, now))?;
    Ok((given.unwrap_or_else(|| later_by(now.timestamp(), default)), given.is_none()))
}

fn timer_deadline(
    fields: &Fields,
    due: Timestamp,
    now: &ZonedDateTime,
) -> Result<Option<Timestamp>, CallError> {
    let local_due = due.to_zoned_datetime(now.time_zone().clone());
    fields.optional(DEADLINE, |text| match moment(text, now)? {
        deadline if deadline > due => Ok(deadline),
        // At 02:30, the window from 02:00 to 03:00 is tomorrow's at both ends.
        _ => moment(&format!("{} {text}", local_due.date()), now)
            .ok()
            .filter(|deadline| text.contains(':') && *deadline > due)
            .ok_or_else(|| "must be later than the end of the wait".to_owned()),
    })
}

fn url_probe(fields: &Fields) -> Result<Probe, CallError> {
    let headers = fields.get(HEADERS).map(header_table).transpose();
    Ok(Probe::Url {
        url: subject(Mode::ForUrl, fields, |text| web_url(text).map(|_| text.to_owned()))?,
        method: fields.optional(METHOD, method)?.unwrap_or(Method::GET).to_string(),
        headers: headers.map_err(|problem| HEADERS.error(problem))?.unwrap_or_default(),
    })
}

fn mcp_probe(fields: &Fields) -> Result<Probe, CallError> {
    let no_tool = || TOOL.error_with("this mode needs it", format!("Call park again with {TOOL}"));
    let object = |value| fields::object(value).ok_or_else(|| ARGUMENTS.error("must be an object"));
    Ok(Probe::Mcp(ToolCall {
        server: subject(Mode::ForMcp, fields, verbatim)?,
        tool: fields.optional(TOOL, verbatim)?.ok_or_else(no_tool)?,
        arguments: fields.get(ARGUMENTS).map(object).transpose()?.unwrap_or_default(),
    }))
}

fn header_table(value: &Value) -> Result<BTreeMap<String, String>, String> {
    let table = fields::object(value).ok_or("must be an object")?;
    if table.len() > MAX_HEADERS {
        return Err(format!("must hold at most {MAX_HEADERS} headers"));
    }
    let header = |(name, value): (String, Value)| {
        let value = fields::text(&value).ok_or("every value must be a string")?;
        headers::checked(&name, &value).map_err(|error| error.to_string())?;
        Ok((name, value))
    };
    table.into_iter().filter(|(_, value)| !value.is_null()).map(header).collect()
}

fn method(text: &str) -> Result<Method, String> {
    text.to_ascii_uppercase().parse().map_err(|_| "not an HTTP method".to_owned())
}

fn command(text: &str) -> Result<String, String> {
    if text.contains('\0') { Err("holds a NUL character".to_owned()) } else { verbatim(text) }
}

fn length(text: &str) -> Result<SignedDuration, String> {
    match parse_duration(text).map_err(|error| error.to_string())? {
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
    let moment = parse_time(text, now).map_err(|error| error.to_string())?;
    let rule = match moment.duration_since(now.timestamp()) {
        ahead if !ahead.is_positive() => "in the future",
        ahead if ahead > LONGEST_WAIT => "within 14 days",
        _ => return Ok(moment),
    };
    // The error gives the time, because a model seldom knows the date.
    Err(format!("must be {rule}, and it is now {}", now.strftime("%FT%T%:z")))
}

fn verbatim(text: &str) -> Result<String, String> {
    Ok(text.to_owned())
}
