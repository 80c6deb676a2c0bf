//! How long `stop`, `tell` and `signal` take to reach a live owner, from the start of their own process.

mod measure;

use std::{env, process::ExitCode, time::Instant};

use measure::Targets;
use serde_json::json;
use testkit::{Mock, Sandbox, calls, says, wait_until};

const TARGET_MILLIS: f64 = 100.0;

fn main() -> ExitCode {
    let runs = env::args().find_map(|argument| argument.parse().ok()).unwrap_or(200);
    let model = Mock::answering(|request| match request.tool_results().len() {
        0 => calls("park", json!({"mode": "for_signal", "name": "go"})),
        1 => calls("park", json!({"mode": "delay", "duration": "1h"})),
        _ => says("Noted"),
    });
    let sandbox = measure::sandbox(&model);
    let (mut signals, mut tells, mut stops) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..runs {
        let owner = sandbox.spawn(&["-p", "/coder Wait", "--output", "json"]);
        let parked = owner.wait_for_event("parked");
        let token = parked["token"].as_str().unwrap_or_default();
        let requests = model.request_count();
        signals.push(time(&sandbox, &["signal", "go", "--data", "Approved"], || {
            model.wait_for_requests(requests + 1)
        }));
        wait_until("the second park", || {
            owner.events().iter().filter(|event| event["type"] == "parked").count() == 2
        });
        tells.push(time(&sandbox, &["tell", token, "Hurry"], || {
            model.wait_for_requests(requests + 2)
        }));
        owner.wait_for_event("text");
        stops.push(time(&sandbox, &["stop", token], || drop(owner.wait_for_event("done"))));
        owner.finish().exits(1);
    }
    let mut targets = Targets::default();
    for (name, mut times) in [
        ("signal, until the model has it", signals),
        ("tell, until the model has it", tells),
        ("stop, until the owner is done", stops),
    ] {
        times.sort_by(f64::total_cmp);
        println!("{name}: median {:.1} ms of {runs}", times[runs / 2]);
        targets.at_most("p99, ms", times[runs * 99 / 100], TARGET_MILLIS);
    }
    targets.exit_code()
}

/// The milliseconds from the start of a command until `await_effect` returns.
fn time(sandbox: &Sandbox, arguments: &[&str], await_effect: impl FnOnce()) -> f64 {
    let start = Instant::now();
    let command = sandbox.spawn(arguments);
    await_effect();
    let took = start.elapsed();
    command.finish().exits(0);
    took.as_secs_f64() * 1000.0
}
