//! The `park` tool as the model is told of it.

use serde_json::json;
use transcript::ToolSpec;

pub fn tool_spec() -> ToolSpec {
    let text = |description: &str| json!({"type": "string", "description": description});
    ToolSpec {
        name: "park".to_owned(),
        description:
            "Wait, at no cost, for up to 14 days. park only waits: when it returns, do the \
            next step with exec. Choose the mode by what you wait for, and give only its fields.\n\
            delay: a length of time. Give duration.\n\
            until: a clock time or a date. Give when.\n\
            for_url: a URL's answer. Give url, and success_when if its content matters.\n\
            for_cmd: a quick check's result. Give cmd, and success_when if its output matters. \
            It runs now and repeatedly, so it must only check.\n\
            for_exit: a long job, such as a build or tests. Give cmd. park starts it, once.\n\
            for_signal: someone sending a named signal. Give name.\n\
            cancel: end an earlier park, as when its plan has changed. Give token.\n\
            Several parks in one reply all start, and the first to end wakes you.\n\
            Outcomes: elapsed (the time came), matched (success_when held), failed (fail_when \
            held), exited (see the exit code), timeout (the deadline passed), error, manual (the \
            user ended the wait)."
                .to_owned(),
        // Forms and no sample values, because models copy them.
        parameters: json!({
            "type": "object",
            "properties": {
                "mode": {"type": "string", "enum": ["delay", "until", "for_url", "for_cmd", "for_exit", "for_signal", "cancel"]},
                "duration": text("A number and its unit: s, m, h or d"),
                "when": text("Local HH:MM[:SS], YYYY-MM-DD HH:MM, or RFC 3339"),
                "url": text("The URL to poll"),
                "cmd": text("The command to wait on, never the next step"),
                "name": text("The signal's name"),
                "success_when": text(
                    "Optional; by default an HTTP or exit code of success. One of: \
                     body contains:TEXT, body matches:REGEX, body changed, \
                     json:$.KEY=VALUE (or !=, >, >=, <, <=), json:$.KEY in A,B, json:$.KEY changed, \
                     status=CODE, exit=CODE. body is also a command's output. Of a JSON list of \
                     these, all must hold"
                ),
                "fail_when": text("Optional, same forms: a bad result that ends the wait. Of a list, any"),
                "token": text("Of the park to cancel"),
                "interval": text("Optional: between checks; default 30s, at least 5s"),
                "deadline": text(
                    "Optional: duration or time after which it is too late. for_url and for_cmd \
                     default to 1h"
                ),
                "method": text("Default GET"),
                "headers": {"type": "object", "additionalProperties": true, "description": "Optional; ${NAME} reads a variable"},
                "note": text("Optional label"),
            },
            "required": ["mode"],
        }),
    }
}

/// Adds `for_mcp` to the [`tool_spec`] of a model that has an MCP server.
pub fn offer_for_mcp(park: &mut ToolSpec) {
    park.description += "\nfor_mcp: an mcp tool's result. Give server, tool, arguments and \
        success_when. It is called now and repeatedly, so it must only check.";
    let fields = &mut park.parameters["properties"];
    if let Some(modes) = fields["mode"]["enum"].as_array_mut() {
        modes.push("for_mcp".into());
    }
    fields["server"] = json!({"type": "string"});
    fields["tool"] = json!({"type": "string"});
    fields["arguments"] = json!({"type": "object", "additionalProperties": true});
}

#[cfg(test)]
mod tests {
    #[test]
    fn stays_small_because_every_request_carries_it() {
        let bytes = serde_json::to_vec(&super::tool_spec()).unwrap().len();
        assert!(bytes <= 2_500, "{bytes} bytes");
    }
}
