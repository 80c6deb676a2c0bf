//! One line, read with no escape sequences.

use std::{io, pin::pin, time::Duration};

use tokio::time::sleep;
use unicode_width::UnicodeWidthStr;

use super::{Ahead, IDLE_CHECK, Key, Keyboard};
use crate::tty::console;

/// Nobody reads and decides this fast, so a key that comes sooner was meant for something else.
const REACTION_TIME: Duration = Duration::from_millis(300);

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
        let last_key = self.last_key.clone();
        let mut pause = pin!(async {
            sleep(REACTION_TIME).await;
            last_key.pause().await;
        });
        loop {
            tokio::select! {
                biased;
                key = self.type_ahead(|| {}) => if key? == Ahead::Interrupt { return Ok(false) },
                () = &mut pause => break,
            }
        }
        self.unqueue();
        Ok(true)
    }

    /// `None` for Ctrl-C or Ctrl-D.
    pub async fn ask(&mut self, question: &str, echo: Echo) -> io::Result<Option<String>> {
        let mut line = String::new();
        let typed = self.read_line(question, &mut line, echo).await?;
        Ok(matches!(typed, Typed::Entered).then(|| line.trim().to_owned()))
    }

    /// Like [`Self::yes_or_no`], for a question that the user may not have expected.
    pub async fn confirm(
        &mut self,
        question: &str,
        default: Option<bool>,
    ) -> io::Result<Option<bool>> {
        if self.quiet().await? { self.yes_or_no(question, default).await } else { Ok(None) }
    }

    /// Asks until the answer is clear. Enter and Ctrl-D give the default, and Ctrl-C gives `None`.
    pub async fn yes_or_no(
        &mut self,
        question: &str,
        default: Option<bool>,
    ) -> io::Result<Option<bool>> {
        let label = match default {
            Some(true) => format!("{question} [Y/n] "),
            Some(false) => format!("{question} [y/N] "),
            None => format!("{question} [y/n] "),
        };
        loop {
            let mut line = String::new();
            let answer = match self.read_line(&label, &mut line, Echo::Shown).await? {
                Typed::Interrupted => return Ok(None),
                Typed::EndOfInput => return Ok(default),
                Typed::Entered if line.trim().is_empty() => default,
                Typed::Entered => as_yes_or_no(&line),
            };
            if answer.is_some() {
                return Ok(answer);
            }
        }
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
            match self.next(IDLE_CHECK).await? {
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

pub fn as_yes_or_no(answer: &str) -> Option<bool> {
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Some(true),
        "n" | "no" => Some(false),
        _ => None,
    }
}
