//! `chatcli mcp serve`: other agents borrow our waits.

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::story::*;

const NOTIFY: &str = "CHATCLI_NOTIFY_CMD";

fn nap() -> Value {
    json!({"mode": "delay", "duration": "1h"})
}

#[track_caller]
fn start(client: &mut Borrower, arguments: Value) -> String {
    let started = client.call("wait_start", arguments);
    assert_eq!(started["status"], "waiting", "{started}");
    text(&started["token"]).to_owned()
}

#[track_caller]
fn result(client: &mut Borrower, token: &str) -> Value {
    client.call("wait_result", json!({"token": token}))
}

fn kill_group(client: Borrower) {
    let group = Pid::from_raw(client.server.id() as i32).expect("a process has an id");
    kill_process_group(group, Signal::KILL).expect("the server runs");
}

fn reboot(sandbox: &Sandbox) {
    let kill_all = || sandbox.residents().filter(|&it| kill_process(it, Signal::KILL).is_ok());
    wait_until("every process to die", || kill_all().count() == 0);
}

fn notices(sandbox: &Sandbox, count: usize) -> Vec<Value> {
    let is_in = || sandbox.exists("notices") && sandbox.read("notices").lines().count() >= count;
    wait_until("the notices", is_in);
    sandbox
        .read("notices")
        .lines()
        .map(|line| serde_json::from_str(line).expect("a notice is JSON"))
        .collect()
}

#[test]
fn a_wait_needs_no_model_and_outlives_its_server() {
    let mut s = Sandbox::without_model(env!("CARGO_BIN_EXE_chatcli"));
    s.set("CHATCLI_AUTOSAVE", "off");
    s.write(s.home().join(".env"), format!("{NOTIFY}='cat >> notices'\n"));
    let mut client = Borrower::new(&s);
    client.meta["threadId"] = json!("thread-7");
    let cmd = "until test -e go; do sleep 0.05; done; echo built $((6*7))";
    let token = start(&mut client, json!({"mode": "for_exit", "cmd": cmd}));
    let early = client.call("wait_result", json!({"token": token, "timeout": 0}));
    assert_eq!((text(&early["status"]), &early["report"]), ("waiting", &Value::Null));
    kill_group(client);

    assert_has(&s.run(&["parked"]).exits(0).stdout, "served to another agent");
    s.write("go", "");
    let notice = &notices(&s, 1)[0];
    assert_eq!(
        ["type", "token", "outcome", "client", "thread"].map(|field| text(&notice[field])),
        ["wait_ended", &token, "exited", "other-agent", "thread-7"]
    );
    let ended = result(&mut Borrower::new(&s), &token);
    assert_eq!((text(&ended["status"]), text(&ended["outcome"])), ("ended", "exited"));
    assert_has(text(&ended["report"]), "built 42");
    assert_lacks(text(&ended["report"]), "exec runs");
    assert_has(&s.run(&["wait", &token]).exits(0).stdout, "built 42");
    wait_until("every process to end", || s.residents().next().is_none());
    assert_eq!(notices(&s, 1).len(), 1);
}

#[test]
fn a_client_of_the_older_revision_shakes_hands_first() {
    let s = story([]);
    let mut client = Borrower::new(&s);
    client.meta = json!({});
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {},
        "clientInfo": {"name": "older", "version": "1"}});
    assert_eq!(client.request("initialize", hello)["result"]["protocolVersion"], "2025-11-25");
    client.server.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    let tools = client.request("tools/list", json!({}))["result"]["tools"].take();
    let names: Vec<_> = tools.as_array().unwrap().iter().map(|it| text(&it["name"])).collect();
    assert_eq!(names, ["wait_start", "wait_result", "wait_cancel", "wait_list"]);
    let token = start(&mut client, json!({"mode": "delay", "duration": "1s"}));
    assert_eq!(result(&mut client, &token)["outcome"], "elapsed");
    assert_has(&s.run(&["log", &token]).exits(0).stdout, "older asked for a wait");
    assert_eq!(s.run_with_input(&["mcp", "serve"], "").exits(0).stdout, "");
}

