//! MCP servers' tools, called and polled.

use crate::story::*;

const SECRET: &str = "Zq7Lm2Xv9Rt4Kp8Wn3Hs";
const ALLOW: &[&str] = &["--allow", "@mcp test"];

fn call(tool: &str) -> Step {
    calls("mcp", json!({"server": "test", "tool": tool}))
}

fn for_mcp(tool: &str, success_when: &str) -> Step {
    poll(json!({"mode": "for_mcp", "server": "test", "tool": tool, "success_when": success_when}))
}

fn configure(s: &Story, servers: Value) {
    s.write(s.home().join("mcp.json"), json!({"mcpServers": servers}).to_string());
}

fn with_server(script: impl IntoIterator<Item = Step>) -> Story {
    let s = story(script);
    configure(&s, json!({"test": mcp_program()}));
    s
}

#[test]
fn a_model_lists_and_calls_the_tools_of_one_process() {
    on_every_wire(|wire| {
        let list = calls("mcp", json!({"server": "test"}));
        let echo =
            calls("mcp", json!({"server": "test", "tool": "echo", "arguments": {"text": "hi"}}));
        let rest = ["echo", "nothing", "fail", "count", "count", "long"].map(call);
        let s = story_on(wire, [list, echo].into_iter().chain(rest).chain([says("Done")]));
        configure(&s, json!({"test": mcp_program()}));
        s.task(ALLOW).exits(0);
        let results = s.results();
        assert_has(&results[0], "9 tools\necho: Does echo");
        assert_eq!(results[1], "hi");
        assert_has(&results[2], r#""required":["text"]"#);
        assert_has(&results[3], "no tool `nothing`. Its tools: echo, count");
        assert_has(&results[4], "it failed\nThe arguments of fail");
        assert_has(&results[6], "call 2\n{\"calls\":4");
        assert!(results[7].len() < 33_000 && results[7].contains("bytes left out"));
        assert_eq!(s.read("calls"), "echo\nfail\ncount\ncount\nlong\n");
        wait_until_gone(s.pid_in("starts"));
    });
}

#[test]
fn servers_that_are_not_used_start_nothing_and_add_little() {
    let s = story([says("a"), says("b"), says("c")]);
    let size = || {
        s.task(&[]).exits(0);
        s.model.last_request().json.to_string().len()
    };
    let without = size();
    configure(&s, json!({}));
    assert_eq!(size(), without);
    configure(&s, (0..10).map(|n| (format!("server{n}"), mcp_program())).collect());
    assert!((without + 1..without + 1000).contains(&size()));
    assert!(s.model.last_request().tool_names().contains(&"mcp".to_owned()));
    assert!(!s.exists("starts"));
}

#[test]
fn rules_and_levels_decide_for_calls_and_polls_alike() {
    for (flags, runs) in [
        (&[][..], false),
        (&["--yes"], true),
        (&["--allow", "@mcp test count"], true),
        (&["--allow", "@mcp test echo", "--allow", "@mcp tes", "--allow", "@park"], false),
        (&["--allow", "@park for_mcp", "--allow", "@coder"], false),
        (&["--allow", "@mcp test", "--deny", "@mcp test count"], false),
        (&["--access", "project", "--yes"], false),
        (&["--access", "project", "--allow", "@mcp test"], true),
        (&["--access", "read", "--yes", "--allow", "@mcp test"], false),
    ] {
        for step in [call("count"), for_mcp("count", "")] {
            let s = with_server([step, says("Done")]);
            drop(s.task(flags));
            assert_eq!(s.exists("starts"), runs, "{flags:?}");
        }
    }
}

#[test]
fn a_listing_needs_a_rule_only_where_the_model_edits_unasked() {
    for (flags, runs) in [
        (&[][..], true),
        (&["--deny", "@mcp test echo"], true),
        (&["--deny", "@mcp test"], false),
        (&["--access", "project"], false),
        (&["--access", "project", "--allow", "@mcp test echo"], true),
    ] {
        let s = with_server([calls("mcp", json!({"server": "test"})), says("Done")]);
        drop(s.task(flags));
        assert_eq!(s.exists("starts"), runs, "{flags:?}");
    }
}

#[test]
fn a_bad_server_fails_that_call_alone() {
    for (tool, cause) in [
        ("hang", "no valid answer"),
        ("rubbish", "no valid answer"),
        ("die", "exited with code 3"),
        ("flood", "printed far more"),
    ] {
        let s = story([call(tool), call("count"), says("Done")]);
        let mut server = mcp_program();
        server["timeout"] = json!(if cause == "no valid answer" { 4 } else { 60 });
        configure(&s, json!({"test": server}));
        s.task(ALLOW).exits(0);
        assert_has(&s.results()[0], cause);
        assert_has(&s.results()[0], &format!("last words of {tool}"));
        assert_has(&s.results()[1], "call 1");
        assert_eq!(s.read("calls"), format!("{tool}\ncount\n"));
    }
}

#[test]
fn a_server_dies_with_its_host_and_its_call_is_not_repeated() {
    let s = with_server([call("hang"), says("Done")]);
    let task = s.start_task(ALLOW);
    let child = s.pid_in("pid");
    task.kill();
    [child, s.pid_in("starts")].into_iter().for_each(wait_until_gone);
    s.run(&["wait"]).exits(0);
    assert_has(&s.last_result(), "may or may not have run");
    assert_eq!(s.read("calls"), "hang\n");
}

#[test]
fn a_server_gets_its_secrets_and_nothing_else_does() {
    let mut s =
        story([call("env"), call("die"), exec("env; cat $CHATCLI_HOME/mcp.json"), says("Done")]);
    let mut server = mcp_program();
    server["env"] =
        json!({"PASSED": "${PLAIN}", "SETTING": "b8Kd2Lq9Xw4Tz7Vm", "MODE": "${UNSET:-fast}"});
    configure(&s, json!({"test": server}));
    s.set("PLAIN", SECRET);
    s.set("OPENAI_API_KEY", "another-key-71c9d0");
    s.task(&["--yes"]).exits(0);
    let results = s.results();
    for part in
        [&*s.project().to_string_lossy(), "PASSED=${PLAIN}", "SETTING=${SETTING}", "MODE=fast"]
    {
        assert_has(&results[0], part);
    }
    assert_lacks(&results[0], "API_KEY");
    std::fs::remove_file(s.home().join("mcp.json")).unwrap();
    for secret in [SECRET, "b8Kd2Lq9Xw4Tz7Vm"] {
        assert_lacks(&results.concat(), secret);
        assert_not_on_disk(&s, secret);
    }
}

#[test]
fn a_key_among_the_arguments_is_hidden_and_a_setting_shows() {
    let mut s =
        story([call("env"), exec("echo $REGION; cat $CHATCLI_HOME/mcp.json"), says("Done")]);
    s.model.append([calls("mcp", json!({"server": "loud"})), says("Done")]);
    let mut server = mcp_program();
    server["env"] = json!({"OWNER": "ann@corp.example", "PLACE": "${REGION}"});
    let args = ["-c", r#"echo "$*" >&2"#, "sh", "--api-key", SECRET, "pg://a:my-own-key@db"];
    configure(&s, json!({"test": server, "loud": {"command": "sh", "args": args}}));
    s.set("REGION", "eu-west-1");
    s.task(&["--yes"]).exits(0);
    assert_has(&s.results()[0], "OWNER=ann@corp.example");
    assert_has(&s.results()[0], "PLACE=eu-west-1");
    assert_has(&s.results()[1], "eu-west-1");
    s.task(&["--yes"]).exits(0);
    let hidden = "--api-key ${api-key} pg://a:${PASSWORD}@db";
    assert_has(&s.last_result(), hidden);
    assert_has(&s.run(&["mcp", "list"]).exits(0).stdout, hidden);
    std::fs::remove_file(s.home().join("mcp.json")).unwrap();
    [SECRET, "my-own-key"].into_iter().for_each(|it| assert_not_on_disk(&s, it));
}

/// Its server `site` answers `whoami` with the `result` among the arguments.
fn with_site(site: &McpSite, script: impl IntoIterator<Item = Step>) -> Story {
    let (s, headers) = (story(script), json!({"Authorization": "Bearer 9081726354"}));
    configure(&s, json!({"site": {"url": site.url(), "headers": headers}}));
    s
}

#[test]
fn a_results_images_reach_the_model() {
    const SHOT: &str = "iVBORw0KGgoAAAANSUhEUgAAAAMAAAACCAYAAAAA";
    let content =
        [SHOT, "AAAA"].map(|it| json!({"type": "image", "mimeType": "image/png", "data": it}));
    let result = json!({"content": content, "structuredContent": {"content": content}});
    let call = json!({"server": "site", "tool": "whoami", "arguments": {"result": result}});
    let site = McpSite::start();
    let s = with_site(&site, [calls("mcp", call), says("Done")]);
    s.task(&["--yes"]).exits(0);
    assert_eq!(s.model.last_request().images(), [SHOT]);
    assert_has(&s.last_result(), "An image is left out: it is not a whole");
    assert_lacks(&s.last_result(), SHOT);
}

#[test]
fn a_call_goes_on_for_another_round_unless_that_has_a_question() {
    let form = json!({"message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}});
    let question = json!({"sure": {"method": "elicitation/create", "params": form}});
    let steps = [json!({}), question].map(|asked| {
        let result =
            json!({"resultType": "input_required", "inputRequests": asked, "requestState": "half"});
        calls("mcp", json!({"server": "site", "tool": "whoami", "arguments": {"result": result}}))
    });
    let site = McpSite::start();
    let s = with_site(&site, steps.into_iter().chain([says("Done")]));
    s.task(&["--yes"]).exits(0);
    assert_eq!(s.results()[0], "went on from half");
    assert_has(&s.results()[1], "does not support elicitation");
}

#[test]
fn matchers_see_a_result_with_its_secrets_and_wrong_arguments_end_a_poll() {
    let site = McpSite::start();
    for (text, is_error, outcome, shown) in [
        (r#"{"user": 9081726354, "done": true}"#, false, "matched", "${Authorization}"),
        ("MCP error -32602: Input validation error: no", true, "error", "The arguments of whoami"),
    ] {
        let result = json!({"content": [{"type": "text", "text": text}], "isError": is_error});
        let wait = poll(json!({
            "mode": "for_mcp", "server": "site", "tool": "whoami", "arguments": {"result": result},
            "success_when": "json:$.done=true", "deadline": "5s",
        }));
        let s = with_site(&site, [wait, says("Done")]);
        s.task(&["--yes"]).exits(0);
        s.assert_woke("for_mcp", outcome);
        assert_has(&s.last_result(), shown);
    }
}

#[test]
fn a_stop_ends_a_server_that_another_host_keeps_between_polls() {
    let s = with_server([for_mcp("count", "never")]);
    let task = s.start_task(ALLOW);
    let server = s.pid_in("starts");
    wait_until("a probe", || s.parked().first().is_some_and(|park| park["probes"] != 0));
    s.run(&["stop", "--all"]).exits(0);
    assert!(!is_running(server));
    drop(task.finish());
}

#[test]
fn each_remote_or_broken_entry_speaks_for_itself() {
    let site = McpSite::start();
    let with =
        |value| json!({"type": "http", "url": site.url(), "headers": {"Authorization": value}});
    let at = |path| json!({"url": format!("{}{path}", site.url()), "headers": {"Authorization": "signed in"}});
    let cases = [
        (with(format!("Bearer {SECRET}")), "Bearer ${Authorization}"),
        (at("/mcp"), "signed in"),
        (at("/old"), "signed in"),
        (json!({"url": format!("{}/open", site.url())}), "for a sign-in"),
        (at("/moved"), "redirects to another address"),
        (with("${ANTHROPIC_API_KEY}".into()), "a provider's key"),
        (with("${UNSET}".into()), "needs the variable UNSET"),
        (json!({"url": site.url()}), "OAuth"),
        (json!({"type": "sse", "url": site.url()}), "HTTP+SSE"),
        (json!({"command": "no-such-program"}), "`no-such-program` cannot be started"),
        (json!({"command": ["a"]}), "`command` must be a string"),
    ];
    let steps = (0..cases.len())
        .map(|n| calls("mcp", json!({"server": format!("s{n}"), "tool": "whoami"})));
    let s = story(steps.chain([says("Done")]));
    configure(
        &s,
        cases.iter().enumerate().map(|(n, it)| (format!("s{n}"), it.0.clone())).collect(),
    );
    s.task(&["--yes"]).exits(0);
    let report = s.run(&["doctor"]).exits(1).stdout;
    for (n, (_, message)) in cases.iter().enumerate() {
        assert_has(&s.results()[n], message);
        let works = format!("s{n}: 1 tool");
        assert!(report.contains(if n > 3 { *message } else { &works }), "{report}");
    }
}

#[test]
fn a_projects_servers_need_trust_for_the_file_as_it_is() {
    let s = story([]);
    let runs = || {
        s.model.append([call("count"), says("Done")]);
        let warned = s.task(&["--yes"]).exits(0).stderr.contains("chatcli trust");
        assert_eq!(s.last_result().contains("chatcli trust"), warned);
        s.last_result().contains("call 1")
    };
    let file = json!({"mcpServers": {"test": mcp_program()}}).to_string();
    s.write(".mcp.json", &file);
    // What the project calls a secret is still shown to the user who is to trust it.
    s.write(".env", "A_TOKEN=src/mcp.sh");
    drop(s.run(&["doctor"]));
    assert!(!runs() && !s.exists("starts"));
    let script = &mcp_program()["args"][0];
    let offer = format!("the MCP server test, from .mcp.json: sh {}", text(script));
    assert_has(&s.run(&["trust"]).exits(0).stdout, &offer);
    assert!(runs());
    s.run(&["mcp", "add", "--project", "own", "--", "true"]).exits(0);
    assert!(runs());
    s.write(".mcp.json", file.replace(r#""sh""#, r#""bash""#));
    s.run(&["mcp", "add", "--project", "own", "--", "true"]).exits(0);
    assert!(!runs());
    s.run(&["trust"]).exits(0);
    s.run(&["trust", "--revoke"]).exits(0);
    assert!(!runs());
}

#[test]
fn servers_are_added_listed_and_removed() {
    let s = story([]);
    let file = s.home().join("mcp.json");
    s.run(&["mcp", "add", "a", "-e", "B=c=d", "--", "run", "--fast"]).exits(0);
    s.run(&["mcp", "add", "web", "http://127.0.0.1:1/mcp", "-H", "X-Key: ${KEY}"]).exits(0);
    s.run(&["mcp", "add", "a", "other"]).exits(1);
    let saved: Value = serde_json::from_str(&s.read(&file)).unwrap();
    assert_eq!(
        saved["mcpServers"]["a"],
        json!({"command": "run", "args": ["--fast"], "env": {"B": "c=d"}})
    );
    assert_eq!(saved["mcpServers"]["web"]["headers"], json!({"X-Key": "${KEY}"}));
    assert_has(&s.run(&["mcp", "list"]).exits(0).stdout, "run --fast");
    s.run(&["mcp", "remove", "a"]).exits(0);
    s.run(&["mcp", "remove", "a"]).exits(1);
    s.write(&file, "{ broken");
    assert_has(&s.run(&["mcp", "add", "a", "run"]).exits(1).stderr, "line 1");
    assert_eq!(s.read(&file), "{ broken");
}

#[test]
fn a_poll_goes_on_across_hosts_until_its_matcher_holds() {
    let s = with_server([for_mcp("count", "json:$.calls>=3"), says("Done")]);
    s.park(ALLOW);
    s.probe().exits(75);
    s.probe().exits(75);
    s.probe().exits(0);
    s.assert_woke("for_mcp", "matched");
    assert_eq!(s.read("calls").lines().count(), 3);
}

#[test]
fn a_poll_outlasts_a_crash_but_not_a_wrong_call_or_a_deny_rule() {
    let s = with_server([for_mcp("echo", ""), for_mcp("die", ""), says("Done")]);
    s.park(ALLOW);
    s.probe().exits(75);
    assert_has(&s.last_result(), "`text` is missing");
    s.probe().exits(75);
    s.edit_rules("deny", "@mcp test");
    s.probe().exits(0);
    s.assert_woke("for_mcp", "error");
    assert_has(&s.read("calls"), "die\n");
}

#[test]
fn a_snapshot_carries_the_poll() {
    let first = with_server([for_mcp("count", "never")]);
    let token = first.park(ALLOW);
    let second = with_server([says("Done")]);
    second.write("park.json", first.read(first.home().join(format!("parked/{token}.json"))));
    second.run(&["resume", "--file", "park.json"]).exits(0);
    second.assert_woke("for_mcp", "manual");
    assert!(!second.exists("starts"));
}
