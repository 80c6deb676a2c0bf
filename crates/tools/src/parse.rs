//! From a model's call to a [`Tool`].

use std::time::Duration;

use serde_json::Value;

use crate::{
    Tool,
    arguments::{ArgumentError, Arguments, Field, number_of},
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2 * 60);
const MAX_TIMEOUT: Duration = Duration::from_secs(10 * 60);

const fn field(
    name: &'static str,
    aliases: &'static [&'static str],
    example: &'static str,
) -> Field {
    Field { name, aliases, example }
}

const CMD: Field = field("cmd", &["command"], r#""cargo test""#);
const TIMEOUT: Field = field("timeout", &[], "300");
const PATH: Field = field("path", &["file", "dir"], r#""src/main.rs""#);
const OFFSET: Field = field("offset", &["start"], "100");
const LIMIT: Field = field("limit", &["head"], "50");
const CONTENT: Field = field("content", &[], r#""hello\n""#);
const OLD: Field = field("old", &["search"], r#""let x = 1;""#);
const NEW: Field = field("new", &["replace"], r#""let x = 2;""#);
const ALL: Field = field("all", &[], "true");
const PATTERN: Field = field("pattern", &["term"], r#""fn main""#);
const GLOB: Field = field("glob", &[], r#""*.rs""#);

// Only the Go program has these.
const SUBCOMMAND: Field = field("cmd", &[], r#""read""#);
const END: Field = field("end", &[], "150");
const DIR: Field = field("dir", &["cwd"], r#"".""#);
const APPEND: Field = field("append", &[], "false");

type ParseDuration = fn(&str) -> Option<Duration>;

impl Tool {
    /// Reads a call in our form, or in the Go program's: `@coder` with `{"cmd": …, "args": {…}}`.
    /// `parse_duration` reads a `timeout` that is not a number of seconds.
    pub fn parse(
        name: &str,
        arguments: &Value,
        parse_duration: ParseDuration,
    ) -> Result<Self, ArgumentError> {
        if name != "@coder" {
            return Self::parse_named(name, arguments, parse_duration);
        }
        let subcommand = Arguments::new(arguments)?.text(SUBCOMMAND)?;
        let arguments = &arguments["args"];
        match subcommand {
            "patch" => Self::parse_named("edit", arguments, parse_duration),
            "tree" => {
                let path = Arguments::new(arguments)?.optional_text(PATH)?.unwrap_or(".");
                Ok(Self::Read { path: path.into(), offset: 1, limit: None })
            }
            name => Self::parse_named(name, arguments, parse_duration),
        }
    }

    fn parse_named(
        name: &str,
        arguments: &Value,
        parse_duration: ParseDuration,
    ) -> Result<Self, ArgumentError> {
        let arguments = Arguments::new(arguments);
        match name {
            "exec" => exec(&arguments?, parse_duration),
            "read" => read(&arguments?),
            "write" => write(&arguments?),
            "edit" => edit(&arguments?),
            "search" => search(&arguments?),
            _ => Err(ArgumentError::UnknownTool(name.into())),
        }
    }
}

fn exec(arguments: &Arguments, parse_duration: ParseDuration) -> Result<Tool, ArgumentError> {
    // To ignore it would run the command in the wrong place.
    if !matches!(arguments.optional_text(DIR)?, None | Some("." | "./")) {
        let instead = "begin the command with `cd DIR &&`";
        return Err(ArgumentError::Unsupported { field: DIR.name, instead });
    }
    let cmd = arguments.text(CMD)?.into();
    let timeout = match arguments.given(TIMEOUT) {
        None => DEFAULT_TIMEOUT,
        Some(value) => number_of(value)
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
            .or_else(|| parse_duration(value.as_str()?))
            .ok_or(TIMEOUT.invalid("a number of seconds"))?,
    };
    if timeout > MAX_TIMEOUT {
        return Err(ArgumentError::TimeoutTooLong);
    }
    Ok(Tool::Exec { cmd, timeout: if timeout.is_zero() { DEFAULT_TIMEOUT } else { timeout } })
}

fn read(arguments: &Arguments) -> Result<Tool, ArgumentError> {
    let offset = arguments.count(OFFSET)?.unwrap_or(1);
    let limit = match arguments.count(END)? {
        Some(end) if end < offset => return Err(END.invalid("at or after `start`")),
        Some(end) => Some(end - offset + 1),
        None => arguments.count(LIMIT)?,
    };
    Ok(Tool::Read { path: arguments.text(PATH)?.into(), offset, limit })
}

fn write(arguments: &Arguments) -> Result<Tool, ArgumentError> {
    // To ignore it would wipe the file.
    if arguments.flag(APPEND)? {
        let instead = "use `edit`, or write the whole file";
        return Err(ArgumentError::Unsupported { field: APPEND.name, instead });
    }
    Ok(Tool::Write { path: arguments.text(PATH)?.into(), content: arguments.content(CONTENT)? })
}

fn edit(arguments: &Arguments) -> Result<Tool, ArgumentError> {
    let path = arguments.text(PATH)?.into();
    let old = arguments.content(OLD)?;
    if old.is_empty() {
        return Err(OLD.invalid("text that is in the file"));
    }
    Ok(Tool::Edit { path, old, new: arguments.content(NEW)?, all: arguments.flag(ALL)? })
}

fn search(arguments: &Arguments) -> Result<Tool, ArgumentError> {
    Ok(Tool::Search {
        pattern: arguments.text(PATTERN)?.into(),
        path: arguments.optional_text(PATH)?.unwrap_or(".").into(),
        glob: arguments.optional_text(GLOB)?.map(Into::into),
    })
}
