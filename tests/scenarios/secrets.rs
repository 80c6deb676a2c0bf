//! Secrets reach neither the model nor the disk, and no conversation gets another's.

use crate::story::*;

const SECRET: &str = "staging-7c1e55d0";
const VALUE: &str = "Zq7Lm2Xv9Rt4Kp8Wn3Hs6Jd1Fb5Gc0YaUe7NoBi4T";

/// The steps come after a probe whose header names `CI_LOGIN`.
fn after_a_probe(site: &Site, value: &str, steps: impl IntoIterator<Item = Step>) -> Story {
    let headers = json!({"Authorization": "Bearer ${CI_LOGIN}"});
    let probe = poll(json!({"mode": "for_url", "url": site.url(), "headers": headers}));
    let mut s = story([probe].into_iter().chain(steps).chain([says("Done")]));
    s.set("CI_LOGIN", value);
    s
}

/// No ten bytes of [`VALUE`] are in the last request or in the home.
#[track_caller]
fn assert_no_leak(s: &Story) {
    let request = s.model.last_request();
    let files = s.files().into_iter().filter(|file| file.starts_with(s.home()));
    let stored: Vec<_> = files.flat_map(|file| std::fs::read(file).unwrap_or_default()).collect();
    let stored = String::from_utf8_lossy(&stored);
    assert!(!stored.is_empty());
    for piece in (10..=VALUE.len()).map(|end| &VALUE[end - 10..end]) {
        assert!(!request.mentions(piece), "{piece} was sent");
        assert!(!stored.contains(piece), "{piece} was stored");
    }
}

#[test]
fn commands_inherit_no_key_of_chatcli_unless_it_is_passed_on() {
    let mut s =
        story([exec("env"), says("Done"), exec("echo $ANTHROPIC_API_KEY > key"), says("Done")]);
    s.set("CHATCLI_ENCRYPTION_KEY", format!("{}=", "A".repeat(43)));
    s.set("REGION", "south");
    s.task(&["--yes"]).exits(0);
    assert_has(&s.last_result(), "REGION=south");
    assert_lacks(&s.last_result(), "ANTHROPIC_API_KEY");
    assert_lacks(&s.last_result(), "CHATCLI_ENCRYPTION_KEY");

    s.set("CHATCLI_PASS_ENV", "ANTHROPIC_API_KEY");
    s.task(&["--yes"]).exits(0);
    assert_eq!(s.read("key").trim(), API_KEY);
}

#[test]
fn a_parked_conversation_leaves_no_secret_on_disk() {
    let mut s = story([delay("1h")]);
    s.set("DEPLOY_TOKEN", SECRET);
    s.set("DATABASE", "postgres://app:pw-41b7@db.invalid/app");
    s.park(&[]);
    for secret in [API_KEY, SECRET, "pw-41b7"] {
        assert_not_on_disk(&s, secret);
    }
}

#[test]
fn a_wake_gets_its_own_environment_and_only_matching_secrets() {
    for (token_at_wake, expected) in [(SECRET, SECRET), ("production-90aa31f2", "")] {
        let mut s = story([delay("1h"), exec("echo $REGION,$DEPLOY_TOKEN > seen"), says("Done")]);
        s.set("REGION", "south");
        s.set("DEPLOY_TOKEN", SECRET);
        let token = s.park(&["--yes"]);

        s.set("REGION", "north");
        s.set("DEPLOY_TOKEN", token_at_wake);
        let stderr = s.run(&["resume", &token]).exits(0).stderr;
        assert_eq!(s.read("seen"), format!("south,{expected}\n"));
        if expected.is_empty() {
            assert_has(&stderr, "DEPLOY_TOKEN");
            assert!(s.model.requests()[1].mentions("DEPLOY_TOKEN"), "the model is told too");
        }
    }
}

