//! What a conversation has come to, and the questions that can be asked of it.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    path::PathBuf,
    sync::Arc,
};

use serde_json::Value;

use crate::{
    Call, CallState, Message, Prefix, Question, Reason, Round, Served, Speaker, Terms, Unknown,
    Usage, Wake, caps::Check, history::REFUSED, setbacks::Setbacks,
};

/// The state of a conversation. Any sequence of entries gives a valid one, and an entry costs
/// the same however many came before it.
#[derive(Debug, Default)]
pub struct Transcript {
    pub(crate) prefix: Prefix,
    pub(crate) messages: Vec<Message>,
    /// Reasoning in messages before this one was signed under another prefix.
    pub(crate) signed_from: usize,
    /// Until there is a prefix: the fingerprint of the one that a loaded file was saved under.
    pub(crate) loaded_under: Option<String>,
    pub(crate) unknown: Unknown,
    pub(crate) awaits_model: bool,
    pub(crate) check: Option<Check>,
    pub(crate) cut_short: Option<CutShort>,
    /// One for each prompt, with the one at work in `active`.
    pub(crate) tasks: Vec<Task>,
    pub(crate) active: usize,
    /// The task that made each park, until its wake is delivered.
    pub(crate) parks: HashMap<String, usize>,
    /// Where in `messages` each park was called for.
    pub(crate) park_rounds: HashMap<String, usize>,
    /// How many messages there were when each park that waits for the provider began.
    pub(crate) deferrals: HashMap<String, usize>,
    pub(crate) warning: Option<String>,
    /// By the server that refused them.
    pub(crate) dropped_features: HashMap<String, Value>,
    /// Their digests, by the origin that refused them.
    pub(crate) refused_images: HashMap<String, HashSet<String>>,
    pub(crate) wakes: VecDeque<Wake>,
    /// The user's words that the model has yet to hear.
    pub(crate) told: Vec<String>,
    pub(crate) is_halted: bool,
    /// A task has run out of time while others go on, and its turn has yet to end with that.
    pub(crate) owes_timeout: bool,
    /// They wait for a place in the history that changes no request already sent.
    pub(crate) notices: Vec<String>,
    pub(crate) call_ids: HashSet<String>,
    pub(crate) seen: Arc<HashMap<PathBuf, String>>,
    pub(crate) usage: Usage,
    /// The latest one, which may have had its answer.
    pub(crate) question: Option<Question>,
    pub(crate) questions_asked: usize,
    pub(crate) has_project_grant: bool,
    pub(crate) served: Option<Served>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CutShort {
    Stopped,
    Failed(Reason),
    /// Its park was cancelled.
    Cancelled,
}

#[derive(Debug)]
pub(crate) struct Task {
    pub(crate) terms: Terms,
    pub(crate) turns: u32,
    pub(crate) usage: Usage,
    pub(crate) failed_checks: u32,
    pub(crate) setbacks: Setbacks,
    pub(crate) has_woken: bool,
    /// Since its last reply.
    pub(crate) deferrals: u32,
    /// Where in `messages` the user asked for it.
    pub(crate) request: Option<usize>,
}

impl Transcript {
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

    /// How often in a row the task at work has waited for its provider. `None` if it has never
    /// waited for anything, and so the user is likely to be watching.
    pub fn deferrals(&self) -> Option<u32> {
        self.tasks.get(self.active).filter(|task| task.has_woken).map(|task| task.deferrals)
    }

    /// The last one since the user spoke.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }

    pub fn dropped_features(&self, server: &str) -> Option<&Value> {
        self.dropped_features.get(server)
    }

    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// The question that waits for the user's answer.
    pub fn question(&self) -> Option<&Question> {
        self.question.as_ref().filter(|question| self.awaits_decision(&question.call))
    }

    /// The question that was put about this call, if it is the latest.
    pub fn question_about(&self, call: &str) -> Option<&Question> {
        self.question.as_ref().filter(|question| question.call == call)
    }

    /// When the calls of the last reply were first read, if one of them was put to the user.
    pub fn calls_read_at(&self) -> Option<&str> {
        let (question, Message::Round(round)) = (self.question.as_ref()?, self.messages.last()?)
        else {
            return None;
        };
        round.calls().any(|(call, _)| call.id == question.call).then_some(&question.read_at)
    }

    pub fn awaits_decision(&self, call: &str) -> bool {
        matches!(self.open_call(), Some((open, CallState::Proposed)) if open.id == call)
            && !self.is_question_overtaken()
    }

    /// A park of the same reply has ended, and its wake does not wait for the user's answer.
    pub fn is_question_overtaken(&self) -> bool {
        let is_asked = |call: &Call| self.question_about(&call.id).is_some();
        matches!(self.open_call(), Some((call, CallState::Proposed)) if is_asked(call))
            && self.wake_of_parked_call().is_some()
    }

