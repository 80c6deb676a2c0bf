//! Tasks that share a folder, a journal and a thread lose nothing, and do not hold each other up.

use std::{fs, process::Command};

use crate::story::*;

const GATED: &str = "echo $$ >> began; until test -e go; do sleep 0.02; done; echo built";
const WAITS: &str = "the task waits until it can be written";

fn edit(old: &str, new: &str) -> Step {
    calls("edit", json!({"path": "f", "old": old, "new": new}))
}

fn lines(count: usize) -> String {
    (0..count).map(|number| format!("line {number} of a file that is rather long\n")).collect()
}

fn make_pipe(s: &Story, name: &str) {
    assert!(Command::new("mkfifo").arg(s.path(name)).status().expect("mkfifo").success());
}

#[test]
fn edits_of_one_file_at_one_moment_all_land() {
    for in_one_daemon in [false, true] {
        let gate = Gate::default();
        let start = gate.clone();
        let model = Mock::answering(move |request| {
            let number = (0..4).find(|it| request.mentions(&format!("task{it}"))).unwrap();
            match request.tool_results().len() {
                0 => delay("10ms"),
                1 => edit(&format!("line {number} "), "changed ").starts_after(&start),
                _ => says("Done"),
            }
        });
        let s = Story::new(Wire::Anthropic, model);
        s.write("f", lines(5000));
        let flags: &[&str] = if in_one_daemon { &["--no-wait"] } else { &[] };
        let start = |it| s.spawn(&[&["--yes", "-p", &format!("/coder task{it}")], flags].concat());
        let _tasks: Vec<_> = (0..4).map(start).collect();
        let _daemon = in_one_daemon.then(|| s.spawn(&["daemon"]));
        s.model.wait_for_requests(8);
        gate.open();
        s.model.wait_for_requests(12);
        assert!(s.model.requests()[8..].iter().all(|it| it.last_result() == "edited f"));
        assert_eq!(s.read("f").matches("changed").count(), 4);
    }
}

#[track_caller]
fn assert_result_is_kept<'s, T>(s: &'s Story, strike: impl FnOnce(&'s Story) -> T) {
    s.model.append([exec(GATED), says("Done")]);
    let task = s.spawn_ignoring_xfsz(&["--yes", "-p", "/coder Build"]);
    s.pid_in("began");
    let fault = strike(s);
    s.write("go", "");
    task.wait_for_stderr(WAITS);
    drop(fault);
    assert_eq!(task.finish().exits(0).stderr.matches("warning").count(), 1);
    assert_has(&s.last_result(), "built");
    assert_eq!(s.read("began").lines().count(), 1);
}

fn lock_journal(s: &Story) -> rusqlite::Connection {
    let other = s.database();
    other.execute_batch("BEGIN IMMEDIATE").expect("the lock");
    other
}

#[test]
fn a_result_outlasts_a_locked_journal() {
    assert_result_is_kept(&story([]), lock_journal);
}

#[test]
#[cfg(target_os = "linux")]
fn a_result_outlasts_a_full_disk() {
    assert_result_is_kept(&story([]), |s| s.fill_disk());
}

#[test]
#[cfg(target_os = "linux")]
fn a_wake_outlasts_a_full_disk() {
    let s = story([delay("1h"), says("Done")]);
    let token = s.park(&[]);
    let task = s.spawn_ignoring_xfsz(&["wait"]);
    task.wait_for_stderr("parked");
    let full = s.fill_disk();
    // It starts later, and so has room to end the park.
    let _resume = s.spawn(&["resume", &token]);
    task.wait_for_stderr(WAITS);
    drop(full);
    assert_eq!(task.finish().exits(0).stdout, "Done\n");
}

#[test]
fn a_reply_outlasts_a_locked_journal_unless_the_user_interrupts() {
    for interrupts in [false, true] {
        let gate = Gate::default();
        let s = story([says("Paid for").starts_after(&gate)]);
        let task = s.start_task(&[]);
        gate.wait_until_reached();
        let other = lock_journal(&s);
        gate.open();
        task.wait_for_stderr(WAITS);
        if interrupts {
            task.signal(Signal::INT);
            task.finish().exits(130);
        } else {
            drop(other);
            assert_eq!(task.finish().exits(0).stdout, "Paid for\n");
        }
    }
}

#[test]
fn a_write_that_was_cut_off_is_rewound() {
    for point in ["before rename #2", "after rename #2"] {
        let write = calls("write", json!({"path": "f", "content": "new"}));
        let mut s = story([edit("line 1 ", "first "), write, says("Done")]);
        s.write("f", lines(100));
        let points = s.home().with_file_name("points");
        s.set("CHATCLI_POINTS", points);
        s.set("CHATCLI_DIE_AT", format!("-p: {point}"));
        assert_eq!(s.task(&["--yes"]).code, None);
        assert_eq!(s.read("f") == "new", point.starts_with("after"));
        s.run(&["wait"]).exits(0);
        s.run_with_input(&["-c"], "/rewind 1 --files\n").exits(0);
        assert_eq!(s.read("f"), lines(100));
    }
}

#[test]
fn the_room_for_a_rewind_follows_what_changed() {
    let room_after = |edits: usize| {
        let script = (0..edits).map(|it| edit(&format!("line {} ", it * 400), "changed "));
        let s = story(script.chain([says("Done")]));
        s.write("f", lines(12_000));
        s.task(&["--yes"]).exits(0);
        let in_home = s.files().into_iter().filter(|file| file.starts_with(s.home()));
        let room: u64 = in_home.map(|file| fs::metadata(file).unwrap().len()).sum();
        assert_eq!(s.read("f").matches("changed").count(), edits);
        s.run_with_input(&["-c"], "/rewind 1 --files\n").exits(0);
        assert!(s.read("f") == lines(12_000), "it has other bytes");
        room
    };
    let (few, many) = (room_after(3), room_after(30));
    assert!(many <= 3 * few, "{few} bytes, then {many}");
}

#[test]
fn named_pipes_hold_nothing_up() {
    let s = story([
        calls("search", json!({"pattern": "needle"}))
            .and_calls("read", json!({"path": ".env"}))
            .and_calls("write", json!({"path": "AGENTS.md", "content": "x"})),
        says("Done"),
    ]);
    s.write("sub/f", "needle\n");
    for name in [".gitignore", "sub/.ignore", "AGENTS.md", ".env"] {
        make_pipe(&s, name);
    }
    s.task(&["--yes"]).exits(0);
    assert_eq!(s.results()[0], "sub/f:1:needle\n");
    assert_has(&s.results()[2], "not a regular file");
}

#[test]
fn a_timer_fires_while_another_task_searches() {
    let search = || calls("search", json!({"pattern": r"\b(\w+\s+){40}\w{12}\b"}));
    let model = Mock::answering(move |request| match request.tool_results().len() {
        0 => delay("1s"),
        1 if request.mentions(TASK) => search(),
        1 => delay("500ms"),
        _ => says("Done"),
    });
    let s = Story::new(Wire::Anthropic, model);
    s.write("words", format!("{}\n", "éa ".repeat(200)).repeat(60_000));
    s.park(&[]);
    s.run(&["-p", "/coder Nap twice", "--no-wait"]).exits(75);
    let daemon = s.spawn(&["daemon"]);
    s.model.wait_for_requests(5);
    assert!(s.model.last_request().mentions("Nap twice"), "the search ended first");
    daemon.signal(Signal::TERM);
    assert!(daemon.finish().code.is_some());
}