#[test]
fn a_variable_in_a_header_reaches_only_the_site() {
    let site = Site::new(200, "ok");
    let headers = json!({"Authorization": "Bearer ${CI_TOKEN}"});
    let mut s = story([
        poll(json!({"mode": "for_url", "url": site.url(), "headers": headers})),
        says("Done"),
    ]);
    s.set("CI_TOKEN", SECRET);
    assert_lacks(&s.task(&["--yes"]).exits(0).stderr, SECRET);
    assert_eq!(site.hits()[0].header("authorization"), Some(&*format!("Bearer {SECRET}")));
    assert!(!s.model.last_request().mentions(SECRET));
    assert_not_on_disk(&s, SECRET);
}

#[test]
fn a_redirect_takes_no_secret_header_elsewhere() {
    let (site, elsewhere) = (Site::new(302, ""), Site::new(200, ""));
    site.answer_with_headers(302, &[("location", elsewhere.url())], "");
    let headers = json!({"X-Token": "${CI_TOKEN}"});
    let mut s = story([
        poll(json!({"mode": "for_url", "url": site.url(), "headers": headers})),
        says("Done"),
    ]);
    s.set("CI_TOKEN", SECRET);
    s.task(&["--yes"]).exits(0);
    assert_eq!(elsewhere.hits()[0].header("x-token"), None);
}

#[test]
fn a_literal_header_is_masked_in_lists_and_logs() {
    let site = Site::new(503, "");
    let s = story([poll(
        json!({"mode": "for_url", "url": site.url(), "headers": {"X-Token": SECRET}}),
    )]);
    s.park(&["--yes"]);
    let park = &s.parked()[0];
    let job = text(&park["job_id"]);
    for command in
        [&["parked"][..], &["parked", "--json"], &["jobs", "show", job], &["jobs", "logs", job]]
    {
        assert_lacks(&s.run(command).exits(0).stdout, SECRET);
    }
}

#[test]
fn a_harmless_name_in_a_header_leaves_the_disk() {
    let site = Site::new(503, "");
    let headers = json!({"X-Team": "${TEAM}"});
    let mut s = story([poll(json!({"mode": "for_url", "url": site.url(), "headers": headers}))]);
    s.set("TEAM", SECRET);
    let _run = s.start_task(&["--yes"]);
    site.wait_for_hits(1);
    assert_not_on_disk(&s, SECRET);
}

#[test]
fn a_value_is_hidden_without_its_white_space_and_in_any_encoding() {
    let site = Site::new(200, "ok");
    let steps = [
        "echo using $CI_LOGIN to log in",
        "echo user:$CI_LOGIN | base64",
        "printf %s $CI_LOGIN | od -An -tx1",
        "echo $CI_LOGIN | cut -c 3-20",
    ];
    let s = after_a_probe(&site, &format!("{VALUE}\n"), steps.map(exec));
    s.task(&["--yes"]).exits(0);
    assert_has(&s.results()[1], "using ${CI_LOGIN} to log in");
    s.results()[2..].iter().for_each(|result| assert_has(result, "${CI_LOGIN}"));
    assert_no_leak(&s);
}

#[test]
fn no_cut_leaves_a_piece() {
    let site = Site::new(200, "ok");
    let flood = r#"echo first; for i in $(seq 9000); do printf %s "$CI_LOGIN"; done; echo last"#;
    let read = calls("read", json!({"path": "long"}));
    let search = calls("search", json!({"pattern": "first"}));
    let s =
        after_a_probe(&site, VALUE, [exec(flood), for_cmd(flood), for_exit(flood), read, search]);
    s.write("long", format!("first{}last", VALUE.repeat(200)));
    s.task(&["--yes"]).exits(0);
    s.results()[1..5].iter().for_each(|result| assert_has(result, "${CI_LOGIN}last"));
    assert_has(&s.last_result(), "long:1:first${CI_LOGIN}…");
    assert_no_leak(&s);
}

