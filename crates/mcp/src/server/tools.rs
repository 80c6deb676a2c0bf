//! The four tools: how they are described, and how a call of one is read.

use std::time::Duration;

use rmcp::model::{JsonObject, Tool, ToolAnnotations, object};
use serde_json::{Value, json};

/// The most impatient clients give a call up after a minute.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(50);

const START: &str = "Start a wait of up to 14 days, and get its token. The wait costs nothing, \
    and goes on if you or this server are closed. wait_result gives its outcome. Choose the mode \
    by what you wait for, and give only its fields.\n\
    delay: a length of time. Give duration.\n\
    until: a clock time or a date. Give when.\n\
    for_url: a URL's answer. Give url, and success_when if its content matters.\n\
    for_cmd: a quick check's result. Give cmd, and success_when if its output matters. It runs \
    now and repeatedly, so it must only check.\n\
    for_exit: a long job, such as a build or tests. Give cmd. It is started once.\n\
    for_signal: someone running `chatcli signal NAME`. Give name.\n\
    for_mcp: a tool's result, on a server that `chatcli mcp list` shows. Give server, tool, \
    arguments and success_when. It is called now and repeatedly, so it must only check.";
const RESULT: &str = "Get a wait's outcome and report, waiting up to timeout for its end. With \
    the status `waiting` it goes on: ask again, now or in a later session. Outcomes: elapsed (the \
    time came), matched (success_when held), failed (fail_when held), exited (see the exit code), \
    signalled, timeout (the deadline passed), error, manual (the user ended it), cancelled.";
const CANCEL: &str = "End a wait, and stop its command.";
const LIST: &str = "List the open waits and the latest that ended, with their tokens.";

pub(super) enum Call {
    Start(Value),
    Result { token: String, timeout: Duration },
    Cancel(String),
    List,
}

pub(super) fn all(mut park: Value) -> Vec<Tool> {
    // To cancel is a tool of its own here.
    if let Some(Value::Array(modes)) = park.pointer_mut("/properties/mode/enum") {
        modes.retain(|mode| mode != "cancel");
    }
    if let Some(Value::Object(fields)) = park.get_mut("properties") {
        fields.remove("token");
    }
    let token = json!({"type": "string", "description": "From wait_start or wait_list"});
    let timeout = json!({
        "type": "string",
        "description": "Optional: a number and its unit, s, m or h; default 50s. 0s only looks",
    });
    let with_token =
        |fields| json!({"type": "object", "properties": fields, "required": ["token"]});
    let tool = |name, description, schema, only_reads| {
        Tool::new(name, description, object(schema))
            .with_annotations(ToolAnnotations::new().read_only(only_reads))
    };
    vec![
        tool("wait_start", START, park, false),
        tool("wait_result", RESULT, with_token(json!({"token": token, "timeout": timeout})), true),
        tool("wait_cancel", CANCEL, with_token(json!({"token": token})), false),
        tool("wait_list", LIST, json!({"type": "object", "properties": {}}), true),
    ]
}

impl Call {
    /// `None` if there is no such tool. An error says how to mend the arguments.
    pub(super) fn read(name: &str, arguments: JsonObject) -> Option<Result<Self, String>> {
        let token = || match arguments.get("token") {
            Some(Value::String(token)) => Ok(token.clone()),
            _ => Err("give `token`, as wait_start or wait_list gave it".to_owned()),
        };
        Some(match name {
            "wait_start" => Ok(Self::Start(arguments.into())),
            "wait_result" => token().and_then(|token| {
                let timeout = timeout(arguments.get("timeout").unwrap_or(&Value::Null))
                    .ok_or("`timeout` must be a length of time, such as 30s or 4m")?;
                Ok(Self::Result { token, timeout })
            }),
            "wait_cancel" => token().map(Self::Cancel),
            "wait_list" => Ok(Self::List),
            _ => return None,
        })
    }
}

/// A bare number counts seconds.
fn timeout(value: &Value) -> Option<Duration> {
    let seconds = match value {
        Value::Null => return Some(DEFAULT_TIMEOUT),
        Value::String(text) => {
            text.parse().ok().or_else(|| Some(platform::parse_duration(text).ok()?.as_secs_f64()))
        }
        other => other.as_f64(),
    };
    Duration::try_from_secs_f64(seconds?).ok()
}
