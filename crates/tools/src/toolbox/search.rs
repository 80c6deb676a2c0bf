//! `search`: matching lines, in the order of their paths.

use std::{
    fs::{self, File},
    io::{self, Read},
    sync::Mutex,
};

use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks::Lossy};
use ignore::{Match, WalkBuilder, overrides::OverrideBuilder};
use platform::{
    Caller,
    file::{read_within, size},
};
use policy::Act;
use transcript::Output;

use crate::{
    arguments::{Field, PATH},
    encoding::Format,
    excerpt::excerpt,
    failure::Failure,
    ignored::Ignored,
    limits::{FILE_LIMIT, OUTPUT_LIMIT},
    tool::{Context, Definition, Running, Tool},
};

const MAX_MATCHES: usize = 200;
/// Kept free for the notes at the end.
const NOTES_ROOM: usize = 256;
const MAX_FILE: u64 = 256 * 1024 * 1024;
const MAX_LINE: usize = 16 * 1024 * 1024;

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

#[derive(Debug, Clone)]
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
        context.off_thread(self, |call, context, caller| {
            let output = search(call, context, caller);
            output.unwrap_or_else(|failure| context.cannot("search", &call.path, failure)).into()
        })
    }
}

fn search(call: &Search, context: &Context, caller: &Caller) -> Result<Output, Failure> {
    let Search { pattern, path: name, glob } = call;
    let directory = &context.workplace.directory;
    let root = platform::path::find(directory, name.as_ref())?;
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
    let ignored = Mutex::new(Ignored::under(&root, directory));
    let walk = WalkBuilder::new(&root)
        .standard_filters(false)
        .filter_entry(move |entry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            ignored.lock().is_ok_and(|mut ignored| ignored.lets_in(entry.path(), is_folder))
        })
        .sort_by_file_name(Ord::cmp)
        .build();

    let mut found = Found::default();
    for entry in walk {
        caller.check_is_waiting()?;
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
        let secrets = &context.workplace.secrets;
        let sink = Lossy(|number, line| {
            let text = excerpt(line.trim_end_matches(['\r', '\n']), &matcher, secrets);
            Ok(found.add(&format!("{}:{number}:{text}\n", secrets.hide(&shown.to_string_lossy()))))
        });
        // The text is the one that `read` shows, which decodes only a file that can be changed.
        let searched = match entry.metadata().map_or(0, |metadata| metadata.len()) {
            ..=FILE_LIMIT => read_within(path, FILE_LIMIT).and_then(|bytes| {
                let text = Format::decode(&bytes).map(|(_, text)| text).unwrap_or_default();
                searcher.search_slice(&matcher, text.as_bytes(), sink)
            }),
            length if length <= MAX_FILE => File::open(path).and_then(|file| {
                searcher.search_reader(&matcher, Stoppable { file, caller }, sink)
            }),
            _ => Err(io::ErrorKind::FileTooLarge.into()),
        };
        found.unread += usize::from(searched.is_err());
        if found.has_more {
            break;
        }
    }
    Ok(found.into_output())
}

/// Lets a search end in the middle of a file.
struct Stoppable<'a> {
    file: File,
    caller: &'a Caller,
}

impl Read for Stoppable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.caller.check_is_waiting()?;
        self.file.read(buffer)
    }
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
    fn add(&mut self, row: &str) -> bool {
        self.has_more =
            self.matches == MAX_MATCHES || self.text.len() + row.len() + NOTES_ROOM > OUTPUT_LIMIT;
        if !self.has_more {
            self.text += row;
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
