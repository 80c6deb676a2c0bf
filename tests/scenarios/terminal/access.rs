//! `/access`, and `project` as an answer.

use super::*;

fn write(path: &str) -> Step {
    calls("write", json!({"path": path, "content": "text\n"}))
}

#[test]
fn access_shows_the_level_and_changes_it_for_the_next_prompts() {
    let s = story([write("one"), says("Planned"), write("two"), says("Written")]);
    let t = open(&s, &[]);
    enter(&t, "/access", "* ask ");
    enter(&t, "/access all", "possible values: read, ask, project");
    enter(&t, "/access read", "(read) mock-model>");
    enter(&t, "/coder Plan", "Planned");
    enter(&t, "/access project", "(project) mock-model coder>");
    enter(&t, "Do it", "Written");
    assert!(!s.exists("one") && s.exists("two"));
}

#[test]
fn piped_input_can_narrow_access_but_not_widen_it() {
    let s = story([]);
    let run = s.run_with_input(&[], "/access read\n/access ask\n/access\n").exits(2);
    assert_has(&run.stderr, "--access ask");
    assert_has(&run.stdout, "* read ");
}

#[test]
fn project_as_an_answer_holds_for_that_conversation_until_a_level_is_named() {
    let steps = [write("one"), write("two"), says("First"), write("three"), says("Second")];
    let more = [write("other"), write("four"), says("Third"), write("five"), write("six")];
    let s = story(steps.into_iter().chain(more));
    let t = open(&s, &[]);
    t.send_line("/coder Go");
    t.wait_for_ending(&format!("p (project), n, {QUESTION}"));
    enter(&t, "p", "First");
    t.wait_for_ending(&format!("(project) {CODER}"));
    enter(&t, "More", "Second");
    enter(&t, "/clear", "new conversation");
    let id = t.screen().split_once("/session open ").unwrap().1[..8].to_owned();
    t.send_line("Elsewhere");
    t.wait_for_ending(QUESTION);
    t.send(CTRL_C);
    t.wait_for_ending(CODER);
    leave(t);

    let continued = format!("--continue={id}");
    s.run(&[&continued, "-p", "Again"]).exits(0);
    let t = Terminal::open(&s, &[&continued], 50, 100);
    t.wait_for_ending(&format!("(project) {CODER}"));
    enter(&t, "/access ask", "from the next prompt on");
    for prompt in ["Five", "Six"] {
        t.send_line(prompt);
        t.wait_for_ending(QUESTION);
        t.send(CTRL_C);
        t.wait_for_ending(&format!("\n{CODER}"));
    }
    assert!(["one", "two", "three", "four"].iter().all(|path| s.exists(path)));
    assert!(!["other", "five", "six"].iter().any(|path| s.exists(path)));
}

#[test]
fn project_is_not_offered_for_a_call_that_it_would_not_allow() {
    let s = story([write("../outside"), says("Heard")]);
    let t = open(&s, &[]);
    t.send_line("/coder Go");
    t.wait_for_ending(QUESTION);
    assert_lacks(&t.screen(), "p (project)");
    enter(&t, "p", "Heard");
    t.wait_for_ending(&format!("\n{CODER}"));
    assert!(!s.exists("../outside"));
}
