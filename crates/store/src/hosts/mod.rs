//! The processes that drive conversations, and how to tell that one lives.

mod work;

use std::{
    fs::{self, File, TryLockError},
    io::{self, ErrorKind},
    path::PathBuf,
    process,
};

pub use self::work::{AtWork, WorkMark};
use crate::{Error, Result, random_id};

pub(crate) const HOSTS: &str = "hosts";

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Terminal,
    /// `-p`, `wait` or another command from the shell.
    Run,
    Detached,
    Daemon,
}

impl Role {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// No user watches such a host, so it gives its conversations up to one that a user does.
    pub fn is_background(self) -> bool {
        matches!(self, Self::Detached | Self::Daemon)
    }
}

/// The process id and the role in a host's id.
pub fn host_of(id: &str) -> (u32, Role) {
    let mut parts = id.split('-');
    let process = parts.next().and_then(|number| number.parse().ok()).unwrap_or_default();
    (process, parts.next().and_then(|role| role.parse().ok()).unwrap_or(Role::Run))
}

/// Proof that a host lives: the kernel frees the lock when the process ends, however it ends.
pub struct HostLock {
    id: String,
    pub role: Role,
    path: PathBuf,
    _file: File,
}

impl HostLock {
    /// The process id and the role, for people, and a random part that makes it unique.
    pub fn id(&self) -> &str {
        &self.id
    }
}

impl Drop for HostLock {
    fn drop(&mut self) {
        // A file that stays behind is unlocked, which means the same as no file.
        let _ = platform::file::remove(&self.path);
    }
}

/// The folder in which each host keeps a locked file.
pub struct Hosts(pub(crate) PathBuf);

impl Hosts {
    pub fn register(&self, role: Role) -> Result<HostLock> {
        let folder = &self.0;
        platform::file::create_private_folder(folder).map_err(Error::file("create", folder))?;
        let _turn = platform::file::take_turn(folder).map_err(Error::file("lock", folder))?;
        if role == Role::Daemon
            && let Some(process) = self.daemon()?
        {
            return Err(Error::DaemonRuns(process));
        }
        let id = format!("{}-{}-{}", process::id(), role.name(), random_id(6)?);
        let path = folder.join(&id);
        let file = platform::file::private().write(true).create_new(true).open(&path);
        let file = file.map_err(Error::file("create", &path))?;
        file.lock().map_err(Error::file("lock", &path))?;
        Ok(HostLock { id, role, path, _file: file })
    }

    /// The process id of the daemon, if one runs.
    pub fn daemon(&self) -> Result<Option<u32>> {
        let mut hosts = self.live_hosts()?.into_iter().map(|id| host_of(&id));
        Ok(hosts.find(|(_, role)| *role == Role::Daemon).map(|(process, _)| process))
    }

    /// Refused while another host lives. New ones wait until the handle is dropped.
    pub(crate) fn exclude_others(&self, host: &HostLock) -> Result<File> {
        let folder = &self.0;
        let turn = platform::file::take_turn(folder).map_err(Error::file("lock", folder))?;
        match self.live_hosts()?.iter().find(|id| **id != host.id) {
            Some(other) => Err(Error::HomeInUse(host_of(other).0.to_string())),
            None => Ok(turn),
        }
    }

    fn live_hosts(&self) -> Result<Vec<String>> {
        let entries: io::Result<Vec<_>> = fs::read_dir(&self.0).and_then(Iterator::collect);
        let entries = entries.map_err(Error::file("read", &self.0))?;
        let ids = entries.iter().filter_map(|entry| entry.file_name().into_string().ok());
        Ok(ids.filter(|id| !id.starts_with('.') && self.is_alive(id)).collect())
    }

    /// Has another process look at the journal now. Its lock proves that the id is still its own.
    pub(crate) fn wake(&self, host: &str) {
        let (owner, _) = host_of(host);
        if owner != process::id() && self.is_alive(host) {
            platform::wakeup::send(owner);
        }
    }

    /// When in doubt a host counts as alive, because two hosts that drive one conversation
    /// could run a command twice.
    pub fn is_alive(&self, host: &str) -> bool {
        let path = self.0.join(host);
        match File::open(&path).map(|file| file.try_lock_shared()) {
            Err(error) => error.kind() != ErrorKind::NotFound,
            Ok(Err(TryLockError::WouldBlock | TryLockError::Error(_))) => true,
            Ok(Ok(())) => {
                let _ = platform::file::remove(&path);
                false
            }
        }
    }
}
