-- Times are nanoseconds since 1970. Every BLOB but a directory has passed through the seal.

CREATE TABLE entries (
    id     INTEGER PRIMARY KEY,
    parent INTEGER,
    body   BLOB NOT NULL
) STRICT;

-- What a file held before the call that began with this entry changed it.
CREATE TABLE file_copies (
    entry INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE,
    body  BLOB NOT NULL
) STRICT;

CREATE TABLE conversations (
    id          TEXT PRIMARY KEY,
    directory   BLOB NOT NULL,
    head        INTEGER,
    title       BLOB,
    state       TEXT NOT NULL,
    failure     BLOB,
    held        INTEGER NOT NULL DEFAULT 0,
    owner       TEXT,
    -- It went on in the background, and the user has not looked since.
    unseen      INTEGER NOT NULL DEFAULT 0,
    -- Null until something of it is encrypted. Under any other key it is locked.
    key_id      TEXT,
    updated_at  INTEGER NOT NULL,
    -- It leaves the disk when its task ends.
    transient   INTEGER NOT NULL DEFAULT 0,
    trashed_at  INTEGER
) STRICT;
CREATE INDEX conversations_by_directory ON conversations (directory, updated_at);
CREATE INDEX transient_conversations ON conversations (state) WHERE transient;
CREATE INDEX conversations_in_trash ON conversations (trashed_at) WHERE trashed_at IS NOT NULL;
CREATE INDEX unfinished_by_owner ON conversations (owner, state, updated_at) WHERE state != 'done';
CREATE INDEX unseen_conversations ON conversations (updated_at) WHERE unseen;

-- Apart from the conversation's row, which every step rewrites.
CREATE TABLE environments (
    conversation TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    body         BLOB NOT NULL
) STRICT;

-- The session that a conversation was last loaded from or saved to.
CREATE TABLE session_links (
    conversation TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    name         TEXT NOT NULL,
    fingerprint  TEXT,
    head         INTEGER,
    saves_itself INTEGER NOT NULL,
    -- The fingerprint of a save that has begun. After a crash the file may have either.
    upcoming     TEXT
) STRICT;
CREATE INDEX session_links_by_name ON session_links (name);

CREATE TABLE parks (
    token        TEXT PRIMARY KEY,
    job_id       TEXT NOT NULL UNIQUE,
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    owner        TEXT,
    plan         BLOB NOT NULL,
    created_at   INTEGER NOT NULL,
    due_at       INTEGER NOT NULL,
    -- It needs one of a host's places for probes.
    polls        INTEGER NOT NULL,
    -- When a poll's due time was set. If that lies ahead, the clock has gone back.
    planned_at   INTEGER,
    probing      INTEGER NOT NULL DEFAULT 0,
    -- Its owner could not deal with it. The next owner tries again.
    stuck        INTEGER NOT NULL DEFAULT 0,
    -- The host that started its command. It is set once, before the start. A supervisor may be an
    -- old build, and reads `token` and `outcome` whatever the schema's version.
    supervisor   TEXT,
    probes       INTEGER NOT NULL DEFAULT 0,
    last_probe   BLOB,
    outcome      TEXT,
    ended_at     INTEGER
) STRICT;
CREATE INDEX parks_by_conversation ON parks (conversation);
CREATE INDEX parks_by_due_time ON parks (owner, polls, due_at)
WHERE outcome IS NULL AND NOT probing AND NOT stuck;
CREATE INDEX polls_by_plan_time ON parks (owner, planned_at) WHERE outcome IS NULL AND polls;

-- A park repeats its conversation's owner, so that a host finds its next one in a single seek.
CREATE TRIGGER parks_follow_owner AFTER UPDATE OF owner ON conversations
WHEN new.owner IS NOT old.owner
BEGIN
    UPDATE parks SET owner = new.owner, probing = 0, stuck = 0
    WHERE conversation = new.id AND outcome IS NULL;
END;

CREATE TABLE trail (
    id       INTEGER PRIMARY KEY,
    token    TEXT NOT NULL REFERENCES parks ON DELETE CASCADE,
    first_at INTEGER NOT NULL,
    last_at  INTEGER NOT NULL,
    count    INTEGER NOT NULL DEFAULT 1,
    line     BLOB NOT NULL
) STRICT;
CREATE INDEX trail_by_park ON trail (token);