#[test]
fn a_task_survives_its_server_and_its_host() {
    let s = story([]);
    let mut client = Borrower::new(&s).with_tasks();
    let server = client.request("server/discover", json!({}))["result"].take();
    assert!(server["capabilities"]["extensions"]["io.modelcontextprotocol/tasks"].is_object());
    let [timer, other] = [(); 2].map(|()| {
        let call = json!({"name": "wait_start", "arguments": nap()});
        let task = client.request("tools/call", call)["result"].take();
        assert_eq!((text(&task["resultType"]), text(&task["status"])), ("task", "working"));
        json!({"taskId": task["taskId"]})
    });
    drop(client);
    reboot(&s);
    s.sql(&format!("UPDATE parks SET due_at = 0 WHERE token = '{}'", text(&timer["taskId"])));

    let mut client = Borrower::new(&s).with_tasks();
    let mut get = |task: &Value| client.request("tasks/get", task.clone())["result"].take();
    wait_until("the task to complete", || get(&timer)["status"] == "completed");
    assert_eq!(get(&timer)["result"]["structuredContent"]["outcome"], "elapsed");
    assert_eq!(get(&other)["status"], "working");
    client.request("tasks/cancel", other.clone());
    assert_eq!(client.request("tasks/get", other)["result"]["status"], "cancelled");
    assert_eq!(client.request("tasks/get", json!({"taskId": "x"}))["error"]["code"], -32602);
}

#[test]
fn the_user_ends_it_like_any_other_and_no_model_is_asked() {
    let mut s = story([]);
    s.set(NOTIFY, "cat >> notices");
    let mut client = Borrower::new(&s);
    let [resumed, cancelled, stopped, own] = [(); 4].map(|()| start(&mut client, nap()));
    let signalled = start(&mut client, json!({"mode": "for_signal", "name": "ready"}));
    assert_eq!(s.parked().len(), 5);
    assert!(!s.exists(s.home().join("parked")), "a snapshot could be resumed with a model");

    let go_on = format!("--continue={resumed}");
    for words in [&["tell", &resumed, "hello"][..], &["session", "fork", &resumed, "copy"]] {
        assert_has(&s.run(words).exits(1).stderr, "another agent's wait");
    }
    assert_has(&s.run(&[&go_on, "-p", "hello"]).exits(1).stderr, "another agent's wait");
    assert_has(&s.run(&["wait"]).exits(0).stderr, "nothing to wait for");

    s.run(&["resume", &resumed, "-m", "go ahead"]).exits(0);
    s.run(&["cancel-park", &cancelled]).exits(0);
    s.run(&["stop", &stopped]).exits(0);
    s.run(&["signal", "ready", "--data", "build 7"]).exits(0);
    assert_eq!(client.call("wait_cancel", json!({"token": own}))["outcome"], "cancelled");
    for (token, outcome, words) in [
        (&resumed, "manual", "go ahead"),
        (&cancelled, "cancelled", "cancelled"),
        (&stopped, "cancelled", "cancelled"),
        (&signalled, "signalled", "build 7"),
    ] {
        let ended = result(&mut client, token);
        assert_eq!(ended["outcome"], outcome);
        assert_has(text(&ended["report"]), words);
    }
    drop(client);
    wait_until("every process to end", || s.residents().next().is_none());
    for token in [resumed, cancelled, own, signalled] {
        assert_eq!(notices(&s, 4).iter().filter(|it| it["token"] == token).count(), 1);
    }
    assert_has(&s.run(&["status"]).exits(0).stdout, "nothing is unfinished");
    assert_eq!(s.model.request_count(), 0);
}

#[test]
fn what_deny_and_ask_rules_cover_is_refused() {
    let s = story([]);
    let rules = json!({"rules": [
        {"action": "deny", "pattern": "@coder exec mkdir"},
        {"action": "ask", "pattern": "@coder exec touch"},
        {"action": "ask", "pattern": "@coder read --file private"},
        {"action": "allow", "pattern": "@coder exec touch allowed"},
    ]});
    s.write(s.home().join("coder_policy.json"), rules.to_string());
    s.write("private", "words");
    let mut client = Borrower::new(&s);
    for cmd in ["mkdir x", "touch x", "make; touch x", "eval \"touch x $A\"", "make; cat private"] {
        for mode in ["for_cmd", "for_exit"] {
            let refusal = client.call("wait_start", json!({"mode": mode, "cmd": cmd}));
            assert_has(&refusal["error"].to_string(), "the rule `@coder");
        }
    }
    assert_eq!(s.sql("UPDATE conversations SET unseen = 0"), 0, "a refusal left something");
    let token = start(&mut client, json!({"mode": "for_cmd", "cmd": "touch allowed"}));
    assert_eq!(result(&mut client, &token)["outcome"], "matched");
    assert!(s.exists("allowed") && !s.exists("x"));
}

