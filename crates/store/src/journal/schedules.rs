//! Schedules. Each is one record, beside the little that the daemon needs to find the due ones.

use jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};

use super::{Database, Journal, from_sql_time, to_sql_time};
use crate::{Error, HostLock, Result, Role, Subject, encryption::Cipher};

pub struct ScheduleRow<'a, S> {
    pub name: &'a str,
    /// When the daemon next has something to do for it.
    pub due_at: Option<Timestamp>,
    /// The end of this conversation makes it due at once.
    pub run: Option<&'a str>,
    /// So does a clock that is set back to before this.
    pub replan_before: Option<Timestamp>,
    pub body: &'a S,
}

pub struct Schedules<'a>(&'a Database);

impl Journal {
    pub fn schedules(&self) -> Schedules<'_> {
        Schedules(&self.db)
    }
}

impl Schedules<'_> {
    pub fn insert(&self, row: ScheduleRow<'_, impl Serialize>) -> Result<()> {
        self.0.commit(|| match self.key_of(row.name) {
            Ok(_) => Err(Error::ScheduleExists(row.name.to_owned())),
            Err(Error::Unknown { .. }) => self.write(row, &self.0.cipher),
            Err(error) => Err(error),
        })
    }

    /// A plain one comes to belong to the key, unless that might lock it for the running daemon.
    pub fn update(&self, row: ScheduleRow<'_, impl Serialize>, host: &HostLock) -> Result<()> {
        let stays_plain = self.key_of(row.name)?.is_empty() && host.role != Role::Daemon;
        self.write(row, &if stays_plain { Cipher::default() } else { self.0.cipher.clone() })
    }

    pub fn get<S: DeserializeOwned>(&self, name: &str) -> Result<S> {
        if !["", self.0.cipher.key_id()].contains(&self.key_of(name)?.as_str()) {
            return Err(self.0.cipher.locked(format!("schedule {name}")));
        }
        match self.0.record("SELECT body FROM schedules WHERE name = ?1", [name]) {
            Err(Error::Record(cause)) => Err(Error::DamagedSchedule { name: name.into(), cause }),
            found => found?.ok_or_else(|| unknown(name)),
        }
    }

    pub fn names(&self) -> Result<Vec<String>> {
        self.0.values("SELECT name FROM schedules ORDER BY name", ())
    }

    /// The first of those that are not locked. It costs the same however many others there are.
    pub fn due_by(&self, time: Timestamp, most: u32) -> Result<Vec<(String, Timestamp)>> {
        let sql = "SELECT name, due_at FROM schedules WHERE key_id IN ('', ?1) AND due_at <= ?2
                   ORDER BY due_at LIMIT ?3";
        let params = (self.0.cipher.key_id(), to_sql_time(time), most);
        self.0.rows(sql, params, |row| Ok((row.get(0)?, from_sql_time(row.get(1)?))))
    }

    /// Those that are not locked, and were planned by a clock that has since been set back.
    pub fn to_replan(&self, now: Timestamp, most: u32) -> Result<Vec<String>> {
        let sql = "SELECT name FROM schedules WHERE key_id IN ('', ?1) AND replan_before > ?2
                   LIMIT ?3";
        self.0.values(sql, (self.0.cipher.key_id(), to_sql_time(now), most))
    }

    /// For one that cannot be read. Its record is left as it is.
    pub fn take_out_of_queue(&self, name: &str) -> Result<()> {
        let sql = "UPDATE schedules SET due_at = NULL, replan_before = NULL WHERE name = ?1";
        self.0.write(sql, [name])
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        match self.0.execute("DELETE FROM schedules WHERE name = ?1", [name])? {
            0 => Err(unknown(name)),
            _ => Ok(()),
        }
    }

    fn key_of(&self, name: &str) -> Result<String> {
        let sql = "SELECT key_id FROM schedules WHERE name = ?1";
        self.0.value(sql, [name])?.ok_or_else(|| unknown(name))
    }

    fn write(&self, row: ScheduleRow<'_, impl Serialize>, cipher: &Cipher) -> Result<()> {
        let (due_at, body) = (row.due_at.map(to_sql_time), cipher.encrypt(row.body)?);
        let sql = "INSERT OR REPLACE INTO schedules VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
        let replan_before = row.replan_before.map(to_sql_time);
        self.0.write(sql, (row.name, cipher.key_id(), due_at, row.run, body, replan_before))
    }
}

fn unknown(name: &str) -> Error {
    Error::Unknown { kind: Subject::Schedule, name: name.to_owned() }
}
