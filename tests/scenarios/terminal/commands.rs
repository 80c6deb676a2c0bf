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
fn a_hint_names_a_slash_command_only_if_that_would_work() {
    let s = story([delay("1h")]);
    let owner = s.start_task(&["--output", "json"]);
    let token = owner.wait_for_event("parked")["token"].clone();
    let t = open(&s, &[]);
    let id = text(&s.parked()[0]["conversation"]).to_owned();
    enter(&t, &format!("/session open {}", text(&token)), &format!("`chatcli wait {id}`"));
    assert_has(&t.screen().replace('\n', ""), &format!("`chatcli session fork {id} NAME`"));
}

#[test]
fn the_news_at_the_start_quotes_a_task_as_it_was_written() {
    let s = story([exec("touch ran")]);
    s.run(&["-p", "/coder Explain --provider and `chatcli parked`"]).exits(77);
    let news = open(&s, &[]).screen();
    assert_has(&news, "Explain --provider and `chatcli parked`");
    assert_has(&news, "answer with `/approve ");
}

#[test]
fn a_table_wider_than_the_window_is_folded_between_words() {
    let note = "waiting for the nightly build of the release branch to come out green";
    let s = story([calls("park", json!({"mode": "delay", "duration": "1h", "note": note}))]);
    let token = s.park(&[]);
    let mut t = Terminal::open(&s, &["jobs"], 24, 60);
    t.finish();
    let screen = t.screen();
    assert!(screen.lines().all(|row| row.chars().count() <= 60), "{screen}");
    let words: Vec<_> = screen.split_whitespace().collect();
    assert_has(&words.join(" "), note);
    let rows: Vec<_> =
        screen.lines().filter(|row| row.starts_with(char::is_alphanumeric)).collect();
    assert_eq!(rows.len(), 2, "{screen}");
    assert_eq!(rows[0].find("TOKEN"), rows[1].find(&token[..8]));
    assert_eq!(s.run(&["jobs"]).exits(0).stdout.lines().count(), 2);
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
