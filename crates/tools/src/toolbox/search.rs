//! `search`: matching lines, in the order of their paths.

use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks::Lossy};
use ignore::{Match, WalkBuilder, overrides::OverrideBuilder};
use platform::{Secrets, file::size};
use policy::Act;
use tokio::task::yield_now;
use transcript::Output;

use crate::{
    arguments::{Field, PATH},
    failure::Failure,
    limits::OUTPUT_LIMIT,
    tool::{Context, Definition, Running, Tool},
};

const MAX_MATCHES: usize = 200;
const MAX_SHOWN_LINE: usize = 300;
/// Kept free for the notes at the end.
const NOTES_ROOM: usize = 256;
/// One file is searched without a pause, so its size bounds how long a cancellation waits.
const MAX_FILE: u64 = 256 * 1024 * 1024;
const MAX_LINE: usize = 16 * 1024 * 1024;
const TIME_SLICE: Duration = Duration::from_millis(5);

pub const PATTERN: Field = Field::text("pattern", r#""fn main""#);
const GLOB: Field = Field::text("glob", r#""*.rs""#);

pub const DEFINITION: Definition = Definition {
    name: "search",
    description: "Find lines that match a regex under path (default .), honouring .gitignore. \
                  glob picks files, e.g. *.rs.",
    required: &[PATTERN],
    optional: &[PATH, GLOB],
    from_arguments: |arguments| {
        Ok(Box::new(Search {
            pattern: arguments.text(PATTERN)?.into(),
            path: arguments.optional_text(PATH)?.unwrap_or(".").into(),
            glob: arguments.optional_text(GLOB)?.map(Into::into),
        }))
    },
};

#[derive(Debug)]
struct Search {
    pattern: String,
    path: String,
    glob: Option<String>,
}

impl Tool for Search {
    fn name(&self) -> &'static str {
        DEFINITION.name
    }

    fn subject(&self) -> &str {
        &self.pattern
    }

    fn acts(&self) -> Vec<Act<'_>> {
        vec![Act::Search(&self.path)]
    }

    fn run<'a>(&'a self, context: &'a Context, _: &'a mut dyn FnMut(&[u8])) -> Running<'a> {
        Box::pin(async {
            let output = search(self, context).await;
            output.unwrap_or_else(|failure| context.cannot("search", &self.path, failure)).into()
        })
    }
}

async fn search(call: &Search, context: &Context<'_>) -> Result<Output, Failure> {
    let Search { pattern, path: name, glob } = call;
    let directory = &context.workplace.directory;
    let root = platform::path::resolve(directory, name.as_ref())?;
    if !fs::metadata(&root)?.is_dir() && !(context.may_search)(&root, &root) {
        return Err(Failure::NotSearchable);
    }
    let matcher = RegexMatcherBuilder::new()
        .multi_line(true)
        .crlf(true)
        .line_terminator(Some(b'\n'))
        .build(pattern)?;
    // Not given to the walker, where a glob would overrule `.gitignore`.
    let mut globs = OverrideBuilder::new(&root);
    if let Some(glob) = glob {
        globs.add(glob)?;
    }
    let globs = globs.build()?;
    let mut searcher = SearcherBuilder::new()
        .binary_detection(BinaryDetection::quit(0))
        .heap_limit(Some(MAX_LINE))
        .build();
    let walk = WalkBuilder::new(&root)
        .hidden(false)
        .require_git(false)
        .git_global(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .sort_by_file_name(Ord::cmp)
        .build();

    let mut found = Found::default();
    let mut slice = Instant::now();
    for entry in walk {
        if slice.elapsed() > TIME_SLICE {
            yield_now().await;
            slice = Instant::now();
        }
        let Ok(entry) = entry else {
            found.unread += 1;
            continue;
        };
        let path = entry.path();
        let shown = path.strip_prefix(directory).unwrap_or(path);
        // Models write a glob from the working directory as often as from `path`.
        let verdicts = [path, shown].map(|path| globs.matched(path, false));
        let is_picked = entry.depth() == 0
            || verdicts.iter().any(Match::is_whitelist)
            || verdicts.iter().all(Match::is_none);
        // Links are not followed, so `path` is resolved and stays under the root.
        let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
        if !(is_file && is_picked && (context.may_search)(&root, path)) {
            continue;
        }
        let sink =
            Lossy(|number, line| Ok(found.add(shown, number, line, &context.workplace.secrets)));
        let is_too_large = entry.metadata().is_ok_and(|metadata| metadata.len() > MAX_FILE);
        if is_too_large || searcher.search_path(&matcher, path, sink).is_err() {
            found.unread += 1;
        }
        if found.has_more {
            break;
        }
    }
    Ok(found.into_output())
}

#[derive(Default)]
struct Found {
    text: String,
    matches: usize,
    has_more: bool,
    unread: usize,
}

impl Found {
    /// Says whether there was room for it.
    fn add(&mut self, path: &Path, number: u64, line: &str, secrets: &Secrets) -> bool {
        let line = line.trim_end_matches(['\r', '\n']);
        let cut = line.floor_char_boundary(MAX_SHOWN_LINE);
        let shown = secrets.hide_part(line.as_bytes(), 0..cut);
        let ellipsis = if cut == line.len() { "" } else { "…" };
        let row = format!("{}:{number}:{shown}{ellipsis}\n", secrets.hide(&path.to_string_lossy()));
        self.has_more =
            self.matches == MAX_MATCHES || self.text.len() + row.len() + NOTES_ROOM > OUTPUT_LIMIT;
        if !self.has_more {
            self.text += &row;
            self.matches += 1;
        }
        !self.has_more
    }

    fn into_output(self) -> Output {
        let Self { mut text, matches, has_more, unread } = self;
        if matches == 0 {
            text += "no matches\n";
        }
        if has_more {
            text += &format!("[stopped at {matches} matches; narrow the pattern, path or glob]\n");
        }
        if unread > 0 {
            let (file, line) = (size(MAX_FILE), size(MAX_LINE as u64));
            text += &format!(
                "[{unread} not searched: unreadable, over {file}, or with a line over {line}]\n"
            );
        }
        Output::ok(text)
    }
}
