//! `@path` in a script's prompt, which may quote anybody's words.

use std::{io, sync::Arc};

use serde_json::json;
use transcript::Call;

use super::{Conversation, Orders, prompting::terms_for};
use crate::{
    Error, Result,
    calls::{Consent, Judge, Ruling},
    prompt::Attachments,
};

impl Conversation<'_> {
    /// Fails for a file that the task could not `read` unasked.
    pub fn judged_attachments(&self, prompt: &str, orders: &Orders) -> Result<Attachments> {
        Attachments::checked(prompt, &orders.directory, |name| {
            let (id, arguments) = (String::new(), json!({ "path": name }));
            let call = Call { id, name: "read".to_owned(), arguments };
            let cause = match self.judge_for(orders)?.rule_on(&call, Consent::None)? {
                Ruling::Ask(question) => {
                    format!("{}. To send it all the same, pipe it to -p", question.reason)
                }
                Ruling::Refuse(output) => {
                    output.text.lines().next().unwrap_or_default().replace("not run: ", "")
                }
                _ => return Ok(()),
            };
            Err(Error::Attachment { name: name.to_owned(), source: io::Error::other(cause) })
        })
    }

    fn judge_for(&self, orders: &Orders) -> Result<Judge> {
        let terms = terms_for(self, orders)?;
        let mut context = self.context_for_tools(&terms);
        // The conversation may have been elsewhere until this prompt.
        Arc::make_mut(&mut context.workplace).directory.clone_from(&orders.directory);
        let (bounds, now) = (self.bounds(&terms), self.host.now());
        Ok(Judge { bounds, context, steps_were_lost: false, now, read_at: None })
    }
}
