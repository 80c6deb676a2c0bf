//! Telling an answer from a tool call that a model wrote as plain text.

use crate::{ToolSpec, envelope::fence_marker};

/// What chat templates put around a call. A server that understood the call takes them out.
const MARKUP: [&str; 9] = [
    "<tool_call",
    "</tool_call",
    "<function=",
    "</function",
    "<function_calls",
    "<invoke name",
    "<|tool_call",
    "<|python_tag|>",
    "[TOOL_CALLS]",
];
const NAME_KEYS: [&str; 4] = ["name", "tool", "tool_name", "function"];
const ARGUMENT_KEYS: [&str; 4] = ["arguments", "args", "parameters", "input"];

/// Whether a reply with no calls was meant as one. Prose that quotes a call is an answer.
pub fn is_botched_call(reply: &str, tools: &[ToolSpec]) -> bool {
    let (prose, quoted) = split_quotes(reply);
    // With no word around it, a code block quotes nothing.
    let text = if prose.trim().is_empty() { quoted.trim() } else { prose.trim() };
    // Only a model that has no native tools would mean to send an envelope that way.
    let marked_up = if tools.is_empty() { text } else { &prose };
    has_markup(marked_up) || has_json_call(text) || is_written_as_code(text, tools)
}

/// The reply's own words, and what it sets off in code fences and code spans.
fn split_quotes(reply: &str) -> (String, String) {
    let (mut prose, mut quoted, mut fence) = (String::new(), String::new(), None::<&str>);
    for line in reply.split_inclusive('\n') {
        match (fence, fence_marker(line)) {
            (None, Some(marker)) => fence = Some(marker),
            (Some(open), Some(marker)) if marker.starts_with(open) => fence = None,
            (Some(_), _) => quoted += line,
            (None, None) if line.starts_with('>') => prose += ">\n",
            (None, None) => {
                prose.extend(line.split('`').step_by(2));
                quoted.extend(line.split('`').skip(1).step_by(2));
            }
        }
    }
    (prose, quoted)
}

/// A tag inside a sentence is only being talked about, so it must stand beside a call's data or
/// at an end of its line.
fn has_markup(text: &str) -> bool {
    text.lines().any(|line| {
        MARKUP.iter().flat_map(|mark| line.match_indices(mark)).any(|(at, mark)| {
            let (before, after) = (line[..at].trim_end(), &line[at + mark.len()..]);
            let after = after.trim_start_matches(['>', '|']).trim_start();
            before.is_empty()
                || before.ends_with(['}', '>', '.', ':', '!'])
                || after.is_empty()
                || after.starts_with(['{', '['])
                || after.starts_with("name=")
        })
    })
}

/// An object with a name and arguments, which begins a line or ends the reply. It need not be
/// valid JSON, since a slip there is often why the server did not take it for a call.
fn has_json_call(text: &str) -> bool {
    let line_start = |at: &usize| text[..*at].trim_end_matches([' ', '[']).ends_with('\n');
    let mut openings = text.match_indices('{').map(|(at, _)| at);
    let start = if text.starts_with(['{', '[']) || text.ends_with(['}', ']']) {
        openings.next()
    } else {
        openings.find(line_start)
    };
    let json: String = text[start.unwrap_or(text.len())..].split_whitespace().collect();
    let json = json.replace('\'', "\"");
    let has = |key, value| json.contains(&format!("\"{key}\":{value}"));
    NAME_KEYS.iter().any(|key| has(key, "\""))
        && ARGUMENT_KEYS.iter().any(|key| has(key, "{") || has(key, "\"{"))
}

/// Such as `exec({"cmd": "ls"})` or `park(mode="delay")`, as the reply's last line.
fn is_written_as_code(text: &str, tools: &[ToolSpec]) -> bool {
    let line: String = text.lines().last().unwrap_or_default().split_whitespace().collect();
    tools.iter().any(|tool| {
        let after_name = line.strip_prefix(&tool.name).filter(|rest| rest.starts_with(['(', '{']));
        let first = after_name.map(|rest| rest.trim_start_matches(['(', '{', '"', '\'']));
        let key = first.and_then(|first| first.split_once(['"', '\'', '=', ':']));
        key.is_some_and(|(key, _)| tool.parameters["properties"].get(key).is_some())
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const CALL: &str = r#"{"name": "exec", "arguments": {"cmd": "ls"}}"#;

    fn is_botched(reply: &str) -> bool {
        let parameters = json!({"properties": {"cmd": {}}});
        let exec = ToolSpec { name: "exec".into(), description: String::new(), parameters };
        is_botched_call(&reply.replace("CALL", CALL), &[exec])
    }

    #[test]
    fn calls_in_plain_text() {
        for reply in [
            "CALL",
            "[CALL]",
            "```json\nCALL\n```",
            "I will list the files: CALL",
            "Listing.\nCALL\nOne moment.",
            r#"{"name": "exec", "arguments": {"cmd": "ls"}"#,
            r#"{'tool': 'exec', 'args': {'cmd': 'ls'}}"#,
            r#"{"type": "function", "function": {"name": "exec", "arguments": "{}"}}"#,
            "Listing the files now </tool_call>",
            "Listing the files. </tool_call> Done.",
            "<tool_call>\nCALL\n</tool_call>",
            r#"Now <tool_call name="exec" args='{"cmd":"ls"}"#,
            "<function=exec><parameter=cmd>ls</parameter></function>",
            "Listing.\nexec(cmd=\"ls\")",
            r#"exec({"cmd": "ls"})"#,
        ] {
            assert!(is_botched(reply), "{reply}");
        }
    }

    #[test]
    fn answers() {
        for reply in [
            "Done.",
            "A model would send CALL to list the files.",
            "A call looks like this: `CALL`",
            "A call looks like this:\n```json\nCALL\n```",
            "The log says:\n> CALL",
            "The parser looks for a <tool_call> tag and a </tool_call> tag.",
            "It ends with `</tool_call>`",
            r#"{"name": "chatcli", "version": "1.0"}"#,
            "exec(3) replaces the process.",
            "",
        ] {
            assert!(!is_botched(reply), "{reply}");
        }
    }
}
