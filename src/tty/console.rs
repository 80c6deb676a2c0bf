//! Writing to stdout and stderr. No text that passes here can command the terminal.

use std::{
    env,
    io::{self, ErrorKind, IsTerminal, Write},
    process,
};

use anstyle::Style;
use platform::text::strip_escapes;
use render::style::{BAD, WARN};
use serde_json::Value;

use super::modes::{self, is_dumb};
use crate::messages::failure::{Exit, Failure, Place};

/// What a shell reports for a program that a closed pipe stopped.
const CLOSED_PIPE: i32 = 141;

/// A line on stdout.
pub fn say(text: &str) {
    write_out(&format!("{}\n", strip_escapes(text)), Exit::Done as i32);
}

/// A part of a line on stdout.
pub fn say_piece(text: &str) {
    write_out(&strip_escapes(text), CLOSED_PIPE);
}

/// Our own styles and cursor movements on stdout, around text that has been made safe.
pub fn draw(frame: &str) {
    write_out(frame, CLOSED_PIPE);
}

/// JSON that is too long to hold in memory once more.
pub fn say_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    exit_on_failure(write(&mut stdout).and_then(|()| stdout.flush()), Exit::Done as i32);
}

pub fn say_json(value: &Value) {
    write_out(&format!("{value:#}\n"), Exit::Done as i32);
}

/// One event of a task that may be unfinished, so a closed pipe does not count as success.
pub fn say_event(event: &Value) {
    write_out(&format!("{event}\n"), CLOSED_PIPE);
}

/// A line on stderr. The task matters more than its commentary, so a failure is ignored.
pub fn note(text: &str) {
    let _ = io::stderr().write_all(format!("{}\n", strip_escapes(text)).as_bytes());
}

/// Part of a line on stderr, as it is: a question, or the keys that answer it.
pub fn echo(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub fn ring() {
    if io::stdout().is_terminal() {
        draw("\x07");
    }
}

pub fn has_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && !is_dumb()
        && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Rows of our own styling on stderr. They must hold no other escape sequence.
pub fn note_styled(rows: &[String]) {
    let text = rows.join("\n");
    if has_colour(&io::stderr()) { echo(&format!("{text}\n")) } else { note(&text) }
}

pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", strip_escapes(text))
}

pub fn warn(text: &str) {
    note_styled(&[format!("{} {}", paint(WARN, "warning:"), strip_escapes(text))]);
}

pub fn report(failure: &Failure, place: Place) {
    note_styled(&[format!("{} {}", paint(BAD, "error:"), strip_escapes(&failure.message))]);
    if let Some(hint) = failure.hint_in(place) {
        note(&format!("hint: {hint}"));
    }
}

fn write_out(text: &str, exit_if_closed: i32) {
    let mut stdout = io::stdout().lock();
    exit_on_failure(
        stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()),
        exit_if_closed,
    );
}

/// All is in the journal before it is shown, so the process may simply end here.
fn exit_on_failure(written: io::Result<()>, exit_if_closed: i32) {
    let Err(error) = written else { return };
    if modes::means_hangup(&error) {
        // The window has closed, and whoever watches for that has parks to hand over.
        return;
    }
    modes::restore();
    if error.kind() == ErrorKind::BrokenPipe {
        process::exit(exit_if_closed);
    }
    note(&format!("error: cannot write the output: {error}"));
    process::exit(Exit::Failed as i32);
}
