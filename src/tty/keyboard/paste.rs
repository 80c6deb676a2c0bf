//! Telling a paste that the terminal has not marked from typing.

use std::time::{Duration, Instant};

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

/// A long paste comes in pieces, with at most this between them.
const LONGEST_GAP: Duration = Duration::from_millis(30);

#[derive(Default)]
pub struct UnmarkedPaste {
    last_line_break: Option<Instant>,
}

impl UnmarkedPaste {
    /// Makes text of an Enter or a Tab that more keys follow at once, since no typist is this fast.
    pub fn mark(&mut self, event: Event) -> Event {
        let Event::Key(KeyEvent { code, modifiers, kind: KeyEventKind::Press, .. }) = event else {
            return event;
        };
        let is_under_way = self.last_line_break.is_some_and(|at| at.elapsed() < LONGEST_GAP);
        let gap = if is_under_way { LONGEST_GAP } else { Duration::ZERO };
        // On Windows the key's own release may follow at once.
        let goes_on = || cfg!(unix) && event::poll(gap).unwrap_or(false);
        match (code, modifiers) {
            (KeyCode::Enter, KeyModifiers::NONE) | (KeyCode::Char('j'), KeyModifiers::CONTROL)
                if goes_on() =>
            {
                self.last_line_break = Some(Instant::now());
                Event::Paste("\n".to_owned())
            }
            (KeyCode::Tab, _) if is_under_way || goes_on() => Event::Paste("\t".to_owned()),
            _ => event,
        }
    }
}
