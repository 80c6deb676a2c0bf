//! What a conversation did, read from its log by a process that does not drive it.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
use store::{ConversationRow, EntryId};
use transcript::{Access, CallState, Decision, Entry, Halt, Mode, Reason, Transcript};

use super::Conversations;
use crate::{Error, Result, calls::Label, host::Host};

/// One thing that happened. `log --json` prints these, so scripts depend on the names.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Record {
    Prompt {
        text: String,
        mode: Mode,
        access: Access,
    },
    /// What the user said to a task at work.
    Told {
        text: String,
    },
    /// What the model said.
    Text {
        text: String,
    },
    ApprovalNeeded {
        id: String,
        title: String,
        reason: String,
    },
    /// A call that nothing approved did not run.
    ToolCall {
        id: String,
        name: String,
        arguments: Value,
        title: String,
        approved_by: Option<String>,
    },
    ToolResult {
        id: String,
        output: String,
        is_error: bool,
        diff: Option<String>,
    },
    Parked {
        token: String,
        description: Option<String>,
        note: Option<String>,
    },
    Woke {
        token: String,
        outcome: String,
        report: String,
    },
    /// The result of the command of `--check`.
    Check {
        output: String,
        is_error: bool,
    },
    /// What chatcli itself did or saw.
    Note {
        text: String,
    },
}

/// A record with its time, which the logs of schema 1 lack.
#[derive(Serialize)]
pub struct Dated {
    #[serde(flatten)]
    pub record: Record,
    pub time: Option<Timestamp>,
}

/// A place in a conversation's log, from which to read on.
pub struct Account<'h> {
    host: &'h Host,
    id: String,
    head: Option<EntryId>,
    transcript: Transcript,
}

impl<'h> Conversations<'h> {
    pub fn account(&self, id: &str) -> Account<'h> {
        Account {
            host: self.host,
            id: id.to_owned(),
            head: None,
            transcript: Transcript::default(),
        }
    }
}

impl Account<'_> {
    /// What has happened since the last reading, and the conversation as it stood then.
    pub fn read_on(&mut self) -> Result<(Vec<Dated>, ConversationRow)> {
        let journal = self.host.journal_of(&self.id);
        let (row, mut records) = (journal.conversations().get(&self.id)?, Vec::new());
        journal.log().read(self.head, row.head, |id, entry| {
            let found = self.call_taken_up_by(&entry).into_iter().chain(self.record_of(&entry));
            records.extend(found.map(|record| (id, record)));
            self.transcript.push(entry);
        })?;
        self.head = row.head;
        let dated = |(id, record)| Ok(Dated { record, time: journal.log().time_of(id)? });
        Ok((records.into_iter().map(dated).collect::<Result<_>>()?, row))
    }

    /// A call is listed once it is known whether it runs.
    fn call_taken_up_by(&self, entry: &Entry) -> Option<Record> {
        let approved_by = match entry {
            Entry::Started { by, .. } | Entry::Parked { by, .. } => {
                // Schema 1 did not record it.
                Some(by.clone().unwrap_or_else(|| "unknown".to_owned()))
            }
            Entry::Answered { .. } | Entry::Decided { decision: Decision::Refuse { .. }, .. } => {
                None
            }
            _ => return None,
        };
        let (call, CallState::Proposed | CallState::Approved) = self.transcript.open_call()? else {
            return None;
        };
        Some(Record::ToolCall {
            id: call.id.clone(),
            name: call.name.clone(),
            arguments: call.arguments.clone(),
            title: Label::of(call, &self.host.now()).to_string(),
            approved_by,
        })
    }

    fn record_of(&self, entry: &Entry) -> Option<Record> {
        let note = |text: &str| Record::Note { text: text.to_owned() };
        Some(match entry {
            Entry::Prompt(prompt) => Record::Prompt {
                text: prompt.text.clone(),
                mode: prompt.terms.mode,
                access: prompt.terms.scope.access,
            },
            Entry::Reply(reply) if !reply.text.trim().is_empty() => {
                Record::Text { text: reply.text.clone() }
            }
            Entry::Asked(question) => Record::ApprovalNeeded {
                id: question.call.clone(),
                title: question.summary.clone(),
                reason: question.reason.clone(),
            },
            Entry::Decided { decision: Decision::GrantProject, .. } => {
                note("the user gave the conversation the access level project")
            }
            Entry::Decided { call, decision: Decision::Refuse { message } } => {
                let words = message.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
                let output = format!("refused by the user{words}");
                Record::ToolResult { id: call.clone(), output, is_error: true, diff: None }
            }
            Entry::Answered { call, output, diff, .. } => Record::ToolResult {
                id: call.clone(),
                output: output.text.clone(),
                is_error: output.is_error,
                diff: diff.clone(),
            },
            Entry::Parked { token, .. } | Entry::Deferred { token } => {
                // `parked prune` removes the rows of old parks.
                let wait = self.host.journal.parks().find(token).ok().map(|park| park.plan.wait);
                Record::Parked {
                    token: token.clone(),
                    description: wait.as_ref().map(|wait| wait.describe(&self.host.zone)),
                    note: wait.and_then(|wait| wait.note),
                }
            }
            Entry::Woke(wake) => Record::Woke {
                token: wake.token.clone(),
                outcome: wake.outcome.clone(),
                report: wake.report.clone()
                    + &wake
                        .words
                        .iter()
                        .map(|it| format!("\nThe user said: {it}"))
                        .collect::<String>(),
            },
            Entry::CheckStarted => {
                note(&format!("checking: {}", self.transcript.active_terms()?.caps.check.as_ref()?))
            }
            Entry::Checked(output) => {
                Record::Check { output: output.text.clone(), is_error: output.is_error }
            }
            Entry::Served { client, .. } => note(&format!("{} asked for a wait", client.name)),
            Entry::Raised { .. } => note("the user gave the task new caps"),
            Entry::Warning(text) => note(text),
            Entry::Compacted(_) => note("earlier messages were replaced by a summary"),
            Entry::Loaded { .. } => note("the conversation begins with the messages of a file"),
            Entry::Told(text) => Record::Told { text: text.clone() },
            Entry::Stopped | Entry::Halted(Halt::Stop) => note(&Error::Stopped.to_string()),
            Entry::Halted(Halt::Timeout { .. }) => {
                note(&Error::Unfinished(Reason::Timeout).to_string())
            }
            Entry::Failed(reason) => {
                note(&Error::unfinished(*reason, &self.transcript).to_string())
            }
            _ => return None,
        })
    }
}
