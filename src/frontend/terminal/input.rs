//! Where the next line comes from: the line editor, a dumb terminal, or a pipe.

use std::{
    io::{self, BufRead, IsTerminal, Read as _},
    mem,
    pin::pin,
    thread,
};

use agent::PROMPT_LIMIT;
use store::InputHistory;
use tokio::sync::{mpsc, watch};

use super::{completion::Vocabulary, editor};
use crate::{
    app::App,
    messages::failure::Failure,
    tty::{
        console,
        keyboard::{Draft, Echo, Keyboard, LastKey, Shortcut, Typed},
        modes,
    },
};

pub struct Input<'a> {
    source: Source,
    /// `None` if what the user types is to stay off the disk.
    history: Option<InputHistory<'a>>,
    recalled: Vec<String>,
}

enum Source {
    Keys(Keyboard),
    /// Lines that were written before any question, and so can answer none.
    Piped(mpsc::Receiver<io::Result<Vec<u8>>>),
}

pub enum Read {
    Line(String),
    Wake,
    Shortcut(Shortcut),
    End,
}

impl Read {
    /// Ctrl-C drops the line. On an empty one, the user probably wants out.
    pub fn cancelled(line: &str) -> Self {
        if line.is_empty() {
            console::note("to leave, press Ctrl-D or type /exit");
        }
        Self::Line(String::new())
    }
}

/// What the prompt and the wakes that wait for it know of each other.
#[derive(Clone, Default)]
pub struct Queue {
    pub last_key: LastKey,
    wakes: watch::Sender<usize>,
    pub repaint: Option<reedline::RepaintSignal>,
}

impl Queue {
    pub fn show(&self, wakes: usize) {
        if self.wakes.send_if_modified(|shown| mem::replace(shown, wakes) != wakes)
            && let Some(repaint) = &self.repaint
        {
            repaint.request_repaint();
        }
    }

    pub fn badge(&self) -> String {
        match *self.wakes.borrow() {
            0 => String::new(),
            wakes => format!("[🅿️ resume ready: {wakes}] "),
        }
    }
}

impl<'a> Input<'a> {
    pub fn open(app: &'a App) -> Self {
        let history = app.host.input_history();
        let is_watched = io::stdin().is_terminal() && io::stdout().is_terminal();
        let Some(keyboard) = is_watched.then(Keyboard::open).flatten() else {
            return Self {
                source: Source::Piped(piped_lines()),
                history: None,
                recalled: Vec::new(),
            };
        };
        let recalled = history.recent().inspect_err(|error| console::warn(&error.to_string()));
        let history = app.host.settings.keeps_typed_lines().then_some(history);
        Self { source: Source::Keys(keyboard), history, recalled: recalled.unwrap_or_default() }
    }

    pub fn keyboard(&mut self) -> Option<&mut Keyboard> {
        match &mut self.source {
            Source::Keys(keyboard) => Some(keyboard),
            Source::Piped(_) => None,
        }
    }

    /// Has the next read give this line, as if the user had typed it.
    pub fn enter(&mut self, line: &str) {
        if let Some(keyboard) = self.keyboard() {
            keyboard.queued.push_front(platform::text::strip_escapes(line).into_owned());
        }
    }

    /// The line that was entered during a turn, if there is just one.
    pub fn sole_queued(&mut self) -> Option<&str> {
        let queued = &self.keyboard()?.queued;
        queued.front().filter(|_| queued.len() == 1).map(String::as_str)
    }

    /// For the first queued line, once it has been acted on. It stays in the history.
    pub fn drop_queued(&mut self) {
        if let Some(line) = self.keyboard().and_then(|keyboard| keyboard.queued.pop_front()) {
            self.remember(&line);
        }
    }

    pub fn unqueue(&mut self) {
        if let Some(keyboard) = self.keyboard() {
            keyboard.unqueue();
        }
    }

    /// Gives way to a wake once `wake_is_due` returns, and keeps the half-typed line.
    pub async fn read(
        &mut self,
        label: &str,
        vocabulary: Vocabulary,
        mut wake_is_due: impl AsyncFnMut(&Queue) -> Result<(), Failure>,
    ) -> Result<Read, Failure> {
        let keyboard = match &mut self.source {
            Source::Keys(keyboard) => keyboard,
            Source::Piped(lines) => {
                let queue = Queue::default();
                return tokio::select! {
                    biased;
                    due = wake_is_due(&queue) => due.map(|()| Read::Wake),
                    line = lines.recv() => line.map_or(Ok(Read::End), |line| piped_line(&line?)),
                };
            }
        };
        keyboard.release().await?;
        let queue = Queue { last_key: keyboard.last_key.clone(), ..Queue::default() };
        let read = if let Some(line) = keyboard.queued.pop_front() {
            console::say(&format!("{label}> {line}"));
            Read::Line(line)
        } else if mem::take(&mut keyboard.has_ended) {
            Read::End
        } else if modes::is_dumb() {
            read_plainly(keyboard, label, &queue, wake_is_due(&queue)).await?
        } else {
            let prompt = editor::Prompt { label: label.to_owned(), queue };
            editor::read(keyboard, prompt, &self.recalled, vocabulary, wake_is_due).await?
        };
        if let Read::Line(line) = &read {
            keyboard.last_key.set(None);
            self.remember(line);
        }
        Ok(read)
    }

    fn remember(&mut self, line: &str) {
        if line.trim().is_empty() || self.recalled.last().is_some_and(|last| last == line) {
            return;
        }
        self.recalled.push(line.to_owned());
        if let Some(Err(error)) = self.history.as_ref().map(|history| history.add(line)) {
            console::warn(&error.to_string());
        }
    }
}

/// Nothing can be redrawn here, so the line starts anew below when the badge changes.
async fn read_plainly(
    keyboard: &mut Keyboard,
    label: &str,
    queue: &Queue,
    wake_is_due: impl Future<Output = Result<(), Failure>>,
) -> Result<Read, Failure> {
    let mut line = mem::take(&mut keyboard.draft).text();
    let (mut wake_is_due, mut wakes) = (pin!(wake_is_due), queue.wakes.subscribe());
    loop {
        let label = format!("{}{label}> ", queue.badge());
        tokio::select! {
            biased;
            typed = keyboard.read_line(&label, &mut line, Echo::Shown) => return Ok(match typed? {
                Typed::Entered => Read::Line(line),
                Typed::Interrupted => Read::cancelled(&line),
                Typed::EndOfInput => Read::End,
            }),
            due = &mut wake_is_due => {
                console::echo("\n");
                keyboard.draft = Draft { before_cursor: line, ..Draft::default() };
                return due.map(|()| Read::Wake);
            }
            _ = wakes.changed() => console::echo("\n"),
        }
    }
}

fn piped_lines() -> mpsc::Receiver<io::Result<Vec<u8>>> {
    let (sender, lines) = mpsc::channel(1);
    thread::spawn(move || {
        loop {
            let mut line = Vec::new();
            let read = io::stdin().lock().take(PROMPT_LIMIT + 1).read_until(b'\n', &mut line);
            if matches!(read, Ok(0)) || sender.blocking_send(read.map(|_| line)).is_err() {
                break;
            }
        }
    });
    lines
}

fn piped_line(line: &[u8]) -> Result<Read, Failure> {
    if line.len() as u64 > PROMPT_LIMIT {
        return Err(agent::Error::PromptTooLarge.into());
    }
    let line = platform::file::decode_text_lossily(line);
    Ok(Read::Line(line.trim_end_matches(['\r', '\n']).to_owned()))
}
