//! What each entry does to a conversation.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    mem,
    path::{Path, PathBuf},
};

use crate::{
    Call, CallState, Decision, Ending, Entry, Message, Mode, Note, Output, Prefix, Prompt, Reply,
    Round, Speaker, Terms, Usage, Wake, history::NOT_RUN_AFTER_PARK,
};

const CALL_CUT_OFF: &str = "Your reply hit the token limit, so none of its tool calls ran. \
    Carry on in smaller steps.";

/// The state of a conversation. Any sequence of entries gives a valid one, and an entry costs
/// the same however many came before it.
#[derive(Debug, Default)]
pub struct Transcript {
    pub(crate) prefix: Prefix,
    pub(crate) messages: Vec<Message>,
    /// Reasoning in messages before this one was signed under another prefix.
    pub(crate) signed_from: usize,
    pub(crate) awaits_model: bool,
    stopped: bool,
    /// One for each prompt, with the one at work in `active`.
    pub(crate) tasks: Vec<Task>,
    pub(crate) active: usize,
    /// The task that made each park, until its wake is delivered.
    pub(crate) parks: HashMap<String, usize>,
    pub(crate) wakes: VecDeque<Wake>,
    /// They wait for a place in the history that changes no request already sent.
    notices: Vec<String>,
    call_ids: HashSet<String>,
    seen: HashMap<PathBuf, String>,
    usage: Usage,
}

#[derive(Debug)]
pub(crate) struct Task {
    pub(crate) terms: Terms,
    pub(crate) turns: u32,
}

impl Transcript {
    pub fn push(&mut self, entry: Entry) {
        match entry {
            Entry::Prefix(prefix) => {
                self.prefix = prefix;
                self.signed_from = self.messages.len();
            }
            Entry::Prompt(prompt) => self.begin_task(prompt),
            Entry::Reply(reply) => self.begin_round(reply),
            Entry::Decided { call, decision } => self.decide(&call, decision),
            Entry::Started { call } => {
                self.advance(&call, CallState::Started);
            }
            Entry::Answered { call, output, seen } => {
                self.seen.extend(seen);
                self.answer(&call, output);
            }
            Entry::Parked { call, token } => self.park(&call, token),
            Entry::Woke(wake) if !self.parks.contains_key(&wake.token) => {}
            Entry::Woke(wake) if wake.cancelled => self.cancel(wake),
            Entry::Woke(wake) => self.wakes.push_back(wake),
            Entry::Resumed { token, instructions } => self.resume(&token, instructions),
            Entry::Notice(text) => {
                self.notices.push(from_program(&text));
                self.tell_notices();
            }
            Entry::ReasoningDropped => self.signed_from = self.messages.len(),
            Entry::Stopped => {
                if self.parked_call().is_none() {
                    self.close_round();
                }
                (self.awaits_model, self.stopped) = (false, true);
            }
        }
    }

    pub fn prefix(&self) -> &Prefix {
        &self.prefix
    }

    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// The terms of the user's latest prompt.
    pub fn latest_terms(&self) -> Option<&Terms> {
        self.tasks.last().map(|task| &task.terms)
    }

    pub fn usage(&self) -> Usage {
        self.usage
    }

    pub fn has_call_id(&self, id: &str) -> bool {
        self.call_ids.contains(id)
    }

    /// The fingerprint that a file had when this conversation last read or wrote it.
    pub fn last_seen(&self, path: &Path) -> Option<&str> {
        self.seen.get(path).map(String::as_str)
    }

    pub fn queued_wake(&self, token: &str) -> Option<&Wake> {
        self.wakes.iter().find(|wake| wake.token == token)
    }

    /// Whether the last turn was ended before the model had finished.
    pub fn was_stopped(&self) -> bool {
        self.stopped
    }

    /// The model's last words, if nothing came after them.
    pub fn answer_text(&self) -> Option<&str> {
        match self.messages.last()? {
            Message::Round(round) if round.reply.calls.is_empty() => Some(&round.reply.text),
            _ => None,
        }
    }

    pub fn queued_wakes(&self) -> usize {
        self.wakes.len()
    }

    /// The first call that has no result yet.
    pub fn open_call(&self) -> Option<(&Call, &CallState)> {
        match self.messages.last()? {
            Message::Round(round) => round.open_call(),
            Message::Note(_) => None,
        }
    }

