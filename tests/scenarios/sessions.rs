//! Conversations under a name.

use crate::story::*;

const FILE: &str = ".chatcli_session_work.json";

fn agreeable() -> Story {
    Story::new(Wire::Anthropic, Mock::answering(|_| says("Noted")))
}

#[track_caller]
fn typed(s: &Story, lines: &[&str]) -> Output {
    s.run_with_input(&[], lines.join("\n")).exits(0)
}

#[track_caller]
fn typed_in_vain(s: &Story, lines: &[&str]) -> Output {
    s.run_with_input(&[], lines.join("\n")).exits(1)
}

#[test]
fn a_script_keeps_its_history_and_its_reasoning_in_a_session() {
    on_every_wire(|wire| {
        let s = story_on(wire, [exec("echo hi"), says("One"), says("Two")]);
        s.run(&["--yes", "--session", "work", "-p", "/coder First"]).exits(0);
        let before = s.model.last_request().prefix();
        s.run(&["--session", "work", "-p", "Second"]).exits(0);
        assert!(s.model.last_request().prefix().starts_with(&before));
        assert_has(&s.read(FILE), "Two");
    });
}

#[test]
fn an_edit_of_the_file_wins() {
    let s = agreeable();
    s.run(&["--session", "work", "-p", "The colour is red"]).exits(0);
    s.write(FILE, s.read(FILE).replace("is red", "is blue"));
    s.run(&["--session", "work", "-p", "Which colour?"]).exits(0);
    let request = s.model.last_request();
    assert!(request.mentions("is blue") && !request.mentions("is red"));
}

#[test]
fn the_host_that_ends_a_parked_task_saves_its_session() {
    let s = story([delay("1h"), says("Deployed")]);
    let token = s.park(&["--session", "work"]);
    s.run(&["resume", &token]).exits(0);
    assert_has(&s.read(FILE), "Deployed");
}

#[test]
fn a_fork_has_the_unsaved_turns_and_leaves_the_original_alone() {
    let s = agreeable();
    let run = typed(
        &s,
        &["one", "/session save work", "two", "/session fork idea", "three", "/session save"],
    );
    assert_has(&run.stdout, "forked work to idea: 4 messages");
    assert_lacks(&s.read(FILE), "two");
    assert_has(&s.run(&["session", "show", "idea"]).exits(0).stdout, "## User\n\nthree");
    assert_has(&s.run(&["session", "fork", "idea", "work"]).exits(1).stderr, "already");
}

#[test]
fn a_fork_gets_no_copy_of_a_park() {
    let s = story([delay("1h"), says("Hello")]);
    s.park(&[]);
    s.run(&["session", "fork", text(&s.parked()[0]["conversation"]), "work"]).exits(0);
    s.run(&["--session", "work", "-p", "Hi"]).exits(0);
    assert_has(&s.last_result(), "no longer parked");
    assert_eq!(s.parked().len(), 1);
}

#[test]
fn a_park_outlives_new_and_wakes_in_its_own_conversation() {
    let s = story([delay("1h"), says("Hello"), says("Deployed")]);
    let terminal = Terminal::open(&s, &[], 40, 120);
    terminal.send_line("/coder Deploy later");
    terminal.wait_for("parked");
    terminal.send_line("/newsession");
    terminal.wait_for("goes on");
    terminal.send_line("Small talk");
    terminal.wait_for("Hello");
    s.run(&["resume", text(&s.parked()[0]["token"])]).exits(0);
    terminal.wait_for("Deployed");
    assert_has(&terminal.screen(), "another conversation");
    assert!(!s.model.last_request().mentions("Small talk"));
}

#[test]
fn two_terminals_that_save_under_one_name_lose_nothing() {
    let s = agreeable();
    typed(&s, &["start", "/session save work"]);
    let [first, second] = ["left", "right"].map(|words| {
        let terminal = Terminal::open(&s, &["--session", "work"], 40, 160);
        terminal.wait_for("[work] mock-model>");
        terminal.send_line(words);
        terminal.wait_for(" out");
        terminal
    });
    first.send_line("/session save");
    first.wait_for("saved work");
    second.send_line("/session save");
    second.wait_for("Replace it?");
    second.send_line("n");
    second.wait_for("not saved");
    assert_has(&s.read(FILE), "left");
    second.send_line("/session save --force");
    second.wait_for("saved work");
    assert_has(&s.read(FILE), "right");
    assert_has(&s.run(&["session", "search", "left"]).exits(0).stdout, "conversation");
}

