//! The waits in `docs/recipes.md`, read from that page and played against stand-ins.

use std::{env, fs, os::unix::fs::PermissionsExt};

use crate::story::*;

const PAGE: &str = include_str!("../../docs/recipes.md");

/// The arguments of the park under this heading.
fn recipe(heading: &str) -> Value {
    let (_, section) = PAGE.split_once(&format!("## {heading}")).expect("the heading");
    let (_, block) = section.split_once("```json").expect("a park");
    serde_json::from_str(block.split("```").next().unwrap_or_default()).expect("JSON")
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
fn a_terraform_plan() {
    for (code, outcome) in [("0", "matched"), ("1", "failed")] {
        let mut s = story([calls("park", recipe("Terraform")), says("Done")]);
        s.write("../bin/terraform", "#!/bin/sh\nexit $(cat code)\n");
        fs::set_permissions(s.path("../bin/terraform"), fs::Permissions::from_mode(0o755)).unwrap();
        let path = format!("{}:{}", s.path("../bin").display(), env::var("PATH").unwrap());
        s.set("PATH", path);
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
