//! `--access` and `--deny`: what runs unasked at each level, and on which side of the sandbox.

#[cfg(target_os = "linux")]
use std::fs;

use crate::story::*;

const PROJECT: [&str; 2] = ["--access", "project"];

fn write(path: &str) -> Step {
    calls("write", json!({"path": path, "content": "new\n"}))
}

fn outside(cmd: &str) -> Step {
    calls("exec", json!({"cmd": cmd, "outside": true}))
}

fn task_at_project(s: &Story, flags: &[&str]) -> Finished {
    s.task(&[&PROJECT, flags].concat())
}

/// Leaves the story's commands a `PATH` with a shell and `touch`, and no bubblewrap.
#[cfg(target_os = "linux")]
fn remove_sandbox(s: &mut Story) {
    let folder = s.project().with_file_name("bin");
    fs::create_dir(&folder).expect("the folder is made");
    for program in ["sh", "bash", "touch"] {
        let found = ["/usr/bin", "/bin"].map(|it| format!("{it}/{program}"));
        let found = found.into_iter().find(|it| fs::metadata(it).is_ok()).expect("it is installed");
        std::os::unix::fs::symlink(found, folder.join(program)).expect("the link is made");
    }
    s.set("PATH", folder);
}

#[test]
fn at_read_nothing_changes_whatever_is_allowed() {
    let s = story([write("a.txt"), exec("touch b"), for_exit("touch c"), says("Here is a plan.")]);
    s.task(&["--access", "read", "--yes", "--allow", "touch"]).exits(0);
    assert_eq!(s.results().len(), 3);
    s.results().iter().for_each(|result| assert_has(result, "may only read"));
    assert!(!s.exists("a.txt") && !s.exists("b") && !s.exists("c"));
}

#[test]
fn at_read_yes_reaches_no_secret_outside_path_or_url() {
    let read = |path| calls("read", json!({"path": path}));
    let s = story([read(".env"), read("../elsewhere")]);
    let url = format!("{}/status", s.model.url());
    s.model.append([calls("park", json!({"mode": "for_url", "url": url})), says("A plan.")]);
    s.write(".env", "# nothing\n");
    s.write("../elsewhere", "");
    s.task(&["--access", "read", "--yes"]).exits(0);
    assert_eq!(s.results().len(), 3);
    s.results().iter().for_each(|result| assert_has(result, "may only read"));
}

#[test]
fn at_project_a_task_in_the_users_home_asks_before_it_changes_their_login() {
    let mut s = story([write("a.txt"), write(".bashrc")]);
    let project = s.project().to_owned();
    s.set("HOME", project);
    task_at_project(&s, &["--yes"]).exits(77);
    assert!(s.exists("a.txt") && !s.exists(".bashrc"));
}

#[test]
fn the_log_names_the_flag_that_allowed_a_call() {
    let s = story([exec("touch a"), says("Done.")]);
    s.task(&["--allow", "touch"]).exits(0);
    assert_has(&s.run(&["log"]).stdout, "[approved by --allow `@coder exec --cmd touch`]");
}

#[test]
fn deny_beats_allow_and_yes_and_holds_after_a_wake() {
    let s = story([delay("1h"), exec("touch pushed"), says("I may not.")]);
    let token = s.park(&["--yes", "--allow", "touch", "--deny", "touch pushed"]);
    s.run(&["resume", &token]).exits(0);
    assert_has(&s.last_result(), "of --deny");
    assert!(!s.exists("pushed"));
}

#[test]
fn a_deny_that_could_never_match_is_refused() {
    assert_has(&story([]).task(&["--deny", "git push *"]).exits(2).stderr, "--deny");
}

#[test]
fn the_flags_need_a_mode_with_tools() {
    let refusal = story([]).run(&["--access", "project", "-p", "fix it"]).exits(2).stderr;
    assert_has(&refusal, "--access is for tools");
}