#[test]
fn another_conversations_file_is_not_replaced_unasked() {
    let s = agreeable();
    typed(&s, &["mine", "/session save work"]);
    assert_has(&typed_in_vain(&s, &["theirs", "/session save work", "y"]).stderr, "--force");
    assert_lacks(&s.read(FILE), "theirs");
}

#[test]
fn load_says_how_to_get_an_unsaved_conversation_back() {
    let s = agreeable();
    typed(&s, &["saved words", "/session save work"]);
    let run = typed(&s, &["loose words", "/session load work", "next"]);
    assert!(!s.model.last_request().mentions("loose words"));
    let way_back = run.stdout.lines().find_map(|line| line.split_once("is kept: ")).unwrap().1;
    typed(&s, &[way_back, "again"]);
    assert!(s.model.last_request().mentions("loose words"));
}

#[test]
fn deleting_a_session_cancels_its_park_and_leaves_no_word_behind() {
    let s = story([delay("1h")]);
    s.park(&["--session", "work"]);
    assert_has(&s.run(&["session", "delete", "work"]).exits(0).stdout, "cancelled");
    assert!(s.parked().is_empty());
    for file in s.files() {
        assert_lacks(&String::from_utf8_lossy(&std::fs::read(file).unwrap()), TASK);
    }
}

#[test]
fn deleting_a_session_spares_its_fork() {
    let s = agreeable();
    typed(
        &s,
        &["shared", "/session save work", "/session fork idea", "/session delete work", "more"],
    );
    s.run(&["-c", "-p", "and more"]).exits(0);
    assert!(s.model.last_request().mentions("shared"));
}

#[test]
fn search_ignores_case_and_reaches_other_directories_on_request() {
    let s = agreeable();
    s.run(&["--session", "work", "-p", "A AÇÃO failed"]).exits(0);
    assert_has(&s.run(&["session", "search", "ação"]).exits(0).stdout, "session work");
    s.write("other/file", "");
    let elsewhere =
        |args: &[&str]| Process::start(s.command(args).current_dir(s.path("other"))).finish();
    assert_has(&elsewhere(&["session", "search", "ação"]).exits(0).stdout, "nothing");
    assert_has(&elsewhere(&["session", "search", "--all", "ação"]).exits(0).stdout, "session work");
}

#[test]
fn a_broken_session_is_named_and_kept() {
    let s = agreeable();
    s.write(FILE, "{\n\"version\": 2,,");
    assert_has(&s.run(&["--session", "work", "-p", "Hi"]).exits(1).stderr, "line 2");
    typed_in_vain(&s, &["Hi", "/session save work --force"]);
    assert_eq!(s.read(FILE), "{\n\"version\": 2,,");
    assert_has(&s.run(&["session", "list"]).exits(0).stdout, "work");
}

#[test]
fn search_finds_what_a_summary_has_replaced() {
    let s = agreeable();
    typed(&s, &["About walruses", "Second", "Third", "/compact", "/session save work"]);
    assert_lacks(&s.read(FILE), "walruses");
    assert_has(&s.run(&["session", "search", "WALRUS"]).exits(0).stdout, "About walruses");
}

#[test]
fn a_fork_that_cannot_be_saved_leaves_no_conversation() {
    let mut s = agreeable();
    s.set("HISTORY_MAX_SIZE", "100");
    assert_has(&typed_in_vain(&s, &["Alpha", "/session fork work"]).stderr, "HISTORY_MAX_SIZE");
    assert_eq!(s.run(&["session", "recent"]).exits(0).stdout.matches("Alpha").count(), 1);
}

#[test]
fn a_mistyped_name_is_pointed_out() {
    let s = agreeable();
    let stderr = s.run_with_input(&["--session", "wrok"], "/session load wrok").exits(1).stderr;
    assert_has(&stderr, "no session wrok yet");
    assert_has(&stderr, "`/session list`");
    assert_has(&s.run(&["session", "show", "wrok"]).exits(1).stderr, "`chatcli session list`");
}

#[test]
fn an_opened_session_counts_results_as_its_file_does() {
    let s = story([exec("true"), says("Done")]);
    s.task(&["--yes", "--session", "work"]).exits(0);
    assert_has(&s.run_with_input(&["--session", "work"], "").exits(0).stdout, "4 messages");
}
