//! A tour that needs no key: the real agent parks and wakes while a script plays the model.

use std::{
    env, io,
    process::{ExitCode, Stdio},
};

use serde_json::json;
use testkit::{Mock, Process, Request, Sandbox, Site, Step, Wire, calls, says};

/// With this variable set the example is chatcli itself, so the tour needs no other build.
const AS_CHATCLI: &str = "CHATCLI_TOUR_AGENT";
const TASK: &str = "/coder start the server, wait until /healthz answers, then run the smoke test";

const START_SERVER: &str = "echo starting | tee server.state";
const SMOKE_TEST: &str = "grep -qx ready server.state && echo 'smoke test passed'";

fn main() -> io::Result<ExitCode> {
    if env::var_os(AS_CHATCLI).is_some() {
        return Ok(chatcli::main());
    }
    println!("The model in this tour is SCRIPTED, and the web server is a stand-in on loopback.");
    println!("The agent, its tools, its journal and the park are real, in a scratch folder.");

    let server = Site::new(503, "starting");
    let model = Mock::new(script(&format!("{}/healthz", server.url())));
    let mut sandbox = Sandbox::new(env::current_exe()?, &model, Wire::Anthropic);
    sandbox.set(AS_CHATCLI, "1");
    sandbox.write("start-server.sh", START_SERVER);
    sandbox.write("smoke-test.sh", SMOKE_TEST);

    println!("\n$ chatcli --yes -p \"{TASK}\"");
    let agent = start_in_view(&sandbox, &["--yes", "-p", TASK]);
    server.wait_for_hits(1);
    let requests_before_park = model.request_count();
    sandbox.write("server.state", "ready\n");
    server.answer(200, "ok");
    agent.finish().exits(0);

    let requests = model.requests();
    let wake = requests.iter().position(|request| reports(request, "outcome: matched"));
    let requests_while_parked = wake.expect("the park matches") - requests_before_park;
    let probes = server.hits().len();
    assert!(reports(&model.last_request(), "smoke test passed"), "the smoke test did not pass");

    println!("\n$ chatcli jobs");
    start_in_view(&sandbox, &["jobs"]).finish().exits(0);

    println!("\nProbes of /healthz: {probes}");
    println!("Model requests: {} in all, {requests_while_parked} while parked", requests.len());
    assert_eq!(probes, 2, "one probe should fail and the next should match");
    assert_eq!(requests_while_parked, 0, "waiting should cost no tokens");

    println!("\nFor a real model, set ANTHROPIC_API_KEY or OPENAI_API_KEY, or start Ollama.");
    println!("Install with `cargo install --path .`, then run this in your own project:\n");
    println!("    chatcli --yes -p \"{TASK}\"");
    Ok(ExitCode::SUCCESS)
}

fn script(health_url: &str) -> [Step; 4] {
    let park = json!({"mode": "for_url", "url": health_url, "interval": "5s", "deadline": "30s"});
    [
        calls("exec", json!({"cmd": "sh start-server.sh"})),
        says("The server is starting. I will park until it is healthy.").and_calls("park", park),
        calls("exec", json!({"cmd": "sh smoke-test.sh"})),
        says("The server is up and the smoke test passed."),
    ]
}

fn start_in_view(sandbox: &Sandbox, arguments: &[&str]) -> Process {
    Process::start(sandbox.command(arguments).stdout(Stdio::inherit()).stderr(Stdio::inherit()))
}

fn reports(request: &Request, text: &str) -> bool {
    request.tool_results().iter().any(|result| result.output.contains(text))
}
