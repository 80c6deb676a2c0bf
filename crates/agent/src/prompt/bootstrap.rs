//! The files in which a project or a user tells every conversation how to work.

use std::{
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use platform::file;

const NAMES: [&str; 5] = ["AGENTS.md", "SOUL.md", "USER.md", "IDENTITY.md", "RULES.md"];
/// For each file. All of it goes with every request.
const LIMIT: u64 = 128 << 10;

/// Each file that is there, with its text or the reason why it is left out.
pub(crate) fn read(directory: &Path, home: &Path) -> Vec<(PathBuf, io::Result<String>)> {
    let root = directory.ancestors().find(|folder| folder.join(".git").exists());
    let root = root.unwrap_or(directory);
    let found = |name: &str| {
        let (own, shared) = (root.join(name), home.join(name));
        present(read_in_project(&own, root))
            .map(|text| (own, text))
            .or_else(|| present(read_text(&shared)).map(|text| (shared, text)))
    };
    NAMES.into_iter().filter_map(found).collect()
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
