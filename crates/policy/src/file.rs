//! Reads and edits `coder_policy.json`.

use std::{
    io,
    path::{Path, PathBuf},
};

use platform::file;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Map, Value, json};

use crate::{Action, Pattern, Rule, Source};

pub(crate) const NAME: &str = "coder_policy.json";
const LIMIT: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the rules in {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot read the rules in {}: {}; correct or remove the file", path.display(), platform::text::json_flaw(cause))]
    Invalid { path: PathBuf, cause: serde_json::Error },
    #[error("cannot save the rules in {}: {cause}", path.display())]
    Save { path: PathBuf, cause: io::Error },
}

/// Adds a rule to the home's file, in place of any with the same pattern.
pub fn save_rule(home: &Path, pattern: &Pattern, action: Action) -> Result<(), Error> {
    file::create_private_folder(home)
        .map_err(|cause| Error::Save { path: home.join(NAME), cause })?;
    edit(home, |entries| {
        let mut found = false;
        for entry in entries.iter_mut().filter(|entry| entry.pattern == *pattern) {
            *field(&mut entry.fields, "action") = json!(action.to_string());
            found = true;
        }
        if !found {
            let fields = [("pattern", pattern.to_string()), ("action", action.to_string())];
            let fields = fields.into_iter().map(|(key, text)| (key.into(), text.into())).collect();
            entries.push(Entry { pattern: pattern.clone(), action, fields });
        }
        true
    })
    .map(drop)
}

/// Removes the rule with this pattern from the home's file, and says whether there was one.
pub fn forget_rule(home: &Path, pattern: &Pattern) -> Result<bool, Error> {
    if let Ok(false) = home.try_exists() {
        return Ok(false);
    }
    edit(home, |entries| {
        let before = entries.len();
        entries.retain(|entry| entry.pattern != *pattern);
        entries.len() < before
    })
}

pub(crate) fn read_rules(folder: &Path, source: Source) -> Result<Vec<Rule>, Error> {
    let entries = Document::read(&folder.join(NAME))?.entries.into_iter();
    Ok(entries.map(|Entry { pattern, action, .. }| Rule { pattern, action, source }).collect())
}

/// Saves the file if `change` returns true, and returns the same.
fn edit(home: &Path, change: impl FnOnce(&mut Vec<Entry>) -> bool) -> Result<bool, Error> {
    let path = home.join(NAME);
    let unsaved = |cause| Error::Save { path: path.clone(), cause };
    let _turn = file::take_turn(home).map_err(unsaved)?;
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
        // Lowering ASCII moves nothing, so errors have the line and column of the real file.
        let shape: Shape = serde_json::from_str(&text.to_ascii_lowercase())?;
        let mut fields: Map<String, Value> = serde_json::from_str(text)?;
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
