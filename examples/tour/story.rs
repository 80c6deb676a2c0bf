//! What happens in the tour, and the checks of what it claims.

use std::{array, time::Duration};

use render::style::{BAD, GOOD};
use serde_json::Value;
use testkit::{Gate, Mock, Site};

use super::{
    script::{self, REPLIES, SECRET},
    stage::Stage,
};
use crate::common::Result;

const TASK: &str = "/coder fix the test, and release once CI is green";
const CORRECTION: &str = "Call it 2.0, not 1.1";
const THINKING: Duration = Duration::from_millis(600);
const READING: Duration = Duration::from_millis(2000);

pub fn play(stage: &mut Stage) -> Result {
    let ci = Site::new(202, "running");
    let replies: [Gate; REPLIES] = array::from_fn(|_| Gate::default());
    let steps = script::steps(&ci).into_iter().zip(&replies);
    let model = Mock::new(steps.map(|(step, gate)| step.starts_after(gate)));
    let project = script::project(&model, &ci)?;
    let is_confined = script::has_sandbox(&project);
    let reply = |stage: &mut Stage, turn: usize| -> Result {
        stage.wait_until("a request to the model", || model.request_count() > turn)?;
        stage.linger(THINKING)?;
        replies[turn].open();
        Ok(())
    };
    let let_run = |stage: &mut Stage| if is_confined { Ok(()) } else { stage.approve() };

    stage.narrate("The model is SCRIPTED and CI is a stand-in. chatcli is real.")?;
    stage.start(&project, &["--access", "project", "--max-cost", "1"])?;
    stage.wait_for_prompt()?;
    stage.enter(TASK)?;
    reply(stage, 0)?;
    let_run(stage)?;
    reply(stage, 1)?;
    stage.wait_until("the first probe", || !ci.hits().is_empty())?;
    stage.wait_for_prompt()?;
    stage.linger(READING)?;
    stage.narrate(if is_confined {
        "Nothing was asked: the test ran in a sandbox, which kept .env from it."
    } else {
        "There is no sandbox here, so commands are asked about. See `chatcli doctor`."
    })?;

    let was_killed = stage.kill();
    stage.narrate("kill -9: chatcli is gone, with no chance to save. The task still waits.")?;
    stage.start(&project, &["status"])?;
    stage.finish()?;
    stage.linger(READING)?;

    let tasks: Value = serde_json::from_str(&project.run(&["status", "--json"]).stdout)?;
    let id = tasks[0]["conversation"].as_str().and_then(|id| id.get(..8));
    stage.narrate("Redirect it from any shell. `chatcli stop` would end it.")?;
    stage.start(&project, &["tell", id.ok_or("status lists no task")?, CORRECTION])?;
    reply(stage, 2)?;
    stage.wait_for_text("deadline")?;
    stage.narrate("CI turns green. Nobody presses a key.")?;
    ci.answer(200, "green");
    reply(stage, 3)?;
    let_run(stage)?;
    reply(stage, 4)?;
    stage.finish()?;
    stage.linger(READING)?;

    let wake = model.requests().iter().position(|request| request.mentions("outcome: matched"));
    stage.narrate("Checked in this run:")?;
    if is_confined {
        check(stage, !project.read("copy").contains(SECRET), "the test could not read .env")?;
    }
    let has_finished = was_killed && model.last_request().mentions("released 2.0");
    check(stage, has_finished, "the task finished after SIGKILL")?;
    check(stage, wake == Some(3), "polling CI took no model request")?;
    check(stage, project.read("runs") == "test\nrelease\n", "each command ran exactly once")
}

fn check(stage: &mut Stage, holds: bool, claim: &str) -> Result {
    let (style, mark) = if holds { (GOOD, '✓') } else { (BAD, '✗') };
    stage.print(style, &format!("{mark} {claim}"))?;
    if holds { Ok(()) } else { Err(format!("this claim did not hold: {claim}").into()) }
}
