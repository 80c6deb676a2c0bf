//! The real binary, in what Windows does differently: the shell, jobs, locks and names.
#![cfg(windows)]
#![cfg(test)]

use std::{
    fs::{self, File},
    os::windows::fs::OpenOptionsExt,
    thread,
};

use serde_json::json;
use testkit::{Mock, Process, Sandbox, Site, Step, Wire, calls, says, wait_until};

/// It never ends, and the shell's child keeps the file `held` open.
const HANG: &str = r"cmd /c .\hang.bat >held";

fn machine(script: impl IntoIterator<Item = Step>) -> (Sandbox, Mock) {
    let model = Mock::new(script);
    (Sandbox::new(env!("CARGO_BIN_EXE_chatcli"), &model, Wire::Anthropic), model)
}

fn start_task(sandbox: &Sandbox, flags: &[&str]) -> Process {
    sandbox.spawn(&[&["-p", "/coder Ship the release"], flags].concat())
}

fn exec(line: &str) -> Step {
    calls("exec", json!({"cmd": line}))
}

fn for_url(site: &Site) -> Step {
    calls(
        "park",
        json!({"mode": "for_url", "url": site.url(), "interval": "5s", "deadline": "10m"}),
    )
}

fn results(model: &Mock) -> Vec<String> {
    model.last_request().tool_results().into_iter().map(|result| result.output).collect()
}

fn is_held(sandbox: &Sandbox) -> bool {
    File::options().read(true).share_mode(0).open(sandbox.path("held")).is_err()
}

