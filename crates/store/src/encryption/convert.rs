//! Encrypts files that were stored before there was a key. Each is replaced in one step, and one
//! that is encrypted already is skipped, so an interrupted run can be repeated.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Write},
    path::Path,
};

use platform::file;

use super::{Cipher, Format, LINE_MAGIC, is_encrypted};
use crate::{Error, Result};

impl Cipher {
    /// Keeps the file's bytes and its age, which expiry goes by. Says whether it was plain.
    pub(crate) fn encrypt_file(&self, path: &Path) -> Result<bool> {
        if !path.is_file() || is_encrypted(path) {
            return Ok(false);
        }
        let failed = || Error::file("encrypt", path);
        if path.is_symlink() {
            return Err(failed()(io::Error::other(
                "it is a link, perhaps to another program's file",
            )));
        }
        let modified = fs::metadata(path).and_then(|file| file.modified()).map_err(failed())?;
        let bytes = self.key()?.encrypt(Format::File, |bytes| {
            File::open(path)
                .and_then(|mut file| io::copy(&mut file, bytes))
                .map(drop)
                .map_err(failed())
        })?;
        let fill =
            |file: &mut File| file.write_all(&bytes).and_then(|()| file.set_modified(modified));
        file::replace(path, fill).map(|()| true).map_err(failed())
    }

    /// Says whether any line was plain.
    pub(crate) fn encrypt_lines(&self, path: &Path) -> Result<bool> {
        let lines = || File::open(path).map(|file| BufReader::new(file).split(b'\n'));
        let is_plain = |line: &[u8]| !line.starts_with(LINE_MAGIC.as_bytes());
        let convert = || {
            if !path.is_file() || lines()?.all(|line| line.is_ok_and(|line| !is_plain(&line))) {
                return Ok(false);
            }
            file::replace_private(path, |out| {
                for line in lines()? {
                    let mut line = line?;
                    if is_plain(&line) {
                        let text = file::decode_text_lossily(&line);
                        let encrypted = self.encrypt_line(text.trim_end_matches('\r'));
                        line = encrypted.map_err(io::Error::other)?.into();
                    }
                    line.push(b'\n');
                    out.write_all(&line)?;
                }
                Ok(())
            })?;
            Ok(true)
        };
        convert().map_err(Error::file("encrypt", path))
    }
}
