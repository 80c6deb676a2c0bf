//! The question that a conversation is stopped at, which any process may read and answer.

use platform::off_thread;
use store::State;
use transcript::{Decision, Entry, Step};

use super::Conversation;
use crate::{
    Error, Result,
    calls::{Approval, Request},
};

impl Conversation<'_> {
    pub fn approval(&self) -> Result<Option<Approval>> {
        Ok(self.draft_approval()?.map(|finish| finish()))
    }

    /// For the runner, whose other tasks must not wait for the preview of a large file.
    pub(crate) async fn approval_off_thread(&self) -> Result<Option<Approval>> {
        let Some(finish) = self.draft_approval()? else { return Ok(None) };
        Ok(Some(off_thread(|_| finish()).await))
    }

    /// Leaves the slow part, the preview, to the function that it gives.
    fn draft_approval(&self) -> Result<Option<impl FnOnce() -> Approval + Send + use<>>> {
        let Step::Run { call, terms, approved: false } = self.transcript.next_step() else {
            return Ok(None);
        };
        let now = self.host.now();
        let request = Request::read(call, &now).ok();
        let state = || self.journal.conversations().get(&self.id).map(|row| row.state);
        let question = match (self.transcript.question(), &request) {
            (Some(question), _) => question.clone(),
            // Schema 1 recorded that a conversation was asking, but not the question.
            (None, Some(request)) if state()? == State::Blocked => {
                request.question(call, &now, "it needs your approval".to_owned(), &[])
            }
            (None, _) => return Ok(None),
        };
        let project = self.working_directory();
        let approval = Approval { call: call.clone(), question, change: None, project };
        let context = self.context_for_tools(terms);
        Ok(Some(move || {
            let change = request.and_then(|request| request.preview(&context).ok()?);
            Approval { change, ..approval }
        }))
    }

    /// False if the call had an answer already.
    pub fn decide(&mut self, call: &str, decision: Decision) -> Result<bool> {
        loop {
            self.catch_up()?;
            if !self.transcript.awaits_decision(call) {
                return Ok(false);
            }
            if matches!(decision, Decision::Refuse { message: Some(_) }) {
                self.journal.conversations().check_words_are_encrypted(&self.id)?;
            }
            let entry = Entry::Decided { call: call.to_owned(), decision: decision.clone() };
            let is_first = |it: &Self| it.journal.log().check_head(&it.id, it.head);
            match self.record_with(vec![entry], is_first) {
                Err(Error::Store(store::Error::Overtaken)) => {}
                recorded => {
                    // A turn in this same process may be waiting for it.
                    self.host.changes.send_replace(());
                    return recorded.map(|()| true);
                }
            }
        }
    }
}
