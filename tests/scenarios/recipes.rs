//! The waits in `docs/reference/recipes.md`, read from that page and played against stand-ins.

use std::{env, fs, os::unix::fs::PermissionsExt, path::Path};

use crate::{sandbox::commit_project, story::*};

const PAGE: &str = include_str!("../../docs/reference/recipes.md");

/// The blocks in this language from this heading on.
fn blocks(heading: &str, language: &str) -> Vec<&'static str> {
    let (_, section) = PAGE.split_once(&format!("## {heading}")).expect("the heading");
    let opening = format!("{language}\n");
    section.split("```").filter_map(|block| block.strip_prefix(&opening)).collect()
}

/// The arguments of the first park under this heading.
fn recipe(heading: &str) -> Value {
    serde_json::from_str(blocks(heading, "json")[0]).expect("JSON")
}

/// A story whose shell finds chatcli, and the scripts in `../bin`.
fn at_a_shell(script: impl IntoIterator<Item = Step>) -> Story {
    let mut s = story(script);
    let own = Path::new(env!("CARGO_BIN_EXE_chatcli")).parent().expect("a folder").display();
    let path =
        format!("{}:{own}:{}", s.path("../bin").display(), env::var("PATH").expect("a PATH"));
    s.set("PATH", path);
    s
}

fn install(s: &Story, path: &str, script: &str) {
    s.write(path, script);
    fs::set_permissions(s.path(path), fs::Permissions::from_mode(0o755)).expect("a file");
}

#[track_caller]
fn type_in(s: &Story, line: &str) -> Finished {
    s.spawn_in_shell(line, &[]).finish()
}

/// Types the recipe's first command, and waits for its park.
#[track_caller]
fn begin(s: &Story, heading: &str) {
    type_in(s, blocks(heading, "sh")[0]).exits(0);
    wait_until("the park", || !s.parked().is_empty());
}

fn recipe_at(site: &Site, heading: &str) -> Step {
    let mut arguments = recipe(heading);
    arguments["url"] = site.url().into();
    calls("park", arguments)
}

