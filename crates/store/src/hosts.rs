//! Which process may drive which conversation.

use std::{
    fs::{self, File, OpenOptions, TryLockError},
    io::ErrorKind,
    os::unix::fs::OpenOptionsExt,
    path::PathBuf,
    process,
};

use crate::{ConversationRow, Error, Journal, Result, random_id};

/// Proof that a host lives: the kernel frees the lock when the process ends, however it ends.
pub struct HostLock {
    id: String,
    path: PathBuf,
    _file: File,
}

impl HostLock {
    /// The process id, for people, and a random part that makes it unique.
    pub fn id(&self) -> &str {
        &self.id
    }
}

impl Drop for HostLock {
    fn drop(&mut self) {
        // A file that stays behind is unlocked, which means the same as no file.
        let _ = fs::remove_file(&self.path);
    }
}

impl Journal {
    pub fn register_host(&self) -> Result<HostLock> {
        let folder = self.hosts_folder();
        platform::file::create_private_folder(&folder).map_err(Error::file("create", &folder))?;
        let _turn = platform::file::take_turn(&folder).map_err(Error::file("lock", &folder))?;
        let id = format!("{}-{}", process::id(), random_id(6)?);
        let path = folder.join(&id);
        let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path);
        let file = file.map_err(Error::file("create", &path))?;
        file.lock().map_err(Error::file("lock", &path))?;
        Ok(HostLock { id, path, _file: file })
    }

    /// Refused while another host lives. New ones wait until the handle is dropped.
    pub(crate) fn have_home_alone(&self, host: &HostLock) -> Result<File> {
        let folder = self.hosts_folder();
        let turn = platform::file::take_turn(&folder).map_err(Error::file("lock", &folder))?;
        for entry in fs::read_dir(&folder).map_err(Error::file("read", &folder))? {
            let name = entry.map_err(Error::file("read", &folder))?.file_name();
            let id = name.to_string_lossy();
            if id != host.id && self.is_alive(&id) {
                let (process, _) = id.split_once('-').unwrap_or((&id, ""));
                return Err(Error::HomeInUse(process.to_owned()));
            }
        }
        Ok(turn)
    }

    /// When in doubt a host counts as alive, because two drivers would be worse than none.
    pub fn is_alive(&self, host: &str) -> bool {
        let path = self.hosts_folder().join(host);
        match File::open(&path).map(|file| file.try_lock_shared()) {
            Err(error) => error.kind() != ErrorKind::NotFound,
            Ok(Err(TryLockError::WouldBlock | TryLockError::Error(_))) => true,
            Ok(Ok(())) => {
                let _ = fs::remove_file(path);
                false
            }
        }
    }

    /// The host that drives a conversation, if that one lives.
    pub fn live_owner<'a>(&self, conversation: &'a ConversationRow) -> Option<&'a str> {
        conversation.owner.as_deref().filter(|owner| self.is_alive(owner))
    }

    /// Makes `host` the owner, and lifts a hold. Refused while another owner lives. A plain
    /// conversation comes to belong to the host's key.
    pub fn claim(&self, id: &str, host: &HostLock) -> Result<ConversationRow> {
        self.commit_unsynced(|| {
            if self.live_owner(&self.unlocked(id)?).is_some_and(|owner| owner != host.id) {
                return Err(Error::Owned(id.to_owned()));
            }
            self.execute(
                "UPDATE conversations SET owner = ?2, held = 0, key_id = nullif(?3, '') WHERE id = ?1",
                (id, &host.id, self.seal.key_id()),
            )?;
            self.conversation(id)
        })
    }

    /// Gives a conversation up, unless it has steps to take or an open park.
    pub fn release_if_at_rest(&self, id: &str, host: &HostLock) -> Result<()> {
        let sql = "UPDATE conversations SET owner = NULL
                   WHERE id = ?1 AND owner = ?2 AND state != 'running' AND NOT EXISTS (
                       SELECT 1 FROM parks WHERE conversation = ?1 AND outcome IS NULL
                   )";
        self.commit_unsynced(|| self.execute(sql, (id, &host.id)).map(drop))
    }

    /// Gives a conversation up so that nothing carries it on until the user says so.
    pub fn hold(&self, id: &str, host: &HostLock) -> Result<()> {
        let sql = "UPDATE conversations SET owner = NULL, held = 1 WHERE id = ?1 AND owner = ?2";
        self.execute(sql, (id, &host.id)).map(drop)
    }

    fn hosts_folder(&self) -> PathBuf {
        self.home.join("hosts")
    }
}
