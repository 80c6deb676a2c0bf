//! A conversation's log: a chain of entries, each of which points to its parent.

use jiff::Timestamp;
use rusqlite::Row;
use transcript::{Entry, Halt};

use super::{ConversationRow, Conversations, Database, EntryId, State, from_sql_time, to_sql_time};
use crate::{Error, HostLock, Result, host_of};

/// Entries to add to a log.
pub struct Append<'a> {
    pub conversation: &'a str,
    /// Must still be the owner. Only the user's answers and words come from anyone else.
    pub owner: Option<&'a HostLock>,
    /// The last entry that the writer knows of.
    pub after: Option<EntryId>,
    pub entries: &'a [Entry],
    pub now: Timestamp,
}

pub struct Log<'a>(pub(super) &'a Database);

impl Log<'_> {
    /// Gives the entries that other processes appended since `after`, and the new head.
    pub fn append(&self, append: Append<'_>) -> Result<(Vec<Entry>, Option<EntryId>)> {
        self.0.commit(|| {
            let row = Conversations(self.0).unlocked(append.conversation)?;
            if append.owner.is_some_and(|owner| row.owner.as_deref() != Some(owner.id())) {
                return Err(Error::Owned(row.id));
            }
            let mut missed = Vec::new();
            self.read(append.after, row.head, |_, entry| missed.push(entry))?;
            Ok((missed, self.extend(&row, append.entries, State::Running, append.now)?))
        })
    }

    /// For a transaction that is right only if the log still ends at `head`.
    pub fn check_head(&self, id: &str, head: Option<EntryId>) -> Result<()> {
        if Conversations(self.0).get(id)?.head == head { Ok(()) } else { Err(Error::Overtaken) }
    }

    /// Belongs in one transaction with the end of the conversation's parks.
    pub fn halt(&self, id: &str, cause: Halt, now: Timestamp) -> Result<()> {
        let state = match cause {
            Halt::Stop => State::Done,
            // A host has yet to tell the user.
            Halt::Timeout { .. } => State::Running,
        };
        let row = Conversations(self.0).unlocked(id)?;
        self.extend(&row, &[Entry::Halted(cause)], state, now)?;
        // A background host lets go of a conversation at the end of a turn, and this has none left.
        let has_turn = state == State::Running || row.state == State::Running;
        let owner = row.owner.filter(|owner| has_turn || !host_of(owner).1.is_background());
        let sql = "UPDATE conversations SET owner = ?2, deadline = NULL, on_hold = 0, unseen = 1
                   WHERE id = ?1";
        self.0.write(sql, (id, owner))
    }

    /// Whichever process appends, the owner hears of it at once.
    pub(super) fn extend(
        &self,
        conversation: &ConversationRow,
        entries: &[Entry],
        state: State,
        now: Timestamp,
    ) -> Result<Option<EntryId>> {
        let (cipher, mut head) =
            (Conversations(self.0).cipher_for(&conversation.id)?, conversation.head);
        for entry in entries {
            let sql = "INSERT INTO entries (parent, body, written_at) VALUES (?1, ?2, ?3)";
            self.0.write(sql, (head, cipher.encrypt(entry)?, to_sql_time(now)))?;
            head = Some(self.0.sqlite.last_insert_rowid());
        }
        self.0.to_wake.borrow_mut().extend(conversation.owner.clone());
        // It becomes its directory's latest even if the clock has gone back.
        self.0.execute(
            "UPDATE conversations SET head = ?2, state = ?3, trashed_at = NULL, updated_at = max(?4, (
                 SELECT min(max(updated_at), 0x7ffffffffffffffe) + 1 FROM conversations AS other
                 WHERE other.directory = conversations.directory
             ))
             WHERE id = ?1",
            (&conversation.id, head, state.name(), to_sql_time(now)),
        )?;
        Ok(head)
    }

    /// Removes a log from its end, as far back as nothing else points to it. Belongs in one
    /// transaction with the removal of what pointed to `head`.
    pub(super) fn remove_unreached(&self, mut head: Option<EntryId>) -> Result<()> {
        let sql = "DELETE FROM entries WHERE id = ?1
                   AND NOT EXISTS (SELECT 1 FROM entries WHERE parent = ?1)
                   AND NOT EXISTS (SELECT 1 FROM conversations WHERE head = ?1)
                   AND NOT EXISTS (SELECT 1 FROM session_links WHERE head = ?1)
                   RETURNING parent";
        while let Some(id) = head {
            head = self.0.value(sql, [id])?;
        }
        Ok(())
    }

    /// `None` for an entry of schema 1.
    pub fn time_of(&self, entry: EntryId) -> Result<Option<Timestamp>> {
        let sql = "SELECT written_at FROM entries WHERE id = ?1 AND written_at IS NOT NULL";
        Ok(self.0.value(sql, [entry])?.map(from_sql_time))
    }

    /// Visits, oldest first, the entries that follow `after` on the way to `head`.
    pub fn read(
        &self,
        after: Option<EntryId>,
        head: Option<EntryId>,
        mut visit: impl FnMut(EntryId, Entry),
    ) -> Result<()> {
        if after == head {
            return Ok(());
        }
        // A parent's id is below its child's, so the order of ids is the order of the log.
        let sql = "WITH RECURSIVE chain (id) AS (
                       VALUES (?2)
                       UNION ALL SELECT parent FROM entries JOIN chain USING (id)
                       WHERE parent > ?1 AND parent < id
                   )
                   SELECT id, body FROM entries WHERE id IN chain ORDER BY id";
        let read = |row: &Row<'_>| {
            visit(row.get("id")?, self.0.decrypted(row, "body")?);
            Ok(())
        };
        self.0.rows(sql, (after.unwrap_or(0), head), read).map(drop)
    }
}