fn start_hanging_task(sandbox: &Sandbox) -> Process {
    sandbox.write("hang.bat", "@echo started\r\n@ping -n 600 127.0.0.1\r\n");
    let task = start_task(sandbox, &["--yes"]);
    let has_begun = || fs::metadata(sandbox.path("held")).is_ok_and(|file| file.len() > 0);
    wait_until("the command to start", has_begun);
    assert!(is_held(sandbox));
    task
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

#[test]
fn a_command_gives_both_streams_and_its_exit_code() {
    let (sandbox, model) = machine([exec(r#"echo "a b"& echo c>&2& exit 7"#), says("Done")]);
    start_task(&sandbox, &["--yes"]).finish().exits(0);
    assert_eq!(results(&model)[0].replace('\r', "").trim(), "exit code: 7\n\"a b\"\nc");
}

#[test]
fn a_command_of_two_lines_is_not_run_by_half() {
    let (sandbox, model) = machine([exec("echo a>first\necho b>second"), says("Done")]);
    start_task(&sandbox, &["--yes"]).finish().exits(0);
    assert_has(&results(&model)[0], "single line");
    assert!(!sandbox.exists("first"));
}

#[test]
fn no_rule_allows_a_command_but_one_may_deny_it() {
    let (sandbox, model) = machine([exec("echo a>made"), exec("MK^DIR folder"), says("Done")]);
    sandbox.run(&["config", "security", "allow", "@coder exec"]).exits(0);
    sandbox.run(&["config", "security", "deny", "mkdir"]).exits(0);
    let asked = start_task(&sandbox, &["--output", "json"]).finish().exits(77);
    assert!(!sandbox.exists("made"));

    let id = asked.event("done")["conversation"].as_str().unwrap().to_owned();
    sandbox.run(&["approve", &id]).exits(0);
    assert!(sandbox.exists("made") && !sandbox.exists("folder"));
    assert_has(&results(&model)[1], "denies");
}

#[test]
fn a_denied_file_is_denied_under_each_of_its_names() {
    let names = ["NOTES.TXT", "notes.txt.", "notes.txt::$DATA", r"sub\..\notes.txt"];
    let reads = names.map(|name| calls("read", json!({"file": name})));
    let (sandbox, model) = machine(reads.into_iter().chain([says("Done")]));
    sandbox.write("notes.txt", "private");
    sandbox.run(&["config", "security", "deny", "@coder read --file notes.txt"]).exits(0);
    start_task(&sandbox, &["--yes"]).finish().exits(0);
    assert_eq!(results(&model).len(), names.len());
    results(&model).iter().for_each(|result| assert_has(result, "denies"));
}

#[test]
fn a_device_path_is_no_way_around_a_rule() {
    let (sandbox, model) = machine([]);
    sandbox.write("notes.txt", "private");
    let device = format!(r"\\.\{}", sandbox.path("notes.txt").display());
    model.append([calls("read", json!({"file": device})), says("Done")]);
    sandbox.run(&["config", "security", "deny", "@coder read --file notes.txt"]).exits(0);
    start_task(&sandbox, &["--yes"]).finish().exits(0);
    assert_has(&results(&model)[0], "a share or a device");
}

#[test]
fn files_are_written_and_edited() {
    let write = calls("write", json!({"file": r"src\a.txt", "content": "one\r\ntwo\r\n"}));
    let edit = calls("edit", json!({"file": "src/A.txt", "old": "two", "new": "2"}));
    let (sandbox, _model) = machine([write, edit, says("Done")]);
    start_task(&sandbox, &["--yes"]).finish().exits(0);
    assert_eq!(sandbox.read("src/a.txt"), "one\r\n2\r\n");
    let names = fs::read_dir(sandbox.path("src")).unwrap().map(|file| file.unwrap().file_name());
    assert_eq!(names.collect::<Vec<_>>(), ["a.txt"]);
}

#[test]
fn the_time_limit_kills_a_command_with_its_children() {
    let (sandbox, model) = machine([
        calls("exec", json!({"cmd": HANG, "timeout": "5s"})),
        says("Waiting").and_calls("park", json!({"mode": "delay", "duration": "1h"})),
    ]);
    let task = start_hanging_task(&sandbox);
    task.wait_for_stderr("parked");
    assert_has(&results(&model)[0], "timed out");
    wait_until("the child to end", || !is_held(&sandbox));
}

#[test]
fn a_command_dies_with_its_host_and_is_not_run_again() {
    let (sandbox, model) = machine([exec(HANG), says("Done")]);
    let task = start_hanging_task(&sandbox);
    task.kill();
    wait_until("the child to end", || !is_held(&sandbox));
    sandbox.run(&["wait"]).exits(0);
    assert_has(&results(&model)[0], "interrupted");
}

#[test]
fn what_a_command_leaves_in_the_background_outlives_the_task() {
    let (sandbox, _model) = machine([exec(r"start /b cmd /c .\later.bat"), says("Done")]);
    sandbox.write("later.bat", "@echo off\r\n:wait\r\nif not exist go goto wait\r\necho>lived\r\n");
    start_task(&sandbox, &["--yes"]).finish().exits(0);
    sandbox.write("go", "");
    wait_until("the background command", || sandbox.exists("lived"));
}

#[test]
fn a_park_outlives_a_kill() {
    let site = Site::new(503, "starting");
    let (sandbox, model) = machine([for_url(&site), exec("echo ran>>runs"), says("Done")]);
    let task = start_task(&sandbox, &["--yes"]);
    site.wait_for_hits(1);
    task.kill();
    site.answer(200, "ok");
    assert_has(&sandbox.run(&["wait"]).exits(0).stdout, "Done");
    assert_has(&results(&model)[0], "outcome: matched");
    assert_eq!(sandbox.read("runs").trim(), "ran");
}

#[test]
fn a_long_command_runs_under_its_supervisor() {
    let park = calls("park", json!({"mode": "for_exit", "cmd": "echo built& exit 4"}));
    let (sandbox, model) = machine([park, says("Done")]);
    start_task(&sandbox, &["--yes"]).finish().exits(0);
    assert_has(&results(&model)[0], "outcome: exited");
    assert_has(&results(&model)[0], "built");
}

#[test]
fn a_detached_task_frees_its_caller_and_sends_its_notice() {
    let site = Site::new(503, "starting");
    let (mut sandbox, _model) = machine([for_url(&site), says("Done")]);
    sandbox.set("chatcli_notify_cmd", "if not defined CHATCLI_EVENT more >notice");
    start_task(&sandbox, &["--yes", "--detach"]).finish().exits(0);
    site.answer(200, "ok");
    let notice = || fs::read_to_string(sandbox.path("notice")).unwrap_or_default();
    wait_until("the notice", || notice().contains("finished"));
}

#[test]
fn there_is_one_daemon_until_it_is_killed() {
    let (sandbox, _model) = machine([]);
    let first = sandbox.spawn(&["daemon"]);
    first.wait_for_stderr("serves");
    assert_has(&sandbox.run(&["daemon"]).exits(1).stderr, "already");
    first.kill();
    sandbox.spawn(&["daemon"]).wait_for_stderr("serves");
}

#[test]
fn processes_take_turns_at_a_file() {
    let (sandbox, _model) = machine([]);
    let patterns: Vec<_> = (0..6).map(|number| format!("tool{number}")).collect();
    thread::scope(|scope| {
        for pattern in &patterns {
            scope.spawn(|| sandbox.run(&["config", "security", "deny", pattern]).exits(0));
        }
    });
    let rules = sandbox.read(sandbox.home().join("coder_policy.json"));
    patterns.iter().for_each(|pattern| assert_has(&rules, pattern));
}

#[test]
fn a_session_is_saved_in_the_project_and_the_home_is_in_the_profile() {
    let (mut sandbox, model) = machine([says("Hello"), says("Again")]);
    sandbox.unset("CHATCLI_HOME");
    sandbox.set("UserProfile", sandbox.path("../user"));
    sandbox.run(&["--session", "notes", "-p", "First"]).exits(0);
    sandbox.run(&["--session", "notes", "-p", "Second"]).exits(0);
    assert_eq!(model.request_count(), 2);
    assert_has(&sandbox.read(".chatcli_session_notes.json"), "First");
    assert_eq!(fs::read_dir(sandbox.project()).unwrap().count(), 1);
    assert!(sandbox.exists("../user/.chatcli/state.db"));
}