    /// Whether the user answered `project` to a question, and no later prompt had less access.
    pub fn has_project_grant(&self) -> bool {
        self.has_project_grant
    }

    /// How many questions came before the one that is open.
    pub fn earlier_questions(&self) -> usize {
        self.questions_asked - usize::from(self.question().is_some())
    }

    /// Whether the model has this text from the program, or is about to. A summary makes it forget.
    pub fn has_told(&self, text: &str) -> bool {
        let told = self.messages.iter().filter_map(|message| match message {
            Message::Note(note) if note.speaker == Speaker::Program => Some(&note.text),
            _ => None,
        });
        told.chain(&self.notices).chain([&self.prefix.system]).any(|told| told.contains(text))
    }

    pub fn has_call_id(&self, id: &str) -> bool {
        self.call_ids.contains(id)
    }

    /// The fingerprint that each file had when this conversation last read or wrote it.
    pub fn seen(&self) -> Arc<HashMap<PathBuf, String>> {
        Arc::clone(&self.seen)
    }

    pub fn queued_wake(&self, token: &str) -> Option<&Wake> {
        self.wakes.iter().find(|wake| wake.token == token)
    }

    /// What ended the task at work before the model had finished it, if anything did.
    pub fn cut_short(&self) -> Option<CutShort> {
        self.cut_short
    }

    /// The model's last words, if nothing came after them. For a served wait, its report.
    pub fn answer_text(&self) -> Option<&str> {
        if let Some(served) = &self.served {
            return served.wake.as_ref().map(|wake| wake.report.as_str());
        }
        match self.messages.last()? {
            Message::Round(round) if round.reply.calls.is_empty() => Some(&round.reply.text),
            _ => None,
        }
    }

    /// The tokens of the parks whose outcome the model has yet to hear.
    pub fn awaited_parks(&self) -> impl Iterator<Item = &str> {
        self.parks.keys().map(String::as_str)
    }

    /// The terms of the tasks that those parks belong to.
    pub fn awaiting_terms(&self) -> impl Iterator<Item = &Terms> {
        self.parks.values().filter_map(|&task| Some(&self.tasks.get(task)?.terms))
    }

    /// The terms of the task at work.
    pub fn active_terms(&self) -> Option<&Terms> {
        self.tasks.get(self.active).map(|task| &task.terms)
    }

    pub fn queued_wakes(&self) -> usize {
        self.wakes.len()
    }

    /// The next call to take, or else the first that is parked.
    pub fn open_call(&self) -> Option<(&Call, &CallState)> {
        match self.messages.last()? {
            Message::Round(round) => round.open_call(),
            Message::Note(_) => None,
        }
    }

    /// The calls of the last reply that are parked, with their tokens.
    pub(crate) fn parked_calls(&self) -> impl Iterator<Item = (&Call, &str)> {
        let round = match self.messages.last() {
            Some(Message::Round(round)) => Some(round),
            _ => None,
        };
        round.into_iter().flat_map(Round::parked_calls)
    }

    /// The first of them to have ended. It goes before all else, or that call would be answered
    /// "still parked".
    pub(crate) fn wake_of_parked_call(&self) -> Option<&Wake> {
        self.wakes.iter().find(|wake| self.parked_calls().any(|(_, token)| token == wake.token))
    }

    /// The calls of the last reply that come after the open one.
    pub fn later_calls(&self) -> impl Iterator<Item = &Call> {
        self.last_calls().filter(|(_, it)| it.is_pending()).skip(1).map(|(call, _)| call)
    }

    /// The calls of the last reply that went wrong. One that the user refused without a word did not.
    pub fn failed_calls(&self) -> impl Iterator<Item = &Call> {
        let has_failed =
            |it: &CallState| it.output().is_some_and(|it| it.is_error && it.text != REFUSED);
        self.last_calls().filter(move |(_, state)| has_failed(state)).map(|(call, _)| call)
    }

    fn last_calls(&self) -> impl Iterator<Item = (&Call, &CallState)> {
        let round = match self.messages.last() {
            Some(Message::Round(round)) => Some(round),
            _ => None,
        };
        round.into_iter().flat_map(|round| round.calls())
    }

    /// The length of the history as a session file counts it.
    pub fn message_count(&self) -> usize {
        self.messages.iter().map(Message::count).sum()
    }

    /// What the user said, oldest first.
    pub fn prompts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.messages.iter().filter_map(Message::words_of_user)
    }

    /// The unknown fields at the top of the file that this was loaded from.
    pub fn unknown(&self) -> &Unknown {
        &self.unknown
    }

    /// The first message whose reasoning is still good, and the prefix that it was signed under.
    pub fn signed(&self) -> (usize, String) {
        (self.signed_from, self.loaded_under.clone().unwrap_or_else(|| self.prefix.fingerprint()))
    }
}
