//! What runs unasked, what waits for a yes, and what never runs.

use std::os::unix::fs::symlink;

use crate::story::*;

#[test]
fn with_no_rule_only_looking_and_timers_go_unasked() {
    let site = Site::new(200, "");
    let read = |path| calls("read", json!({"path": path}));
    for (step, code) in [
        (read("notes"), 0),
        (calls("search", json!({"pattern": "x"})), 0),
        (delay("300ms"), 0),
        (exec("touch ran"), 77),
        (calls("write", json!({"path": "ran", "content": ""})), 77),
        (for_cmd("touch ran"), 77),
        (for_url(&site), 77),
        (read(".env"), 77),
        (read("../outside"), 77),
        (read("link"), 77),
    ] {
        let s = story([step, says("Done")]);
        for file in ["notes", ".env", "../outside"] {
            s.write(file, "X=1\n");
        }
        symlink("../outside", s.path("link")).unwrap();
        s.task(&[]).exits(code);
        assert!(!s.exists("ran") && site.hits().is_empty());
    }
}

#[test]
fn an_edit_that_would_fail_tells_nothing_of_a_file_that_may_not_be_read() {
    for (path, code) in [("notes", 0), (".env", 77), ("../outside", 77), ("private", 0)] {
        let s = story([calls("edit", json!({"path": path, "old": "X=2", "new": ""})), says("No")]);
        s.write(path, "X=1\n");
        s.edit_rules("deny", "@coder read --file private");
        s.task(&[]).exits(code);
        assert_eq!(s.model.last_request().mentions("does not occur"), path == "notes", "{path}");
    }
}

#[test]
fn allow_covers_whole_words_and_each_command_in_the_line() {
    for (line, code) in [
        ("touch ok", 0),
        ("touch okay", 77),
        ("touch ok && mkdir more", 77),
        ("touch ok $(mkdir more)", 77),
        ("touch ok > ../more", 77),
    ] {
        let s = story([exec(line), says("Done")]);
        s.task(&["--allow", "touch ok"]).exits(code);
        assert_eq!(s.exists("ok"), code == 0, "{line}");
    }
}

#[test]
fn a_broad_allow_still_asks_before_destruction() {
    let s = story([exec("mkdir build"), exec("rm -rf build")]);
    s.edit_rules("allow", "@coder exec");
    assert_has(&s.task(&[]).exits(77).stderr, "rm -rf build");
    assert!(s.exists("build"));
}

#[test]
fn a_rule_for_a_destructive_command_covers_no_further_words() {
    let s = story([exec("rm -rf build"), exec("rm -rf build src")]);
    s.write("build/out", "");
    s.write("src/main.rs", "");
    s.task(&["--allow", "rm -rf build"]).exits(77);
    assert!(!s.exists("build") && s.exists("src"));
}

#[test]
fn an_allowed_command_asks_before_it_reads_secrets() {
    for step in [exec("cat .env"), exec("cat .en*"), exec("cat ~/.ssh/id"), for_cmd("cat .env")] {
        let s = story([step]);
        s.write(".env", "X=1\n");
        assert_has(&s.task(&["--allow", "cat"]).exits(77).stderr, "may hold secrets");
    }
}

#[test]
fn a_denied_file_is_kept_from_commands_under_yes() {
    let s = story([exec("cd hr && cat p*"), says("Denied")]);
    s.write("hr/pay", "a salary\n");
    s.edit_rules("deny", "@coder read --file hr/pay");
    s.task(&["--yes"]).exits(0);
    assert_has(&s.last_result(), "denied");
    assert!(!s.model.last_request().mentions("a salary"));
}

#[test]
fn a_pattern_in_quotes_denies_its_words() {
    for pattern in ["'rm -rf'", "“rm -rf”"] {
        let s = story([exec("rm -rf src"), says("Denied")]);
        s.write("src/main.rs", "");
        s.edit_rules("deny", pattern);
        s.task(&["--yes"]).exits(0);
        assert!(s.exists("src"), "{pattern}");
    }
}

