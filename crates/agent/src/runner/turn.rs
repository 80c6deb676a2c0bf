//! A turn as its front end has it: commands go in, and events come out.

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
};

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use transcript::Decision;

use super::driver::{Command, Driver, Options};
use crate::{
    Result,
    conversation::Listener,
    event::{End, Event},
    host::Host,
};

pub struct Turn {
    pub conversation: String,
    pub directory: PathBuf,
    events: UnboundedReceiver<Event>,
    /// Events that came while a question had the screen.
    held_back: VecDeque<Event>,
    answers: UnboundedSender<(String, Option<Decision>)>,
    commands: UnboundedSender<Command>,
}

pub(super) fn open(conversation: &str, directory: &Path, options: Options) -> (Turn, Driver) {
    let (event_sender, events) = unbounded_channel();
    let (answers, answer_receiver) = unbounded_channel();
    let (commands, command_receiver) = unbounded_channel();
    let listener = Listener { events: event_sender, takes_pieces: false };
    let (conversation, directory) = (conversation.to_owned(), directory.to_owned());
    (
        Turn { conversation, directory, events, held_back: VecDeque::new(), answers, commands },
        Driver {
            options,
            listener,
            sends_notices: true,
            answers: answer_receiver.into(),
            commands: command_receiver.into(),
        },
    )
}

impl Turn {
    /// Dropping the future loses no event.
    pub async fn next(&mut self) -> Event {
        match self.held_back.pop_front() {
            Some(event) => event,
            None => self.events.recv().await.unwrap_or(Event::Ended(Ok(End::Interrupted))),
        }
    }

    /// Returns once the question of the last [`Event::Asked`] needs no answer any more.
    pub async fn question_closed(&mut self) {
        let closes = |event: &Event| {
            matches!(event, Event::DecidedElsewhere | Event::QuestionOvertaken | Event::Ended(_))
        };
        while !self.held_back.iter().any(closes)
            && let Some(event) = self.events.recv().await
        {
            self.held_back.push_back(event);
        }
    }

    /// `None` leaves the call pending, and ends the turn. A late answer is ignored, as is a late
    /// command.
    pub fn answer(&self, call: &str, decision: Option<Decision>) {
        let _ = self.answers.send((call.to_owned(), decision));
    }

    /// Steers the task as `chatcli tell` does. The words are saved when this returns. False if the
    /// task has ended already, and then they are the front end's to send as a prompt.
    pub fn tell(&self, host: &Host, words: &str) -> Result<bool> {
        let row = host.journal_of(&self.conversation).conversations().get(&self.conversation)?;
        host.conversations().open(&row)?.steer(words)
    }

    pub fn send(&self, command: Command) {
        let _ = self.commands.send(command);
    }
}