    /// The open call and its token, if it is a park.
    pub fn parked_call(&self) -> Option<(&Call, &str)> {
        match self.open_call()? {
            (call, CallState::Parked { token }) => Some((call, token)),
            _ => None,
        }
    }

    fn begin_task(&mut self, Prompt { text, instructions, terms }: Prompt) {
        self.close_round();
        self.active = self.tasks.len();
        self.tasks.push(Task { terms, turns: 0 });
        self.tell_notices();
        self.say(Speaker::User, text, instructions);
        self.awaits_model = true;
    }

    fn begin_round(&mut self, mut reply: Reply) {
        self.close_round();
        self.stopped = false;
        self.usage += reply.usage;
        if let Some(task) = self.tasks.get_mut(self.active) {
            task.turns += 1;
        }
        for call in &mut reply.calls {
            while call.id.is_empty() || !self.call_ids.insert(call.id.clone()) {
                call.id = format!("{}_{}", call.id, self.call_ids.len());
                reply.native = None;
            }
        }
        let cut_off = reply.ending == Ending::CallCutOff && reply.calls.is_empty();
        self.awaits_model = cut_off || !reply.calls.is_empty();
        self.messages.push(Message::Round(Round::new(reply, self.mode())));
        if cut_off {
            self.say(Speaker::Program, from_program(CALL_CUT_OFF), String::new());
        }
    }

    fn decide(&mut self, call: &str, decision: Decision) {
        if !matches!(self.open_call(), Some((_, CallState::Proposed))) {
            return;
        }
        match decision {
            Decision::Approve => {
                self.advance(call, CallState::Approved);
            }
            Decision::Refuse { message } => {
                let said = message.map(|words| format!(" They said: {words}")).unwrap_or_default();
                self.answer(call, Output::error(format!("not run: the user refused it.{said}")));
            }
        }
    }

    fn answer(&mut self, call: &str, output: Output) {
        if self.advance(call, CallState::Answered(output)) {
            self.tell_notices();
        }
    }

    fn park(&mut self, call: &str, token: String) {
        if self.advance(call, CallState::Parked { token: token.clone() }) {
            self.parks.insert(token, self.active);
            self.awaits_model = false;
            if let Some(round) = self.last_round() {
                round.skip_proposed(NOT_RUN_AFTER_PARK);
            }
        }
    }

    fn cancel(&mut self, wake: Wake) {
        self.parks.remove(&wake.token);
        match self.call_parked_as(&wake.token) {
            Some(call) => self.answer(&call, Output::ok(wake.report)),
            None => self.notices.push(from_scheduler(&wake)),
        }
    }

    fn resume(&mut self, token: &str, instructions: String) {
        let position = self.wakes.iter().position(|wake| wake.token == token);
        let Some(wake) = position.and_then(|at| self.wakes.remove(at)) else { return };
        self.active = self.parks.remove(token).unwrap_or(self.active);
        self.awaits_model = true;
        if let Some(call) = self.call_parked_as(token) {
            return self.answer(&call, Output::ok(wake.report));
        }
        self.close_round();
        self.tell_notices();
        self.say(Speaker::Program, from_scheduler(&wake), instructions);
    }

    fn call_parked_as(&self, token: &str) -> Option<String> {
        self.parked_call().filter(|(_, parked)| *parked == token).map(|(call, _)| call.id.clone())
    }

    fn tell_notices(&mut self) {
        if self.open_call().is_none() {
            for notice in mem::take(&mut self.notices) {
                self.say(Speaker::Program, notice, String::new());
            }
        }
    }

    fn say(&mut self, speaker: Speaker, text: String, instructions: String) {
        self.messages.push(Message::Note(Note { speaker, text, instructions, mode: self.mode() }));
    }

    fn advance(&mut self, call: &str, next: CallState) -> bool {
        self.last_round().is_some_and(|round| round.advance(call, next))
    }

    fn close_round(&mut self) {
        if let Some(round) = self.last_round() {
            round.close();
        }
    }

    fn last_round(&mut self) -> Option<&mut Round> {
        match self.messages.last_mut()? {
            Message::Round(round) => Some(round),
            Message::Note(_) => None,
        }
    }

    fn mode(&self) -> Mode {
        self.tasks.get(self.active).map(|task| task.terms.mode).unwrap_or_default()
    }
}

fn from_program(text: &str) -> String {
    format!("[From chatcli, not from the user]\n{text}")
}

fn from_scheduler(wake: &Wake) -> String {
    format!("[From the scheduler, not from the user: park {} ended]\n{}", wake.token, wake.report)
}
