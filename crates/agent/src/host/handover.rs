//! Giving conversations to a detached process, which has this one's environment.

use std::{
    io::{self, BufRead, BufReader},
    process::Stdio,
    thread,
};

use super::ownership::Ownership;
use crate::{Error, Result};

/// The hidden subcommand of a detached process. It prints its host's id, and begins when its
/// input ends.
pub const DETACHED: &str = "detached";

impl Ownership<'_> {
    /// For a host that is about to exit: what was going on in the background still does.
    pub(crate) fn give_back(&self) -> Result<()> {
        let taken = self.host.taken_from_detached.take();
        let mut unattended = if taken.is_empty() { Vec::new() } else { self.unattended()? };
        unattended.retain(|id| taken.contains(id));
        self.detach(&unattended)
    }

    /// There is no moment at which they have no owner, so no daemon takes them by mistake.
    pub fn detach(&self, conversations: &[String]) -> Result<()> {
        if conversations.is_empty() {
            return Ok(());
        }
        let mut command = platform::process::own_program().map_err(Error::Detach)?;
        self.host.settings.pass_to(&mut command);
        command.arg(DETACHED).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child =
            platform::fault::around("spawn", || command.spawn()).map_err(Error::Detach)?;
        let heir = child.stdout.take().and_then(|said| BufReader::new(said).lines().next()?.ok());
        let heir = heir.ok_or_else(|| Error::Detach(io::Error::other("it ended at once")))?;

        let journal = &self.host.journal;
        let hand_over = |id: &String| journal.owners().hand_over(id, &self.host.lock, &heir);
        let handed = journal.commit(|| conversations.iter().try_for_each(hand_over));
        drop(child.stdin.take());
        // This process may outlive it, and would otherwise collect zombies.
        let _ = thread::Builder::new().spawn(move || child.wait());
        Ok(handed?)
    }
}
