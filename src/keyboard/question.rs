//! One line, read with no escape sequences.

use std::{
    io,
    time::{Duration, Instant},
};

use tokio::time::timeout;
use unicode_width::UnicodeWidthStr;

use super::{Key, Keyboard};
use crate::console;

/// Long enough to take in the keys that the terminal holds already.
const BACKLOG: Duration = Duration::from_millis(100);
/// A shorter pause may be in the middle of a sentence that was meant for the prompt.
const QUIET_GAP: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Echo {
    Shown,
    Hidden,
}

/// How a line ended.
pub enum Typed {
    Entered,
    Interrupted,
    EndOfInput,
}

impl Keyboard {
    /// Waits until the user has stopped typing, so that no key answers a question that they have
    /// not seen. False if they pressed Ctrl-C.
    pub async fn quiet(&mut self) -> io::Result<bool> {
        let start = Instant::now();
        loop {
            let rest =
                self.last_key.until_quiet(QUIET_GAP).max(BACKLOG.saturating_sub(start.elapsed()));
            match timeout(rest, self.type_ahead()).await {
                Ok(Ok(false)) => {}
                Ok(interrupted) => return interrupted.map(|_| false),
                Err(_) => {
                    self.unqueue();
                    return Ok(true);
                }
            }
        }
    }

    /// `None` for Ctrl-C or Ctrl-D.
    pub async fn ask(&mut self, question: &str, echo: Echo) -> io::Result<Option<String>> {
        let mut line = String::new();
        let typed = self.read_line(question, &mut line, echo).await?;
        Ok(matches!(typed, Typed::Entered).then(|| line.trim().to_owned()))
    }

    /// Goes on editing `line`, which keeps what was typed if the future is dropped.
    pub async fn read_line(
        &mut self,
        label: &str,
        line: &mut String,
        echo: Echo,
    ) -> io::Result<Typed> {
        let show = |text: &str| {
            if echo == Echo::Shown {
                console::echo(text);
            }
        };
        console::echo(label);
        show(line);
        let typed = loop {
            match self.next().await? {
                Key::Enter => break Typed::Entered,
                Key::Interrupt => break Typed::Interrupted,
                Key::EndOfInput if line.is_empty() => break Typed::EndOfInput,
                Key::Suspend => {
                    self.modes.suspend()?;
                    console::echo(label);
                    show(line);
                }
                key => {
                    let (length, width) = (line.len(), line.width());
                    key.edit(line);
                    match line.get(length..) {
                        Some(added) => show(added),
                        None => show(&"\x08 \x08".repeat(width.saturating_sub(line.width()))),
                    }
                }
            }
        };
        console::echo("\n");
        self.last_key.set(None);
        Ok(typed)
    }
}
