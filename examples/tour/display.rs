//! The user's screen: redrawn in place on a terminal, and plain text anywhere else.

use std::{
    env,
    io::{self, Write},
};

use crossterm::{
    cursor::{MoveToColumn, MoveUp},
    queue,
    style::Print,
    terminal::{Clear, ClearType, DisableLineWrap, EnableLineWrap},
};
use rustix::termios::{LocalModes, OptionalActions, Termios, tcgetattr, tcgetwinsize, tcsetattr};

use super::row::Row;

pub const USUAL_COLUMNS: u16 = 80;
/// chatcli's prompt must fit on one row.
const FEWEST_COLUMNS: u16 = 24;

pub struct Display {
    pub columns: u16,
    /// How the terminal was set before the tour. `None` for plain text.
    former_modes: Option<Termios>,
    shown: Vec<String>,
}

impl Display {
    pub fn plain() -> Self {
        Self { columns: USUAL_COLUMNS, former_modes: None, shown: Vec::new() }
    }

    pub fn open() -> Self {
        let is_dumb = env::var_os("TERM").is_none_or(|name| name == "dumb");
        if is_dumb { None } else { Self::live() }.unwrap_or_else(Self::plain)
    }

    fn live() -> Option<Self> {
        let columns = tcgetwinsize(io::stdout()).ok()?.ws_col;
        let former_modes = tcgetattr(io::stdout()).ok().filter(|_| columns >= FEWEST_COLUMNS)?;
        // The echo of a stray key would move the cursor, from which all drawing is counted.
        let mut modes = former_modes.clone();
        modes.local_modes.remove(LocalModes::ECHO);
        tcsetattr(io::stdout(), OptionalActions::Now, &modes).ok()?;
        Some(Self { columns, former_modes: Some(former_modes), shown: Vec::new() })
    }

    pub fn is_live(&self) -> bool {
        self.former_modes.is_some()
    }

    /// The `settled` rows only ever grow in number. The `live` ones follow them, and may change.
    pub fn show(&mut self, settled: &[Row], live: &[Row]) -> io::Result<()> {
        if self.is_live() {
            let has_colour = env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
            let paint = if has_colour { Row::painted } else { Row::text };
            return self.redraw(settled.iter().chain(live).map(paint).collect());
        }
        for row in &settled[self.shown.len()..] {
            writeln!(io::stdout(), "{}", row.text().trim_end())?;
            self.shown.push(row.text());
        }
        Ok(())
    }

    /// Rewrites from the first row that differs. The cursor rests at the end of the last.
    fn redraw(&mut self, rows: Vec<String>) -> io::Result<()> {
        if rows == self.shown {
            return Ok(());
        }
        let same = self.shown.iter().zip(&rows).take_while(|(old, new)| old == new).count();
        let cursor_row = self.shown.len().saturating_sub(1);
        let first = same.min(cursor_row).min(rows.len().saturating_sub(1));
        let mut frame = Vec::new();
        if first < cursor_row {
            queue!(frame, MoveUp((cursor_row - first) as u16))?;
        }
        queue!(frame, MoveToColumn(0), DisableLineWrap)?;
        for (at, row) in rows.iter().enumerate().skip(first) {
            let start = if at == first { "" } else { "\n" };
            queue!(frame, Print(start), Clear(ClearType::CurrentLine), Print(row))?;
        }
        if rows.len() < self.shown.len() {
            queue!(frame, Clear(ClearType::FromCursorDown))?;
        }
        queue!(frame, EnableLineWrap)?;
        self.shown = rows;
        io::stdout().write_all(&frame)?;
        io::stdout().flush()
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        if let Some(modes) = &self.former_modes {
            // Both fail only if the terminal is gone. Stray keys are dropped, not left to the shell.
            let _ = writeln!(io::stdout());
            let _ = tcsetattr(io::stdout(), OptionalActions::Flush, modes);
        }
    }
}
