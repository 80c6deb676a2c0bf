//! What each entry does to a conversation.

use std::{mem, sync::Arc};

use crate::{
    Access, CallState, CutShort, Decision, Ending, Entry, Message, Mode, Note, Output, Prompt,
    Reply, Round, Speaker, Terms, Transcript, Usage, Wake,
    caps::Check,
    history::{NOT_RUN, NOT_RUN_AFTER_PARK, NOT_RUN_AFTER_WAKE, PARKED_ELSEWHERE, REFUSED},
    setbacks::Setbacks,
    state::Task,
};

const CALL_CUT_OFF: &str = "Your reply hit the token limit, so none of its tool calls ran. \
    Carry on in smaller steps.";
const EMPTY: &str = "Your reply was empty. Carry on with the task, or give your answer.";
const BOTCHED_CALL: &str = "Nothing ran, because you wrote a tool call as plain text. Call the \
    tool again, in exactly the form that you were given for tool calls, with its tags if it has \
    any. If you only meant to quote a call, answer again and put it in backticks.";
const REPEATED_FAILURE: &str = "The same call has now failed three times or more with the same \
    error, and the task ends if that goes on. Do something else, or tell the user what is in the \
    way. To wait for a change, park.";
const PROVIDER_IS_BACK: &str = "An earlier task was put off because the provider could not \
    answer. Carry it on, unless it has been done or called off since.";

impl Transcript {
    pub fn push(&mut self, entry: Entry) {
        match entry {
            Entry::Prefix(prefix) => {
                if self.loaded_under.take().is_none_or(|signed| signed != prefix.fingerprint()) {
                    self.signed_from = self.messages.len();
                }
                self.prefix = prefix;
            }
            Entry::Prompt(Prompt { text, images, instructions, terms }) => {
                self.begin_task(terms);
                // The user may have mended what made a server refuse them.
                for refused in self.refused_images.values_mut() {
                    refused.retain(|digest| images.iter().all(|image| image.digest != *digest));
                }
                let note = Note::new(Speaker::User, text, self.mode());
                self.messages.push(Message::Note(Note { instructions, images, ..note }));
                self.note_request();
            }
            Entry::Reply(reply) => self.begin_round(reply),
            Entry::Served { call, terms, client } => self.serve(call, terms, client),
            Entry::Asked(question) => {
                self.questions_asked += 1;
                self.question = Some(question);
            }
            Entry::Decided { call, decision } => self.decide(&call, decision),
            Entry::Started { call, .. } => {
                self.advance(&call, CallState::Started);
            }
            Entry::Answered { call, output, seen, changed, .. } => {
                if changed {
                    self.note_setback(Setbacks::note_changed_file);
                } else if output.is_error {
                    self.note_failure(&call, &output.text);
                    // A park that could not start is heard of at once, and not when another ends.
                    self.awaits_model |= self.has_parked_call();
                }
                Arc::make_mut(&mut self.seen).extend(seen);
                self.answer(&call, output);
            }
            Entry::Parked { call, token, alongside, follows_failure, .. } => {
                self.park(&call, token, &alongside, follows_failure)
            }
            Entry::CalledOff { token } => self.call_off(&token),
            Entry::Deferred { token } => self.defer(token),
            Entry::Woke(wake) if !self.parks.contains_key(&wake.token) => {}
            Entry::Woke(wake) => {
                if let Some(served) = &mut self.served {
                    served.wake = Some(wake.clone());
                }
                if wake.cancelled { self.cancel(wake) } else { self.wakes.push_back(wake) }
            }
            Entry::Resumed { token, instructions, report } => {
                if self.is_question_overtaken() {
                    self.skip_pending(NOT_RUN_AFTER_WAKE, &[]);
                }
                let position = self.wakes.iter().position(|wake| wake.token == token);
                if let Some(mut wake) = position.and_then(|at| self.wakes.remove(at)) {
                    let words = wake.words.take();
                    self.resume(
                        Wake { report: report.unwrap_or(wake.report), ..wake },
                        instructions,
                    );
                    match words {
                        Some(words) if self.open_call().is_some() => self.told.push(words),
                        Some(words) => self.say(Speaker::User, words, String::new()),
                        None => {}
                    }
                }
            }
            Entry::Notice(text) => self.notice(&text),
            Entry::Warning(text) => {
                self.notice(&text);
                self.warning = Some(text);
            }
            Entry::ReasoningDropped => self.signed_from = self.messages.len(),
            Entry::ImagesRefused { origin, digests } => {
                self.refused_images.entry(origin).or_default().extend(digests);
            }
            Entry::FeaturesDropped { server, features } => {
                self.dropped_features.insert(server, features);
            }
            Entry::Spent(usage) => self.spend(usage),
            Entry::CheckStarted => self.check = self.check.and(Some(Check::Started)),
            Entry::Checked(output) => self.end_check(output),
            Entry::Raised { caps, max_turns } => self.raise(caps, max_turns),
            Entry::Reminded => {
                self.note_setback(Setbacks::note_reminder);
                self.notice(REPEATED_FAILURE);
            }
            Entry::Stopped => {
                self.place_words();
                self.end_turn(CutShort::Stopped);
            }
            Entry::Halted(cause) => self.halt(cause),
            Entry::Told(words) => self.queue_words(words),
            Entry::Heard => self.hear(),
            Entry::Failed(reason) => self.end_turn(CutShort::Failed(reason)),
            Entry::Loaded { unknown, signed_under } => {
                (self.unknown, self.loaded_under) = (unknown, signed_under);
            }
            Entry::Imported(message) => self.import(message),
            Entry::TakenOver(terms) => {
                self.begin_task(terms);
                self.note_request();
            }
            Entry::Compacted(compaction) => self.compact(compaction),
            Entry::Branched { kept_parks } => self.branch(&kept_parks),
        }
    }

