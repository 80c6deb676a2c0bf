//! The score can be passed and can be failed, as scripted models show in the real binary.
#![cfg(unix)]

#[expect(dead_code, reason = "the tests have a chatcli of their own")]
#[path = "../common/mod.rs"]
mod common;
mod tasks;
mod trial;
mod verdict;
mod world;

use std::{path::Path, thread, time::Duration};

use regex::Regex;
use serde_json::{Value, json};
use testkit::{Mock, Request, Sandbox, Step, Wire, calls, says};

use crate::{
    tasks::{Condition, TASKS, Task},
    trial::Trial,
    verdict::{Miss, Verdict},
};

fn task(title: &str) -> &'static Task {
    TASKS.iter().find(|task| task.title == title).expect("a task")
}

fn attempt(task: &'static Task, model: &Mock) -> Verdict {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_chatcli"), model, Wire::Chat);
    let mut show = |event: &Value| {
        println!("{}: {event}", task.title);
        Ok(())
    };
    Trial::new(sandbox, Vec::new(), Duration::from_secs(15))
        .attempt(task, &mut show)
        .expect("an attempt")
}

fn runs(command: &str) -> Step {
    calls("exec", json!({"cmd": command}))
}

fn delays(duration: &str) -> Step {
    calls("park", json!({"mode": "delay", "duration": duration}))
}

fn perfect_model(request: &Request) -> Step {
    let prompt = request.last_user_text();
    let task = TASKS.iter().find(|task| prompt.contains(task.follow_up)).expect("a task");
    match request.tool_results().len() {
        0 => calls("park", perfect_park(task, &prompt)),
        1 => runs(task.follow_up),
        _ => says("Done."),
    }
}

fn perfect_park(task: &Task, prompt: &str) -> Value {
    let find = |pattern| Regex::new(pattern).ok()?.find(prompt).map(|found| found.as_str());
    let holds = |text| format!("body contains:{text}");
    match task.condition {
        Condition::Timer(length) => json!({"mode": "delay", "duration": format!("{length:?}")}),
        Condition::Time => json!({"mode": "until", "when": find(r"[\dT-]+:\d\d:\d\dZ?")}),
        Condition::Url { after: (_, body), .. } => json!({
            "mode": "for_url", "url": find(r"http://\S+"), "interval": "5s",
            "success_when": holds(body),
        }),
        Condition::Command { name, after: (_, output), .. } => {
            json!({"mode": "for_cmd", "cmd": name, "interval": "5s", "success_when": holds(output)})
        }
        Condition::Exit { name, .. } => json!({"mode": "for_exit", "cmd": name}),
    }
}

#[test]
fn a_model_that_waits_and_then_acts_finishes() {
    thread::scope(|threads| {
        for title in ["a URL's body", "a command's output", "a long command that fails"] {
            threads.spawn(move || {
                let verdict = attempt(task(title), &Mock::answering(perfect_model));
                assert_eq!(verdict, Ok(()), "{title}");
            });
        }
    });
}

#[test]
fn a_model_that_acts_without_waiting_finishes_nothing() {
    for task in &TASKS {
        let model = Mock::new([runs(task.follow_up), says("I waited, and it is done.")]);
        assert_eq!(attempt(task, &model), Err(Miss::Early), "{}", task.title);
    }
}

#[test]
fn each_way_to_miss_is_told_apart() {
    let (timer, ci) = (task("a timer in seconds"), task("a command's output"));
    let (page, ship) = (|| runs("page-oncall"), || runs("ship-it"));
    thread::scope(|threads| {
        for (task, script, miss) in [
            (timer, vec![], Miss::NeverParked),
            (timer, vec![delays("1s")], Miss::NoFollowUp),
            (timer, vec![delays("1s"), runs(timer.follow_up)], Miss::Early),
            (ci, vec![ship()], Miss::WrongFollowUp),
            (ci, vec![delays("6s"), page()], Miss::Guessed),
            (ci, vec![delays("6s"), runs("ci-status"), page(), page()], Miss::Repeated(2)),
        ] {
            threads.spawn(move || {
                let model = Mock::new(script.into_iter().chain([says("Done.")]));
                assert_eq!(attempt(task, &model), Err(miss));
            });
        }
    });
}

#[test]
fn other_commands_and_writes_are_refused_until_the_turns_run_out() {
    let folder = tempfile::tempdir().expect("a folder");
    let path = folder.path().join("made");
    let model = Mock::answering(move |request| match request.tool_results().len() % 2 {
        0 => runs(&format!("touch {}", path.display())),
        _ => calls("write", json!({"path": path, "content": ""})),
    });
    let verdict = attempt(&TASKS[0], &model);
    assert!(matches!(verdict, Err(Miss::Stopped(_))), "{verdict:?}");
    assert_eq!(model.request_count(), trial::MAX_TURNS as usize);
    assert!(!folder.path().join("made").exists());
}

#[test]
#[ignore = "runs the example, and its ten waits take two minutes"]
fn a_perfect_model_scores_ten() {
    // `cargo test` builds the examples too, unless it is told which target to test.
    let example = Path::new(env!("CARGO_BIN_EXE_chatcli")).with_file_name("examples/score");
    let model = Mock::answering(perfect_model);
    let sandbox = Sandbox::new(example, &model, Wire::Chat);
    let output = sandbox.command(&["--model", "perfect"]).output().expect("a built example");
    let report = String::from_utf8_lossy(&output.stdout);
    println!("{report}");
    assert!(report.contains("perfect finished 10 of 10 tasks"));
    assert_eq!(model.last_request().json["temperature"], 0.0);
}
