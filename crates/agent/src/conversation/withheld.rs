//! Images that a request leaves out, to learn whether they are what a server minds.

use transcript::{Entry, Model};

use super::Conversation;
use crate::{Result, event::Event};

#[derive(Default)]
pub(super) struct Withheld {
    pub digests: Vec<String>,
    names: Vec<String>,
    /// The first one, which was about the whole request.
    refusal: Option<providers::Error>,
}

impl Withheld {
    /// Adds the next suspects, or gives `refusal` back if none is left.
    pub(super) fn widen(
        &mut self,
        conversation: &Conversation,
        model: &Model,
        refusal: providers::Error,
    ) -> Result<()> {
        let origin = conversation.client(model)?.origin(&model.id);
        let suspects = conversation.transcript.suspect_images(&origin, &self.digests);
        if suspects.is_empty() {
            return Err(refusal.into());
        }
        self.digests.extend(suspects.iter().map(|image| image.digest.clone()));
        self.names.extend(suspects.iter().map(|image| image.name.clone()));
        self.refusal.get_or_insert(refusal);
        Ok(())
    }

    /// For when `model` has answered without them, which shows that they were the cause.
    pub(super) async fn give_up(
        self,
        conversation: &mut Conversation<'_>,
        model: &Model,
    ) -> Result<()> {
        let Self { digests, mut names, refusal: Some(refusal) } = self else { return Ok(()) };
        let origin = conversation.client(model)?.origin(&model.id);
        conversation.record_patiently(vec![Entry::ImagesRefused { origin, digests }]).await?;
        names.dedup();
        conversation.emit(Event::Warning(format!(
            "{} answered without seeing {}, because {refusal}. Try a model with vision, or \
             another image",
            model.id,
            names.join(", ")
        )));
        Ok(())
    }
}