    pub(crate) fn begin_task(&mut self, terms: Terms) {
        self.has_project_grant &= terms.scope.access == Access::Project;
        self.place_words();
        (self.is_halted, self.owes_timeout) = (false, false);
        self.close_round();
        self.active = self.tasks.len();
        self.tasks.push(Task {
            terms,
            turns: 0,
            usage: Usage::default(),
            failed_checks: 0,
            setbacks: Setbacks::default(),
            has_woken: false,
            deferrals: 0,
            request: None,
        });
        (self.warning, self.check) = (None, None);
        self.tell_notices();
        self.awaits_model = true;
    }

    pub(crate) fn end_turn(&mut self, cause: CutShort) {
        self.owes_timeout = false;
        self.skip_pending(NOT_RUN, &[]);
        (self.cut_short, self.awaits_model, self.check) = (Some(cause), false, None);
    }

    fn note_setback(&mut self, note: impl FnOnce(&mut Setbacks)) {
        if let Some(task) = self.tasks.get_mut(self.active) {
            note(&mut task.setbacks);
        }
    }

    fn note_failure(&mut self, id: &str, error: &str) {
        let call = self.last_round().and_then(|it| it.reply.calls.iter().find(|it| it.id == id));
        if let Some(call) = call.cloned() {
            self.note_setback(|setbacks| setbacks.note_failure(&call, error));
        }
    }

    fn note_request(&mut self) {
        self.tasks[self.active].request = self.latest_request();
    }

    fn import(&mut self, mut message: Message) {
        self.close_round();
        if let Message::Round(round) = &mut message {
            self.make_ids_unique(&mut round.reply);
            round.close();
            // Lists read from the log have room for four, which adds up over a long session.
            round.reply.calls.shrink_to_fit();
            round.states.shrink_to_fit();
        }
        self.messages.push(message);
    }

