//! Input far past each stated limit, with too little memory to hold it.

use std::{fs::File, path::Path};

use crate::story::*;

/// Text, then a hole that takes no room on the disk.
fn write_huge(s: &Story, path: impl AsRef<Path>) {
    s.write(&path, "x".repeat(64 << 10));
    let file = File::options().write(true).open(s.path(path));
    file.and_then(|file| file.set_len(4 << 30)).expect("a sparse file");
}

#[test]
fn a_huge_file_is_refused_unread() {
    for (file, arguments, code, limit) in [
        ("../home/.env", &["-p", "Hi"][..], 2, "1 MiB"),
        ("../home/coder_policy.json", &["config", "security", "deny", "exec rm"], 2, "1 MiB"),
        ("../home/memories.md", &["memory", "list"], 1, "256 KiB"),
        ("huge", &["context", "create", "all", "huge"], 1, "10 MiB"),
        ("huge", &["resume", "--file", "huge"], 1, "HISTORY_MAX_SIZE"),
        (".chatcli_session_huge.json", &["--session", "huge", "-p", "Hi"], 1, "HISTORY_MAX_SIZE"),
    ] {
        let s = story([]);
        write_huge(&s, file);
        assert_has(&s.run_capped(arguments).exits(code).stderr, limit);
    }
}

#[test]
fn a_huge_file_that_is_only_passed_by_stops_nothing() {
    let s = story([says("Done")]);
    for file in [".env", "AGENTS.md", "../home/.chatcli_history", ".chatcli_session_huge.json"] {
        write_huge(&s, file);
    }
    let line = format!(r#"{MEMORY_CAP}; printf '/session list\nHi\n' | "$@""#);
    assert_has(&s.spawn_in_shell(&line, &[]).finish().exits(0).stdout, "Done");
}

#[test]
fn a_huge_attachment_is_refused_unread() {
    let s = story([]);
    write_huge(&s, "huge");
    let run = s.spawn_in_shell(&format!(r#"{MEMORY_CAP}; echo Read @huge | "$@""#), &[]).finish();
    assert!(run.code.is_some() && run.stderr.contains("10 MiB"), "{run}");
}

#[test]
fn endless_input_is_refused() {
    let s = story([]);
    let run = s.spawn_in_shell(&format!(r#"{MEMORY_CAP}; yes | "$@""#), &["-p", "Hi"]).finish();
    assert_has(&run.exits(2).stderr, "10 MiB");
    let run = s.spawn_in_shell(&format!(r#"{MEMORY_CAP}; "$@" </dev/zero"#), &[]).finish();
    assert!(run.code.is_some() && run.stderr.contains("10 MiB"), "{run}");
}

#[test]
fn the_tools_keep_to_their_limits() {
    let s = story([
        calls("read", json!({"path": "huge"})),
        calls("edit", json!({"path": "huge", "old": "x", "new": "y"})),
        exec("head -c 600000000 /dev/zero"),
        says("Done"),
    ]);
    write_huge(&s, "huge");
    s.run_capped(&["--yes", "-p", "/coder Tidy up"]).exits(0);
    let results = s.results();
    assert_has(&results[0], "4 GiB");
    assert_has(&results[1], "10 MiB");
    assert!(results[2].len() < 64 << 10);
}

#[test]
fn deep_nesting_is_refused_by_name() {
    let deep = format!("{}{}", "[".repeat(200_000), "]".repeat(200_000));
    let session = format!(r#"{{"version":2,"chat_history":[{{"role":"user","content":{deep}}}]}}"#);
    let s = story_on(Wire::Chat, [raw_sse(format!("data: {{\"choices\":{deep}}}\n\n"))]);
    s.write(".chatcli_session_deep.json", session);
    for arguments in [&["session", "show", "deep"][..], &["-p", "Hi"]] {
        assert_has(&s.run_capped(arguments).exits(1).stderr, "128 levels");
    }
}

#[test]
fn a_shell_line_too_long_or_deep_to_judge_is_refused_if_any_rule_denies() {
    let deep = format!("{}true{}", "$(".repeat(9000), ")".repeat(9000));
    let s = story([exec(&"true;".repeat(1 << 20)), exec(&deep), says("Done")]);
    s.edit_rules("deny", "exec rm");
    s.run_capped(&["--yes", "-p", "/coder Run them"]).exits(0);
    let results = s.results();
    assert_has(&results[0], "64 KiB");
    assert_has(&results[1], "64");
}
