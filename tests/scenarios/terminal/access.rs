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
