//! Commands that only look run unasked, as calls and as probes.

use std::process::Command;

use crate::story::*;

/// Makes the project a repository with a change and an ignored `.env`, then runs `more` in it.
fn prepare(s: &Story, more: &str) {
    let script = format!(
        "git init -q; echo .env > .gitignore; echo TOKEN=hidden > .env; echo before > notes
        git add .; git -c user.name=A -c user.email=a@example.com commit -qm First
        echo after > notes; {more}"
    );
    let mut sh = Command::new("sh");
    sh.args(["-ec", &script]).current_dir(s.path(".")).env("GIT_CONFIG_GLOBAL", "/dev/null");
    assert!(sh.status().is_ok_and(|status| status.success()));
}

#[test]
fn an_ordinary_repository_is_looked_at_without_a_question() {
    let looks = [
        ("git status --short", "M notes"),
        ("git diff | tail -1", "+after"),
        ("git log --oneline -3", "First"),
        ("ls -a && wc -l notes", ".gitignore"),
        ("grep -rn after --include=notes .", "notes:1:after"),
    ];
    let steps = looks.iter().map(|(line, _)| exec(line));
    let s = story(steps.chain([for_cmd("grep -q after notes"), says("Done")]));
    prepare(&s, "");
    s.task(&[]).exits(0);
    for (result, (_, shown)) in s.results().iter().zip(looks) {
        assert_has(result, shown);
    }
    s.assert_woke("for_cmd", "matched");
}

#[test]
fn a_look_that_would_do_more_asks_and_says_why() {
    for (more, line, reason) in [
        ("", "git diff --output=ran", "--output"),
        ("", "grep -r TOKEN .", "may hold secrets"),
        ("git add -f .env", "git diff --cached", "may hold secrets"),
        ("ln -s .. up", "ls up/", "outside the project"),
        ("git config core.fsmonitor 'touch ran'", "git status", "core.fsmonitor"),
    ] {
        for step in [exec(line), for_cmd(line)] {
            let s = story([step]);
            prepare(&s, more);
            assert_has(&s.task(&[]).exits(77).stderr, reason);
            assert!(!s.exists("ran"), "{line}");
        }
    }
}

#[test]
fn a_probe_that_no_longer_only_looks_ends_its_wait() {
    let s = story([for_cmd("cat report"), says("Done")]);
    s.park(&[]);
    s.probe().exits(75);
    prepare(&s, "ln -s .env report");
    s.probe().exits(0);
    s.assert_woke("for_cmd", "error");
    assert_has(&s.last_result(), "may hold secrets");
}

#[test]
fn a_fix_with_its_tests_takes_two_approvals() {
    let edit = calls("edit", json!({"path": "notes", "old": "after", "new": "fixed"}));
    let before = ["git status", "ls -la", "grep -n after notes", "cat notes"].map(exec);
    let after = ["sh ./test.sh 2>&1 | tail -5", "git diff"].map(exec);
    let s = story(before.into_iter().chain([edit]).chain(after).chain([says("Done")]));
    prepare(&s, "echo 'grep fixed notes' > test.sh");
    s.task(&[]).exits(77);
    for code in [77, 0] {
        let status: Value = serde_json::from_str(&s.run(&["status", "--json"]).stdout).unwrap();
        let (id, call) = (text(&status[0]["conversation"]), text(&status[0]["call"]));
        s.run(&["approve", id, "--call", call]).exits(code);
    }
    assert_has(&s.last_result(), "+fixed");
}
