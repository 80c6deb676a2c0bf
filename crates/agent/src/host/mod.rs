//! A process that owns conversations, and what all work in it shares.

mod handover;
mod ownership;
mod servers;
mod upkeep;

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
    path::Path,
    time::Duration,
};

use jiff::{ZonedDateTime, tz::TimeZone};
use platform::Clock;
use store::{Contexts, HostLock, InputHistory, Journal, Memory, Role, Snapshots};
use tokio::sync::{Notify, watch};

use self::ownership::UnrecordedFailure;
pub(crate) use self::servers::ServerUser;
pub use self::{handover::DETACHED, ownership::Unfinished};
use crate::{
    Error, Result,
    settings::{Environment, Settings},
};

const RETRY_INTERVAL: Duration = Duration::from_secs(1);

pub struct Host {
    pub settings: Settings,
    pub zone: TimeZone,
    pub(crate) clock: Clock,
    pub(crate) journal: Journal,
    pub(crate) lock: HostLock,
    /// The MCP servers that run for its conversations.
    servers: mcp::Clients,
    /// For conversations that are to stay off the disk. It is made when the first one begins.
    in_memory: OnceCell<Journal>,
    /// Signalled when a park may be due sooner than the timekeeper has planned for.
    pub(crate) reschedule: Notify,
    /// Signalled when the timekeeper or another process may have added to a log.
    pub(crate) changes: watch::Sender<()>,
    /// Conversations that this host took from a detached process.
    taken_from_detached: RefCell<Vec<String>>,
    /// By conversation.
    unrecorded_failures: RefCell<HashMap<String, UnrecordedFailure>>,
}

impl Host {
    pub fn start(role: Role, settings: Settings, zone: TimeZone, clock: Clock) -> Result<Self> {
        let journal = Journal::open(&settings.home, settings.key.clone())?;
        // What cannot be removed now is tried again at the next start.
        let _ = journal.conversations().remove_ended_transients();
        let lock = journal.hosts().register(role)?;
        let (in_memory, reschedule, changes, unrecorded_failures) = Default::default();
        Ok(Self {
            settings,
            zone,
            clock,
            journal,
            lock,
            in_memory,
            reschedule,
            changes,
            servers: mcp::Clients::default(),
            taken_from_detached: RefCell::default(),
            unrecorded_failures,
        })
    }

    pub fn id(&self) -> &str {
        self.lock.id()
    }

    pub fn now(&self) -> ZonedDateTime {
        self.clock.now().to_zoned_datetime(self.zone.clone())
    }

    pub fn memory(&self) -> Memory<'_> {
        self.journal.files().memory()
    }

    pub fn contexts(&self) -> Contexts<'_> {
        self.journal.files().contexts()
    }

    pub fn input_history(&self) -> InputHistory<'_> {
        self.journal.files().input_history(&self.settings.history_file, self.settings.history_limit)
    }

    pub(crate) fn snapshots(&self) -> Snapshots<'_> {
        self.journal.files().snapshots(&self.settings.park_folder, self.settings.history_limit)
    }

    /// The one in memory, if there is one, and the one on disk.
    pub(crate) fn journals(&self) -> impl Iterator<Item = &Journal> {
        self.in_memory.get().into_iter().chain([&self.journal])
    }

    pub(crate) fn journal_of(&self, conversation: &str) -> &Journal {
        let has_it = |journal: &&Journal| journal.conversations().get(conversation).is_ok();
        self.in_memory.get().filter(has_it).unwrap_or(&self.journal)
    }

    pub(crate) fn journal_in_memory(&self) -> Result<&Journal> {
        if let Some(journal) = self.in_memory.get() {
            return Ok(journal);
        }
        let journal = self.journal.in_memory()?;
        Ok(self.in_memory.get_or_init(|| journal))
    }

    /// A stored conversation's environment, with the secrets that this host can fill in.
    pub(crate) fn environment(&self, conversation: &str, directory: &Path) -> Result<Environment> {
        let stored = self.journal_of(conversation).conversations().environment(conversation);
        let mut environment: Environment = stored?;
        environment.find_secrets(&self.settings, directory);
        Ok(environment)
    }

    /// Tries `work` again for as long as the journal is locked or full, and holds up no other work.
    pub(crate) async fn retry_while_busy<T>(
        &self,
        mut work: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        loop {
            match self.journal.without_waiting(&mut work) {
                Err(Error::Store(error)) if error.is_passing() => {
                    self.clock.sleep(RETRY_INTERVAL).await
                }
                outcome => return outcome,
            }
        }
    }
}
