//! The files in which a project or a user tells every conversation how to work.

use std::{
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use platform::file;

/// The one file that a folder inside the project may have too.
const AGENTS: &str = "AGENTS.md";
const NAMES: [&str; 5] = [AGENTS, "SOUL.md", "USER.md", "IDENTITY.md", "RULES.md"];
/// For each file. All of it goes with every request.
const LIMIT: u64 = 128 << 10;

/// A file that is there, with its text or the reason why it is left out.
pub(super) type Found = (PathBuf, io::Result<String>);

pub(super) fn root_of(directory: &Path) -> &Path {
    platform::path::repository_of(directory).unwrap_or(directory)
}

/// All that hold for work in `directory`.
pub(super) fn read(directory: &Path, home: &Path) -> Vec<Found> {
    let root = root_of(directory);
    let found = |name: &str| {
        let (own, shared) = (root.join(name), home.join(name));
        present(read_in_project(&own, root))
            .map(|text| (own, text))
            .or_else(|| present(read_text(&shared)).map(|text| (shared, text)))
    };
    NAMES.into_iter().filter_map(found).chain(read_nested(root, directory)).collect()
}

/// Those of `folder` and of the folders between it and the root. The nearest comes last.
pub(super) fn read_nested(root: &Path, folder: &Path) -> Vec<Found> {
    let below_root = folder.ancestors().take_while(|it| it.starts_with(root) && *it != root);
    let found = |path: PathBuf| present(read_in_project(&path, root)).map(|text| (path, text));
    let mut files: Vec<_> = below_root.map(|it| it.join(AGENTS)).filter_map(found).collect();
    files.reverse();
    files
}

fn present(text: io::Result<String>) -> Option<io::Result<String>> {
    (!text.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound)).then_some(text)
}

/// A cloned project must not be able to send the user's other files to the provider.
fn read_in_project(path: &Path, root: &Path) -> io::Result<String> {
    let real = platform::path::real(path)?;
    match real.strip_prefix(root) {
        Err(_) => Err(io::Error::other("it links out of the project")),
        // A remote's address in `.git/config` may hold a token.
        Ok(inside) if policy::may_hold_secrets(inside) || inside.starts_with(".git") => {
            Err(io::Error::other("it links to a file that may hold secrets"))
        }
        Ok(_) => read_text(&real),
    }
}

fn read_text(path: &Path) -> io::Result<String> {
    file::read_within(path, LIMIT).and_then(file::decode_text)
}
