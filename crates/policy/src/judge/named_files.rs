//! Finds the files that the words of a shell line name, as the disk is now.

use std::path::{Component, Path, PathBuf};

use globset::Glob;
use ignore::{WalkBuilder, overrides::OverrideBuilder};

use crate::{
    path::{Places, has_secret_name},
    shell::{Command, Word, base_name, has_option},
};

/// How many names the globs and searched folders of one line may come to.
pub(super) const MAX_NAMES: usize = 100_000;
/// What can stand next to a path within a word: `--file=a`, `HEAD:a`, `-d @a`, `open('a')`.
const SEPARATORS: [char; 10] = ['=', ':', '@', ',', ';', '<', '(', ')', '\'', '"'];

#[derive(Debug, thiserror::Error)]
#[error("the line reaches more than {MAX_NAMES} files")]
pub(super) struct TooMany;

pub(super) struct Finder<'a> {
    places: &'a Places,
    /// Where a relative path may start from.
    folders: Vec<PathBuf>,
    /// Whether a `cd` leads somewhere that cannot be looked at yet.
    has_unknown_folder: bool,
    names_seen: usize,
}

impl<'a> Finder<'a> {
    /// `moves` are the targets of the line's `cd`s.
    pub fn new(places: &'a Places, moves: &[PathBuf]) -> Result<Self, TooMany> {
        let folders = vec![places.project.clone()];
        let mut finder = Finder { places, folders, has_unknown_folder: false, names_seen: 0 };
        for target in moves {
            let path = finder.with_known_start(&target.to_string_lossy());
            let mut found = finder.glob(&places.project.join(path))?;
            found.retain(|folder| folder.is_dir());
            finder.has_unknown_folder |= found.is_empty();
            finder.folders.extend(found);
        }
        Ok(finder)
    }

    /// The files that `word` names. `program` is the one that gets it.
    pub fn files(&mut self, program: &str, word: &Word) -> Result<Vec<PathBuf>, TooMany> {
        // Git finds `HEAD:a` in a commit, whatever is on the disk.
        let is_stored = program == "git" && word.text.contains(':');
        let is_computed = !word.is_known() && word.text.contains(['$', '`']);
        let is_unseen =
            (self.has_unknown_folder || is_stored || is_computed) && !word.text.contains(' ');
        let texts =
            if word.may_be_several { self.braces(&word.text)? } else { vec![word.text.clone()] };
        let mut files = Vec::new();
        for piece in texts.iter().flat_map(|text| pieces(text, is_computed)) {
            let path = self.with_known_start(piece);
            for index in 0..if path.is_absolute() { 1 } else { self.folders.len() } {
                let full = self.folders[index].join(&path);
                if word.may_be_several {
                    files.extend(self.glob(&full)?);
                }
                // `process.env` is more likely a text to search for than a file yet to be made.
                let is_to_be_made = has_secret_name(&path)
                    || (piece.contains('/') && full.parent().is_some_and(Path::is_dir));
                let is_revision = is_stored && piece.contains(':');
                if (is_unseen && !is_revision) || is_to_be_made || full.symlink_metadata().is_ok() {
                    files.push(full);
                }
            }
        }
        files.retain(|file| !file.parent().is_some_and(|up| up == "/dev" || up == "/dev/fd"));
        Ok(files)
    }

    /// The files that `command` opens if it is `grep -r` or `rg`, which print from whole folders.
    pub fn searched(&mut self, command: &Command) -> Result<Vec<PathBuf>, TooMany> {
        let Some((name, arguments)) = command.own().split_first() else { return Ok(Vec::new()) };
        let has = |options: &[&str]| options.iter().any(|option| has_option(arguments, option));
        let (skips_hidden, skips_ignored) = match base_name(&name.text) {
            "grep" | "egrep" | "fgrep" if has(&["-r", "-R", "--recursive"]) => (false, false),
            "rg" => (!has(&["-u", "-.", "--hidden"]), !has(&["-u", "--no-ignore"])),
            _ => return Ok(Vec::new()),
        };
        // The first operand is what to look for, unless an option gives that.
        let operands = arguments.iter().filter(|word| !word.text.starts_with('-'));
        let mut roots = Vec::new();
        for word in operands.skip(usize::from(!has(&["--regexp", "--file"]))) {
            roots.extend(self.files("grep", word)?.into_iter().filter(|path| path.exists()));
        }
        if roots.is_empty() {
            roots.clone_from(&self.folders);
        }
        let mut files = Vec::new();
        for root in roots {
            let mut filters = OverrideBuilder::new(&root);
            for filter in arguments.iter().filter_map(|word| filter_in(&word.text)) {
                for glob in self.braces(&filter)? {
                    // An invalid glob is skipped, so that it hides no file from the rules.
                    _ = filters.add(&glob);
                }
            }
            let mut walk = WalkBuilder::new(&root);
            walk.standard_filters(skips_ignored).hidden(skips_hidden);
            if let Ok(filters) = filters.build() {
                walk.overrides(filters);
            }
            for entry in walk.build().flatten() {
                self.count()?;
                if entry.file_type().is_some_and(|kind| !kind.is_dir()) {
                    files.push(entry.into_path());
                }
            }
        }
        Ok(files)
    }

