//! Puts a call in the Go program's vocabulary into ours, so that no tool needs to know it.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;
use transcript::Call;

use crate::{
    arguments::{ArgumentError, Arguments, Field, PATH, Result},
    toolbox::{edit, exec, read, search, write},
};

const SUBCOMMAND: Field = Field::text("cmd", r#""read""#);
const ARGS: Field = Field::text("args", r#"{"file": "src/main.rs"}"#);
const DIR: Field = Field::text("dir", r#"".""#);
const END: Field = Field::integer("end", "150");
const APPEND: Field = Field::flag("append", "false");
const ENCODING: Field = Field::text("encoding", r#""text""#);

const PATH_ALIASES: &[&str] = &["file", "dir"];
/// Options of `@coder` that only say how much to show, or lift a guard that the rules replace.
#[rustfmt::skip]
const NEEDLESS: &[&str] = &[
    "allow-sudo", "allow-unsafe", "context", "include-hidden", "max-bytes", "max-depth",
    "max-entries", "max-results",
];
/// Options of `@coder` that are always on here.
const ALWAYS_ON: &[&str] = &["case-sensitive", "regex"];

/// The tool's name and its arguments. The Go program has one tool, `@coder`, whose arguments are
/// `{"cmd": …, "args": {…}}`. Models use its fields in calls of our tools too. A field that
/// is translated is taken out, and any other is left to be refused.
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
    let outer = Arguments::new(envelope)?;
    outer.check_known(&[SUBCOMMAND, ARGS])?;
    let mut arguments = envelope[ARGS.name].clone();
    if let Some(fields) = arguments.as_object_mut() {
        fields.retain(|name, value| {
            let name = &name.replace('_', "-");
            !(NEEDLESS.contains(&&**name) || ALWAYS_ON.contains(&&**name) && *value == true)
        });
    }
    match outer.text(SUBCOMMAND)? {
        "patch" => Ok(("edit", arguments)),
        "tree" => {
            adopt(&mut arguments, PATH, PATH_ALIASES)?;
            arguments[PATH.name] =
                Arguments::new(&arguments)?.optional_text(PATH)?.unwrap_or(".").into();
            Ok(("read", arguments))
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
            if !matches!(Arguments::new(arguments)?.optional_text(DIR)?, None | Some("." | "./")) {
                let instead = "begin the command with `cd DIR &&`";
                return Err(ArgumentError::Unsupported { field: DIR.name, instead });
            }
            arguments[DIR.name].take();
            adopt(arguments, exec::CMD, &["command"])
        }
        "read" => {
            adopt(arguments, read::OFFSET, &["start"])?;
            adopt(arguments, read::LIMIT, &["head"])?;
            let start = Arguments::new(arguments)?.count(read::OFFSET)?.unwrap_or(1);
            let given = Arguments::new(arguments)?;
            if let (Some(end), None) = (given.count(END)?, given.count(read::LIMIT)?) {
                let further = end.checked_sub(start).ok_or(END.invalid("at or after `start`"))?;
                arguments[read::LIMIT.name] = (further + 1).into();
                arguments[END.name].take();
            }
            decode(arguments, &[])
        }
        "write" if Arguments::new(arguments)?.flag(APPEND)? => {
            let instead = "use `edit`, or write the whole file";
            Err(ArgumentError::Unsupported { field: APPEND.name, instead })
        }
        "write" => {
            arguments[APPEND.name].take();
            decode(arguments, &[write::CONTENT])
        }
        "edit" => {
            for (field, alias) in [(edit::OLD, "search"), (edit::NEW, "replace")] {
                // Unlike in other fields, an empty text counts as given.
                if arguments[field.name].is_null() {
                    arguments[field.name] = arguments[alias].take();
                }
            }
            decode(arguments, &[edit::OLD, edit::NEW])
        }
        "search" => adopt(arguments, search::PATTERN, &["term"]),
        _ => Ok(()),
    }
}

/// Moves the value of each alias to `field`, unless that has another.
fn adopt(arguments: &mut Value, field: Field, aliases: &[&'static str]) -> Result<()> {
    for &name in aliases {
        let given = Arguments::new(arguments)?;
        if let Some(value) = given.get(Field { name, ..field })
            && given.get(field).is_none_or(|own| own == value)
        {
            arguments[field.name] = arguments[name].take();
        }
    }
    Ok(())
}

/// Replaces base64 in `fields` with the text that it stands for.
fn decode(arguments: &mut Value, fields: &[Field]) -> Result<()> {
    let encoding = Arguments::new(arguments)?.optional_text(ENCODING)?;
    match encoding.map(str::to_ascii_lowercase).as_deref() {
        None | Some("text" | "utf-8" | "utf8") => {}
        Some("base64") if !fields.is_empty() => {
            for &field in fields {
                let text = from_base64(Arguments::new(arguments)?.content(field)?);
                let expected = "UTF-8 text in base64, or plain text with no `encoding`";
                arguments[field.name] = text.ok_or(field.invalid(expected))?.into();
            }
        }
        Some(_) => return Err(ENCODING.invalid("text, or base64 in a write or an edit")),
    }
    arguments[ENCODING.name].take();
    Ok(())
}

fn from_base64(text: &str) -> Option<String> {
    let bytes = BASE64_STANDARD.decode(text.split_ascii_whitespace().collect::<String>());
    String::from_utf8(bytes.ok()?).ok()
}
