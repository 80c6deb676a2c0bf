//! `.env` files. Names are read in any letter case, and the process's environment is left alone.

use std::{io, path::Path};

use ::dotenv::{EnvLoader, EnvSequence};
use platform::{Variables, file};

use crate::{Error, Result};

const SIZE_LIMIT: u64 = 1 << 20;
/// What `$NAME` expands to if it is not set. As nothing, it would cut short a key that holds a `$`.
const UNSET: &str = "\u{e000}";

/// The user's own file, where every line counts.
pub(crate) fn read_trusted(path: &Path, environment: &Variables) -> Result<Variables> {
    let read = || {
        let text = file::read_text_if_present(path, SIZE_LIMIT)?.unwrap_or_default();
        let variables = parse(&text, environment)?;
        match variables.iter().find(|(_, value)| value.contains(UNSET)) {
            Some((name, _)) => Err(io::Error::other(format!(
                "{name} has a $ before a name that is not set; put the value in single quotes"
            ))),
            None => Ok(variables),
        }
    };
    read().map_err(|source| Error::SettingsFile { path: path.to_owned(), source })
}

/// A project's file, which anyone may have written, for any program. What cannot be read is
/// passed over, and so is a value that would be expanded: `KEY=$OTHER_KEY` could send one of the
/// user's secrets to another provider.
pub(crate) fn read_untrusted(path: &Path) -> Variables {
    let text = file::read_text_if_present(path, SIZE_LIMIT).ok().flatten().unwrap_or_default();
    let variables = text.lines().flat_map(|line| parse(line, &Variables::new())).flatten();
    variables.filter(|(_, value)| !value.contains(UNSET)).collect()
}

/// Replaces the lines that set these names, or adds them. A file that cannot be read is kept.
pub(crate) fn save(home: &Path, pairs: &[(&str, &str)]) -> Result<()> {
    let path = home.join(".env");
    let is_replaced = |line: &str| {
        let set = parse(line, &Variables::new()).unwrap_or_default();
        pairs.iter().any(|(name, _)| set.contains_key(*name))
    };
    let write = || {
        let _lock = file::take_turn(home)?;
        let former = file::read_text_if_present(&path, SIZE_LIMIT)?.unwrap_or_default();
        file::replace_private(&path, |file| {
            for line in former.lines().filter(|line| !is_replaced(line)) {
                writeln!(file, "{line}")?;
            }
            pairs.iter().try_for_each(|(name, value)| writeln!(file, "{name}={}", quoted(value)))
        })
    };
    write().map_err(|source| Error::SettingsUnsaved { path: path.clone(), source })
}

fn quoted(value: &str) -> String {
    if value.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:@".contains(c)) {
        return value.to_owned();
    }
    format!("'{}'", value.replace('\\', r"\\").replace('\'', r"\'"))
}

fn parse(text: &str, environment: &Variables) -> io::Result<Variables> {
    // The parser decides which `$` expands. It is only given a value for any that might.
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let after_dollars = text.split('$').skip(1).map(|rest| rest.trim_start_matches('{'));
    let values = after_dollars.filter_map(|rest| {
        let (name, after) = rest.split_at(rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()));
        let unset = (!after.starts_with(":-")).then_some(UNSET);
        Some((name, environment.get(name).map(String::as_str).or(unset)?))
    });
    let loader = EnvLoader::with_reader(text.as_bytes()).sequence(EnvSequence::InputOnly);
    match loader.substitution(true).substitutions(values).load() {
        Ok(map) => {
            Ok(map.into_iter().map(|(name, value)| (name.to_ascii_uppercase(), value)).collect())
        }
        // The line itself may hold a key, so it is only numbered.
        Err(::dotenv::Error::Parse(error, _)) => Err(io::Error::other(format!(
            "line {} is not NAME=value: {}",
            error.line(),
            error.kind()
        ))),
        Err(error) => Err(io::Error::other(error.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_people_write_them() {
        let environment = Variables::from([("USER".to_owned(), "ana".to_owned())]);
        for (text, value) in [
            ("export key=sk-41 # the $20 plan", "sk-41"),
            ("KEY='sk$abc' # work", "sk$abc"),
            ("KEY=two words", "two words"),
            ("KEY=${NOPE:-sk-41}", "sk-41"),
            ("KEY=\"for ${USER}\"", "for ana"),
            ("HOST=db\nKEY=$HOST/app", "db/app"),
            ("KEY=sk$abc", "sk\u{e000}"),
            (&format!("KEY={}", quoted(r"it's $5 \o/")), r"it's $5 \o/"),
        ] {
            assert_eq!(parse(text, &environment).unwrap()["KEY"], value, "{text}");
        }
    }
}
