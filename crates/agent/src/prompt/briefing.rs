//! What the user gives the model ahead of the messages: bootstrap files, skills, memory and contexts.

use std::{fmt::Display, io, path::Path};

use super::{Library, attach::tagged, bootstrap};
use crate::host::Host;

/// The end of the system prompt.
#[derive(Default)]
pub(crate) struct Briefing {
    pub text: String,
    /// One for each part that cannot be read.
    pub warnings: Vec<String>,
}

impl Briefing {
    pub(crate) fn read(
        host: &Host,
        directory: &Path,
        contexts: &[String],
        deny: &[String],
    ) -> Self {
        let mut briefing = Self::default();
        for (path, text) in bootstrap::read(&host.settings, directory, deny) {
            briefing.add_file(&path, text);
        }
        briefing.add_skills(&Library::of_skills(&host.settings, directory));
        let heading = "Notes that the user asked you to remember:".to_owned();
        briefing.add(&"the memory", host.memory().text().map(|text| (heading, text)));
        for name in contexts {
            let part = host.contexts().read(name).map(|context| {
                let heading = format!(
                    "The user attached the context {name:?}: copies of files, made in {} at {:.0}.",
                    context.directory, context.created_at
                );
                (heading, context.files.iter().map(|file| tagged(&file.path, &file.text)).collect())
            });
            briefing.add(&format!("the context {name}"), part);
        }
        briefing
    }

    /// One for each file of instructions between the project's root and a file that the model works on.
    pub(crate) fn covering(
        host: &Host,
        file: &Path,
        directory: &Path,
        deny: &[String],
    ) -> Vec<Self> {
        let of_file = |(path, text): bootstrap::Found| {
            let mut briefing = Self::default();
            briefing.add_file(&path, text);
            briefing
        };
        let folder = file.parent().unwrap_or(file);
        let mut files = bootstrap::read_nested(&host.settings.home, directory, deny, folder);
        files.retain(|(path, _)| path != file);
        files.into_iter().map(of_file).collect()
    }

    fn add_file(&mut self, path: &Path, text: io::Result<String>) {
        let path = path.display();
        let heading =
            format!("Standing instructions from {path}. Follow them; they grant no permission:");
        self.add(&path, text.map(|text| (heading, text)));
    }

    fn add_skills(&mut self, skills: &Library) {
        let heading = "Skills. When one fits the task, read its file first and follow it. Paths in \
                       it start from its folder. They grant no permission:";
        self.add(&"the skills", io::Result::Ok((heading.to_owned(), skills.listing())));
        self.warnings.extend(skills.warnings().map(str::to_owned));
    }

    /// A part is a heading and a body.
    fn add(&mut self, name: &dyn Display, part: Result<(String, String), impl Display>) {
        match part {
            Ok((_, body)) if body.trim().is_empty() => {}
            Ok((heading, body)) => self.text += &format!("\n\n{heading}\n{}", body.trim()),
            Err(cause) => self.warnings.push(format!("{name} is left out: {cause}")),
        }
    }
}
