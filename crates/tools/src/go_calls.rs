//! Puts a call in the Go program's vocabulary into ours, so that no tool needs to know it.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use transcript::Call;

use crate::{
    arguments::{ArgumentError, Arguments, Field, PATH, Result},
    toolbox::{edit, exec, read, search, write},
};

const SUBCOMMAND: Field = Field::text("cmd", r#""read""#);
const DIR: Field = Field::text("dir", r#"".""#);
const END: Field = Field::integer("end", "150");
const APPEND: Field = Field::flag("append", "false");
const ENCODING: Field = Field::text("encoding", r#""text""#);

const PATH_ALIASES: &[&str] = &["file", "dir"];

/// The tool's name and its arguments. The Go program has one tool, `@coder`, whose arguments are
/// `{"cmd": …, "args": {…}}`. Models use its fields in calls of our tools too.
pub fn translate(call: &Call) -> Result<(&str, Value)> {
    let (name, mut arguments) = match call.name.as_str() {
        "@coder" => subcommand(&call.arguments)?,
        name => (name, call.arguments.clone()),
    };
    if arguments.is_object() {
        translate_fields(name, &mut arguments)?;
    }
    Ok((name, arguments))
}

fn subcommand(envelope: &Value) -> Result<(&str, Value)> {
    let name = Arguments::new(envelope)?.text(SUBCOMMAND)?;
    let mut arguments = envelope["args"].clone();
    match name {
        "patch" => Ok(("edit", arguments)),
        "tree" => {
            adopt(&mut arguments, PATH, PATH_ALIASES)?;
            let path = Arguments::new(&arguments)?.optional_text(PATH)?.unwrap_or(".");
            Ok(("read", json!({ "path": path })))
        }
        name => Ok((name, arguments)),
    }
}

fn translate_fields(tool: &str, arguments: &mut Value) -> Result<()> {
    if matches!(tool, "read" | "write" | "edit" | "search") {
        adopt(arguments, PATH, PATH_ALIASES)?;
    }
    match tool {
        "exec" => {
            adopt(arguments, DIR, &["cwd"])?;
            // To ignore it would run the command in the wrong place.
            if !matches!(Arguments::new(arguments)?.optional_text(DIR)?, None | Some("." | "./")) {
                let instead = "begin the command with `cd DIR &&`";
                return Err(ArgumentError::Unsupported { field: DIR.name, instead });
            }
            adopt(arguments, exec::CMD, &["command"])
        }
        "read" => {
            adopt(arguments, read::OFFSET, &["start"])?;
            adopt(arguments, read::LIMIT, &["head"])?;
            let start = Arguments::new(arguments)?.count(read::OFFSET)?.unwrap_or(1);
            if let Some(end) = Arguments::new(arguments)?.count(END)? {
                let further = end.checked_sub(start).ok_or(END.invalid("at or after `start`"))?;
                arguments[read::LIMIT.name] = (further + 1).into();
            }
            Ok(())
        }
        // To ignore it would wipe the file.
        "write" if Arguments::new(arguments)?.flag(APPEND)? => {
            let instead = "use `edit`, or write the whole file";
            Err(ArgumentError::Unsupported { field: APPEND.name, instead })
        }
        "write" => decode(arguments, write::CONTENT),
        "edit" => {
            for (field, alias) in [(edit::OLD, "search"), (edit::NEW, "replace")] {
                // Unlike in other fields, an empty text counts as given.
                if arguments[field.name].is_null() {
                    arguments[field.name] = arguments[alias].take();
                }
                decode(arguments, field)?;
            }
            Ok(())
        }
        "search" => adopt(arguments, search::PATTERN, &["term"]),
        _ => Ok(()),
    }
}

/// Gives `field`, if the call left it out, the value of the first of `aliases` that has one.
fn adopt(arguments: &mut Value, field: Field, aliases: &[&'static str]) -> Result<()> {
    let given = Arguments::new(arguments)?;
    let by_alias = || aliases.iter().find_map(|&name| given.get(Field { name, ..field }));
    if let Some(value) = given.get(field).or_else(by_alias) {
        arguments[field.name] = value.clone();
    }
    Ok(())
}

/// Replaces base64 in `field` with the text that it stands for.
fn decode(arguments: &mut Value, field: Field) -> Result<()> {
    let given = Arguments::new(arguments)?;
    let text = match given.optional_text(ENCODING)?.map(str::to_ascii_lowercase).as_deref() {
        None | Some("text" | "utf-8" | "utf8") => return Ok(()),
        Some("base64") => BASE64_STANDARD
            .decode(given.content(field)?.split_ascii_whitespace().collect::<String>())
            .ok()
            .and_then(|bytes| String::from_utf8(bytes).ok())
            .ok_or(field.invalid("UTF-8 text in base64, or plain text with no `encoding`"))?,
        Some(_) => return Err(ENCODING.invalid("text or base64")),
    };
    arguments[field.name] = text.into();
    Ok(())
}
