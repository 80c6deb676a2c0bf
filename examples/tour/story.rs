//! What happens in the tour, and the checks of what it claims.

use std::{array, time::Duration};

use render::style::{BAD, GOOD};
use serde_json::json;
use testkit::{Gate, Mock, Request, Sandbox, Site, Step, Wire, calls, says};

use super::stage::Stage;
use crate::common::{self, Result};

const TASK: &str = "/coder start the server, and smoke-test it once it is healthy";
const START_SERVER: &str = "echo start >>runs; echo 'server starting'";
const SMOKE_TEST: &str = "echo test >>runs; test -e healthy && echo 'smoke test passed'";
const THINKING: Duration = Duration::from_millis(800);
const READING: Duration = Duration::from_millis(2000);

pub fn play(stage: &mut Stage) -> Result {
    let server = Site::new(503, "starting");
    let replies: [Gate; 4] = array::from_fn(|_| Gate::default());
    let script = script(&format!("{}/healthz", server.url()));
    let model = Mock::new(script.into_iter().zip(&replies).map(|(s, gate)| s.starts_after(gate)));
    let sandbox = project(&model, &server)?;
    let reply = |stage: &mut Stage, turn: usize| -> Result {
        stage.wait_until("a request to the model", || model.request_count() > turn)?;
        stage.linger(THINKING)?;
        replies[turn].open();
        Ok(())
    };

    stage.narrate("The model is SCRIPTED and the server is a stand-in. chatcli is real.")?;
    stage.start(&sandbox, &[])?;
    stage.enter(TASK)?;
    reply(stage, 0)?;
    reply(stage, 1)?;
    stage.wait_until("the first probe", || !server.hits().is_empty())?;
    stage.wait_for_prompt()?;
    let requests_before_park = model.request_count();
    stage.linger(READING)?;

    stage.narrate("The task is parked and spends no tokens. The prompt is yours again.")?;
    stage.enter("/parked")?;
    stage.wait_for_prompt()?;
    stage.linger(READING)?;

    let was_killed = stage.kill();
    stage.narrate("kill -9: chatcli is gone, with no chance to save. Start it again.")?;
    stage.start(&sandbox, &["-c"])?;
    stage.linger(READING)?;

    stage.narrate("The server turns healthy. Nobody presses a key.")?;
    sandbox.write("healthy", "");
    server.answer(200, "ok");
    reply(stage, 2)?;
    reply(stage, 3)?;
    stage.wait_for_prompt()?;
    stage.linger(READING)?;
    stage.leave()?;

    let wake = model.requests().iter().position(|request| reports(request, "outcome: matched"));
    let has_passed = reports(&model.last_request(), "smoke test passed");
    stage.narrate("Checked in this run:")?;
    check(stage, was_killed && has_passed, "the task finished after SIGKILL")?;
    check(stage, wake == Some(requests_before_park), "no model request while parked")?;
    check(stage, sandbox.read("runs") == "start\ntest\n", "each command ran exactly once")
}

fn script(health_url: &str) -> [Step; 4] {
    let park = json!({
        "mode": "for_url", "url": health_url, "success_when": "status=200",
        "interval": "5s", "deadline": "10m",
    });
    [
        calls("exec", json!({"cmd": "sh start-server.sh"})),
        says("I will wait until it is healthy.").and_calls("park", park),
        calls("exec", json!({"cmd": "sh smoke-test.sh"})),
        says("The server is up, and the smoke test passed."),
    ]
}

/// A scratch project with two scripts, and rules that allow just them and the health check.
fn project(model: &Mock, server: &Site) -> Result<Sandbox> {
    let mut sandbox = common::sandbox()?;
    sandbox.connect(model, Wire::Anthropic);
    sandbox.set("CHATCLI_MODEL", "scripted");
    sandbox.write("start-server.sh", START_SERVER);
    sandbox.write("smoke-test.sh", SMOKE_TEST);
    let probe = format!("@park for_url --url {}", server.url());
    let rules = ["sh start-server.sh", "sh smoke-test.sh", &probe]
        .map(|pattern| json!({"pattern": pattern, "action": "allow"}));
    sandbox.write(sandbox.home().join("coder_policy.json"), json!({"rules": rules}).to_string());
    Ok(sandbox)
}

fn reports(request: &Request, text: &str) -> bool {
    request.tool_results().iter().any(|result| result.output.contains(text))
}

fn check(stage: &mut Stage, holds: bool, claim: &str) -> Result {
    let (style, mark) = if holds { (GOOD, '✓') } else { (BAD, '✗') };
    stage.print(style, &format!("{mark} {claim}"))?;
    if holds { Ok(()) } else { Err(format!("this claim did not hold: {claim}").into()) }
}