#[test]
fn at_project_yes_reaches_no_file_that_the_sandbox_would_guard() {
    let read_secrets = || calls("read", json!({"path": ".env"}));
    for step in [write("../elsewhere"), write(".git/hooks/pre-commit"), read_secrets()] {
        let s = story([write("a.txt"), step]);
        s.write(".env", "# nothing\n");
        task_at_project(&s, &["--yes"]).exits(77);
        assert!(s.exists("a.txt") && !s.exists("../elsewhere") && !s.exists(".git/hooks"));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_sandbox_only_a_person_or_allow_lets_a_command_run() {
    let mut s = story([exec("touch allowed"), exec("touch saved"), says("Done.")]);
    remove_sandbox(&mut s);
    s.edit_rules("allow", "touch saved");
    let asked = task_at_project(&s, &["--yes", "--allow", "touch allowed", "--output", "json"]);
    let asked = asked.exits(77);
    assert!(s.exists("allowed") && !s.exists("saved"));

    let approved = s.run(&["approve", text(&asked.event("done")["conversation"])]).exits(0);
    assert_has(&approved.stderr, "It runs unconfined: bubblewrap is not installed");
    assert!(s.exists("saved"));
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_sandbox_a_check_is_refused_before_anything_is_spent() {
    let mut s = story([]);
    remove_sandbox(&mut s);
    assert_has(&task_at_project(&s, &["--check", "touch checked"]).exits(2).stderr, "--allow");
    assert_eq!(s.model.request_count(), 0);
}

mod in_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox"]
    fn every_kind_of_command_is_confined_and_a_saved_rule_changes_nothing() {
        let line = |name: &str| format!("touch {name} $HOME/{name}; true");
        let s = story([
            exec(&line("run")),
            for_cmd(&line("probe")),
            for_exit(&line("job")),
            says("Done."),
        ]);
        s.edit_rules("allow", "touch");
        s.edit_rules("allow", "true");
        task_at_project(&s, &["--yes", "--check", &line("check")]).exits(0);
        let made = |name| s.files().iter().filter(|file| file.ends_with(name)).count();
        assert_eq!(["run", "probe", "job", "check"].map(made), [1; 4]);
    }

    #[test]
    #[ignore = "needs a sandbox"]
    fn only_allow_or_a_person_lets_a_line_leave_the_sandbox() {
        let s = story([
            exec("touch ../covered"),
            exec("touch ../mixed; mkdir inside"),
            outside("mkdir ../asked"),
            says("Done."),
        ]);
        let asked =
            task_at_project(&s, &["--yes", "--allow", "touch", "--output", "json"]).exits(77);
        assert!(s.exists("../covered") && s.exists("inside"));
        assert!(!s.exists("../mixed") && !s.exists("../asked"));

        let approved = s.run(&["approve", text(&asked.event("done")["conversation"])]).exits(0);
        assert_has(&approved.stderr, "outside the sandbox: exec mkdir ../asked");
        assert!(s.exists("../asked"));
        assert_has(&s.run(&["log"]).exits(0).stdout, "[approved by the user, outside the sandbox]");
    }

    #[cfg(target_os = "linux")]
    #[test]
    #[ignore = "needs a sandbox"]
    fn a_destructive_command_asks_and_its_yes_holds_for_the_sandbox_alone() {
        let mut s = story([exec("touch ran; rm -r build"), says("Done.")]);
        let bin = s.path("../bin");
        remove_sandbox(&mut s);
        std::os::unix::fs::symlink("/usr/bin/bwrap", bin.join("bwrap")).unwrap();
        let asked = task_at_project(&s, &["--output", "json"]).exits(77);

        fs::remove_file(bin.join("bwrap")).unwrap();
        s.run(&["approve", text(&asked.event("done")["conversation"])]).exits(0);
        assert_has(&s.last_result(), "it was approved for the sandbox");
        assert!(!s.exists("ran"));
    }
}

#[test]
fn the_model_is_told_how_far_it_may_reach_but_no_secret_in_an_allow() {
    let mut s = story([says("A"), says("B"), says("C")]);
    s.set("DEPLOY_TOKEN", "a-long-secret-value");
    let allow = ["--allow", "git push", "--allow", "deploy a-long-secret-value"];
    let told = |access| {
        s.task(&[&["--access", access], &allow[..]].concat()).exits(0);
        s.model.last_request().last_user_text()
    };
    assert_has(&told("project"), "(no cd, no pipe): `git push`, `deploy ${DEPLOY_TOKEN}`.");
    assert_has(&told("read"), "You may only read and look");
    assert_lacks(&told("ask"), "sandbox");
}
