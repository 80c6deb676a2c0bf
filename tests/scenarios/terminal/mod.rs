//! `chatcli` with no task, in a pseudo-terminal.

mod access;
mod approvals;
mod commands;
mod habits;
mod leaving;
mod prompt;
mod setup;
mod steering;
mod turn;
mod waking;

use std::{thread, time::Duration};

use crate::story::*;

const CHAT: &str = "mock-model>";
const CODER: &str = "mock-model coder>";
const QUESTION: &str = "or words for the model:";
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";

/// A window with the first prompt in it.
#[track_caller]
fn open(s: &Story, flags: &[&str]) -> Terminal {
    let t = Terminal::open(s, flags, 50, 100);
    t.wait_for_ending(CHAT);
    t
}

/// Enters a line, and waits for `answer` and the prompt after it.
#[track_caller]
fn enter(t: &Terminal, line: &str, answer: &str) {
    t.send_line(line);
    t.wait_for(answer);
    t.wait_for_ending(">");
}

/// At a person's speed.
fn type_slowly(t: &Terminal, keys: &str) {
    for key in keys.chars() {
        thread::sleep(Duration::from_millis(150));
        t.send(&key.to_string());
    }
}

#[track_caller]
fn leave(mut t: Terminal) {
    t.send(CTRL_D);
    assert_eq!(t.finish().exit_code(), 0, "{}", t.screen());
}

/// The token of the park that was made last, as the screen shows it.
fn last_token(t: &Terminal) -> String {
    t.scrollback().rsplit_once("  parked ").expect("a park").1[..8].to_owned()
}
