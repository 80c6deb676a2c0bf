//! `--worktree`.

use std::path::Path;

use crate::{
    sandbox::{as_user, commit_project},
    story::*,
};

const FLAGS: [&str; 4] = ["--worktree", "--yes", "--output", "json"];

#[test]
fn work_of_any_kind_is_kept_on_a_branch_of_its_own() {
    let commit = "git commit -q --allow-empty -m second";
    let elsewhere = format!("git switch -qc fix && {commit}");
    for line in [commit, &elsewhere, "echo two > notes.txt", "touch new", "touch ignored"] {
        let mut s = story([exec(line), says("Done")]);
        s.write(".gitignore", "ignored");
        commit_project(&s);
        s.set("CHATCLI_NOTIFY_CMD", "cat > ../notice");
        let done = s.task(&FLAGS).exits(0).event("done");
        let folder = Path::new(text(&done["worktree"]));
        assert!(
            folder.is_dir() && !folder.starts_with(s.project()) && !folder.starts_with(s.home())
        );
        assert_has(&as_user(&s, "git branch"), text(&done["branch"]));
        assert_has(&s.read("../notice"), text(&done["branch"]));
        assert_eq!(
            as_user(&s, "git status -sb --ignored; git log --format=%s"),
            "## main\nfirst\n"
        );
    }
}

#[test]
fn an_unchanged_one_is_removed_and_comes_back_for_later_words() {
    let s =
        story([says("Nothing to do"), exec("touch told"), says("Done"), exec("ls"), says("Done")]);
    commit_project(&s);
    let done = s.task(&FLAGS).exits(0).event("done");
    assert!(done["branch"].is_null());
    assert_eq!(as_user(&s, "git branch; git worktree list | wc -l | tr -d ' '"), "* main\n1\n");

    let told = s.run(&["tell", text(&done["conversation"]), "Go on"]).exits(0);
    assert_has(&told.stderr, "the work is on the branch chatcli/");
    s.task(&["-c", "--yes"]).exits(0);
    assert_has(&s.last_result(), "told");
    assert!(!s.exists("told"));
}

#[test]
fn the_checkout_finds_a_task_that_runs_in_the_background() {
    let s = story([for_cmd("touch probed; test -e \"$HOME/go\""), says("Done")]);
    commit_project(&s);
    s.park(&["--worktree", "--yes"]);
    assert_has(&s.run(&["status"]).stdout, TASK);
    s.write("../user/go", "");
    assert_has(&s.probe().exits(0).stderr, "the work is on the branch chatcli/");
    assert!(!s.exists("probed"));
}

#[test]
fn rules_and_trust_are_the_checkouts() {
    let read = calls("read", json!({"path": "notes.txt"}));
    let mut s = story([exec("touch denied"), read, says("Done")]);
    commit_project(&s);
    s.write(
        "coder_policy.json",
        r#"{"rules": [{"pattern": "@coder exec --cmd touch", "action": "deny"}]}"#,
    );
    s.edit_rules("deny", &format!("@coder read --file {}", s.path("notes.txt").display()));
    s.write(".env", format!("ANTHROPIC_API_KEY={API_KEY}"));
    s.unset("ANTHROPIC_API_KEY");
    s.run(&["trust"]).exits(0);
    s.task(&FLAGS).exits(0);
    s.results().iter().for_each(|result| assert_has(result, "denied"));
}

#[test]
fn it_needs_a_commit() {
    let s = story([]);
    assert_has(&s.task(&["--worktree"]).exits(2).stderr, "needs a git repository");
    as_user(&s, "git init -q");
    assert_has(&s.task(&["--worktree"]).exits(2).stderr, "a commit to start from");
}

#[test]
fn a_stop_with_no_owner_names_the_branch_or_tidies_up() {
    for (line, words, branches) in [("touch new", "the work is on", 2), ("ls", "were removed", 1)] {
        let s = story([exec(line), delay("1h")]);
        commit_project(&s);
        let token = s.park(&["--worktree", "--yes"]);
        assert_has(&s.run(&["stop", &token]).exits(0).stderr, words);
        assert_eq!(as_user(&s, "git branch").lines().count(), branches);
    }
}
