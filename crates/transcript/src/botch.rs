//! Telling an answer from a tool call that a model wrote as plain text.

use serde_json::{Map, Value};

use crate::{ToolSpec, envelope::fence_marker};

/// What chat templates put around a call. A server that understood the call takes them out.
const MARKUP: [&str; 8] = [
    "<tool_call",
    "</tool_call",
    "<function=",
    "<function_calls",
    "<invoke name",
    "<|tool_call",
    "<|python_tag|>",
    "[TOOL_CALLS]",
];
const NAME_KEYS: [&str; 4] = ["name", "tool", "tool_name", "function"];
const ARGUMENT_KEYS: [&str; 4] = ["arguments", "args", "parameters", "input"];
/// The built-in tools, each with the fields that tell its calls. The text protocol offers no specs.
const BUILT_IN: [(&str, &[&str]); 6] = [
    ("exec", &["cmd"]),
    ("read", &["path"]),
    ("write", &["path"]),
    ("edit", &["path"]),
    ("search", &["pattern"]),
    ("park", &["mode", "duration", "when", "url", "cmd"]),
];
const PARK_MODES: [&str; 6] = ["delay", "until", "for_url", "for_cmd", "for_exit", "for_signal"];
/// Fields that only a call of `exec` or `park` is likely to have, and those that may go with them.
const TELLING_FIELDS: [&str; 5] = ["cmd", "duration", "when", "success_when", "fail_when"];
const OTHER_FIELDS: [&str; 7] =
    ["timeout", "url", "interval", "deadline", "method", "headers", "note"];
const ANNOUNCING: [&str; 7] =
    ["i will ", "i'll ", "let me ", "let's ", "i am going to ", "i'm going to ", "i need to "];
const EXPLAINING: [&str; 5] = ["example", "like this", "show you", "explain", "let me know"];

/// Whether a reply holds nothing but white space and `<think>` blocks.
pub fn is_blank_reply(reply: &str) -> bool {
    let mut rest = reply.trim_start();
    while let Some(thought) = rest.strip_prefix("<think>") {
        rest = thought.split_once("</think>").map_or("", |(_, after)| after.trim_start());
    }
    rest.is_empty()
}

/// Whether a reply with no calls was meant as one. Prose that quotes a call is an answer.
pub fn is_botched_call(reply: &str, tools: &[ToolSpec]) -> bool {
    let Parts { prose, quoted, closing_block } = Parts::of(reply);
    // With no word around it, a code block quotes nothing.
    let text = if prose.trim().is_empty() { quoted.trim() } else { prose.trim() };
    // Only a model that has no native tools would mean to send an envelope that way.
    let marked_up = if tools.is_empty() { text } else { &prose };
    let is_call = |text| calls_known_tool(text, tools) || is_written_as_code(text, tools);
    has_markup(marked_up)
        || is_call(text)
        || calls_any_tool(text)
        || is_bare_arguments(text)
        || announces_action(&prose) && is_call(closing_block.trim())
}

#[derive(Default)]
struct Parts {
    /// The reply's own words.
    prose: String,
    /// What it sets off in code fences and code spans.
    quoted: String,
    /// The fenced block that it ends in, if any.
    closing_block: String,
}

impl Parts {
    fn of(reply: &str) -> Parts {
        let (mut parts, mut fence) = (Parts::default(), None::<&str>);
        for line in reply.split_inclusive('\n') {
            if fence.is_none() && !line.trim().is_empty() {
                parts.closing_block.clear();
            }
            match (fence, fence_marker(line)) {
                (None, Some(marker)) => fence = Some(marker),
                (Some(open), Some(marker)) if marker.starts_with(open) => fence = None,
                (Some(_), _) => {
                    parts.quoted += line;
                    parts.closing_block += line;
                }
                (None, None) if line.starts_with('>') => parts.prose += ">\n",
                (None, None) => {
                    parts.prose.extend(line.split('`').step_by(2));
                    parts.quoted.extend(line.split('`').skip(1).step_by(2));
                }
            }
        }
        parts
    }
}

fn announces_action(prose: &str) -> bool {
    let line = prose.trim().lines().last().unwrap_or_default().to_lowercase().replace('’', "'");
    let has = |phrases: &[&str]| phrases.iter().any(|phrase| line.contains(phrase));
    has(&ANNOUNCING) && !has(&EXPLAINING)
}

/// A tag inside a sentence is only being talked about, so it must stand beside a call's data or
/// at an end of its line.
fn has_markup(text: &str) -> bool {
    let is_xml = text.contains("<function>") || text.contains("<function ");
    let marks = || MARKUP.into_iter().chain((!is_xml).then_some("</function>"));
    text.lines().any(|line| {
        marks().flat_map(|mark| line.match_indices(mark)).any(|(at, mark)| {
            let (before, after) = (line[..at].trim_end(), &line[at + mark.len()..]);
            let after = after.trim_start_matches(['>', '|']);
            let next_word = after.strip_prefix(' ').and_then(|rest| rest.split(' ').next());
            let opens_sentence = next_word.is_some_and(|word| {
                word.chars().all(char::is_lowercase)
                    && !word.is_empty()
                    && !BUILT_IN.iter().any(|(name, _)| *name == word)
            });
            let after = after.trim_start();
            before.ends_with(['}', '>'])
                || (before.is_empty() || before.ends_with(['.', ':', '!'])) && !opens_sentence
                || after.is_empty()
                || after.starts_with(['{', '['])
                || after.starts_with("name=")
        })
    })
}

