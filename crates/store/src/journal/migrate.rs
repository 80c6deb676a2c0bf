//! Brings the schema up to date, while hosts of an older build may be running.

use std::{thread::sleep, time::Duration};

use super::{Database, MIGRATIONS};
use crate::{Error, Result, host_of};

const PAUSE: Duration = Duration::from_secs(1);
const MOST_PAUSES: usize = 10;

impl Database {
    /// An older host can write nothing afterwards, and would lose the result of a command that it
    /// is running. So this waits a little for such a host, and is refused if it is still at work.
    pub(super) fn migrate(&self) -> Result<()> {
        self.sqlite.pragma_update(None, "journal_mode", "WAL")?;
        for _ in 0..MOST_PAUSES {
            let Err(Error::OlderHostAtWork(_)) = self.check_no_host_works() else { break };
            sleep(PAUSE);
            if self.check_no_host_works().is_ok() {
                // After a task's last step, its host still saves the session and sends the notice.
                sleep(PAUSE);
            }
        }
        self.commit(|| {
            self.check_no_host_works()?;
            let due = &MIGRATIONS[self.schema()?..];
            due.iter().try_for_each(|migration| self.sqlite.execute_batch(migration))?;
            // Older hosts may live on, and must not keep conversations that they cannot drive.
            self.write("UPDATE conversations SET owner = NULL WHERE owner IS NOT NULL", ())?;
            Ok(self.sqlite.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?)
        })
    }

    fn check_no_host_works(&self) -> Result<()> {
        if self.schema()? == 0 {
            return Ok(());
        }
        let sql = "SELECT owner FROM conversations WHERE state = 'running' AND owner IS NOT NULL";
        let owners: Vec<String> = self.rows(sql, (), |row| Ok(row.get(0)?))?;
        let working = owners.iter().find(|owner| self.hosts().is_alive(owner));
        working.map_or(Ok(()), |owner| Err(Error::OlderHostAtWork(host_of(owner).0)))
    }
}
