//! The tools on files as people really have them, and on calls as models really write them.

use crate::story::*;

fn read(path: &str) -> Step {
    calls("read", json!({ "path": path }))
}

fn write(path: &str, content: &str) -> Step {
    calls("write", json!({"path": path, "content": content}))
}

#[test]
fn a_call_with_an_unknown_argument_does_nothing() {
    let s = story([
        calls("write", json!({"path": "log.txt", "content": "new\n", "mode": "append"})),
        calls("exec", json!({"cmd": "touch made", "workdir": "web"})),
        calls("park", json!({"mode": "for_exit", "cmd": "touch made", "cwd": "web"})),
        says("Oops"),
    ]);
    s.write("log.txt", "old\n");
    s.task(&["--yes"]).exits(0);
    assert_has(&s.results()[0], "no `mode`; its arguments are path, content");
    assert_has(&s.results()[1], "no `workdir`");
    assert_has(&s.results()[2], "no `cwd`");
    assert_eq!(s.read("log.txt"), "old\n");
    assert!(!s.exists("made"));
}

#[test]
fn a_tilde_is_the_users_home_to_the_tools_and_the_rules() {
    let s = story([
        write("~/notes/x.txt", "hi\n"),
        calls("edit", json!({"path": "$HOME/notes/x.txt", "old": "hi", "new": "ho"})),
        calls("search", json!({"pattern": "ho", "path": "~"})),
        read("${HOME}/notes/x.txt"),
        write("~/kept/x.txt", "hi\n"),
        write("~ann/x.txt", "hi\n"),
        write("$TMPDIR/x.txt", "hi\n"),
        says("Done"),
    ]);
    s.edit_rules("deny", &format!("@coder write --file {}", s.path("../user/kept").display()));
    s.task(&["--yes"]).exits(0);
    assert_eq!(s.read("../user/notes/x.txt"), "ho\n");
    let expected = ["x.txt:1:ho", "1\tho", "denied", "full path", "full path"];
    s.results()[2..].iter().zip(expected).for_each(|(result, part)| assert_has(result, part));
    assert!(!s.exists("~") && !s.exists("~ann") && !s.exists("$TMPDIR"));
}

#[test]
fn a_name_that_looks_the_same_is_found() {
    for (real, typed) in [
        ("Screenshot at 9.41.07\u{202f}AM.txt", "Screenshot at 9.41.07 AM.txt"),
        ("cafe\u{301}/Ann’s\u{a0}menu", "café/Ann's menu"),
        ("a b", "a\u{a0}b"),
    ] {
        let s = story([read(typed), write(typed, "new\n"), says("Done")]);
        s.write(real, "old\n");
        s.task(&["--yes"]).exits(0);
        assert_has(&s.results()[0], "1\told");
        assert_eq!(s.read(real), "new\n");
    }
}

#[test]
fn a_look_alike_is_neither_guessed_nor_a_way_round_a_rule() {
    let s = story([read("a b"), read("c d"), read("e f"), says("Oops")]);
    for name in ["a\u{a0}b", "a\u{202f}b", "c\u{a0}d", "e\u{a0}f"] {
        s.write(name, "text\n");
    }
    s.edit_rules("deny", "@coder read --file 'c\u{a0}d'");
    s.edit_rules("deny", "@coder read --file 'e f'");
    s.task(&["--yes"]).exits(0);
    assert_has(&s.results()[0], r"a\u{202f}b or a\u{a0}b");
    assert_has(&s.results()[1], "denied");
    assert_has(&s.results()[2], "denied");
}
