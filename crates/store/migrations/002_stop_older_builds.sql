-- Schema 2 allows log entries and terms that a build of schema 1 would misread.
--
-- Such a build refuses this journal when it starts, but one that is already running looks at the
-- version only once a second. So its statements are made to fail from this commit on. Later builds
-- check the version in each write transaction, and later migrations need nothing of this kind.

-- It names `held` whenever it reads or claims a conversation, and reads one before every append.
ALTER TABLE conversations RENAME COLUMN held TO on_hold;

-- It names `stuck` to find its due parks, and to give up on one whose conversation it cannot read.
ALTER TABLE parks RENAME COLUMN stuck TO is_stuck;

-- It sets `probing` without counting. That mark would keep the park out of its new owner's queue.
ALTER TABLE parks ADD COLUMN probes_begun INTEGER NOT NULL DEFAULT 0;
CREATE TRIGGER probes_are_counted BEFORE UPDATE OF probing ON parks
WHEN new.probing AND NOT old.probing AND new.probes_begun = old.probes_begun
BEGIN
    SELECT RAISE(ABORT, 'a later chatcli has taken over this journal');
END;

-- For `log` to show. Null in what schema 1 wrote.
ALTER TABLE entries ADD COLUMN written_at INTEGER;

-- An entry goes when nothing points to it, and these make that one seek each.
CREATE INDEX entries_by_parent ON entries (parent);
CREATE INDEX conversations_by_head ON conversations (head);
CREATE INDEX session_links_by_head ON session_links (head);

-- What CHATCLI_NOTIFY_CMD has yet to be told. `host` is the one that is to tell it.
CREATE TABLE notices (
    id           INTEGER PRIMARY KEY,
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    host         TEXT NOT NULL,
    body         BLOB NOT NULL
) STRICT;

-- Its head when damage to the write-ahead log cost the journal its latest steps.
ALTER TABLE conversations ADD COLUMN lost_after INTEGER;

-- When its owner is to look at whether one of its tasks has run out of time.
ALTER TABLE conversations ADD COLUMN deadline INTEGER;
CREATE INDEX deadlines_by_owner ON conversations (owner, deadline)
WHERE deadline IS NOT NULL AND state != 'done';

CREATE TABLE schedules (
    name   TEXT PRIMARY KEY,
    -- Empty while it is plain. Under any other key it is locked.
    key_id TEXT NOT NULL,
    -- When the daemon next has something to do for it.
    due_at INTEGER,
    -- The conversation that it began, until its result has been counted.
    run    TEXT,
    body   BLOB NOT NULL,
    -- A clock that is set back to before this makes it due, so that its next slot is planned again.
    replan_before INTEGER
) STRICT;
CREATE INDEX schedules_by_replan_time ON schedules (key_id, replan_before);
CREATE INDEX schedules_by_due_time ON schedules (key_id, due_at);
CREATE INDEX schedules_by_run ON schedules (run) WHERE run IS NOT NULL;

-- Any process may end a run, and the daemon must learn of it without looking at every schedule.
CREATE TRIGGER schedules_follow_runs AFTER UPDATE OF state ON conversations
WHEN new.state IN ('done', 'failed')
BEGIN
    UPDATE schedules SET due_at = 0 WHERE run = new.id;
END;

-- A signal is kept for the tasks that have yet to park for it. `name` is a digest. It is for one
-- conversation, for the project in `directory`, or with neither for all.
CREATE TABLE signals (
    id           INTEGER PRIMARY KEY,
    name         TEXT NOT NULL,
    directory    BLOB,
    conversation TEXT,
    sent_at      INTEGER NOT NULL,
    data         BLOB
) STRICT;
CREATE INDEX signals_by_name ON signals (name);

-- A conversation has had the signal, and this park of it ends with it.
CREATE TABLE deliveries (
    signal       INTEGER NOT NULL REFERENCES signals ON DELETE CASCADE,
    conversation TEXT NOT NULL,
    token        TEXT NOT NULL,
    PRIMARY KEY (signal, conversation)
) STRICT;
CREATE INDEX deliveries_by_park ON deliveries (token);

-- The digest of the name of the signal that it waits for.
ALTER TABLE parks ADD COLUMN signal TEXT;
CREATE INDEX parks_by_signal ON parks (signal) WHERE signal IS NOT NULL AND outcome IS NULL;

-- It is a wait that another agent asked for, and has no model.
ALTER TABLE conversations ADD COLUMN served INTEGER NOT NULL DEFAULT 0;
CREATE INDEX served_conversations ON conversations (state, updated_at) WHERE served;
