//! Named sets of files.

use std::{fs::File, os::unix::fs::symlink};

use crate::story::*;

fn with_context(script: impl IntoIterator<Item = Step>) -> Story {
    let s = story(script);
    s.write("api.md", "the-api");
    s.run(&["context", "create", "api", "api.md"]).exits(0);
    s
}

/// For each request, whether it held the context.
fn given(s: &Story) -> Vec<bool> {
    s.model.requests().iter().map(|request| request.mentions("the-api")).collect()
}

#[test]
fn a_folder_is_sifted_and_a_named_file_is_taken() {
    let s = story([says("Hello")]);
    s.write(".gitignore", "*.log\n");
    s.write("src/main.rs", "kept-code");
    s.write("src/named.log", "kept-log");
    s.write("src/other.log", "unwanted");
    s.write("src/.env", "A=unwanted");
    s.write("src/logo.png", "unwanted\0");
    File::create(s.path("src/film.mp4")).and_then(|film| film.set_len(1 << 30)).expect("a film");
    symlink("other.log", s.path("src/link")).expect("a link");
    let made =
        s.run(&["context", "create", "code", "src", "src/named.log", "src/main.rs"]).exits(0);
    assert_eq!(made.stdout, "created code: 2 files, 17 bytes\n");
    for skipped in ["secrets): src/.env", "text): src/film.mp4, src/logo.png", "src/link"] {
        assert_has(&made.stderr, skipped);
    }
    assert_has(&s.run(&["context", "show", "code"]).exits(0).stdout, "9 bytes  src/main.rs");
    s.run_with_input(&[], "/context attach code\nHi\n").exits(0);
    let request = s.model.last_request();
    assert!(request.mentions("kept-code") && request.mentions("kept-log"));
    assert!(!request.mentions("unwanted"));
}

#[test]
fn what_is_attached_belongs_to_the_conversation() {
    let s = with_context([says("A"), delay("1h"), says("Woke"), says("B"), says("C"), says("D")]);
    s.run_with_input(&[], "Hi\n/context attach api\n").exits(0);
    let token = s.park(&["-c"]);
    assert_lacks(&s.read(s.home().join(format!("parked/{token}.json"))), "the-api");
    s.run(&["resume", &token]).exits(0);
    let said = s.run_with_input(&["-c"], "/context attached\nHi\n/context detach\nHi\n").exits(0);
    assert_has(&said.stdout, "7 bytes");
    s.run(&["-p", "Another conversation"]).exits(0);
    assert_eq!(given(&s), [false, true, true, true, false, false]);
}

#[test]
fn a_context_that_is_gone_warns_and_blocks_nothing() {
    let s = with_context(["A", "B"].map(says));
    s.run_with_input(&[], "/context attach api\nHi\n").exits(0);
    s.run(&["context", "delete", "api"]).exits(0);
    assert_has(&s.run(&["-c", "-p", "Hi"]).exits(0).stderr, "the context api is left out");
    assert_eq!(given(&s), [true, false]);
}

#[test]
fn bad_requests_are_refused_and_change_nothing() {
    let s = with_context([]);
    s.write("big/a", "x".repeat(6 << 20));
    s.write("big/b", "x".repeat(6 << 20));
    for (name, path, cause) in [
        ("api", "big/a", "--force"),
        ("big", "big", "10 MiB"),
        ("lost", "nowhere", "nowhere"),
        ("../up", "api.md", "letters"),
    ] {
        assert_has(&s.run(&["context", "create", name, path]).exits(1).stderr, cause);
    }
    let listed = s.run(&["context", "list"]).exits(0).stdout;
    assert!(listed.lines().count() == 2 && listed.contains("7 bytes"), "{listed}");
    let both = "/context create api big/a --force\n/context create b big/b\n\
                /context attach api\n/context attach b\n";
    assert_has(&s.run_with_input(&[], both).stderr, "10 MiB");
}

#[test]
fn a_fork_keeps_contexts_and_load_and_new_do_not() {
    let s = with_context(["A", "B", "C", "D"].map(says));
    s.write("AGENTS.md", "the-rules");
    s.run(&["memory", "save", "the-note"]).exits(0);
    let typed = "/context attach api\nHi\n/session fork copy\nHi\n/session load copy\nHi\n\
                 /context attach api\n/session new\nHi\n";
    s.run_with_input(&[], typed).exits(0);
    assert_eq!(given(&s), [true, true, false, false]);
    for word in ["the-api", "the-rules", "the-note"] {
        assert_lacks(&s.read(".chatcli_session_copy.json"), word);
    }
}