    fn branch(&mut self, kept_parks: &[String]) {
        (self.told, self.is_halted, self.owes_timeout) = (Vec::new(), false, false);
        self.parks.retain(|token, _| kept_parks.contains(token));
        self.wakes.retain(|wake| kept_parks.contains(&wake.token));
        self.answer_parks_but(kept_parks, |_, _| Output::ok(PARKED_ELSEWHERE));
        self.skip_pending(NOT_RUN, &[]);
        (self.awaits_model, self.cut_short, self.check) = (false, None, None);
    }

    fn make_ids_unique(&mut self, reply: &mut Reply) {
        for call in &mut reply.calls {
            while call.id.is_empty() || !self.call_ids.insert(call.id.clone()) {
                call.id = format!("{}_{}", call.id, self.call_ids.len());
                reply.native = None;
            }
        }
    }

    pub(crate) fn begin_round(&mut self, mut reply: Reply) {
        self.close_round();
        self.cut_short = None;
        self.spend(reply.usage);
        if let Some(task) = self.tasks.get_mut(self.active) {
            task.turns += 1;
            task.deferrals = 0;
            task.setbacks.note_reply(&reply);
        }
        self.make_ids_unique(&mut reply);
        let correction = match reply.ending {
            Ending::CallCutOff if reply.calls.is_empty() => Some(CALL_CUT_OFF),
            Ending::Empty => Some(EMPTY),
            Ending::BotchedCall => Some(BOTCHED_CALL),
            _ => None,
        };
        self.awaits_model = correction.is_some() || !reply.calls.is_empty();
        self.expect_check();
        self.messages.push(Message::Round(Round::new(reply, self.mode())));
        if let Some(correction) = correction {
            self.say(Speaker::Program, from_program(correction), String::new());
        }
    }

    fn decide(&mut self, call: &str, decision: Decision) {
        if !self.awaits_decision(call) {
            return;
        }
        // A log of schema 1 has answers, but no questions.
        self.questions_asked += usize::from(self.question().is_none());
        match decision {
            Decision::Approve => {
                self.advance(call, CallState::Approved);
            }
            Decision::GrantProject => {
                (self.question, self.has_project_grant) = (None, true);
                let levels = self.tasks.iter_mut().map(|task| &mut task.terms.scope.access);
                levels.filter(|it| **it == Access::Ask).for_each(|it| *it = Access::Project);
            }
            Decision::Refuse { message } => {
                self.awaits_model |= message.is_some() && self.has_parked_call();
                let said = message.map(|words| format!(" They said: {words}")).unwrap_or_default();
                self.answer(call, Output::error(format!("{REFUSED}{said}")));
            }
        }
    }

    pub(crate) fn answer(&mut self, call: &str, output: Output) {
        if self.advance(call, CallState::Answered(output)) {
            self.settle_round();
        }
    }

    /// Answers the last reply's parked calls, except those whose tokens are `spared`.
    pub(crate) fn answer_parks_but(
        &mut self,
        spared: &[String],
        output: impl Fn(&Self, &str) -> Output,
    ) {
        let ended = self.parked_calls().filter(|(_, token)| !spared.iter().any(|it| it == token));
        let answers: Vec<_> =
            ended.map(|(call, token)| (call.id.clone(), output(self, token))).collect();
        self.awaits_model = false;
        answers.into_iter().for_each(|(call, output)| self.answer(&call, output));
    }

    /// When the model is to hear of a reply's calls, its parks that go on are "still parked".
    fn settle_round(&mut self) {
        let all_are_taken = matches!(self.open_call(), Some((_, CallState::Parked { .. })));
        if self.awaits_model && all_are_taken && self.wake_of_parked_call().is_none() {
            self.close_round();
        }
        self.tell_notices();
    }

    fn skip_pending(&mut self, reason: &str, spared: &[String]) {
        if let Some(round) = self.last_round() {
            round.skip_pending(reason, spared);
        }
    }

