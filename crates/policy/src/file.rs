//! Reads and edits the files of rules.

use std::{
    io,
    path::{Path, PathBuf},
};

use platform::file;
use serde::{
    Deserialize,
    de::{Error as _, IgnoredAny},
};
use serde_json::{Map, Value, json};

use crate::{
    Action, Flaw, Pattern, Rule, Source,
    path::real,
    rule::{PROJECT_RULES_FILE, RULES_FILE},
};

const LIMIT: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the rules in {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot read the rules in {}: {}; correct or remove the file", path.display(), platform::text::json_flaw(cause))]
    Invalid { path: PathBuf, cause: serde_json::Error },
    #[error("the rule `{pattern}` in {} cannot match: {flaw}. Correct or remove it", path.display())]
    Flawed { path: PathBuf, pattern: String, flaw: Flaw },
    #[error("cannot save the rules in {}: {cause}", path.display())]
    Save { path: PathBuf, cause: io::Error },
}

/// Adds a rule that holds everywhere, in place of any with the same pattern.
pub fn save_rule(home: &Path, pattern: &Pattern, action: Action) -> Result<(), Error> {
    save(home, pattern, action, None)
}

/// Adds an allow rule that holds in `project` alone.
pub fn allow_in_project(home: &Path, project: &Path, pattern: &Pattern) -> Result<(), Error> {
    save(home, pattern, Action::Allow, Some(&platform::project_of(home, &real(project))))
}

/// Removes the home's rules with this pattern that hold in `project`. Says whether there were any.
pub fn forget_rule(home: &Path, project: &Path, pattern: &Pattern) -> Result<bool, Error> {
    if let Ok(false) = home.try_exists() {
        return Ok(false);
    }
    let forget = |name, project: Option<&Path>| {
        edit(home, name, |entries| {
            let before = entries.len();
            entries.retain(|entry| entry.pattern != *pattern || !entry.is_for(project));
            entries.len() < before
        })
    };
    let project = platform::project_of(home, &real(project));
    Ok(forget(RULES_FILE, None)? | forget(PROJECT_RULES_FILE, Some(&project))?)
}

/// Fails on a deny or ask rule that cannot match, which would let through what it is to stop.
pub(crate) fn read_rules(
    folder: &Path,
    source: Source,
    project: &Path,
) -> Result<Vec<Rule>, Error> {
    let path = folder.join(source.file_name());
    let project = (source == Source::Always).then_some(project);
    let entries = Document::read(&path)?.entries.into_iter().filter(|entry| entry.is_for(project));
    entries
        .map(|Entry { pattern, action, .. }| match pattern.flaw(action) {
            Some(flaw) if action != Action::Allow && !pattern.may_be_for_go() => {
                Err(Error::Flawed { path: path.clone(), pattern: pattern.to_string(), flaw })
            }
            _ => Ok(Rule { pattern, action, source }),
        })
        .collect()
}

fn save(
    home: &Path,
    pattern: &Pattern,
    action: Action,
    project: Option<&Path>,
) -> Result<(), Error> {
    let name = if project.is_some() { PROJECT_RULES_FILE } else { RULES_FILE };
    file::create_private_folder(home)
        .map_err(|cause| Error::Save { path: home.join(name), cause })?;
    edit(home, name, |entries| {
        let mut found = false;
        for entry in entries.iter_mut().filter(|it| it.pattern == *pattern && it.is_for(project)) {
            *field(&mut entry.fields, "action") = json!(action.to_string());
            found = true;
        }
        if !found {
            let fields = [("pattern", pattern.to_string()), ("action", action.to_string())];
            let scope = project.map(|project| ("project", project.display().to_string()));
            let fields =
                fields.into_iter().chain(scope).map(|(key, text)| (key.into(), text.into()));
            entries.push(Entry { pattern: pattern.clone(), action, fields: fields.collect() });
        }
        true
    })
    .map(drop)
}

