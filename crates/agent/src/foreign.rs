//! Snapshots that the journal does not know, and how one becomes a conversation here.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use scheduler::Outcome;
use store::{Foreign, Park, State};
use transcript::{Entry, Message, Note, Output, Round, Speaker, envelope};

use crate::{Conversation, Host, Observer, Orders, Result, calls::is_park, prompts};

const TAKEN_OVER: &str = "This conversation was parked by another program or on another machine. \
    It goes on here with the tools that you have now. Files and processes may differ.";

/// The park that a token, a prefix of one or a job's id stands for.
pub enum Found {
    Known(Park),
    Foreign(Foreign),
}

impl Host {
    /// None is read for this. Both programs name a snapshot after its token.
    pub fn foreign_files(&self) -> Result<Vec<PathBuf>> {
        Ok(self
            .journal
            .parks()
            .foreign_files(&self.snapshots(), self.settings.go_park_folder.as_deref())?)
    }

    /// Each file with what it holds. A broken snapshot hides no other.
    pub fn foreign_snapshots(&self) -> Result<Vec<(PathBuf, store::Result<Foreign>)>> {
        let (mut found, mut tokens) = (Vec::new(), HashSet::new());
        for path in self.foreign_files()? {
            match self.snapshots().read(&path, self.settings.history_limit) {
                // A copy under another name.
                Ok(Foreign { ref park, .. })
                    if self.journal.parks().knows(&park.token)?
                        || !tokens.insert(park.token.clone()) => {}
                read => found.push((path, read)),
            }
        }
        Ok(found)
    }

    /// An open park or a foreign one goes before those that have ended.
    pub fn find_park(&self, name: &str) -> Result<Found> {
        let known = self.journal.parks().find(name);
        let (mut matching, mut broken) = (Vec::new(), None);
        for (path, read) in self.foreign_snapshots()?.into_iter().filter(|_| !name.is_empty()) {
            let file = path.file_name().unwrap_or_default().to_string_lossy();
            match read {
                Ok(one) if one.park.token.starts_with(name) || one.park.job_id == name => {
                    matching.push(one);
                }
                Err(error) if file.starts_with(name) => broken = Some(error),
                _ => {}
            }
        }
        let is_open = known.as_ref().is_ok_and(|park| park.ended.is_none());
        match (matching.pop(), known) {
            (Some(foreign), _) if matching.is_empty() && !is_open => Ok(Found::Foreign(foreign)),
            (Some(_), _) => {
                Err(store::Error::Ambiguous { kind: store::Subject::Park, name: name.into() }
                    .into())
            }
            (None, Err(error)) => Err(broken.unwrap_or(error).into()),
            (None, Ok(park)) => Ok(Found::Known(park)),
        }
    }

    pub fn find_park_in_file(&self, path: &Path) -> Result<Found> {
        let foreign = self.snapshots().read(path, self.settings.history_limit)?;
        Ok(match self.journal.parks().knows(&foreign.park.token)? {
            true => Found::Known(self.journal.parks().find(&foreign.park.token)?),
            false => Found::Foreign(foreign),
        })
    }

    /// Makes a conversation in `directory` of a snapshot, and records its park as ended: resumed
    /// if there are orders, else cancelled. Says whether this was the one caller that did.
    pub fn adopt(
        &self,
        foreign: Foreign,
        directory: &Path,
        orders: Option<&Orders>,
        remark: Option<&str>,
        on: &mut Observer<'_>,
    ) -> Result<bool> {
        let Foreign { mut park, mut history, directives } = foreign;
        let mut conversation = self.new_conversation(directory)?;
        conversation.journal = &self.journal;
        let outcome = if orders.is_some() { Outcome::Manual } else { Outcome::Cancelled };
        let (mode, now) = (park.plan.mode, self.now());
        park.conversation = conversation.id.clone();
        park.ended = Some((outcome, now.timestamp()));
        if park.job_id.is_empty() || self.journal.parks().find(&park.job_id).is_ok() {
            park.job_id = store::random_id(8)?;
        }

        let report = self.report(&park, outcome, remark);
        let undelivered = answer_pending_call(&mut history, &park.plan.call, report);
        let mut entries: Vec<_> = history.into_iter().map(Entry::Imported).collect();
        entries.extend(undelivered.map(Entry::Notice));
        let said = directives.into_iter().map(|text| {
            let (speaker, instructions) = (Speaker::User, String::new());
            Entry::Imported(Message::Note(Note {
                speaker,
                text,
                instructions,
                mode,
                unknown: None,
            }))
        });
        if let Some(orders) = orders {
            let (prefix, terms) = conversation.opening(&Orders { mode, ..orders.clone() }, on)?;
            let notice = format!("{TAKEN_OVER}\n\n{}", prompts::instructions(mode, &now));
            entries.extend(prefix.map(Entry::Prefix));
            entries.extend([Entry::TakenOver(terms), Entry::Notice(notice)]);
        }
        entries.extend(said);

        let line = format!("ended: {outcome}, from a foreign snapshot");
        let record_park = |_: &Conversation| {
            self.journal
                .conversations()
                .set_transient(&park.conversation, !self.settings.autosave)?;
            self.journal.parks().insert(&park, &self.lock)?;
            self.journal.trail().add(&park.token, &line, now.timestamp())
        };
        if let Err(error) = conversation.record_with(entries, record_park, on) {
            return if self.journal.parks().knows(&park.token)? { Ok(false) } else { Err(error) };
        }
        if orders.is_none() {
            self.journal.conversations().record_state(
                &conversation.id,
                conversation.head,
                State::Done,
            )?;
            self.release(&conversation.id)?;
        }
        // One that cannot be removed now is left for `prune`, which reports why.
        let _ = self.journal.parks().remove_snapshot(&self.snapshots(), &park);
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
