//! Slash commands.

use super::*;

#[test]
fn a_mistyped_command_is_explained_and_not_sent() {
    let s = story([]);
    let t = open(&s, &[]);
    enter(&t, "/parkd", "did you mean /parked?");
    enter(&t, "/resume", "Usage: /resume <TOKEN>");
    enter(&t, "/resume abcd", "hint: `/parked` lists the open parks");
    enter(&t, "/help", "/cancel-park TOKEN");
    assert_eq!(s.model.request_count(), 0);
}

#[test]
fn a_mode_stays_until_the_next_is_named() {
    let s = story([says("First"), says("Second"), says("Third")]);
    let t = open(&s, &[]);
    enter(&t, "/run Look", "First");
    t.wait_for_ending("mock-model agent>");
    enter(&t, "/etc/hosts is wrong", "Second");
    assert!(s.model.last_request().may_call_tools());
    enter(&t, "/chat Thanks", "Third");
    assert!(!s.model.last_request().may_call_tools());
    enter(&t, "/usage", "this conversation: ");
}

#[test]
fn the_model_and_the_provider_switch_at_once_and_are_saved() {
    let mut s = story([says("Heard")]);
    s.switch_to(Wire::Chat);
    s.unset("CHATCLI_PROVIDER");
    s.unset("CHATCLI_MODEL");
    s.set("ANTHROPIC_MODEL", MODEL);
    let t = open(&s, &[]);
    enter(&t, "/provider openai", "from openai");
    enter(&t, "/model larger", "now using larger");
    enter(&t, "Hello", "Heard");
    let request = s.model.last_request();
    assert_eq!((request.wire, request.model()), (Wire::Chat, "larger"));
    leave(t);

    Terminal::open(&s, &[], 50, 100).wait_for_ending("larger>");
}

#[test]
fn a_variable_that_will_override_the_saved_model_is_named() {
    let s = story([]);
    enter(&open(&s, &[]), "/model larger", "CHATCLI_MODEL is set and will decide");
}

#[test]
fn ctrl_c_stops_a_listing_that_hangs() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut s = story([]);
    s.set("ANTHROPIC_BASE_URL", format!("http://{}", silent.local_addr().unwrap()));
    let t = open(&s, &[]);
    t.send_line("/model");
    t.wait_for("asking the provider");
    t.send(CTRL_C);
    t.wait_for_ending(&format!("/model\n{CHAT}"));
}
