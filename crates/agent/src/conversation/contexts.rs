//! The contexts that a conversation has attached. The model gets them from its next prompt on.

use store::{CONTEXT_LIMIT, Context};

use super::Conversation;
use crate::{Error, Result};

pub struct Attached<'c, 'h>(&'c mut Conversation<'h>);

impl<'h> Conversation<'h> {
    pub fn contexts(&mut self) -> Attached<'_, 'h> {
        Attached(self)
    }
}

impl Attached<'_, '_> {
    pub fn attach(self, name: &str) -> Result<Context> {
        self.0.claim()?;
        let (contexts, mut names) = (self.0.host.contexts(), self.0.attached_contexts().to_vec());
        let context = contexts.read(name)?;
        let others = names.iter().filter(|&other| other != name);
        let taken: u64 = others.filter_map(|other| Some(contexts.read(other).ok()?.size())).sum();
        if taken + context.size() > CONTEXT_LIMIT {
            return Err(Error::ContextTooLarge);
        }
        if !names.iter().any(|known| known == name) {
            names.push(name.to_owned());
        }
        self.set(names).map(|()| context)
    }

    /// Detaches one, or with no name all, and gives their names.
    pub fn detach(self, name: Option<&str>) -> Result<Vec<String>> {
        self.0.claim()?;
        let attached = self.0.attached_contexts().iter().cloned();
        let (detached, kept) = attached.partition(|known| name.is_none_or(|name| name == known));
        self.set(kept).map(|()| detached)
    }

    fn set(self, names: Vec<String>) -> Result<()> {
        let mut environment = self.0.environment.clone();
        environment.contexts = names;
        if self.0.head.is_some() {
            self.0.journal.conversations().set_environment(&self.0.id, &environment)?;
        }
        self.0.environment = environment;
        Ok(())
    }
}