    /// With `~`, `$HOME` or `$PWD` at its start replaced.
    fn with_known_start(&self, text: &str) -> PathBuf {
        let (first, rest) = text.split_once('/').unwrap_or((text, ""));
        match (first, &self.places.user) {
            ("~" | "$HOME" | "${HOME}", Some(user)) => user.join(rest),
            ("~+" | "$PWD" | "${PWD}" | "$(pwd)", _) => Path::new(".").join(rest),
            _ => text.into(),
        }
    }

    /// What `a{b,c}` expands to.
    fn braces(&mut self, text: &str) -> Result<Vec<String>, TooMany> {
        let (mut open, mut done) = (vec![text.to_owned()], Vec::new());
        while let Some(text) = open.pop() {
            let list = text.rmatch_indices('{').find_map(|(start, _)| {
                let (items, after) = text[start + 1..].split_once('}')?;
                items.contains(',').then_some((&text[..start], items, after))
            });
            let Some((before, items, after)) = list else {
                done.push(text);
                continue;
            };
            for item in items.split(',') {
                // A long word costs as much as many short ones.
                self.names_seen += text.len() / 8;
                self.count()?;
                open.push([before, item, after].concat());
            }
        }
        Ok(done)
    }

    /// The paths that a shell would put in place of `pattern`.
    fn glob(&mut self, pattern: &Path) -> Result<Vec<PathBuf>, TooMany> {
        // The project's own name may hold a `[`.
        let (start, pattern) = match pattern.strip_prefix(&self.places.project) {
            Ok(below) => (self.places.project.clone(), below),
            Err(_) => (PathBuf::new(), pattern),
        };
        let mut paths = vec![start];
        for part in pattern.components() {
            let text = part.as_os_str().to_string_lossy();
            if !matches!(part, Component::Normal(_)) || !text.contains(['*', '?', '[']) {
                paths.iter_mut().for_each(|path| path.push(part));
                continue;
            }
            // A class such as `[[:lower:]]`, which globset does not know, is taken to match every name.
            let glob = Glob::new(if text.contains("[:") { "*" } else { &text });
            let Ok(matcher) = glob.map(|glob| glob.compile_matcher()) else {
                return Ok(Vec::new());
            };
            let folders = std::mem::take(&mut paths);
            for entry in folders.iter().flat_map(|folder| folder.read_dir()).flatten().flatten() {
                self.count()?;
                let name = entry.file_name();
                let is_hidden = name.as_encoded_bytes().starts_with(b".") && !text.starts_with('.');
                if !is_hidden && matcher.is_match(&name) {
                    paths.push(entry.path());
                }
            }
        }
        paths.retain(|path| path.symlink_metadata().is_ok());
        Ok(paths)
    }

    fn count(&mut self) -> Result<(), TooMany> {
        self.names_seen += 1;
        if self.names_seen > MAX_NAMES { Err(TooMany) } else { Ok(()) }
    }
}

/// The parts of a word that may be a path.
fn pieces(text: &str, is_computed: bool) -> Vec<&str> {
    if text.contains("://") && !text.contains("file://") {
        return Vec::new();
    }
    let after_option = text.strip_prefix('-').and_then(|option| option.get(1..));
    let after_variable = text.split_once('/').filter(|_| is_computed).map(|(_, rest)| rest);
    let mut pieces = vec![text];
    pieces.extend(text.split(SEPARATORS).chain(after_option).chain(after_variable));
    pieces.retain(|piece| !piece.is_empty());
    pieces.dedup();
    pieces
}

/// An option that narrows a search, as a line for [`OverrideBuilder`].
fn filter_in(option: &str) -> Option<String> {
    match option.split_once('=')? {
        ("--include" | "--glob", glob) => Some(glob.to_owned()),
        ("--exclude", glob) => Some(format!("!{glob}")),
        ("--exclude-dir", glob) => Some(format!("!{glob}/")),
        _ => None,
    }
}
