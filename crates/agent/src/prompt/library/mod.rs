//! Skills and custom commands: prompts that are kept in files and called by name.

mod arguments;
mod page;
mod shelves;

use std::{
    collections::HashSet,
    io,
    path::{Path, PathBuf},
};

use platform::file;

pub(crate) use self::shelves::skill_folders;
use self::{page::Page, shelves::Located};
use crate::{Error, Result, Settings};

const LIMIT: u64 = 1 << 20;
const LONGEST_NAME: usize = 64;
const LONGEST_DESCRIPTION: usize = 1024;

/// Of two with one name, it has the nearer, and a skill before a command.
#[derive(Default)]
pub struct Library {
    prompts: Vec<SavedPrompt>,
    names: HashSet<String>,
    broken: Vec<Broken>,
}

/// A skill or a custom command.
pub struct SavedPrompt {
    pub name: String,
    pub description: String,
    /// What its arguments are.
    pub hint: Option<String>,
    pub is_skill: bool,
    /// The name of its folder or file.
    alias: String,
    file: PathBuf,
    is_for_model: bool,
    is_for_user: bool,
}

struct Broken {
    name: String,
    warning: String,
}

impl Library {
    pub fn read(settings: &Settings, directory: &Path) -> Self {
        let mut library = Self::of_skills(settings, directory);
        for command in shelves::commands(directory, settings.user_home(), &settings.home) {
            library.add(command, false);
        }
        library
    }

    pub(super) fn of_skills(settings: &Settings, directory: &Path) -> Self {
        let mut library = Self::default();
        for skill in shelves::skills(directory, settings.user_home()) {
            library.add(skill, true);
        }
        library
    }

    pub fn all(&self) -> &[SavedPrompt] {
        &self.prompts
    }

    /// Those that `/NAME` calls.
    pub fn callable(&self) -> impl Iterator<Item = &SavedPrompt> {
        self.prompts.iter().filter(|it| it.is_for_user)
    }

    /// One for each file that is left out.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.broken.iter().map(|it| it.warning.as_str())
    }

    /// The prompt that `/name arguments` stands for, if anything has that name.
    pub fn call(&self, name: &str, arguments: &str) -> Result<Option<String>> {
        let name = name.to_lowercase();
        let is_it = |other: &str| other.to_lowercase() == name;
        let named = self.callable().find(|it| is_it(&it.name));
        if let (None, Some(broken)) = (named, self.broken.iter().find(|it| is_it(&it.name))) {
            return Err(Error::setting(&broken.warning));
        }
        let found = named.or_else(|| self.callable().find(|it| is_it(&it.alias)));
        let expand = |it: &SavedPrompt| {
            it.expand(arguments)
                .map_err(|source| Error::SettingsFile { path: it.file.clone(), source })
        };
        found.map(expand).transpose()
    }

    /// A line for each skill that the model may choose.
    pub(super) fn listing(&self) -> String {
        let line = |it: &SavedPrompt| {
            format!("- {}: {} ({})\n", it.name, it.description, it.file.display())
        };
        self.prompts.iter().filter(|it| it.is_for_model).map(line).collect()
    }

    fn add(&mut self, Located { name, path, real }: Located, is_skill: bool) {
        match real.and_then(|file| SavedPrompt::read(&name, file, is_skill)) {
            Ok(prompt) if self.names.insert(prompt.name.to_lowercase()) => {
                self.prompts.push(prompt);
            }
            Ok(_) => {}
            Err(cause) => {
                let warning = format!("{} is left out: {cause}", path.display());
                self.broken.push(Broken { name, warning });
            }
        }
    }
}

impl SavedPrompt {
    fn read(place: &str, file: PathBuf, is_skill: bool) -> io::Result<Self> {
        let text = read_text(&file)?;
        let page = parse(&text)?;
        let place = place.replace(char::is_whitespace, "-");
        let given = page.field("name").filter(|it| is_skill && is_name(it));
        let first_line = || {
            let mut lines = page.body.lines().map(|it| it.trim_start_matches('#').trim());
            lines.find(|it| !it.is_empty()).map(str::to_owned)
        };
        let description = page.field("description").or_else(first_line);
        let description = description.ok_or_else(|| io::Error::other("it is empty"))?;
        let is = |key, word| page.field(key).is_some_and(|it| it.eq_ignore_ascii_case(word));
        Ok(Self {
            alias: place.rsplit(':').next().unwrap_or_default().to_owned(),
            name: given.unwrap_or(place),
            description: description.chars().take(LONGEST_DESCRIPTION).collect(),
            hint: page.field("argument-hint"),
            is_for_model: is_skill && !is("disable-model-invocation", "true"),
            is_for_user: !is("user-invocable", "false"),
            is_skill,
            file,
        })
    }

    fn expand(&self, arguments: &str) -> io::Result<String> {
        let text = read_text(&self.file)?;
        let body = Some(parse(&text)?.body).filter(|it| !it.is_empty());
        let body = body.unwrap_or(&self.description);
        if !self.is_skill {
            return Ok(arguments::fill(body, arguments, true));
        }
        let folder = self.file.parent().unwrap_or(&self.file).display().to_string();
        let body = body.replace("${CLAUDE_SKILL_DIR}", &folder);
        // Most skills take no arguments, and their `$1` is a price or belongs to a script.
        let body = arguments::fill(&body, arguments, self.hint.is_some());
        Ok(format!("Use the skill {}, whose files are in {folder}:\n\n{body}", self.name))
    }
}

fn read_text(path: &Path) -> io::Result<String> {
    let text = file::decode_text(file::read_within(path, LIMIT)?)?;
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

fn parse(text: &str) -> io::Result<Page<'_>> {
    Page::parse(text).ok_or_else(|| io::Error::other("its front matter lacks the closing `---`"))
}

fn is_name(text: &str) -> bool {
    text.chars().count() <= LONGEST_NAME
        && text.starts_with(char::is_alphanumeric)
        && text.chars().all(|it| it.is_alphanumeric() || "-_.:".contains(it))
}