/// The JSON that begins a line or ends the reply, without its white space. It need not be valid,
/// since a slip there is often why the server did not take it for a call.
fn loose_json(text: &str) -> String {
    let line_start = |at: &usize| text[..*at].trim_end_matches([' ', '[']).ends_with('\n');
    let mut openings = text.match_indices('{').map(|(at, _)| at);
    let start = if text.starts_with(['{', '[']) || text.ends_with(['}', ']']) {
        openings.next()
    } else {
        openings.find(line_start)
    };
    let json: String = text[start.unwrap_or(text.len())..].split_whitespace().collect();
    json.replace('\'', "\"")
}

/// Whether one of `keys` has a value that begins with `start`.
fn has_field(json: &str, keys: &[&str], start: &str) -> bool {
    keys.iter().any(|key| json.contains(&format!("\"{key}\":{start}")))
}

fn has_object(json: &str, keys: &[&str]) -> bool {
    has_field(json, keys, "{") || has_field(json, keys, "\"{")
}

/// The name of a tool with arguments, nested or beside it. A schema of the tool is no call.
fn calls_known_tool(text: &str, tools: &[ToolSpec]) -> bool {
    let json = loose_json(text);
    let offered = tools.iter().map(|tool| (tool.name.as_str(), &[][..]));
    !has_object(&json, &["properties"])
        && offered.chain(BUILT_IN).any(|(name, fields)| {
            has_field(&json, &NAME_KEYS, &format!("\"{name}\""))
                && (has_object(&json, &ARGUMENT_KEYS) || has_field(&json, fields, ""))
        })
}

/// A made-up tool counts only in words that plain data does not use.
fn calls_any_tool(text: &str) -> bool {
    let json = loose_json(text);
    has_field(&json, &NAME_KEYS, "\"") && has_object(&json, &["arguments"])
        || has_field(&json, &["tool", "tool_name"], "\"") && has_object(&json, &ARGUMENT_KEYS)
}

/// Such as `{"cmd": "ls"}`.
fn is_bare_arguments(text: &str) -> bool {
    let Ok(object) = serde_json::from_str::<Map<String, Value>>(text) else { return false };
    let is_telling = |key: &str| match key {
        "mode" => PARK_MODES.iter().any(|mode| object[key] == *mode),
        _ => TELLING_FIELDS.contains(&key),
    };
    object.keys().any(|key| is_telling(key))
        && object.keys().all(|key| is_telling(key) || OTHER_FIELDS.contains(&key.as_str()))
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
            r#"{"name":"restart-worker","arguments":{"cmd":"x"}}"#,
        ] {
            assert!(is_botched(reply), "{reply}");
        }
    }

    #[test]
    fn built_in_tools_are_known_with_or_without_their_specs() {
        for reply in [
            r#"{"name":"exec","cmd":"ls"}"#,
            r#"{"name":"read","parameters":{"path":"a"}}"#,
            r#"{"cmd":"ls"}"#,
            r#"{"mode":"for_url","url":"http://localhost/"}"#,
            "I will run it:\n```json\nCALL\n```",
            "Let me look…\n\n```\nCALL\n```\n",
        ] {
            assert!(is_botched(reply), "{reply}");
            assert!(is_botched_call(&reply.replace("CALL", CALL), &[]), "{reply}");
        }
    }

    #[test]
    fn thoughts_alone_are_blank() {
        for reply in ["", " \n", "<think>a</think>\n<think>b</think> ", "<think>cut off"] {
            assert!(is_blank_reply(reply), "{reply}");
        }
        for reply in ["a", "<think>a</think>b", "a<think>b</think>"] {
            assert!(!is_blank_reply(reply), "{reply}");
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
            "Here is the config:\n{\"name\":\"deploy\",\"parameters\":{\"env\":\"prod\"}}",
            r#"{"name":"test 1","input":{"a":1},"expected":2}"#,
            "```json\n{\"name\":\"get_weather\",\"parameters\":{\"type\":\"object\"}}\n```",
            "<functions>\n  <function name=\"a\">\n  </function>\n</functions>",
            "Fixed. <tool_call> tags are now stripped.",
            "Let me give an example:\n```json\nCALL\n```",
            "I will use this form:\n```json\nCALL\n```\nThat is all.",
            r#"{"mode":"dark"}"#,
            r#"{"cmd":"ls","exit":0}"#,
            "exec(3) replaces the process.",
            "",
        ] {
            assert!(!is_botched(reply), "{reply}");
        }
    }
}
