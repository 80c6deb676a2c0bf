//! Encrypts what was stored before there was a key. Each step is atomic and passes over what is
//! done, so the cure for an interrupted run is another run.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
};

use platform::file;

use super::{LINE_MAGIC, Seal, is_encrypted, key::Format};
use crate::{Error, HostLock, Journal, Result};

#[derive(Default)]
pub struct Converted {
    pub records: usize,
    /// Plain records that a locked conversation needs as they are.
    pub records_left: usize,
    pub files: usize,
    /// Why files are still plain.
    pub failures: Vec<Error>,
}

impl Journal {
    /// Whether [`Self::encrypt_all`] would begin.
    pub fn check_can_encrypt(&self, host: &HostLock) -> Result<()> {
        self.seal.key()?;
        self.have_home_alone(host).map(drop)
    }

    /// Encrypts the journal, the input history and `files`. Missing files are passed over.
    pub fn encrypt_all(
        &self,
        host: &HostLock,
        input_history: &Path,
        files: &[PathBuf],
    ) -> Result<Converted> {
        self.seal.key()?;
        let _alone = self.have_home_alone(host)?;
        let (records, records_left) = self.encrypt_records()?;
        self.scrub()?;
        let mut converted = Converted { records, records_left, ..Converted::default() };
        let outcomes = files.iter().map(|path| self.seal.encrypt_file(path));
        for outcome in outcomes.chain([self.seal.encrypt_lines(input_history)]) {
            match outcome {
                Ok(changed) => converted.files += usize::from(changed),
                Err(error) => converted.failures.push(error),
            }
        }
        Ok(converted)
    }
}

impl Seal {
    /// Keeps the file's bytes and its age, which expiry goes by. Says whether it was plain.
    fn encrypt_file(&self, path: &Path) -> Result<bool> {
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
    fn encrypt_lines(&self, path: &Path) -> Result<bool> {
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
                        let closed = self.close_line(text.trim_end_matches('\r'));
                        line = closed.map_err(io::Error::other)?.into();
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