#[test]
fn an_echo_in_json_is_hidden() {
    let (start, end) = VALUE.split_at(20);
    let site = Site::new(200, &format!(r#"{{"you": "{start}\u002B{end}"}}"#));
    let s = after_a_probe(&site, &format!("{start}+{end}"), []);
    s.task(&["--yes"]).exits(0);
    assert_has(&s.last_result(), r#"{"you": "${CI_LOGIN}"}"#);
    assert_no_leak(&s);
}

#[test]
fn whatever_looks_secret_is_hidden_and_commands_still_get_it() {
    for (name, value, shown) in [
        ("GITHUB_TOKEN", VALUE.to_owned(), "${GITHUB_TOKEN}"),
        ("OPENAI_API_KEY", format!("sk-{VALUE}"), "${OPENAI_API_KEY}"),
        (
            "DATABASE_URL",
            format!("postgres://app:{VALUE}@db/app"),
            "postgres://app:${DATABASE_URL}@db/app",
        ),
    ] {
        let mut s = story([exec(&format!("env; printf %s ${name} > seen")), says("Done")]);
        s.set(name, &value);
        s.set("OPTIONS", format!("--login {value}"));
        s.set("STAGE", "prod");
        s.set("DB_PASSWORD", "postgres");
        s.task(&["--yes", "--provider", "anthropic"]).exits(0);
        for line in [&format!("{name}={shown}\n"), "STAGE=prod\n", "DB_PASSWORD=postgres\n"] {
            assert_has(&s.last_result(), line);
        }
        assert_eq!(s.read("seen"), value);
        assert_no_leak(&s);
    }
}

#[test]
fn a_projects_secrets_are_hidden_in_attachments_bootstrap_files_and_output() {
    let s = story([exec("mv .env old"), exec("cat old"), says("Done")]);
    s.write(".env", format!("STRIPE_KEY={VALUE}\n"));
    s.write("AGENTS.md", format!("Pay with {VALUE}"));
    s.write("notes", format!("Refund with {VALUE}"));
    s.run_with_input(&["--yes"], "/coder Look at @notes\n").exits(0);
    for shown in ["Pay with ${STRIPE_KEY}", "Refund with ${STRIPE_KEY}", "KEY=${STRIPE_KEY}"] {
        assert!(s.model.last_request().mentions(shown), "{shown}");
    }
    assert_no_leak(&s);
}

#[test]
fn a_copy_for_rewind_opens_only_with_its_secret() {
    let site = Site::new(200, "ok");
    let original = format!("login = {VALUE}\r\n");
    for (value, expected) in [(VALUE, &*original), (SECRET, "none")] {
        let write = calls("write", json!({"path": "ci.conf", "content": "none"}));
        let mut s = after_a_probe(&site, VALUE, [write]);
        s.write("ci.conf", &original);
        s.task(&["--yes"]).exits(0);
        assert_no_leak(&s);
        // The start of the file, in base64.
        assert_not_on_disk(&s, "bG9naW4gPSBacTdMbTJY");

        s.set("CI_LOGIN", value);
        let stderr = s.run_with_input(&["-c"], "/rewind 1 --files\n").exits(0).stderr;
        assert_eq!(s.read("ci.conf"), expected);
        assert_eq!(stderr.contains("cannot put back"), value != VALUE, "{stderr}");
    }
}

#[test]
fn a_placeholder_is_never_written_over_its_secret() {
    let write = |path, content| calls("write", json!({"path": path, "content": content}));
    let edit = |old, new| calls("edit", json!({"path": "ci.conf", "old": old, "new": new}));
    let steps = [
        write("ci.conf", "# or ${CI_LOGIN}\nlogin: ${CI_LOGIN}\n"),
        write("ci.conf", "login = ${CI_LOGIN}\n"),
        edit("login = ${CI_LOGIN}", "user = ${CI_LOGIN}"),
        edit("# or ${CI_LOGIN}", "# ${CI_LOGIN}, or ${CI_LOGIN}"),
        write("run.sh", "echo ${CI_LOGIN}\n"),
    ];
    let site = Site::new(200, "ok");
    let s = after_a_probe(&site, VALUE, steps);
    s.write("ci.conf", format!("# or ${{CI_LOGIN}}\nlogin = {VALUE}\n"));
    s.task(&["--yes"]).exits(0);
    s.results()[1..4].iter().for_each(|result| assert_has(result, "holds a secret"));
    assert_eq!(s.read("ci.conf"), format!("# ${{CI_LOGIN}}, or ${{CI_LOGIN}}\nlogin = {VALUE}\n"));
    assert_eq!(s.read("run.sh"), "echo ${CI_LOGIN}\n");
    assert_no_leak(&s);
}
