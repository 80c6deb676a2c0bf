//! Keys, outside the line editor: typed ahead of a prompt, or in answer to a question.

mod paste;
mod question;
mod reader;

use std::{
    collections::VecDeque,
    io::{self, IsTerminal},
    mem,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use platform::text::strip_escapes;

pub use self::{
    paste::rest_of_paste,
    question::{Echo, Typed, as_yes_or_no},
    reader::Reader,
};
use super::modes::Modes;

/// How often a reader looks whether it should stop. The prompt after a turn waits for that.
/// Crossterm sleeps in whole milliseconds and spins through the rest, so this is just past one.
const TURN_CHECK: Duration = Duration::from_micros(30_050);
/// The same at a prompt, which may stand for days.
pub const IDLE_CHECK: Duration = Duration::from_micros(200_050);
/// A shorter pause may be in the middle of a sentence that was meant for the prompt.
const QUIET_GAP: Duration = Duration::from_millis(1500);

pub struct Keyboard {
    /// What has been typed for the next prompt.
    pub draft: Draft,
    /// Lines that were entered while a turn ran.
    pub queued: VecDeque<String>,
    /// Ctrl-D followed those lines, as the last thing typed.
    pub has_ended: bool,
    pub last_key: LastKey,
    reader: Option<Reader<Option<Key>>>,
    pub modes: Modes,
}

#[derive(Default)]
pub struct Draft {
    pub before_cursor: String,
    pub after_cursor: String,
}

/// When the user last typed, unless they have entered that line since.
#[derive(Clone, Default)]
pub struct LastKey(Arc<Mutex<Option<Instant>>>);

/// A key that acts at once, and leaves the line as it is.
pub enum Shortcut {
    Unfold,
    AgainAsCoder,
}

/// What a key that was typed ahead comes to.
#[derive(PartialEq, Eq)]
pub enum Ahead {
    Kept,
    /// It ended a line, which is now the last in the queue.
    Queued,
    Unfold,
    Interrupt,
}

pub enum Key {
    Up,
    Down,
    Escape,
    Unfold,
    Text(String),
    Backspace,
    ClearLine,
    Enter,
    Interrupt,
    EndOfInput,
    Suspend,
    Other,
}

impl Keyboard {
    /// The keyboard of a user who watches stderr, even if stdin is a pipe.
    pub fn open() -> Option<Self> {
        let modes = io::stderr().is_terminal().then(Modes::take)?.ok()?;
        let (draft, queued, last_key) = Default::default();
        Some(Self { draft, queued, has_ended: false, last_key, reader: None, modes })
    }

    /// Keeps one key for the next prompt.
    pub async fn type_ahead(&mut self, before_suspending: impl FnOnce()) -> io::Result<Ahead> {
        let key = self.next(TURN_CHECK).await?;
        if matches!(key, Key::Suspend) {
            before_suspending();
        }
        self.keep(key)
    }

    /// Puts queued lines back for editing, when what they followed did not go as expected.
    pub fn unqueue(&mut self) {
        self.has_ended = false;
        let draft = Some(mem::take(&mut self.draft.before_cursor)).filter(|text| !text.is_empty());
        self.draft.before_cursor =
            self.queued.drain(..).chain(draft).collect::<Vec<_>>().join("\n");
    }

    /// Stops reading, so that the line editor can.
    pub async fn release(&mut self) -> io::Result<()> {
        if let Some(mut reader) = self.reader.take() {
            reader.stop();
            if let Some(key) = reader.result().await? {
                self.keep(key)?;
            }
        }
        Ok(())
    }

    fn keep(&mut self, key: Key) -> io::Result<Ahead> {
        match key {
            Key::Interrupt => return Ok(Ahead::Interrupt),
            Key::Unfold => return Ok(Ahead::Unfold),
            Key::Suspend => self.modes.suspend()?,
            Key::Enter if !self.draft.text().trim().is_empty() => {
                self.queued.push_back(mem::take(&mut self.draft).text());
                return Ok(Ahead::Queued);
            }
            Key::EndOfInput => self.has_ended = self.draft.text().is_empty(),
            key => {
                self.has_ended &= matches!(key, Key::Up | Key::Down | Key::Escape | Key::Other);
                key.edit(&mut self.draft.before_cursor);
            }
        }
        Ok(Ahead::Kept)
    }

    /// Dropping the future loses no key.
    pub async fn next(&mut self, stop_check: Duration) -> io::Result<Key> {
        let reader = match &mut self.reader {
            Some(reader) => reader,
            idle => {
                let stop = Arc::<AtomicBool>::default();
                idle.insert(Reader::start(stop.clone(), move || read_key(&stop, stop_check))?)
            }
        };
        let key = reader.result().await;
        self.reader = None;
        self.last_key.set(Some(Instant::now()));
        Ok(key?.unwrap_or(Key::Other))
    }
}

impl Draft {
    pub fn text(&self) -> String {
        format!("{}{}", self.before_cursor, self.after_cursor)
    }
}

impl LastKey {
    pub fn set(&self, moment: Option<Instant>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = moment;
    }

    /// Returns when the user is not in the middle of a sentence.
    pub async fn pause(&self) {
        while let rest = self.until_quiet(QUIET_GAP)
            && !rest.is_zero()
        {
            tokio::time::sleep(rest).await;
        }
    }

    /// How long it is until no key has come for `gap`.
    pub fn until_quiet(&self, gap: Duration) -> Duration {
        let moment = *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        moment.map_or(Duration::ZERO, |moment| gap.saturating_sub(moment.elapsed()))
    }
}

impl Key {
    pub fn edit(self, line: &mut String) {
        match self {
            Self::Text(text) => line.push_str(&text),
            Self::Backspace => drop(line.pop()),
            Self::ClearLine => line.clear(),
            _ => {}
        }
    }

    fn pressed(KeyEvent { code, modifiers, .. }: KeyEvent) -> Self {
        match (code, modifiers) {
            (KeyCode::Char('c'), KeyModifiers::CONTROL) => Self::Interrupt,
            (KeyCode::Char('d'), KeyModifiers::CONTROL) => Self::EndOfInput,
            (KeyCode::Char('z'), KeyModifiers::CONTROL) => Self::Suspend,
            (KeyCode::Char('o'), KeyModifiers::CONTROL) => Self::Unfold,
            (KeyCode::Char('p'), KeyModifiers::CONTROL) | (KeyCode::Up, _) => Self::Up,
            (KeyCode::Char('n'), KeyModifiers::CONTROL) | (KeyCode::Down, _) => Self::Down,
            (KeyCode::Esc, _) => Self::Escape,
            (KeyCode::Char('u'), KeyModifiers::CONTROL) => Self::ClearLine,
            (KeyCode::Char('h'), KeyModifiers::CONTROL) | (KeyCode::Backspace, _) => {
                Self::Backspace
            }
            (KeyCode::Enter, KeyModifiers::ALT) => Self::Text("\n".to_owned()),
            (KeyCode::Enter, _) => Self::Enter,
            (KeyCode::Char(_), KeyModifiers::CONTROL | KeyModifiers::ALT) => Self::Other,
            (KeyCode::Char(character), _) => Self::Text(character.to_string()),
            _ => Self::Other,
        }
    }
}

fn read_key(stop: &AtomicBool, stop_check: Duration) -> io::Result<Option<Key>> {
    while !stop.load(Ordering::Relaxed) {
        if !event::poll(stop_check)? {
            continue;
        }
        let event = event::read()?;
        if let Some(character) = paste::as_pasted(&event)? {
            return Ok(Some(Key::Text(strip_escapes(&character.to_string()).into_owned())));
        }
        return Ok(Some(match event {
            Event::Paste(text) => Key::Text(strip_escapes(&text).into_owned()),
            Event::Key(key) if key.kind != KeyEventKind::Release => Key::pressed(key),
            _ => continue,
        }));
    }
    Ok(None)
}
