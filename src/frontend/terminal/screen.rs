//! Rows that join the scrollback, above a few that are redrawn.

use std::{
    io::{self, IsTerminal},
    thread,
};

use platform::text::strip_escapes;

use crate::tty::{console, modes};

const USUAL_SIZE: (u16, u16) = (80, 24);

/// Rows are styled by us, and hold no line break.
#[derive(Default)]
pub struct Screen {
    live: Vec<String>,
}

pub fn print(rows: &[String]) {
    Screen::default().update(rows, Vec::new());
}

pub fn can_redraw() -> bool {
    io::stdout().is_terminal() && !modes::is_dumb()
}

/// The scrollback stays.
pub fn clear() {
    if can_redraw() {
        console::draw("\x1b[H\x1b[2J");
    }
}

/// Whether the keys that [`crate::tty::keyboard::Shortcut`] names reach the prompt.
pub fn has_shortcuts() -> bool {
    can_redraw() && io::stdin().is_terminal()
}

/// Columns and rows.
pub fn size() -> (usize, usize) {
    let measured = io::stdout().is_terminal().then(crossterm::terminal::size).and_then(Result::ok);
    let (columns, rows) = measured.filter(|&(columns, _)| columns > 0).unwrap_or(USUAL_SIZE);
    (columns.into(), rows.into())
}

impl Screen {
    /// Adds `done` for good, and puts `live` in place of the former live rows.
    pub fn update(&mut self, done: &[String], mut live: Vec<String>) {
        let (columns, rows) = size();
        if !can_redraw() {
            live.clear();
        }
        // Rows that scrolled off or wrapped could not be taken back.
        live.drain(..live.len().saturating_sub(rows.saturating_sub(1)));
        let live: Vec<_> =
            live.iter().map(|row| render::fit(row, columns.saturating_sub(1))).collect();
        if done.is_empty() && live == self.live {
            return;
        }
        let lines: String = done.iter().map(|row| format!("{row}\n")).collect();
        let mut text = lines + &live.join("\n");
        if !console::has_colour(&io::stdout()) {
            text = strip_escapes(&text).into_owned();
        }
        console::draw(&format!("{}{text}", self.erasure(columns)));
        self.live = live;
    }

    /// A window that has been made narrower has wrapped the live rows.
    fn erasure(&self, columns: usize) -> String {
        match self.live.iter().map(|row| render::width(row).div_ceil(columns).max(1)).sum() {
            0 => String::new(),
            1 => "\r\x1b[J".to_owned(),
            height => format!("\r\x1b[{}A\x1b[J", height - 1_usize),
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // The panic's message is below the live rows, and would be erased in their place.
        if !thread::panicking() {
            self.update(&[], Vec::new());
        }
    }
}
