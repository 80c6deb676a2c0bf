//! What the user gives the model ahead of the messages: bootstrap files, memory and contexts.

use std::fmt::Display;

use store::{CONTEXT_LIMIT, Context};

use crate::{Conversation, Error, Event, Observer, Result, attach::tagged, bootstrap, prompts};

impl Conversation<'_> {
    pub fn attached_contexts(&self) -> &[String] {
        &self.environment.contexts
    }

    /// The model gets it from the next prompt on.
    pub fn attach_context(&mut self, name: &str, on: &mut Observer<'_>) -> Result<Context> {
        self.claim(on)?;
        let contexts = self.host.journal.files().contexts();
        let context = contexts.read(name)?;
        let mut names = self.environment.contexts.clone();
        let others = names.iter().filter(|&other| other != name);
        let taken: u64 = others.filter_map(|other| Some(contexts.read(other).ok()?.size())).sum();
        if taken + context.size() > CONTEXT_LIMIT {
            return Err(Error::ContextTooLarge);
        }
        if !names.iter().any(|known| known == name) {
            names.push(name.to_owned());
        }
        self.set_contexts(names)?;
        Ok(context)
    }

    /// Detaches one, or with no name all, and gives their names.
    pub fn detach_contexts(
        &mut self,
        name: Option<&str>,
        on: &mut Observer<'_>,
    ) -> Result<Vec<String>> {
        self.claim(on)?;
        let attached = self.environment.contexts.iter().cloned();
        let (detached, kept) = attached.partition(|known| name.is_none_or(|name| name == known));
        self.set_contexts(kept)?;
        Ok(detached)
    }

    fn set_contexts(&mut self, contexts: Vec<String>) -> Result<()> {
        let mut environment = self.environment.clone();
        environment.contexts = contexts;
        if self.head.is_some() {
            self.journal.conversations().set_environment(&self.id, &environment)?;
        }
        self.environment = environment;
        Ok(())
    }

    /// The end of the system prompt, as the files are now. What cannot be read is a warning.
    pub(crate) fn briefing(&self, on: &mut Observer<'_>) -> String {
        let mut leave_out = |what: &dyn Display, cause: &dyn Display| {
            on(Event::Warning(&format!("{what} is left out: {cause}")));
        };
        let mut briefing = String::new();
        let mut add = |introduction: &str, body: &str| {
            if !body.trim().is_empty() {
                briefing += &format!("\n\n{introduction}\n{}", body.trim());
            }
        };
        for (path, text) in bootstrap::read(&self.directory, &self.host.settings.home) {
            match text {
                Ok(text) => add(&prompts::before_bootstrap(&path), &text),
                Err(cause) => leave_out(&path.display(), &cause),
            }
        }
        match self.host.journal.files().memory().text() {
            Ok(text) => add(prompts::BEFORE_MEMORY, &text),
            Err(cause) => leave_out(&"the memory", &cause),
        }
        for name in self.attached_contexts() {
            match self.host.journal.files().contexts().read(name) {
                Ok(context) => {
                    let files = context.files.iter().map(|file| tagged(&file.path, &file.text));
                    add(&prompts::before_context(name, &context), &files.collect::<String>());
                }
                Err(cause) => leave_out(&format!("the context {name}"), &cause),
            }
        }
        if briefing.is_empty() { briefing } else { self.secrets().hide(&briefing).into_owned() }
    }
}
