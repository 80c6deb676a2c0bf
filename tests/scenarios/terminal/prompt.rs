//! Editing, pasting, history and completion.

use super::*;

const UP: &str = "\x1b[A";
const LEFT: &str = "\x1b[D";

#[test]
fn the_first_prompt_needs_no_network() {
    let provider = Site::new(500, "");
    let mut s = story([]);
    s.set("ANTHROPIC_BASE_URL", provider.url());
    leave(open(&s, &[]));
    assert!(provider.hits().is_empty());
}

#[test]
fn a_paste_of_several_lines_is_one_prompt() {
    for term in ["xterm", "dumb"] {
        let mut s = story([says("Heard")]);
        s.set("TERM", term);
        let t = open(&s, &[]);
        t.paste("one\n/exit\nthree");
        t.wait_for_ending("three");
        enter(&t, "", "Heard");
        assert_has(&s.model.last_request().last_user_text(), "one\n/exit\nthree");
    }
}

#[test]
fn a_paste_that_the_terminal_does_not_mark_is_one_prompt_too() {
    let long: String = (0..900).map(|line| format!("line {line} of a long log\n")).collect();
    let pastes = [
        ("one\n/exit\n", "\r"),
        ("one\ntwo\n", "\r\n"),
        ("if x:\n\n\treturn\n", "\n"),
        (&long[..], "\r"),
    ];
    for (lines, line_break) in pastes {
        let s = story([says("Heard")]);
        let t = open(&s, &[]);
        t.send(&format!("{lines}last").replace('\n', line_break));
        t.wait_for_ending("last");
        enter(&t, "", "Heard");
        assert_has(&s.model.last_request().last_user_text(), &format!("{lines}last"));
        assert_eq!(s.model.request_count(), 1);
    }
}

#[test]
fn alt_enter_and_a_backslash_add_a_line() {
    let s = story([says("Heard")]);
    enter(&open(&s, &[]), "one\x1b\rtwo\\\rthree", "Heard");
    assert_has(&s.model.last_request().last_user_text(), "one\ntwo\nthree");
}

#[test]
fn wide_characters_survive_editing_and_a_resize() {
    let s = story([says("Heard")]);
    let t = open(&s, &[]);
    t.send("日本語🎉é");
    t.wait_for_ending("🎉é");
    t.resize(50, 60);
    t.send(&format!("{LEFT}\x7f👍"));
    t.wait_for_ending(&format!("\n{CHAT} 日本語👍é"));
    enter(&t, "", "Heard");
    assert_eq!(t.screen().matches("日本語").count(), 1);
    assert_has(&s.model.last_request().last_user_text(), "日本語👍é");
}

#[test]
fn history_outlives_the_process_and_can_be_searched() {
    let s = story([says("First"), says("Second")]);
    let t = open(&s, &[]);
    enter(&t, "about apples", "First");
    enter(&t, "about\x1b\rpears", "Second");
    leave(t);

    let t = open(&s, &[]);
    t.send(UP);
    t.wait_for_ending("about\n… pears");
    t.send(CTRL_C);
    t.wait_for_ending(CHAT);
    t.send("\x12appl");
    t.wait_for_ending("(search: appl)> about apples");
}

#[test]
fn the_history_file_drops_its_oldest_lines_at_the_limit() {
    let mut s = story([says("Heard")]);
    s.set("HISTORY_FILE", "typed");
    s.set("HISTORY_MAX_SIZE", "1KB");
    s.write("typed", format!("oldest\n{}", "earlier\n".repeat(127)));
    enter(&open(&s, &[]), "the newest", "Heard");
    let kept = s.read("typed");
    assert!(kept.len() <= 1024 && kept.starts_with("earlier\n"), "{kept}");
    assert!(kept.ends_with("earlier\nthe newest\n"), "{kept}");
}

#[test]
fn tab_completes_commands_tokens_models_and_paths() {
    let s = story([delay("1h")]);
    s.write("source/main.rs", "");
    let t = open(&s, &[]);
    enter(&t, "/coder Wait", "  parked ");
    enter(&t, "/model", "switch with");
    for (begun, whole) in [
        ("/canc", "/cancel-park"),
        ("/config sec", "/config security"),
        ("/resume ", &format!("/resume {}", last_token(&t))),
        ("/model mo", "/model mock-model"),
        ("/provider anth", "/provider anthropic"),
        ("read @source/m", "read @source/main.rs"),
    ] {
        t.send(&format!("{begun}\t"));
        t.wait_for_ending(&format!("{CODER} {whole}"));
        t.send(CTRL_C);
        t.wait_for_ending(CODER);
    }
}

#[test]
fn tab_completes_the_token_of_a_foreign_park() {
    let (elsewhere, s) = (story([delay("1h")]), story([]));
    let token = elsewhere.park(&[]);
    let file = format!("parked/{token}.json");
    s.write(s.home().join(&file), elsewhere.read(elsewhere.home().join(&file)));
    let t = open(&s, &[]);
    t.send("/resume \t");
    t.wait_for_ending(&format!("{CHAT} /resume {}", &token[..8]));
}

#[test]
fn an_at_sign_attaches_a_file_and_is_otherwise_a_word() {
    let s = story([says("Heard")]);
    s.write("notes.txt", "buy milk");
    let t = open(&s, &[]);
    enter(&t, "Send @notes.txt to @team", "Heard");
    assert_has(&t.screen(), "attached notes.txt\n");
    assert_has(&s.model.last_request().last_user_text(), "buy milk");
}
