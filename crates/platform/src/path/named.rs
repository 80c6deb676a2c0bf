//! The file that a model means by a path. The rules and the tools both ask here, so the file that
//! is judged is the one that is opened.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs, io,
    path::{Component, Path, PathBuf},
};

use unicode_normalization::UnicodeNormalization;

use super::resolve;

/// Like [`resolve`], after [`expand_home`]. A name that does not exist stands for the one in its
/// folder that looks the same, since a model cannot tell the two apart.
pub fn find(directory: &Path, path: &Path) -> io::Result<PathBuf> {
    let path = expand_home(directory, path)?;
    let exact = resolve(directory, &path)?;
    if exact.exists() {
        return Ok(exact);
    }
    let mut spelled = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => spelled.push(spelling_in(&directory.join(&spelled), name)?),
            other => spelled.push(other),
        }
    }
    resolve(directory, &spelled)
}

/// Replaces `~` or `$HOME` at the start. A first folder that only a shell could expand, such as
/// `~ann` or `$TMPDIR`, is refused unless one has that very name.
pub fn expand_home(directory: &Path, path: &Path) -> io::Result<PathBuf> {
    let mut components = path.iter();
    let first = components.next().and_then(OsStr::to_str).unwrap_or_default();
    let rest = components.as_path();
    let home = env::home_dir().filter(|_| matches!(first, "~" | "$HOME" | "${HOME}"));
    let is_for_a_shell = first.starts_with(['~', '$', '%']) && !rest.as_os_str().is_empty();
    match home {
        Some(home) => Ok(home.join(rest)),
        None if is_for_a_shell && !directory.join(first).exists() => Err(io::Error::other(
            format!("`{first}` is not expanded; give the full path, or ./{first} for that name"),
        )),
        None => Ok(path.to_owned()),
    }
}

fn spelling_in(folder: &Path, name: &OsStr) -> io::Result<OsString> {
    if folder.join(name).symlink_metadata().is_ok() {
        return Ok(name.to_owned());
    }
    let wanted = look(name);
    let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let mut alike: Vec<_> = names.filter(|other| look(other) == wanted).collect();
    if alike.len() > 1 {
        let mut names: Vec<_> =
            alike.iter().map(|name| name.to_string_lossy().escape_default().to_string()).collect();
        names.sort();
        return Err(io::Error::other(format!("it could be {}", names.join(" or "))));
    }
    Ok(alike.pop().unwrap_or_else(|| name.to_owned()))
}

/// One spelling for all the names that look the same.
fn look(name: &OsStr) -> String {
    let plain = |character: char| match character {
        '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{fe0f}' | '\u{feff}' => None,
        '\u{2010}'..='\u{2013}' => Some('-'),
        '‘' | '’' | 'ʼ' => Some('\''),
        '“' | '”' => Some('"'),
        _ if character.is_whitespace() && !character.is_control() => Some(' '),
        _ => Some(character),
    };
    name.to_string_lossy().nfc().filter_map(plain).collect()
}