/// Saves the file if `change` returns true, and returns the same.
fn edit(
    home: &Path,
    name: &str,
    change: impl FnOnce(&mut Vec<Entry>) -> bool,
) -> Result<bool, Error> {
    let path = home.join(name);
    let unsaved = |cause| Error::Save { path: path.clone(), cause };
    let _lock = file::take_turn(home).map_err(unsaved)?;
    let mut document = Document::read(&path)?;
    let changed = change(&mut document.entries);
    if changed {
        document.write(&path).map_err(unsaved)?;
    }
    Ok(changed)
}

/// The file with all its fields, known or not.
#[derive(Default)]
struct Document {
    fields: Map<String, Value>,
    entries: Vec<Entry>,
}

struct Entry {
    pattern: Pattern,
    action: Action,
    fields: Map<String, Value>,
}

impl Entry {
    /// `project` is `None` in a file whose rules have no scope.
    fn is_for(&self, project: Option<&Path>) -> bool {
        let scope = self.fields.iter().find(|(key, _)| key.eq_ignore_ascii_case("project"));
        let scope = scope.and_then(|(_, folder)| folder.as_str()).map(Path::new);
        project.is_none_or(|project| scope == Some(Path::new(&*project.to_string_lossy())))
    }
}

/// What the file must look like in lower case. `flatten` makes serde insist on an object.
#[derive(Deserialize)]
#[serde(expecting = "an object with a list of rules")]
struct Shape {
    rules: Option<Vec<EntryShape>>,
    #[serde(flatten)]
    _unknown: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(expecting = "a rule with a pattern and an action")]
struct EntryShape {
    #[serde(rename = "pattern")]
    _pattern: Pattern,
    action: Action,
    #[serde(flatten)]
    _unknown: IgnoredAny,
}

impl Document {
    fn read(path: &Path) -> Result<Document, Error> {
        let text = file::read_text_if_present(path, LIMIT)
            .map_err(|cause| Error::Read { path: path.into(), cause })?;
        text.map_or_else(|| Ok(Document::default()), |text| Document::parse(&text))
            .map_err(|cause| Error::Invalid { path: path.into(), cause })
    }

    fn parse(text: &str) -> serde_json::Result<Document> {
        // The Go program reads keys in any letter case. Lowering ASCII keeps every offset, so errors
        // have the line and column of the real file.
        let shape: Shape = serde_json::from_str(&text.to_ascii_lowercase())?;
        let mut fields: Map<String, Value> = serde_json::from_str(text)?;
        // Rules under a misspelled key would otherwise be passed over.
        let lists = |value: &Value| value.as_array().is_some_and(|list| !list.is_empty());
        if shape.rules.is_none() && (fields.values().any(lists) || fields.contains_key("pattern")) {
            return Err(serde_json::Error::missing_field("rules"));
        }
        let listed: Option<Vec<Map<String, Value>>> =
            serde_json::from_value(field(&mut fields, "rules").take())?;
        let entries = (listed.into_iter().flatten().zip(shape.rules.into_iter().flatten()))
            .map(|(mut fields, EntryShape { action, .. })| {
                let pattern = Pattern::deserialize(&*field(&mut fields, "pattern"))?;
                Ok(Entry { pattern, action, fields })
            })
            .collect::<serde_json::Result<_>>()?;
        Ok(Document { fields, entries })
    }

    fn write(mut self, path: &Path) -> io::Result<()> {
        *field(&mut self.fields, "rules") =
            self.entries.into_iter().map(|entry| Value::Object(entry.fields)).collect();
        let text = format!("{:#}\n", Value::Object(self.fields));
        if text.len() as u64 > LIMIT {
            let reason = format!("it would pass {}; forget some rules first", file::size(LIMIT));
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, reason));
        }
        file::replace_private(path, |writer| writer.write_all(text.as_bytes()))
    }
}

/// The field of this name in any letter case, added as null if it is missing.
fn field<'a>(fields: &'a mut Map<String, Value>, name: &str) -> &'a mut Value {
    let spelling = fields.keys().find(|key| key.eq_ignore_ascii_case(name)).cloned();
    fields.entry(spelling.unwrap_or_else(|| name.to_owned())).or_insert(Value::Null)
}