#[test]
fn a_github_actions_run() {
    let failures =
        ["failure", "startup_failure", "action_required", "skipped"].map(|it| (it, "failed"));
    for (conclusion, outcome) in failures.into_iter().chain([("success", "matched")]) {
        let site = Site::new(200, r#"{"status": "in_progress", "conclusion": null}"#);
        let mut s = story([recipe_at(&site, "A GitHub Actions run"), says("Done")]);
        s.set("GITHUB_TOKEN", "token-of-the-test");
        s.park(&["--allow", &format!("@park for_url --url {}", site.url())]);
        s.probe().exits(75);
        site.answer(200, &json!({"status": "completed", "conclusion": conclusion}).to_string());
        s.probe().exits(0);
        s.assert_woke("for_url", outcome);
        assert_eq!(site.hits()[0].header("authorization"), Some("Bearer token-of-the-test"));
        assert_not_on_disk(&s, "token-of-the-test");
    }
}

#[test]
fn a_pull_request_through_review_and_ci() {
    const HEADING: &str = "A pull request";
    let [ready, reviewed] =
        [0, 1].map(|at| serde_json::from_str::<Value>(blocks(HEADING, "json")[at]).unwrap());
    let s = at_a_shell([calls("park", ready.clone()).and_calls("park", reviewed.clone())]);
    let gh = "#!/bin/sh\ncase $2,$5 in\nmerge,) touch merged;;\nview,reviews) cat reviews;;\n\
        view,state,*) cat status;;\n*) exit 1;;\nesac\n";
    install(&s, "../bin/gh", gh);
    let set_status = |decision: &str, merge_state: &str, conclusion: &str| {
        let checks = json!([{"conclusion": "SUCCESS"}, {"conclusion": conclusion}]);
        let status = json!({
            "state": "OPEN", "reviewDecision": decision, "mergeStateStatus": merge_state,
            "statusCheckRollup": checks,
        });
        s.write("status", status.to_string());
    };
    let count = |condition: &str| -> u32 {
        let sql = format!("SELECT count(*) FROM parks WHERE {condition}");
        s.database().query_row(&sql, (), |row| row.get(0)).unwrap()
    };
    let both_wait = |ended: u32| {
        wait_until("both parks to have probed", || {
            count("outcome IS NULL AND probes > 0 AND NOT probing") == 2
                && count("outcome IS NOT NULL") == ended
        })
    };
    let a_minute_passes = || s.sql("UPDATE parks SET due_at = 0");
    s.write("reviews", r#"{"reviews": []}"#);
    set_status("REVIEW_REQUIRED", "BLOCKED", "");
    begin(&s, HEADING);
    both_wait(0);

    s.model.append([calls("park", reviewed)]);
    s.write("reviews", r#"{"reviews": [{"body": "Rename it"}]}"#);
    a_minute_passes();
    both_wait(1);
    assert!(s.model.last_request().mentions("Rename it"));

    let fixing = Gate::default();
    s.model.append([calls("park", ready).starts_after(&fixing)]);
    set_status("APPROVED", "UNSTABLE", "FAILURE");
    a_minute_passes();
    fixing.wait_until_reached();
    assert!(s.model.last_request().mentions("outcome: failed"));
    set_status("APPROVED", "BLOCKED", "");
    fixing.open();
    both_wait(2);

    let cancel = json!({"mode": "cancel", "token": s.parked()[0]["token"]});
    s.model.append([exec("gh pr merge 42 --squash"), calls("park", cancel), says("Merged")]);
    set_status("APPROVED", "CLEAN", "SUCCESS");
    a_minute_passes();
    assert_eq!(s.run(&["wait"]).exits(0).stdout, "Merged\n");
    assert!(s.exists("merged") && s.parked().is_empty());
}

#[test]
fn a_terraform_plan() {
    for (code, outcome) in [("0", "matched"), ("1", "failed")] {
        let s = at_a_shell([calls("park", recipe("Terraform")), says("Done")]);
        install(&s, "../bin/terraform", "#!/bin/sh\nexit $(cat code)\n");
        s.write("code", "2");
        s.park(&["--allow", "terraform plan"]);
        s.probe().exits(75);
        s.write("code", code);
        s.probe().exits(0);
        s.assert_woke("for_cmd", outcome);
    }
}

#[test]
fn a_night_window() {
    let mut s = story([calls("park", recipe("A night window"))]);
    s.set("TZ", "JST-9");
    s.park(&[]);
    let end: jiff::Timestamp = text(&s.parked()[0]["resume_at"]).parse().unwrap();
    assert!(end.to_string().ends_with("T17:00:00Z"), "{end}");
    assert_has(&s.run(&["parked"]).exits(0).stdout, "04:00:00");
}

#[test]
fn a_health_check_after_a_rollout() {
    for (status, outcome) in [("ok", "matched"), ("degraded", "failed")] {
        let site = Site::new(200, r#"{"status": "ok", "version": "2.3.9"}"#);
        let s = story([recipe_at(&site, "A health check"), says("Done")]);
        s.park(&["--allow", &format!("@park for_url --url {}", site.url())]);
        s.probe().exits(75);
        site.answer(503, "restarting");
        s.probe().exits(75);
        site.answer(200, &json!({"status": status, "version": "2.4.0"}).to_string());
        s.probe().exits(0);
        s.assert_woke("for_url", outcome);
    }
}

#[test]
fn a_git_hook() {
    let park = || calls("park", recipe("A git hook"));
    let s = at_a_shell([park(), park(), says("Pushed")]);
    commit_project(&s);
    install(&s, ".git/hooks/post-commit", blocks("A git hook", "sh")[1]);
    begin(&s, "A git hook");
    let commits = "git commit -q --allow-empty -m 'In the checkout' && git worktree add -q ../side \
        && git -C ../side commit -q --allow-empty -m 'In a worktree'";
    type_in(&s, commits).exits(0);
    s.model.wait_for_requests(3);
    s.assert_woke("for_signal", "signalled");
    assert_has(&s.results()[0], "In the checkout");
    assert_has(&s.results()[1], "In a worktree");
    let own = type_in(&s, "CHATCLI_IN_TASK=1 git commit -q --allow-empty -m 'By the task'");
    assert_eq!(own.exits(0).stderr, "");
}

#[test]
fn a_relayed_webhook() {
    let s = at_a_shell([calls("park", recipe("A relayed webhook")), says("Smoked")]);
    s.write("../body", r#"{"deployment_status": {"state": "success"}}"#);
    begin(&s, "A relayed webhook");
    let relay = format!("cd .. && cat body | {}", blocks("A relayed webhook", "sh")[1]);
    assert_eq!(type_in(&s, &relay).exits(0).stdout, "reached 1 task\n");
    s.model.wait_for_requests(2);
    assert!(s.last_result().ends_with(&s.read("../body")));
}

#[test]
fn a_park_carried_between_two_ci_jobs() {
    let first = story([delay("1d")]);
    let token = first.park(&[]);
    let second = story([exec("touch released"), says("Released")]);
    second.write("park.json", first.read(first.home().join(format!("parked/{token}.json"))));
    first.run(&["cancel-park", &token]).exits(0);
    let resume = ["resume", "--file", "park.json", "--allow", "touch", "--message", "Signed off"];
    assert_eq!(second.run(&resume).exits(0).stdout, "Released\n");
    assert!(second.exists("released") && second.model.last_request().mentions("Signed off"));
}
