//! A process that owns conversations and drives them.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
    path::Path,
};

use jiff::{Timestamp, ZonedDateTime, tz::TimeZone};
use store::{HostLock, InputHistory, Journal, Role, Snapshots};
use tokio::sync::{Notify, watch};

use crate::{Result, Settings, environment::Environment, ownership::Stall};

/// The terminal, a one-shot run and the daemon are each a host with another front end. For its
/// parks to fire, [`Host::keep_time`] must be running.
pub struct Host {
    pub settings: Settings,
    pub journal: Journal,
    pub zone: TimeZone,
    pub(crate) lock: HostLock,
    /// The journal in memory, once a conversation needs it.
    pub(crate) scratch: OnceCell<Journal>,
    /// Rung when a park may be due sooner than the timekeeper thinks.
    pub(crate) reschedule: Notify,
    /// Rung when a log may have grown behind its conversation's back.
    pub(crate) changes: watch::Sender<()>,
    /// By conversation.
    pub(crate) stalled: RefCell<HashMap<String, Stall>>,
}

impl Host {
    pub fn start(role: Role, settings: Settings, zone: TimeZone) -> Result<Self> {
        let journal = Journal::open(&settings.home, settings.key.clone())?;
        // What cannot be removed now is tried again at the next start.
        let _ = journal.conversations().remove_ended_transients();
        let lock = journal.hosts().register(role)?;
        Ok(Self {
            settings,
            journal,
            zone,
            lock,
            scratch: OnceCell::new(),
            reschedule: Notify::new(),
            changes: watch::Sender::new(()),
            stalled: RefCell::default(),
        })
    }

    pub fn id(&self) -> &str {
        self.lock.id()
    }

    pub fn now(&self) -> ZonedDateTime {
        Timestamp::now().to_zoned_datetime(self.zone.clone())
    }

    pub fn input_history(&self) -> InputHistory<'_> {
        self.journal.files().input_history(&self.settings.history_file, self.settings.history_limit)
    }

    pub(crate) fn snapshots(&self) -> Snapshots<'_> {
        self.journal.files().snapshots(&self.settings.park_folder)
    }

    /// A stored conversation's environment, with the secrets that this host can fill in.
    pub(crate) fn environment(&self, conversation: &str, directory: &Path) -> Result<Environment> {
        let mut environment: Environment =
            self.journal_of(conversation).conversations().environment(conversation)?;
        environment.find_secrets(&self.settings, directory);
        Ok(environment)
    }
}
