//! How a snapshot that the journal does not know becomes a conversation here.

use std::path::Path;

use scheduler::Outcome;
use store::{Foreign, State};
use transcript::{Entry, Message, Note, Output, Round, Speaker, envelope};

use super::{
    Conversation, Conversations, Orders,
    prompting::{prefix_for, take_up_shell, terms_for},
};
use crate::{Result, calls::is_park};

const TAKEN_OVER: &str = "This conversation was parked by another program or on another machine. \
    It goes on here with the tools that you have now. Files and processes may differ.";

impl Conversations<'_> {
    /// Makes a conversation in `directory` of a snapshot, and records its park as ended: resumed
    /// if there are orders, else cancelled. Says whether this was the one caller that did.
    pub fn adopt(
        &self,
        foreign: Foreign,
        directory: &Path,
        orders: Option<&Orders>,
        words: Option<&str>,
        warn: impl Fn(&str),
    ) -> Result<bool> {
        let (host, journal) = (self.host, &self.host.journal);
        let Foreign { mut park, mut history, directives } = foreign;
        let mut conversation = self.begin(directory)?;
        conversation.journal = journal;
        let outcome = if orders.is_some() { Outcome::Manual } else { Outcome::Cancelled };
        let (mode, now) = (park.plan.mode, host.now());
        park.conversation = conversation.id.clone();
        park.ended = Some((outcome, now.timestamp()));
        if park.job_id.is_empty() || journal.parks().find(&park.job_id).is_ok() {
            park.job_id = store::random_id(8)?;
        }

        let report = host.parks().report(&park, outcome, None);
        let undelivered = answer_pending_call(&mut history, &park.plan.call, report);
        let mut entries: Vec<_> = history.into_iter().map(Entry::Imported).collect();
        entries.extend(undelivered.map(Entry::Notice));
        let said = directives.into_iter().chain(words.map(str::to_owned));
        let said =
            said.map(|text| Entry::Imported(Message::Note(Note::new(Speaker::User, text, mode))));
        if let Some(orders) = orders {
            let orders = Orders { mode, ..orders.clone() };
            take_up_shell(&mut conversation, &orders)?;
            let (prefix, warnings) = prefix_for(&conversation, orders.protocol, &orders.scope);
            warnings.iter().for_each(|warning| warn(warning));
            let terms = terms_for(&conversation, &orders)?;
            let notice = format!("{TAKEN_OVER}\n\n{}", conversation.instructions(&terms));
            entries.extend(prefix.map(Entry::Prefix));
            entries.extend([Entry::TakenOver(terms), Entry::Notice(notice)]);
        }
        entries.extend(said);

        let line = format!("ended: {outcome}, from a foreign snapshot");
        let record_park = |_: &Conversation| {
            journal.conversations().set_transient(&park.conversation, !host.settings.autosave)?;
            journal.parks().insert(&park, &host.lock)?;
            journal.trail().add(&park.token, &line, now.timestamp())
        };
        if let Err(error) = conversation.record_with(entries, record_park) {
            return if journal.parks().knows(&park.token)? { Ok(false) } else { Err(error) };
        }
        if orders.is_none() {
            journal.conversations().record_state(
                &conversation.id,
                conversation.head,
                State::Done,
            )?;
            host.ownership().release(&conversation.id)?;
        }
        host.parks().tidy_after(&park);
        Ok(true)
    }
}

/// Makes `report` the result of the park call in the last reply. Gives it back if there is none.
fn answer_pending_call(history: &mut [Message], id: &str, report: String) -> Option<String> {
    let Some(Message::Round(round)) = history.last_mut() else { return Some(report) };

    let mut results: Vec<_> = round.calls().map(|(_, state)| state.output().cloned()).collect();
    let mut reply = round.reply.clone();
    if reply.calls.is_empty() {
        reply.calls.extend(envelope::calls_in(&reply.text).into_iter().find(is_park));
        (reply.enveloped, results) = (true, vec![None]);
    }
    let by_id = reply.calls.iter().position(|call| !id.is_empty() && call.id == id);
    let Some(pending) = by_id.or_else(|| reply.calls.iter().position(is_park)) else {
        return Some(report);
    };
    results[pending] = Some(Output::ok(report));
    *round = Round::finished(reply, round.mode, results, round.unknown.take());
    None
}
