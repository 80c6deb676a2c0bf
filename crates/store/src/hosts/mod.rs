//! The processes that drive conversations, and how to tell that one lives.

use std::{
    fs::{self, File, TryLockError},
    io::ErrorKind,
    path::PathBuf,
    process,
};

use crate::{Error, Result, random_id};

pub(crate) const HOSTS: &str = "hosts";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Terminal,
    /// `-p`, `wait` or another command from the shell.
    Run,
    Detached,
    Daemon,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Terminal => "terminal",
            Self::Run => "run",
            Self::Detached => "detached",
            Self::Daemon => "daemon",
        }
    }

    /// No user watches such a host, so it gives its conversations up to one that a user does.
    pub fn is_background(self) -> bool {
        matches!(self, Self::Detached | Self::Daemon)
    }
}

/// The process id and the role in a host's id.
pub fn host_of(id: &str) -> (u32, Role) {
    let mut parts = id.split('-');
    let (process, name) = (parts.next().and_then(|number| number.parse().ok()), parts.next());
    let role = [Role::Terminal, Role::Detached, Role::Daemon]
        .into_iter()
        .find(|role| Some(role.name()) == name);
    (process.unwrap_or_default(), role.unwrap_or(Role::Run))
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
            && let Some((process, _)) =
                self.live_hosts()?.iter().map(|id| host_of(id)).find(|host| host.1 == role)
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
        let (folder, mut ids) = (&self.0, Vec::new());
        for entry in fs::read_dir(folder).map_err(Error::file("read", folder))? {
            let name = entry.map_err(Error::file("read", folder))?.file_name();
            ids.extend(
                name.into_string().ok().filter(|id| !id.starts_with('.') && self.is_alive(id)),
            );
        }
        Ok(ids)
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
