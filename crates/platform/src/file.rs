//! Files that are read within a limit and replaced in one step.

mod draft;
mod stamp;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::{
    fs::{self, File, OpenOptions},
    io::{self, BufWriter, Read, Write},
    path::Path,
};

use encoding_rs::{Encoding, UTF_8};

use self::draft::Draft;
pub use self::stamp::Stamp;
#[cfg(unix)]
use self::unix as system;
#[cfg(windows)]
use self::windows as system;
pub use self::{
    draft::remove_abandoned_drafts,
    system::{
        count_names, create_private_folder, is_open_to_others, private, sync_folder,
        take_on_attributes, take_turn,
    },
};
use crate::fault;

/// Replaces a file, or the file that a link points to, with one that only this user can read.
/// If anything fails, the old file stays whole.
pub fn replace_private(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    replace(path, |file| {
        let mut writer = BufWriter::new(file);
        fill(&mut writer)?;
        writer.flush()
    })
}

/// Like [`replace_private`], but `fill` gets the new file itself, and so can set its mode.
pub fn replace(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let target = crate::path::real(path).or_else(|_| std::path::absolute(path))?;
    write_through_draft(&target, private(), fill, Draft::replace)
}

/// Makes a file that appears whole or not at all, with the mode that the umask gives. Fails if the
/// name is taken.
pub fn create(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    write_through_draft(&std::path::absolute(path)?, File::options(), fill, Draft::create)
}

fn write_through_draft(
    target: &Path,
    options: OpenOptions,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
    put_in_place: fn(Draft, &Path) -> io::Result<()>,
) -> io::Result<()> {
    let folder = target.parent().unwrap_or(target);
    let mut draft = Draft::start(folder, options)?;
    fill(&mut draft.file)?;
    draft.file.sync_all()?;
    put_in_place(draft, target)?;
    sync_folder(folder)
}

pub fn remove(path: &Path) -> io::Result<()> {
    fault::around("removal", || fs::remove_file(path))
}

/// Reads a regular file. One of more than `limit` bytes is refused unread.
pub fn read_within(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let too_large = || {
        io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is over the limit of {}", size(limit)),
        )
    };
    // Checked before opening, because opening a named pipe blocks.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
    }
    if metadata.len() > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(usize::try_from(metadata.len()).unwrap_or_default());
    File::open(path)?.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// The text in a file that a person may have saved: UTF-8, or what its byte order mark says.
pub fn decode_text(bytes: Vec<u8>) -> io::Result<String> {
    let invalid = |encoding: &'static Encoding| {
        let reason = format!("it is not valid {} text; save it as UTF-8", encoding.name());
        io::Error::new(io::ErrorKind::InvalidData, reason)
    };
    match Encoding::for_bom(&bytes) {
        None if bytes.contains(&0) => Err(invalid(UTF_8)),
        None => String::from_utf8(bytes).map_err(|_| invalid(UTF_8)),
        Some((encoding, mark)) => encoding
            .decode_without_bom_handling_and_without_replacement(&bytes[mark..])
            .map(Into::into)
            .ok_or_else(|| invalid(encoding)),
    }
}

/// Like [`decode_text`], for input where a stray byte should not stop the work.
pub fn decode_text_lossily(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// Makes a line feed of each lone carriage return, which some editors end lines with.
pub fn mend_line_ends(text: &str) -> String {
    text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n")
}

/// [`read_within`], [`decode_text`] and [`mend_line_ends`] for a file that need not exist.
pub fn read_text_if_present(path: &Path, limit: u64) -> io::Result<Option<String>> {
    match read_within(path, limit) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        bytes => Ok(Some(mend_line_ends(&decode_text(bytes?)?))),
    }
}

/// A number of bytes as people write it, such as `10 MiB`.
pub fn size(bytes: u64) -> String {
    let Some((unit, name)) = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")]
        .into_iter()
        .find(|&(unit, _)| bytes >= unit)
    else {
        return format!("{bytes} bytes");
    };
    let amount = format!("{:.1}", bytes as f64 / unit as f64);
    format!("{} {name}", amount.trim_end_matches(".0"))
}
