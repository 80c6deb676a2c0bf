//! `read`: one page of a file or a folder.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader},
    path::Path,
};

use platform::{
    Caller, Secrets, Workplace,
    file::{read_within, size},
    process::Capture,
};
use policy::Act;
use transcript::{Image, ImageError, Output};

use crate::{
    arguments::{Field, PATH},
    change::fingerprint,
    encoding::Format,
    failure::Failure,
    limits::{FILE_LIMIT, OUTPUT_LIMIT},
    tool::{Context, Definition, Finished, Outcome, Running, Tool},
};

/// How much of a long line's beginning and of its end is shown, in bytes.
const LINE_ENDS: (usize, usize) = (3584, 512);
/// Bytes kept free for the line that gives the next offset.
const FOOTER_ROOM: usize = 100;
const CHUNK: usize = 256 * 1024;

pub const OFFSET: Field = Field::integer("offset", "100");
pub const LIMIT: Field = Field::integer("limit", "50");

pub const DEFINITION: Definition = Definition {
    name: "read",
    description: "Read a file as numbered lines, see an image, or list a folder. offset: first line, from 1. \
                  limit: number of lines.",
    required: &[PATH],
    optional: &[OFFSET, LIMIT],
    from_arguments: |arguments| {
        let (offset, limit) = (arguments.count(OFFSET)?.unwrap_or(1), arguments.count(LIMIT)?);
        Ok(Box::new(Read { path: arguments.text(PATH)?.into(), offset, limit }))
    },
};

#[derive(Debug, Clone)]
struct Read {
    path: String,
    /// The first line to show, counted from 1.
    offset: usize,
    limit: Option<usize>,
}

impl Tool for Read {
    fn name(&self) -> &'static str {
        DEFINITION.name
    }

    fn subject(&self) -> &str {
        &self.path
    }

    fn acts(&self) -> Vec<Act<'_>> {
        vec![Act::Read(&self.path)]
    }

    fn run<'a>(&'a self, context: &'a Context, _: &'a mut dyn FnMut(&[u8])) -> Running<'a> {
        context.off_thread(self, |call, context, caller| {
            match read(call, &context.workplace, caller) {
                Ok(finished) => Outcome::Finished(finished),
                Err(failure) => context.cannot("read", &call.path, failure).into(),
            }
        })
    }
}

fn read(call: &Read, workplace: &Workplace, caller: &Caller) -> Result<Finished, Failure> {
    let Read { path: name, offset, limit } = call;
    let path = platform::path::find(&workplace.directory, name.as_ref())?;
    let metadata = fs::metadata(&path)?;
    let mut page = Page::new(*offset, *limit, metadata.is_file(), &workplace.secrets);
    let binary = || Output::ok(format!("{name} is a binary file of {}", size(metadata.len())));

    if metadata.is_dir() {
        page.push(list(&path)?.as_bytes());
        return Ok(page.finish()?.into());
    }
    // Too large to change, so it needs no fingerprint, and only the wanted part is read.
    if metadata.is_file() && metadata.len() > FILE_LIMIT {
        let mut file = BufReader::with_capacity(CHUNK, File::open(&path)?);
        if file.fill_buf()?.contains(&0) {
            if Image::media_type_of(file.buffer()).is_some() {
                return Err(ImageError::TooManyBytes.into());
            }
            return Ok(binary().into());
        }
        while !page.has_more && !file.fill_buf()?.is_empty() {
            page.push(file.buffer());
            file.consume(file.buffer().len());
            caller.check_is_waiting()?;
        }
        return Ok(page.finish()?.into());
    }
    let bytes = read_within(&path, FILE_LIMIT)?;
    let output = match Format::decode(&bytes) {
        _ if Image::media_type_of(&bytes).is_some() => {
            let image = Image::new(&workplace.secrets.hide(name), &bytes)?;
            Output { text: image.caption(), is_error: false, images: vec![image] }
        }
        Some((_, text)) => {
            page.push(text.as_bytes());
            page.finish()?
        }
        None => binary(),
    };
    Ok(Finished { seen: Some((path, fingerprint(&bytes))), ..output.into() })
}

/// A folder's entries in order, one a line, with a slash after each folder.
fn list(folder: &Path) -> io::Result<String> {
    let line = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        let slash = if entry.path().is_dir() { "/" } else { "" };
        Ok(format!("{}{slash}\n", entry.file_name().display()))
    };
    let mut lines = fs::read_dir(folder)?.map(line).collect::<io::Result<Vec<_>>>()?;
    lines.sort();
    Ok(lines.concat())
}

/// Gathers the wanted lines from a stream of bytes, in flat memory.
struct Page<'a> {
    secrets: &'a Secrets,
    first: usize,
    limit: usize,
    is_numbered: bool,
    text: String,
    /// The number of the line that the next byte belongs to.
    number: usize,
    /// That line so far, once it has begun. A line before `first` keeps nothing.
    line: Option<Capture>,
    /// The page is full, and line `number` is not on it.
    has_more: bool,
}

impl<'a> Page<'a> {
    fn new(first: usize, limit: Option<usize>, is_numbered: bool, secrets: &'a Secrets) -> Self {
        Self {
            secrets,
            first,
            limit: limit.unwrap_or(usize::MAX),
            is_numbered,
            text: String::new(),
            number: 1,
            line: None,
            has_more: false,
        }
    }

    fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.has_more |= self.number.saturating_sub(self.first) >= self.limit;
            if self.has_more {
                return;
            }
            let line = self.line.get_or_insert_with(|| Capture::new(LINE_ENDS.0, LINE_ENDS.1));
            if self.number >= self.first {
                line.push(piece);
            }
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    fn end_line(&mut self) {
        let Some(line) = self.line.take() else { return };
        if self.number >= self.first {
            // A capture puts its count of bytes left out on a line of its own.
            let line = line.into_text(self.secrets).lines().collect::<Vec<_>>().join(" ");
            let label = if self.is_numbered { format!("{}\t", self.number) } else { String::new() };
            if self.text.len() + label.len() + line.len() + FOOTER_ROOM > OUTPUT_LIMIT {
                self.has_more = true;
                return;
            }
            self.text.extend([&label, &line, "\n"]);
        }
        self.number += 1;
    }

    fn finish(mut self) -> Result<Output, Failure> {
        self.end_line();
        if self.has_more {
            self.text += &format!("[there is more; read on with offset {}]", self.number);
        }
        match self.number - 1 {
            _ if !self.text.is_empty() => Ok(Output::ok(self.text)),
            0 => Ok(Output::ok("(empty)")),
            last => Err(Failure::PastTheEnd(last)),
        }
    }
}
