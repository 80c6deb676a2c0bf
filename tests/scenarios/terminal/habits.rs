//! What people expect from other terminals: a first prompt, `!cmd`, `/clear`, keys and pickers.

use super::*;

const CTRL_G: &str = "\x07";
const CTRL_O: &str = "\x0f";
const DOWN: &str = "\x1b[B";

#[test]
fn a_prompt_among_the_arguments_opens_the_terminal_and_with_a_pipe_is_one_task() {
    let s = story([says("First"), says("Second"), says("Reviewed")]);
    let t = Terminal::open(&s, &["/coder Fix it"], 50, 100);
    t.wait_for("First");
    t.wait_for_ending(CODER);
    enter(&t, "More", "Second");
    assert!(s.model.last_request().mentions("Fix it"));

    let run = s.run_with_input(&["review this"], "!touch ran\n/exit\n").exits(0);
    assert_eq!(run.stdout, "Reviewed\n");
    assert!(s.model.last_request().mentions("!touch ran") && !s.exists("ran"));
}

#[test]
fn a_mistyped_subcommand_is_no_prompt() {
    let s = story([]);
    for (arguments, said) in [
        (&["stauts"][..], "'status'"),
        (&["stauts", "--json"], "'status'"),
        (&["sesion", "list"], "'session'"),
        (&["session", "lst"], "'list'"),
        (&["frobnicate"], "unrecognized subcommand"),
        (&["fix", "the", "bug"], "in quotes"),
        (&["-c", "3e06a1f2"], "--continue="),
        (&["fix it", "status"], "cannot go with a command"),
        (&["fix it", "--yess"], "'--yes'"),
        (&["fix it", "-p", "and this"], "cannot be used with"),
    ] {
        assert_has(&s.run(arguments).exits(2).stderr, said);
    }
    assert_eq!(s.model.request_count(), 0);
}

#[test]
fn a_command_after_a_bang_runs_unasked_and_the_model_sees_it_with_the_next_prompt() {
    let mut s = story([says("Seen")]);
    s.set("DEPLOY_TOKEN", "tok-3f9a71c2e8b4d605");
    let t = open(&s, &["--access", "read"]);
    enter(&t, "!", "needs a command");
    enter(&t, "!seq 101 109; echo $DEPLOY_TOKEN; touch ran; exit 3", "exit code: 3");
    assert_has(&t.screen(), "  │ 101\n  │ 102\n");
    assert!(s.exists("ran") && s.model.request_count() == 0);
    enter(&t, "Why?", "Seen");
    let request = s.model.last_request();
    assert!(["seq 101 109", "105", "exit code: 3"].iter().all(|it| request.mentions(it)));
    assert!(!request.mentions("tok-3f9a71c2e8b4d605"));
}

#[test]
fn ctrl_c_stops_the_users_command_and_no_task_is_left() {
    let s = story([]);
    let t = open(&s, &[]);
    t.send_line(&format!("!echo begun; {HANG}"));
    let child = s.pid_in("pid");
    t.send(CTRL_C);
    t.wait_for("│ begun\n  stopped before its end");
    wait_until_gone(child);
    t.wait_for_ending(CHAT);
    leave(t);
    assert_lacks(&s.run(&["status"]).exits(0).stdout, "cut off");
}

#[test]
fn a_piped_line_with_a_bang_is_a_prompt() {
    let s = story([says("Heard")]);
    s.run_with_input(&[], "!touch ran\n").exits(0);
    assert!(s.model.last_request().mentions("!touch ran") && !s.exists("ran"));
}

#[test]
fn clear_empties_the_screen_and_the_picker_leads_back() {
    let s = story(["Red", "Green", "Blue", "Again"].map(says));
    let t = open(&s, &[]);
    enter(&t, "/session open", "nothing to go back to");
    enter(&t, "Apples", "Red");
    enter(&t, "Pears", "Green");
    enter(&t, "/clear", "new conversation");
    assert_lacks(&t.screen(), "Green");
    enter(&t, "Sky", "Blue");
    assert!(!s.model.last_request().mentions("Apples"));
    enter(&t, "/session new", "/session new\nthe conversation");

    t.send_line("/session open");
    t.wait_for("1 of 2");
    t.send(DOWN);
    t.wait_for("2 of 2");
    enter(&t, "", "> Apples\nRed\n> Pears\nGreen");
    enter(&t, "And?", "Again");
    assert!(s.model.last_request().mentions("Apples"));
}

#[test]
fn the_picker_of_sessions_filters_and_can_be_left() {
    let s = story(["Red", "Blue"].map(says));
    s.run(&["--session", "fruit", "-p", "Apples"]).exits(0);
    s.run(&["--session", "weather", "-p", "Sky"]).exits(0);
    let t = open(&s, &[]);
    t.send_line("/session load");
    t.wait_for("1 of 2");
    t.send("\x1b");
    t.wait_for_ending(&format!("/session load\n{CHAT}"));
    t.send_line("/session load");
    t.wait_for("1 of 2");
    t.send("appl");
    t.wait_for_ending("filter: appl");
    enter(&t, "", "> Apples\nRed");
    t.wait_for_ending("[fruit] mock-model>");
    assert_has(&s.run_with_input(&[], "/session load\n").exits(2).stdout, "weather");
}

#[test]
fn ctrl_o_unfolds_the_last_output_in_a_turn_and_at_the_prompt() {
    let gate = Gate::default();
    let s = story([exec("seq 101 109"), says("Done").starts_after(&gate)]);
    let t = open(&s, &["--yes"]);
    t.send_line("/coder Go");
    t.wait_for("Ctrl-O shows 5 earlier lines");
    t.send(CTRL_O);
    t.wait_for("│ 101\n");
    gate.open();
    t.wait_for_ending(CODER);
    t.send(&format!("half{CTRL_O}"));
    t.wait_for_ending(&format!("weighing turn 2.\n{CODER} half"));
    assert_eq!(t.screen().matches("│ 101\n").count(), 2);
}

#[test]
fn thinking_is_one_row_until_ctrl_o_unfolds_it() {
    let s = story([says("First"), says("Second")]);
    let t = open(&s, &[]);
    enter(&t, "One", "∴ thinking, 4 words; Ctrl-O shows them\nFirst");
    enter(&t, "Two", "Second");
    t.send(CTRL_O);
    t.wait_for("weighing turn 2.");
    assert_lacks(&t.screen(), "weighing turn 1.");
}

#[test]
fn ctrl_g_sends_a_chat_prompt_again_with_tools() {
    let s = story([says("I cannot"), says("Fixed")]);
    s.write("notes", "first version");
    let t = open(&s, &[]);
    enter(&t, "Fix @notes", "Ctrl-G sends that again");
    s.write("notes", "second version");
    t.send(CTRL_G);
    t.wait_for("Fixed");
    t.wait_for_ending(CODER);
    let request = s.model.last_request();
    assert!(request.may_call_tools());
    assert_has(&request.last_user_text(), "Fix @notes\n\n<file path=\"notes\">\nsecond version");
    t.send(CTRL_G);
    t.wait_for("the last was none");
}

#[test]
fn a_banner_says_what_was_waited_for_and_why_that_ended() {
    let park = json!({"mode": "for_exit", "cmd": "echo broken; exit 4", "note": "then deploy"});
    let s = story([calls("park", park), says("Woke up")]);
    let t = open(&s, &["--yes"]);
    enter(&t, "/coder Go", "Woke up");
    let screen = t.screen();
    let banner = screen.split_once("🔔").unwrap().1;
    assert_has(banner, "— then deploy\n   the command failed: exit 4: broken\n");
}
