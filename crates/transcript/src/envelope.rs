//! Tool calls that a model writes in its text: `<tool_call name="@park" args='{…}' />`.

use serde_json::Value;

use crate::{Call, nesting::arguments_fit};

const OPENING: &str = "<tool_call";

pub fn write(call: &Call) -> String {
    format!("{OPENING} name=\"{}\" args='{}' />", call.name, call.arguments)
}

pub fn begun_in(reply: &str) -> bool {
    reply.contains(OPENING)
}

/// The envelopes in a reply, outside code fences and code spans. The calls have no id yet.
pub fn calls_in(reply: &str) -> Vec<Call> {
    let mut calls = Vec::new();
    let mut fence: Option<&str> = None;
    let mut in_span = false;
    let mut at_line_start = true;
    let mut rest = reply;
    while let Some(next) = rest.chars().next() {
        if at_line_start && let Some(marker) = fence_marker(rest) {
            match fence {
                None => fence = Some(marker),
                Some(open) if marker.starts_with(open) => fence = None,
                Some(_) => {}
            }
            rest = rest.split_once('\n').map_or("", |(_, below)| below);
        } else if fence.is_none()
            && !in_span
            && let Some(attributes) = rest.strip_prefix(OPENING)
        {
            rest = attributes;
            calls.extend(take_call(&mut rest));
            at_line_start = false;
        } else {
            at_line_start = next == '\n';
            in_span = !at_line_start && in_span != (next == '`');
            rest = &rest[next.len_utf8()..];
        }
    }
    calls
}

/// The run of backticks or tildes with which this line opens or closes a fence.
pub(crate) fn fence_marker(line: &str) -> Option<&str> {
    let line = line.trim_start_matches([' ', '\t']);
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let after = line.trim_start_matches(mark);
    let marker = &line[..line.len() - after.len()];
    let closed_on_this_line = after.lines().next().is_some_and(|info| info.contains('`'));
    (marker.len() >= 3 && !closed_on_this_line).then_some(marker)
}

/// Reads attributes up to the end of the tag. What was read is consumed even if it is no call.
fn take_call(rest: &mut &str) -> Option<Call> {
    let (mut name, mut arguments) = (None, None);
    loop {
        *rest = rest.trim_start();
        if let Some(after) = rest.strip_prefix("/>").or_else(|| rest.strip_prefix('>')) {
            *rest = after;
            let arguments = arguments.unwrap_or_else(|| Value::Object(Default::default()));
            return Some(Call { id: String::new(), name: name?, arguments });
        }
        let (key, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphabetic())?);
        let after = after.trim_start().strip_prefix('=')?.trim_start();
        let quote = after.chars().next().filter(|c| matches!(c, '"' | '\''))?;
        *rest = &after[1..];
        let value = take_value(rest, quote)?;
        match key {
            "name" => name = Some(value),
            "args" => {
                let json = serde_json::from_str(&value).ok().filter(arguments_fit);
                arguments = Some(json.unwrap_or(Value::String(value)));
            }
            _ => {}
        }
    }
}

/// Reads up to the closing quote. Inside a JSON string a quote is only text, and a raw line
/// break or tab, which models often write there, is escaped.
fn take_value(rest: &mut &str, quote: char) -> Option<String> {
    let mut value = String::new();
    let (mut in_string, mut escaped) = (false, false);
    let mut depth = 0_usize;
    let mut chars = rest.chars();
    while let Some(c) = chars.next() {
        match c {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            _ if c == quote && !in_string && (quote == '\'' || depth == 0) => {
                *rest = chars.as_str();
                return Some(value);
            }
            '"' => in_string = !in_string,
            '{' if !in_string => depth += 1,
            '}' if !in_string => depth = depth.saturating_sub(1),
            '\n' | '\r' | '\t' if in_string => {
                value.extend(c.escape_default());
                continue;
            }
            _ => {}
        }
        value.push(c);
    }
    *rest = "";
    None
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const CALL: &str = r#"<tool_call name="@park" args='{"a":1}' />"#;

    fn arguments_in(reply: &str) -> Vec<Value> {
        calls_in(reply).into_iter().map(|call| call.arguments).collect()
    }

    #[test]
    fn reads_the_forms_that_models_write() {
        let deep = format!("{}{}", "[".repeat(125), "]".repeat(125));
        for (reply, expected) in [
            (CALL, json!({"a": 1})),
            ("<tool_call\n args='{\n\"a\": 1\n}'\n name='x'></tool_call>", json!({"a": 1})),
            (
                r#"<tool_call name="x" args='{"a":"it's '/> \" ok"}'/>"#,
                json!({"a": "it's '/> \" ok"}),
            ),
            ("<tool_call name=\"x\" args='{\"a\":\"1\n```\n2\"}' />", json!({"a": "1\n```\n2"})),
            (r#"<tool_call name="x" args="{"a":1}" />"#, json!({"a": 1})),
            (r#"<tool_call name="x" args='{a}' />"#, json!("{a}")),
            (r#"<tool_call name="x" />"#, json!({})),
            (&format!("<tool_call name='x' args='{deep}' />"), json!(deep)),
        ] {
            assert_eq!(arguments_in(reply), [expected], "{reply}");
        }
    }

    #[test]
    fn quoted_and_unfinished_envelopes_are_no_calls() {
        for (reply, calls) in [
            (format!("```xml\n{CALL}\n```"), 0),
            (format!("````\n```\n{CALL}\n```\n````"), 0),
            (format!("  ~~~\n{CALL}"), 0),
            (format!("Write `{CALL}` to park."), 0),
            (CALL.replace(" />", ""), 0),
            (format!("```\ncode\n```\n{CALL} and `x` {CALL}"), 2),
            (format!("A <tool_call> tag: {CALL}"), 1),
        ] {
            assert_eq!(calls_in(&reply).len(), calls, "{reply}");
        }
    }

    #[test]
    fn reads_what_it_writes() {
        let arguments = json!({"cmd": "echo '\"' \\\n`x` />"});
        let call = Call { id: String::new(), name: "exec".into(), arguments };
        assert_eq!(calls_in(&write(&call)), [call]);
    }
}