#[test]
fn the_tools_see_served_waits_only() {
    let s = story([delay("1h")]);
    let (ours, mut client) = (s.park(&[]), Borrower::new(&s));
    let served = start(&mut client, nap());
    for tool in ["wait_result", "wait_cancel"] {
        for token in [&ours, &ours[..8], ""] {
            let refusal = client.call(tool, json!({"token": token}));
            assert_has(text(&refusal["error"]), "no wait has the token");
        }
    }
    let refusal = client.call("wait_start", json!({"mode": "cancel", "token": ours}));
    assert_has(text(&refusal["error"]), "wait_cancel");
    let list = client.call("wait_list", json!({}));
    assert_eq!(list["waits"].as_array().unwrap().len(), 1);
    assert_eq!(list["waits"][0]["token"], served);
    assert_eq!(s.parked().len(), 2);
    assert_has(&s.run(&["log"]).exits(0).stdout, TASK);
}

#[test]
fn results_hold_no_secrets() {
    let (mut s, secret) = (story([]), "tok-9f8e7d6c5b4a39281706");
    s.set("DEPLOY_TOKEN", secret);
    let mut client = Borrower::new(&s);
    let token = start(&mut client, json!({"mode": "for_exit", "cmd": "echo got $DEPLOY_TOKEN"}));
    let ended = result(&mut client, &token).to_string();
    assert_has(&ended, "exit code: 0");
    assert_lacks(&ended, secret);
    assert_not_on_disk(&s, secret);
    let token = start(&mut client, nap());
    s.run(&["resume", &token, "-m", secret]).exits(0);
    assert_lacks(&result(&mut client, &token).to_string(), secret);
}

#[test]
fn a_host_that_lacks_the_client_s_secrets_says_so() {
    let mut s = story([]);
    s.set("DEPLOY_TOKEN", "tok-9f8e7d6c5b4a39281706");
    let check = json!({"mode": "for_cmd", "cmd": "test -z \"$DEPLOY_TOKEN\""});
    let token = start(&mut Borrower::new(&s), check);
    reboot(&s);
    s.unset("DEPLOY_TOKEN");
    s.sql("UPDATE parks SET due_at = 0");
    let ended = result(&mut Borrower::new(&s), &token);
    assert_has(text(&ended["report"]), "ran without DEPLOY_TOKEN");
}

#[test]
fn it_polls_another_server_s_tool_unless_a_rule_covers_that() {
    let (mut s, mut server, secret) = (story([]), mcp_program(), "Zq7Lm2Xv9Rt4Kp8Wn3Hs");
    s.set("DESK", secret);
    server["env"] = json!({"DESK": "${DESK}"});
    s.write(s.home().join("mcp.json"), json!({"mcpServers": {"test": server}}).to_string());
    s.edit_rules("deny", "@mcp test echo");
    let mut client = Borrower::new(&s);
    let poll_of = |tool| json!({"mode": "for_mcp", "server": "test", "tool": tool, "success_when": "json:$.calls>=1"});
    assert_has(text(&client.call("wait_start", poll_of("echo"))["error"]), "@mcp test echo");
    let token = start(&mut client, poll_of("count"));
    assert_eq!(result(&mut client, &token)["outcome"], "matched");
    assert_eq!(s.read("calls"), "count\n");
    assert_not_on_disk(&s, secret);
    wait_until_gone(s.pid_in("starts"));
}

#[test]
fn bad_arguments_get_the_way_out() {
    let s = story([]);
    let mut client = Borrower::new(&s);
    for (tool, arguments, words) in [
        ("wait_start", json!({}), "Call wait_start again"),
        ("wait_start", json!({"mode": "delay", "duration": "15d"}), "at most 14 days"),
        ("wait_start", json!({"mode": "for_mcp", "server": "a", "tool": "b"}), "no MCP server"),
        ("wait_result", json!({"token": 7}), "give `token`"),
        ("wait_result", json!({"token": "a", "timeout": -1}), "such as 30s"),
    ] {
        assert_has(text(&client.call(tool, arguments)["error"]), words);
    }
    assert_eq!(client.request("tools/call", json!({"name": "exec"}))["error"]["code"], -32602);
}
