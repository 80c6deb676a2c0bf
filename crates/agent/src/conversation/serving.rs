//! Beginning a wait for another agent, and reading how it stands.

use std::path::Path;

use serde_json::Value;
use store::Park;
use transcript::{Call, Caps, Client, Entry, Message, Mode, Model, Scope, Terms};

use super::{Conversation, Conversations, recording::title};
use crate::{Error, Result, calls::Request, settings::Environment};

/// A wait as the agent that asked for it may see it, with no secrets.
pub struct ServedWait {
    pub park: Park,
    pub description: String,
    pub note: Option<String>,
    /// Once it has ended.
    pub report: Option<String>,
}

impl<'h> Conversations<'h> {
    /// Stores the call, whatever the setting of autosave: its result is asked for later.
    pub(crate) fn begin_served(
        &self,
        directory: &Path,
        arguments: Value,
        client: Client,
    ) -> Result<Conversation<'h>> {
        let (host, mut environment) = (self.host, Environment::capture(&self.host.settings)?);
        environment.mask_for_servers(&host.settings, directory);
        let id = store::random_id(8)?;
        let mut conversation = Conversation::empty(host, &host.journal, id, directory, environment);
        let call = Call { id: "wait".to_owned(), name: "park".to_owned(), arguments };
        let purpose = match Request::read(&call, &host.now()) {
            Ok(Request::Park(wait)) => wait.describe(&host.zone),
            Ok(_) => return Err(conversation.not_started("to end a wait, call wait_cancel")),
            Err(output) => return Err(conversation.not_started(&output.text)),
        };
        let heading = conversation.hidden(&format!("for {}: {purpose}", client.name));
        let terms = Terms {
            mode: Mode::Agent,
            model: Model::default(),
            effort: None,
            // The client has put the call to its user.
            yes: true,
            allow: Vec::new(),
            scope: Scope::default(),
            max_turns: 0,
            caps: Caps::default(),
            shell: conversation.environment.shell,
            began_at: Some(host.clock.now()),
        };
        conversation.record_with(vec![Entry::Served { call, terms, client }], |it| {
            it.journal.conversations().mark_served(&it.id)?;
            it.journal.conversations().set_title(&it.id, title(&heading))
        })?;
        Ok(conversation)
    }
}

impl Conversation<'_> {
    /// `None` if it has no served wait: it never had one, or `parked gc` has removed that.
    pub(crate) fn served_wait(&self) -> Result<Option<ServedWait>> {
        let Some(served) = self.transcript.served() else { return Ok(None) };
        let mut park = match served.token.as_ref().map(|token| self.journal.parks().find(token)) {
            None | Some(Err(store::Error::Unknown { .. })) => return Ok(None),
            Some(park) => park?,
        };
        // It may have ended since the log was read, and an outcome must come with its report.
        park.ended.take_if(|_| served.wake.is_none());
        let report = served.wake.as_ref().map(|wake| match &wake.words {
            Some(words) => format!("The user ended the wait, and said: {words}\n{}", wake.report),
            None => wake.report.clone(),
        });
        let secrets = self.secrets();
        let hide = |text: &String| secrets.hide(text).into_owned();
        Ok(Some(ServedWait {
            description: hide(&park.plan.wait.describe(&self.host.zone)),
            note: park.plan.wait.note.as_ref().map(hide),
            report: report.as_ref().map(hide),
            park,
        }))
    }

    /// Why its call did not park.
    pub(crate) fn refusal_of_wait(&self) -> Error {
        let answer = self.transcript.messages().iter().find_map(|message| match message {
            Message::Round(round) => round.calls().find_map(|(_, state)| state.output()),
            Message::Note(_) => None,
        });
        let question = self.transcript.question().map(|question| &question.reason);
        self.not_started(question.or(answer.map(|it| &it.text)).map_or("stopped", String::as_str))
    }

    /// For all that would bring a model into it.
    pub(super) fn refuse_if_served(&self) -> Result<()> {
        self.transcript.served().map_or(Ok(()), |_| Err(Error::Served(self.id.clone())))
    }

    fn not_started(&self, cause: &str) -> Error {
        Error::NotServed(self.hidden(&cause.replace("Call park", "Call wait_start")))
    }

    fn hidden(&self, text: &str) -> String {
        self.secrets().hide(text).into_owned()
    }
}
