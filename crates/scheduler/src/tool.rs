//! The `park` tool as the model is told of it.

use serde_json::json;
use transcript::ToolSpec;

pub fn tool_spec() -> ToolSpec {
    let text = |description: &str| json!({"type": "string", "description": description});
    ToolSpec {
        name: "park".to_owned(),
        description: "Wait without using tokens, for up to 14 days; use it instead of sleep or a \
            polling loop. This call returns when the wait is over, and you carry on from there. A \
            probe (url or cmd) runs now and repeatedly, so it must only check: never put the \
            follow-up action in it. for_exit starts cmd once and waits for its end: use it for \
            long builds and tests."
            .to_owned(),
        parameters: json!({
            "type": "object",
            "properties": {
                "mode": {"type": "string", "enum": ["delay", "until", "for_url", "for_cmd", "for_exit"]},
                "duration": text("delay: 30s, 1h30m, 2d"),
                "when": text("until: 18:00, 2026-05-04 18:00 (local) or RFC 3339"),
                "url": text("for_url: URL to poll"),
                "method": text("Default GET"),
                "headers": {"type": "object", "description": "${NAME} in a value reads that variable"},
                "cmd": text("for_cmd, for_exit: shell command"),
                "interval": text("Between probes; default 30s, at least 5s"),
                "deadline": text("Duration or time to give up; default 1h"),
                "success_when": text(
                    "Default: 2xx or exit 0. Or status=200..299, exit=1, body contains:TEXT, \
                     body matches:REGEX, json:$.a[0].b=VALUE (or !=)"
                ),
                "fail_when": text("Same forms; ends the wait early, as on red CI"),
                "note": text("Label for the user"),
            },
            "required": ["mode"],
        }),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn stays_small_because_every_request_carries_it() {
        let bytes = serde_json::to_vec(&super::tool_spec()).unwrap().len();
        assert!(bytes <= 1_450, "{bytes} bytes");
    }
}
