//! A model that knows only the history it is sent, as a real one does.
//!
//! A prompt is a job's name and its steps, such as `job1 exec delay`. The id of each call says
//! which step it is, so the last result says what comes next.

use serde_json::json;
use testkit::{Mock, Request, Step, calls, http_error, says};

/// Each command adds its job and step to this file.
pub const RAN: &str = "ran";
/// And each call of the MCP server to this one.
pub const ECHOED: &str = "echoed";
/// The name of a step that waits for the signal of that name, which is sent until it is heard.
pub const KNOCK: &str = "knock";
pub const OLD: &str = "what the user wrote\n";
pub const NEW: &str = "what the model wrote\n";
/// In the prompts and in every reply.
pub const SECRET: &str = "quetzalcoatlus";
pub const INTERRUPTED: &str = "interrupted: it may or may not have run";
pub const NOT_RUN: &str = "not run";
/// What the user tells a task.
pub const WORDS: &str = "Mind the gap";
const SUMMARY: &str = "The gist";
const WAKE: &str = "[@park completed]";
const PARKS: [&str; 13] = [
    KNOCK,
    "for_mcp",
    "race",
    "changed",
    "endless",
    "delay",
    "nap",
    "until",
    "for_url",
    "for_cmd",
    "for_exit",
    "overrun",
    "for_signal",
];

pub fn start(site: &str) -> Mock {
    let (site, mut serial) = (site.to_owned(), 0);
    Mock::answering(move |request| {
        // No two replies are alike, so one that was lost cannot pass for its successor.
        serial += 1;
        answer(request, serial, &site)
    })
}

/// The name of the job that a prompt gives.
pub fn job_in(prompt: &str) -> Option<&str> {
    prompt.split([' ', ':']).next().filter(|name| name.starts_with("job"))
}

/// The job and the step that a call's id stands for, as [`RAN`] has them.
pub fn mark_of(call: &str) -> &str {
    call.rsplit_once('_').unwrap().0
}

fn answer(request: &Request, serial: u32, site: &str) -> Step {
    if request.system().starts_with("You summarise") {
        return says(SUMMARY);
    }
    let prompt = request.user_texts().into_iter().rfind(|text| job_in(text).is_some()).unwrap();
    let job = job_in(&prompt).unwrap();
    let steps: Vec<_> = prompt.split(':').next().unwrap().split(' ').skip(1).collect();
    let last = request.tool_results().pop().and_then(|result| {
        let step = mark_of(&result.id).strip_prefix(&format!("{job}_"))?.parse::<usize>();
        Some((step.unwrap(), result.output))
    });
    if request.mentions(WORDS) && request.mentions(&format!("{job} finished")) {
        return says(format!("noted: {SECRET} {serial}"));
    }
    let next = match last {
        None => 0,
        Some((step, output)) if output.starts_with(NOT_RUN) => step,
        Some((step, output)) if PARKS.contains(&steps[step]) => {
            let was_told = output.starts_with("still parked") && request.mentions(WORDS);
            if was_told && !request.user_texts().iter().any(|it| it.contains(WAKE)) {
                return says(format!("noted: {SECRET} {serial}"));
            }
            if !was_told && !output.starts_with(WAKE) {
                return refusal(&format!("a request between park and wake: {output}"));
            }
            step + 1
        }
        // Unlike a command, these are safe to try again.
        Some((step, output))
            if output.contains(INTERRUPTED) && ["read", "create"].contains(&steps[step]) =>
        {
            step
        }
        Some((step, _)) => step + 1,
    };
    match steps.get(next) {
        None => says(format!("{job} finished: {SECRET} {serial}")),
        Some(&"overflow") if !request.mentions(SUMMARY) => refusal("prompt is too long"),
        Some(&"cancel") => {
            let wake = request.last_result();
            let token = wake.split("(token ").nth(1).and_then(|it| it.split(')').next()).unwrap();
            calls("park", json!({"mode": "cancel", "token": token}))
                .with_id(&format!("{job}_{next}_{serial}"))
        }
        Some(step) => {
            let mark = format!("{job}_{next}");
            call(step, &mark, site).with_id(&format!("{mark}_{serial}"))
        }
    }
}

fn call(step: &str, mark: &str, site: &str) -> Step {
    let once = format!("echo {mark} >> {RAN}");
    let endless = format!("{once}; sleep 600 & wait");
    let park = |arguments| calls("park", arguments);
    match step {
        "exec" | "overflow" => calls("exec", json!({"cmd": once})),
        "gated" => {
            calls("exec", json!({"cmd": format!("{once}; until test -e go; do sleep 0.02; done")}))
        }
        "hang" => calls("exec", json!({"cmd": endless, "timeout": "200ms"})),
        "read" => calls("read", json!({"path": "old"})),
        "replace" => calls("write", json!({"path": "old", "content": NEW})),
        "create" => calls("write", json!({"path": "new", "content": NEW})),
        "delay" => park(json!({"mode": "delay", "duration": "30ms"})),
        "nap" => park(json!({"mode": "delay", "duration": "1h"})),
        "until" => park(json!({"mode": "until", "when": "30ms"})),
        "for_url" => park(json!({"mode": "for_url", "url": site})),
        "for_cmd" => park(json!({"mode": "for_cmd", "cmd": "true"})),
        "race" => park(json!({"mode": "delay", "duration": "2h"}))
            .with_id(&format!("{mark}_slow"))
            .and_calls("park", json!({"mode": "delay", "duration": "30ms"})),
        // It is probed at once and at its deadline, and never prints the same twice.
        "changed" => park(json!({
            "mode": "for_cmd", "cmd": "echo >> probes; wc -l < probes",
            "success_when": "body changed", "deadline": "1s",
        })),
        "for_exit" => park(json!({"mode": "for_exit", "cmd": once})),
        "for_signal" => park(json!({"mode": "for_signal", "name": "go"})),
        KNOCK => park(json!({"mode": "for_signal", "name": KNOCK})),
        "mcp" => {
            calls("mcp", json!({"server": "test", "tool": "echo", "arguments": {"text": mark}}))
        }
        "for_mcp" => park(json!({"mode": "for_mcp", "server": "test", "tool": "count"})),
        "endless" => park(json!({"mode": "for_exit", "cmd": endless})),
        "overrun" => park(json!({"mode": "for_exit", "cmd": endless, "deadline": "1s"})),
        _ => panic!("no such step: {step}"),
    }
}

fn refusal(message: &str) -> Step {
    let error = json!({"type": "invalid_request_error", "message": message});
    http_error(400, json!({"type": "error", "error": error}))
}
