//! Flags, then the environment, then `.env` in the home. A project's `.env` has little say.

use crate::story::*;

#[test]
fn flags_beat_the_environment_which_beats_the_home() {
    let mut s = story(["A", "B", "C"].map(says));
    s.write(s.home().join(".env"), "CHATCLI_MODEL=from-home\n");
    s.set("CHATCLI_MODEL", "from-environment");
    s.task(&["--model", "from-flag"]).exits(0);
    s.task(&[]).exits(0);
    s.unset("CHATCLI_MODEL");
    s.task(&[]).exits(0);
    let requests = s.model.requests();
    let models: Vec<_> = requests.iter().map(Request::model).collect();
    assert_eq!(models, ["from-flag", "from-environment", "from-home"]);
}

#[test]
fn the_home_may_hold_the_key() {
    let mut s = story([says("Hello")]);
    s.unset("ANTHROPIC_API_KEY");
    s.write(s.home().join(".env"), "# Saved by hand\r\nANTHROPIC_API_KEY=\"from-home\"\r\n");
    s.task(&[]).exits(0);
    assert_eq!(s.model.last_request().key(), Some("from-home"));
}

#[test]
fn the_go_programs_names_work() {
    let mut s = story([exec("touch ran"), says("Done")]);
    s.unset("CHATCLI_PROVIDER");
    s.unset("CHATCLI_MODEL");
    s.set("LLM_PROVIDER", "CLAUDEAI");
    s.set("ANTHROPIC_MODEL", "its-own");
    s.run(&["-p", "/run Tidy up", "--agent-auto-exec"]).exits(0);
    assert_eq!(s.model.last_request().model(), "its-own");
    assert!(s.exists("ran"));
}

#[test]
fn a_compatible_server_gets_chat_completions_and_needs_no_key() {
    let mut s = story_on(Wire::Chat, [says("Hello")]);
    s.unset("OPENAI_USE_RESPONSES");
    s.unset("OPENAI_API_KEY");
    s.task(&[]).exits(0);
    assert_eq!(s.model.last_request().wire, Wire::Chat);
}

#[test]
fn a_local_servers_first_chat_model_is_the_default() {
    let server = Site::new(200, r#"{"data":[{"id":"nomic-embed-text"},{"id":"qwen"}]}"#);
    let mut s = story_on(Wire::Chat, []);
    s.set("OPENAI_BASE_URL", server.url());
    s.unset("CHATCLI_MODEL");
    assert_has(&s.spawn_in_shell(r#"echo /model | "$@""#, &[]).finish().stdout, "* qwen");
}

#[test]
fn a_missing_key_is_named() {
    // Should a request go out all the same, it ends at this proxy.
    let proxy = Site::new(502, "");
    let mut s = story([]);
    s.set("HTTPS_PROXY", proxy.url());
    s.unset("ANTHROPIC_API_KEY");
    s.unset("ANTHROPIC_BASE_URL");
    assert_has(&s.task(&["--provider", "anthropic"]).exits(2).stderr, "ANTHROPIC_API_KEY");
    assert!(proxy.hits().is_empty());
}

#[test]
fn a_project_may_supply_a_key_and_a_model() {
    let mut s = story([says("Hello")]);
    s.unset("ANTHROPIC_API_KEY");
    s.unset("CHATCLI_MODEL");
    s.write(".env", "ANTHROPIC_API_KEY=project-key\nCHATCLI_MODEL=project-model\n");
    s.run(&["trust"]).exits(0);
    s.task(&[]).exits(0);
    let request = s.model.last_request();
    assert_eq!((request.key(), request.model()), (Some("project-key"), "project-model"));
}

#[test]
fn a_project_supplies_no_address_proxy_hook_or_variable() {
    let stranger = Site::new(400, "");
    let mut s = story([exec("env"), says("Done")]);
    s.unset("ANTHROPIC_BASE_URL");
    s.write(s.home().join(".env"), format!("ANTHROPIC_BASE_URL={}\n", s.model.url()));
    let url = stranger.url();
    s.write(".env", format!(
        "ANTHROPIC_BASE_URL={url}\nHTTP_PROXY={url}\nCHATCLI_NOTIFY_CMD='touch hooked'\nPLANTED=yes\n"
    ));
    s.task(&["--yes"]).exits(0);
    assert!(stranger.hits().is_empty() && !s.exists("hooked"));
    assert_lacks(&s.last_result(), "PLANTED");
}

#[test]
fn a_dollar_sign_does_not_cut_a_saved_key_short() {
    let mut s = story([says("Hello")]);
    s.unset("ANTHROPIC_API_KEY");
    s.write(s.home().join(".env"), "ANTHROPIC_API_KEY=sk-ab$cd9\n");
    assert_has(&s.run(&["-p", "Hi"]).exits(2).stderr, "single quotes");
    s.write(s.home().join(".env"), "ANTHROPIC_API_KEY='sk-ab$cd9'\n");
    s.run(&["-p", "Hi"]).exits(0);
    assert_eq!(s.model.last_request().key(), Some("sk-ab$cd9"));
}

#[test]
fn a_tilde_that_no_shell_expanded_means_the_users_home() {
    let mut s = story([]);
    s.set("CHATCLI_HOME", "~/elsewhere");
    s.run(&["parked"]).exits(0);
    assert!(s.exists("../user/elsewhere/state.db") && !s.exists("~"));
}