    fn park(&mut self, call: &str, token: String, alongside: &[String], follows_failure: bool) {
        let is_first = !self.has_parked_call();
        if self.advance(call, CallState::Parked { token: token.clone() }) {
            if let Some(served) = &mut self.served {
                served.token = Some(token.clone());
            }
            self.park_rounds.insert(token.clone(), self.messages.len() - 1);
            self.parks.insert(token, self.active);
            if is_first {
                self.awaits_model = follows_failure;
                self.skip_pending(NOT_RUN_AFTER_PARK, alongside);
            }
            self.settle_round();
        }
    }

    /// Its wake may be in the log already, queued or as a cancellation.
    fn call_off(&mut self, token: &str) {
        self.parks.remove(token);
        self.told.extend(self.queued_wake(token).and_then(|wake| wake.words.clone()));
        self.wakes.retain(|wake| wake.token != token);
        self.notices.retain(|notice| !notice.starts_with(&scheduler_heading(token)));
        self.cut_short = None;
    }

    fn defer(&mut self, token: String) {
        self.deferrals.insert(token.clone(), self.messages.len());
        self.parks.insert(token, self.active);
        self.awaits_model = false;
        if let Some(task) = self.tasks.get_mut(self.active) {
            task.deferrals += 1;
        }
    }

    fn cancel(&mut self, wake: Wake) {
        self.wakes.retain(|queued| queued.token != wake.token);
        if self.parks.remove(&wake.token) == Some(self.active) {
            self.cut_short = Some(CutShort::Cancelled);
        }
        if self.deferrals.remove(&wake.token).is_some() {
            return;
        }
        match self.call_parked_as(&wake.token) {
            Some(call) => self.answer(&call, Output::ok(wake.report)),
            None => self.notices.push(from_scheduler(&wake)),
        }
    }

    fn resume(&mut self, wake: Wake, instructions: String) {
        let token = &wake.token;
        self.active = self.parks.remove(token).unwrap_or(self.active);
        self.is_halted = false;
        self.awaits_model = true;
        if let Some(task) = self.tasks.get_mut(self.active) {
            task.has_woken = true;
        }
        if let Some(call) = self.call_parked_as(token) {
            if let Some(failure) = &wake.failure {
                self.note_failure(&call, failure);
            }
            return self.answer(&call, Output::ok(wake.report));
        }
        let text = match self.deferrals.remove(token) {
            // The same request goes out again.
            Some(length) if length == self.messages.len() => return,
            Some(_) => from_program(PROVIDER_IS_BACK),
            None => from_scheduler(&wake),
        };
        self.close_round();
        self.tell_notices();
        self.say(Speaker::Program, text, instructions);
    }

    pub(crate) fn notice(&mut self, text: &str) {
        self.notices.push(from_program(text));
        self.tell_notices();
    }

    fn has_parked_call(&self) -> bool {
        self.parked_calls().next().is_some()
    }

    fn call_parked_as(&self, token: &str) -> Option<String> {
        self.parked_calls().find(|(_, parked)| *parked == token).map(|(call, _)| call.id.clone())
    }

    pub(crate) fn tell_notices(&mut self) {
        if self.open_call().is_none() {
            for notice in mem::take(&mut self.notices) {
                self.say(Speaker::Program, notice, String::new());
            }
        }
    }

    pub(crate) fn say(&mut self, speaker: Speaker, text: String, instructions: String) {
        let note = Note::new(speaker, text, self.mode());
        self.messages.push(Message::Note(Note { instructions, ..note }));
    }

    fn advance(&mut self, call: &str, next: CallState) -> bool {
        self.last_round().is_some_and(|round| round.advance(call, next))
    }

    pub(crate) fn close_round(&mut self) {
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

    pub(crate) fn mode(&self) -> Mode {
        self.tasks.get(self.active).map(|task| task.terms.mode).unwrap_or_default()
    }
}

fn from_program(text: &str) -> String {
    format!("[From chatcli, not from the user]\n{text}")
}

fn from_scheduler(wake: &Wake) -> String {
    scheduler_heading(&wake.token) + &wake.report
}

fn scheduler_heading(token: &str) -> String {
    format!("[From the scheduler, not from the user: park {token} ended]\n")
}
