//! What is asked, what counts as an answer, and what an answer covers.

use std::os::unix::fs::symlink;

use super::*;

#[track_caller]
fn asked(s: &Story, flags: &[&str]) -> Terminal {
    let t = open(s, flags);
    t.send_line("/coder Go");
    t.wait_for_ending(QUESTION);
    t
}

#[test]
fn yes_counts_once_and_always_saves_the_rule_that_was_shown() {
    let s = story([exec("touch ran"), exec("touch ran"), exec("touch ran"), says("Done")]);
    let t = asked(&s, &[]);
    assert_has(&t.screen(), "saves: allow @coder exec --cmd touch ran");
    t.send_line("y");
    t.wait_for("● exec touch ran");
    t.wait_for_ending(QUESTION);
    enter(&t, "a", "Done");
    assert_eq!(t.screen().matches(QUESTION).count(), 2);
    assert_has(&s.read(s.home().join("project_rules.json")), "@coder exec --cmd touch ran");
}

#[test]
fn always_holds_in_this_project_until_it_is_forgotten() {
    let s = story([exec("touch ran"), says("Done"), exec("touch ran"), exec("touch ran")]);
    enter(&asked(&s, &[]), "a", "Done");
    assert!(!s.exists(s.home().join("coder_policy.json")));
    let listed = s.run(&["config", "security", "rules"]).exits(0).stdout;
    assert_has(&listed, &format!("project {}", s.project().display()));

    s.write("../other/notes", "");
    let elsewhere =
        |args: &[&str]| Process::start(s.command(args).current_dir(s.path("../other"))).finish();
    assert_lacks(&elsewhere(&["config", "security", "rules"]).exits(0).stdout, "touch");
    elsewhere(&["config", "security", "forget", "touch ran"]).exits(1);
    elsewhere(&["-p", "/coder Go"]).exits(77);

    s.edit_rules("forget", "touch ran");
    s.task(&[]).exits(77);
}

#[test]
fn all_but_a_plain_yes_refuses() {
    for (keys, shown) in [("n\r", "Done"), ("yes, but use make\r", "Done"), (CTRL_C, "stopped")] {
        let s = story([exec("touch ran"), says("Done")]);
        let t = asked(&s, &[]);
        t.send(keys);
        t.wait_for(shown);
        assert!(!s.exists("ran"), "{keys:?}");
        if keys.contains("make") {
            assert_has(&s.last_result(), "yes, but use make");
        }
    }
}

#[test]
fn keys_typed_as_the_question_comes_approve_nothing() {
    for (before, during, draft) in
        [("ye", "s okay", "yes okay"), ("/usag", "e\r", "/usage"), ("y", "", "y")]
    {
        let gate = Gate::default();
        let s = story([exec("touch ran").starts_after(&gate), says("Done")]);
        let t = open(&s, &[]);
        t.send_line("/coder Go");
        gate.wait_until_reached();
        t.send(before);
        t.wait_for_ending(before.trim_end());
        gate.open();
        type_slowly(&t, during);
        t.wait_for_ending(QUESTION);
        t.send_line("n");
        t.wait_for_ending(&format!("{CODER} {draft}"));
        assert!(!s.exists("ran"), "{draft}");
    }
}

#[test]
fn a_command_is_shown_whole_with_its_control_characters() {
    let long = "word ".repeat(60);
    let s = story([exec(&format!("echo {long}end\necho \x1b[2Jhidden"))]);
    let screen = asked(&s, &[]).screen();
    assert_has(&screen, &format!("approval needed: exec echo {long}end\n  │ echo "));
    assert_has(&screen, "[2Jhidden");
}

#[test]
fn a_write_is_shown_as_a_diff_once() {
    let s =
        story([calls("write", json!({"path": "notes", "content": "one\ntwo\n"})), says("Done")]);
    let t = asked(&s, &[]);
    assert_has(&t.screen(), "1 + one\n2 + two");
    enter(&t, "y", "Done");
    assert_eq!(t.screen().matches("+ one").count(), 1);
    assert_eq!(s.read("notes"), "one\ntwo\n");
}

#[test]
fn one_yes_covers_all_probes_until_a_rule_denies_them() {
    let s = story([for_cmd("echo probe >> probes; test -e ready"), says("Gave up")]);
    let t = asked(&s, &[]);
    assert_has(&t.screen(), "echo probe >> probes; test -e ready");
    assert_has(&t.screen(), "now, and then repeatedly");
    enter(&t, "y", "  parked ");
    wait_until("two probes", || s.exists("probes") && s.read("probes").lines().count() > 1);
    enter(&t, "/config security deny test", "Gave up");
    assert_has(&t.screen(), "outcome=error");
    assert_has(&t.screen(), "the wait could not go on: the probe is now denied.");
    assert_eq!(t.screen().matches(QUESTION).count(), 1);
}

#[test]
fn every_command_in_a_line_is_judged() {
    for line in [
        "git status && rm -rf x",
        "git status $(rm -rf x)",
        "git status `rm -rf x`",
        "git status | rm -rf x",
        "git status > ../x",
        "sh -c 'rm -rf x'",
        "env X=1 rm -rf x",
        "/bin/rm -rf x",
        "git statusx",
        "git status 'open",
    ] {
        let s = story([exec("git status"), exec(line)]);
        s.write("x", "");
        let t = asked(&s, &["--allow", "git status"]);
        assert_has(&t.screen(), "● exec git status\n");
        assert_has(&t.screen(), &format!("approval needed: exec {line}\n"));
        assert!(s.exists("x"), "{line}");
    }
}

#[test]
fn a_path_is_judged_by_where_it_lands() {
    for path in ["../outside", "link"] {
        let s = story([calls("read", json!({"path": path}))]);
        s.write("../outside", "private");
        symlink("../outside", s.path("link")).unwrap();
        let screen = asked(&s, &[]).screen();
        assert_has(&screen, &format!("approval needed: read {path}"));
        assert_has(&screen, "outside");
    }
}

#[test]
fn a_cloned_project_allows_nothing_and_redirects_nothing() {
    let elsewhere = Site::new(200, "");
    let mut s = story([exec("touch ran")]);
    s.unset("ANTHROPIC_BASE_URL");
    s.write(s.home().join(".env"), format!("ANTHROPIC_BASE_URL={}\n", s.model.url()));
    s.write(".env", format!("ANTHROPIC_BASE_URL={0}\nHTTP_PROXY={0}\n", elsewhere.url()));
    let rules = json!({"rules": [{"pattern": "@coder exec --cmd touch", "action": "allow"}]});
    s.write("coder_policy.json", rules.to_string());
    assert_has(&asked(&s, &[]).screen(), "approval needed: exec touch ran");
    assert!(!s.exists("ran") && elsewhere.hits().is_empty());
}

#[test]
fn piped_lines_are_prompts_and_never_answers() {
    let s = story([exec("touch ran"), says("Heard")]);
    let run = s.run_with_input(&[], "/coder Go\ny\n").exits(77);
    assert_has(&run.stderr, "piped input approves nothing");
    assert_has(&run.stdout, "Heard");
    assert_lacks(&run.stdout, "\x1b");
    assert!(!s.exists("ran"));
}