#[test]
fn a_pattern_that_cannot_match_is_refused() {
    let s = story([says("Never asked")]);
    for (pattern, way_out) in [("'rm -rf", "--cmd rm -rf`"), ("@coder exce", "exec, read")] {
        assert_has(&s.run(&["config", "security", "deny", pattern]).exits(2).stderr, way_out);
        assert_has(&s.task(&["--allow", pattern]).exits(2).stderr, way_out);
    }
    assert!(!s.exists(s.home().join("coder_policy.json")));
}

#[test]
fn a_deny_rule_beats_yes_until_it_is_forgotten() {
    let s = story([exec("env X=1 touch ran"), says("Denied"), exec("touch ran"), says("Done")]);
    s.edit_rules("deny", "touch");
    assert_has(&s.run(&["config", "security", "rules"]).exits(0).stdout, "touch");
    assert_has(&s.read(s.home().join("coder_policy.json")), "@coder exec --cmd touch");
    s.task(&["--yes"]).exits(0);
    assert!(!s.exists("ran"));

    s.edit_rules("forget", "touch");
    s.task(&["--yes"]).exits(0);
    assert!(s.exists("ran"));
}

#[test]
fn a_project_may_tighten_the_rules() {
    let s = story([exec("touch ran"), says("Denied")]);
    let rules = json!({"rules": [{"pattern": "@coder exec --cmd touch", "action": "deny"}]});
    s.write("coder_policy.json", format!("\u{feff}{rules}\r\n"));
    s.task(&["--yes"]).exits(0);
    assert_eq!(s.results().len(), 1);
    assert!(!s.exists("ran"));
}

#[test]
fn unreadable_rules_let_nothing_run() {
    for (rules, cause) in
        [("{\n  \"rules\": [,]\n}".into(), "coder_policy.json"), (" ".repeat(2 << 20), "1 MiB")]
    {
        let s = story([exec("touch ran"), says("Done")]);
        s.write(s.home().join("coder_policy.json"), rules);
        assert_has(&s.task(&["--yes"]).stderr, cause);
        assert!(!s.exists("ran"));
    }
}

#[test]
fn a_pending_call_runs_once_a_rule_allows_it() {
    let s = story([exec("touch ran"), says("Done")]);
    s.task(&[]).exits(77);
    s.edit_rules("allow", "touch ran");
    assert_eq!(s.run(&["wait"]).exits(0).stdout, "Done\n");
    assert!(s.exists("ran"));
}

#[test]
fn a_later_prompt_does_not_approve_a_pending_call() {
    let s = story([exec("touch ran"), says("Fine")]);
    s.task(&[]).exits(77);
    s.run(&["-c", "--yes", "-p", "/coder No, leave that"]).exits(0);
    assert!(!s.exists("ran"));
}

#[test]
fn a_deny_rule_added_between_probes_ends_the_wait() {
    let s = story([for_cmd("echo probe >> probes; test -e ready"), says("Stopped")]);
    let run = s.start_task(&["--yes"]);
    wait_until("the first probe", || s.exists("probes"));
    s.edit_rules("deny", "test");
    run.finish().exits(0);
    s.assert_woke("for_cmd", "error");
}

#[test]
fn a_later_prompt_neither_widens_nor_narrows_a_park() {
    let s = story([delay("1h"), says("Not yet"), exec("touch granted"), exec("touch other")]);
    let token = s.park(&["--allow", "touch granted"]);
    s.run(&["-c", "--mode", "chat", "--yes", "--max-turns", "1", "--no-wait", "-p", "Any news?"])
        .exits(75);
    assert!(!s.model.last_request().may_call_tools());

    s.run(&["resume", &token]).exits(77);
    assert!(s.model.last_request().may_call_tools());
    assert!(s.exists("granted") && !s.exists("other"));
}

#[test]
fn yes_ends_with_its_prompt() {
    let s = story([says("Done"), exec("touch ran")]);
    s.task(&["--yes"]).exits(0);
    s.task(&["-c"]).exits(77);
}

#[test]
fn a_line_that_breaks_the_parser_is_refused_quietly() {
    let line = "<<halt;$((4)${e}$(($((4)\nhalt";
    let s = story([exec(line), says("Done")]);
    s.edit_rules("deny", "halt");
    assert_lacks(&s.task(&["--yes"]).exits(0).stderr, "panicked");
    assert_has(&s.last_result(), "denied");
}
