//! Asking the model for its next reply, and recording it.

use providers::{ErrorKind, Progress, Request};
use transcript::{Ending, Entry, Mode, Output, Reason, Reply, Terms, envelope, is_botched_call};

use crate::{Conversation, Error, Event, Observer, Result};

impl Conversation<'_> {
    pub(crate) async fn ask_model(&mut self, terms: &Terms, on: &mut Observer<'_>) -> Result<()> {
        self.tell_missing_secrets(terms, on)?;
        let mut reply = match self.request_with_room(terms, on).await {
            Err(Error::Provider(error)) => return self.wait_out(error, terms, on),
            reply => reply?,
        };
        if terms.mode != Mode::Chat && reply.calls.is_empty() {
            self.open_envelopes(&mut reply);
        }
        if reply.ending == Ending::Complete && reply.calls.is_empty() {
            if reply.text.trim().is_empty() {
                reply.ending = Ending::Empty;
            } else if terms.mode != Mode::Chat
                && is_botched_call(&reply.text, &self.transcript.prefix().tools)
            {
                reply.ending = Ending::BotchedCall;
            }
        }
        if let Some(reason) = reason_to_fail(&reply, terms.mode) {
            let refusals =
                reply.calls.iter().filter(|_| reason == Reason::NeedsTools).map(|call| {
                    let output = Output::error("not run: chat mode has no tools.");
                    Entry::Answered { call: call.id.clone(), output, seen: None }
                });
            let entries = [Entry::Reply(reply.clone())].into_iter().chain(refusals);
            return self.fail(entries.collect(), reason, on);
        }
        let warning = warning_about(reply.ending);
        self.record(vec![Entry::Reply(reply)], on)?;
        if let Some(warning) = warning {
            on(Event::Warning(warning));
        }
        Ok(())
    }

    pub(crate) async fn request_reply(
        &mut self,
        terms: &Terms,
        on: &mut Observer<'_>,
    ) -> Result<Reply> {
        match self.request(terms, on).await {
            Err(Error::Provider(error)) if matches!(error.kind, ErrorKind::ReasoningRefused) => {
                self.record(vec![Entry::ReasoningDropped], on)?;
                self.request(terms, on).await
            }
            reply => reply,
        }
    }

    async fn request(&self, terms: &Terms, on: &mut Observer<'_>) -> Result<Reply> {
        let model = &terms.model;
        let client = self.host.settings.client_for(model, &self.environment, &self.directory)?;
        let request = Request {
            model: &model.id,
            view: self.transcript.view(&client.endpoint.origin(&model.id)),
            may_call_tools: terms.mode != Mode::Chat,
            cache_key: &self.id,
            call_id_taken: &|id| self.transcript.has_call_id(id),
        };
        on(Event::Asking);
        let mut relay = |progress: Progress<'_>| match progress {
            Progress::Text(piece) => on(Event::TextPiece(piece)),
            Progress::Reasoning(piece) => on(Event::ReasoningPiece(piece)),
            Progress::Retrying { error, delay } => on(Event::Retrying { cause: error, delay }),
        };
        Ok(client.ask(request, &mut relay).await?)
    }

    fn open_envelopes(&self, reply: &mut Reply) {
        let mut calls = envelope::calls_in(&reply.text);
        match reply.ending {
            Ending::Complete => {
                for (position, call) in calls.iter_mut().enumerate() {
                    call.id = format!("text_{}_{position}", self.transcript.messages().len());
                }
                reply.enveloped = !calls.is_empty();
                reply.calls = calls;
            }
            Ending::TextCutOff if envelope::begun_in(&reply.text) => {
                reply.ending = Ending::CallCutOff
            }
            _ => {}
        }
    }

    fn tell_missing_secrets(&mut self, terms: &Terms, on: &mut Observer<'_>) -> Result<()> {
        if !self.inherited || terms.mode == Mode::Chat {
            return Ok(());
        }
        let missing = self.environment.missing(&terms.model.provider).join(", ");
        if !missing.is_empty() {
            let notice = format!(
                "commands now run without {missing}: this process does not have the values that \
                 the conversation began with"
            );
            if self.transcript.warning() != Some(&notice) {
                self.record(vec![Entry::Warning(notice)], on)?;
            }
        }
        self.inherited = false;
        Ok(())
    }
}

/// For a reply after which there is no use in asking again.
fn reason_to_fail(reply: &Reply, mode: Mode) -> Option<Reason> {
    match reply.ending {
        Ending::Refused => Some(Reason::Refusal),
        _ if !reply.calls.is_empty() => (mode == Mode::Chat).then_some(Reason::NeedsTools),
        Ending::TextCutOff => Some(Reason::TokenLimit),
        _ => None,
    }
}

fn warning_about(ending: Ending) -> Option<&'static str> {
    match ending {
        Ending::CallCutOff => {
            Some("the reply was cut off at the model's token limit; its calls did not run")
        }
        Ending::Empty => Some("the model's reply was empty"),
        Ending::BotchedCall => Some("the model wrote a call as plain text, so nothing ran"),
        Ending::Complete | Ending::TextCutOff | Ending::Refused => None,
    }
}
