//! What the user typed, one entry a line.

use std::{
    fs::File,
    io::{self, ErrorKind, Read, Seek, SeekFrom, Write},
    path::Path,
};

use platform::file;

use super::Files;
use crate::{Error, Result};

/// Stands for a line break inside an entry.
const LINE_BREAK: &str = "\u{2424}";
/// Only this much is read at the start, so that a long history does not slow it.
const RECALLED_BYTES: u64 = 512 << 10;

pub struct InputHistory<'a> {
    files: Files<'a>,
    path: &'a Path,
    size_limit: u64,
}

impl<'a> Files<'a> {
    pub fn input_history(self, path: &'a Path, size_limit: u64) -> InputHistory<'a> {
        InputHistory { files: self, path, size_limit }
    }
}

impl InputHistory<'_> {
    /// The latest entries, oldest first, without the locked ones.
    pub fn recent(&self) -> Result<Vec<String>> {
        let lines = match self.last_lines(RECALLED_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            lines => lines.map_err(Error::file("read", self.path))?,
        };
        let text = file::decode_text_lossily(&lines);
        let lines = text.lines().filter_map(|line| self.files.cipher.decrypt_line(line));
        Ok(lines.map(|line| line.replace(LINE_BREAK, "\n")).collect())
    }

    /// Past the size limit, the oldest quarter goes, so that not every entry costs a rewrite.
    pub fn add(&self, entry: &str) -> Result<()> {
        let line = self.files.cipher.encrypt_line(&entry.replace('\n', LINE_BREAK))? + "\n";
        if line.len() as u64 > self.size_limit {
            return Ok(());
        }
        let append = || {
            let _turn = file::take_turn(self.files.home)?;
            self.path.parent().map_or(Ok(()), file::create_private_folder)?;
            let mut history = file::private().append(true).create(true).open(self.path)?;
            history.write_all(line.as_bytes())?;
            if history.metadata()?.len() <= self.size_limit {
                return Ok(());
            }
            let kept = self.last_lines((self.size_limit / 4 * 3).max(line.len() as u64))?;
            file::replace_private(self.path, |history| history.write_all(&kept))
        };
        append().map_err(Error::file("write", self.path))
    }

    /// The whole lines within the last `bytes` of the file.
    fn last_lines(&self, bytes: u64) -> io::Result<Vec<u8>> {
        let mut history = File::open(self.path)?;
        let left_out = history.metadata()?.len().saturating_sub(bytes);
        history.seek(SeekFrom::Start(left_out.saturating_sub(1)))?;
        let mut tail = Vec::new();
        history.take(bytes + 1).read_to_end(&mut tail)?;
        if left_out > 0 {
            tail.drain(
                ..tail.iter().position(|&byte| byte == b'\n').map_or(tail.len(), |at| at + 1),
            );
        }
        Ok(tail)
    }
}
