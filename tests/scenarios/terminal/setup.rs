//! The first start with no key.

use std::{fs, os::unix::fs::PermissionsExt};

use super::*;

const ASKS_FOR_KEY: &str = "Paste your anthropic key (it stays unseen):";

/// A server on this machine needs no key, so the provider has a name that only `proxy` answers to.
fn without_key(s: &mut Story, proxy: &str) -> Terminal {
    s.unset("ANTHROPIC_API_KEY");
    s.unset("CHATCLI_PROVIDER");
    s.set("ANTHROPIC_BASE_URL", "http://provider.invalid");
    s.set("HTTP_PROXY", proxy);
    let t = Terminal::open(s, &["--provider", "anthropic"], 50, 100);
    t.wait_for_ending(ASKS_FOR_KEY);
    t
}

#[test]
fn a_key_is_taken_unseen_checked_and_saved_for_the_user_alone() {
    let mut s = story([says("Heard")]);
    let proxy = s.model.url().to_owned();
    let t = without_key(&mut s, &proxy);
    t.paste(API_KEY);
    enter(&t, "", "anthropic answers");
    assert_lacks(&t.scrollback(), API_KEY);
    leave(t);

    let saved = s.home().join(".env");
    assert_eq!(fs::metadata(&saved).unwrap().permissions().mode() & 0o777, 0o600);
    enter(&open(&s, &[]), "Hello", "Heard");
    assert_eq!(s.model.last_request().key(), Some(API_KEY));
    assert_eq!(s.read(s.home().join(".chatcli_history")), "Hello\n");
}

#[test]
fn a_refused_key_is_asked_for_again_and_not_saved() {
    let provider = Site::new(401, r#"{"error": {"message": "invalid x-api-key"}}"#);
    let mut s = story([]);
    let mut t = without_key(&mut s, provider.url());
    t.send_line("wrong-key");
    t.wait_for("invalid x-api-key");
    t.wait_for_ending(ASKS_FOR_KEY);
    t.send(CTRL_C);
    assert_eq!(t.finish().exit_code(), 130);
    assert_eq!(t.modes(), t.modes_at_start());
    assert_lacks(&t.scrollback(), "wrong-key");
    assert!(!s.exists(s.home().join(".env")));
}
