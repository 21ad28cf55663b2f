"""The scripts that take the workspace from version 3 to 4."""

# A source's cursor becomes one record for each file, or for each block of a table's rows. A stored
# reading knows which version of a file it came from, so that a copy in another one is recognised.
SOURCES = """
    ALTER TABLE progress ADD COLUMN resumed_at REAL NOT NULL DEFAULT 0;
    ALTER TABLE readings ADD COLUMN origin INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX readings_by_time ON readings (monitor, time) WHERE time NOT NULL;
    CREATE TABLE cursors (
        monitor INTEGER NOT NULL REFERENCES monitors ON DELETE CASCADE,
        part TEXT NOT NULL,
        name TEXT NOT NULL,
        content BLOB NOT NULL,
        PRIMARY KEY (monitor, part, name)
    );
    CREATE TABLE reported (  -- rows that an event has counted as left out
        monitor INTEGER NOT NULL REFERENCES monitors ON DELETE CASCADE,
        digest INTEGER NOT NULL,
        origin INTEGER NOT NULL,
        at REAL NOT NULL,
        PRIMARY KEY (monitor, digest)
    ) WITHOUT ROWID;
    CREATE TEMP TABLE old AS
    SELECT monitor, rows, json_extract(settings, '$.source.kind') AS kind,
        CAST(cursor AS TEXT) AS cursor, json_valid(CAST(cursor AS TEXT)) AS whole
    FROM progress JOIN monitors ON id = monitor WHERE cursor NOT NULL;
    INSERT INTO cursors SELECT monitor, 'carried', '', cursor FROM old WHERE NOT whole;
    DELETE FROM old WHERE NOT whole;
    INSERT INTO cursors SELECT monitor, 'replay', '', cursor FROM old WHERE kind = 'replay';
    INSERT INTO cursors
    SELECT monitor, 'carried', '', json_object('unread', json_extract(cursor, '$.carried.rows'))
    FROM old WHERE kind != 'replay';
    INSERT INTO cursors
    SELECT monitor, 'file', '', json_object('mark', json_object(
        'offset', json_extract(cursor, '$.mark.offset'),
        'digest', json_extract(cursor, '$.mark.digest'),
        'span', json_array(1, rows)
    )) FROM old WHERE kind = 'file' AND json_type(cursor, '$.mark') = 'object';
    INSERT INTO cursors
    SELECT monitor, 'file', key, json_object('mark', json_object(
        'offset', json_extract(value, '$.mark.offset'),
        'digest', json_extract(value, '$.mark.digest'),
        'span', json_array(1, rows)
    ), 'stamp', json_extract(value, '$.stamp'), 'done', json(
        iif(json_type(value, '$.stamp') = 'array', 'true', 'false')
    )) FROM old, json_each(cursor, '$.files') WHERE kind = 'folder';
    INSERT INTO cursors
    SELECT monitor, 'query', '', json_object(
        'start', json_extract(cursor, '$.last'), 'had', json_array_length(cursor, '$.seen')
    ) FROM old WHERE kind IN ('sqlite', 'postgres');
    DROP TABLE old;
    ALTER TABLE progress DROP COLUMN cursor
"""


# Messages, and their delivery to each address.


MESSAGES = """
    ALTER TABLE outbox RENAME TO old_outbox;
    CREATE TABLE outbox (
        id INTEGER PRIMARY KEY AUTOINCREMENT,  -- one may be discarded while it is being sent
        event INTEGER NOT NULL REFERENCES events ON DELETE CASCADE,
        monitor INTEGER NOT NULL,
        channel TEXT NOT NULL,
        title TEXT NOT NULL,
        body TEXT NOT NULL,
        history INTEGER NOT NULL,  -- whether its event was raised on rows that had been waiting
        queued_at REAL NOT NULL,
        sent_at REAL  -- when the last of the channel's addresses took it
    );
    INSERT INTO outbox
    SELECT old_outbox.id, event, monitor, channel, title, body, 0, raised_at, sent_at
    FROM old_outbox JOIN events ON events.id = event;
    DROP TABLE old_outbox;
    CREATE INDEX outbox_by_event ON outbox (event);
    CREATE INDEX unsent_messages ON outbox (channel, monitor, history, sent_at)
    WHERE sent_at IS NULL;
    CREATE TABLE addresses (
        channel TEXT NOT NULL,
        address TEXT NOT NULL,  -- a key, from which the address cannot be read
        recent TEXT NOT NULL DEFAULT '[]',  -- when its last few fresh messages went
        held_until REAL NOT NULL DEFAULT 0,
        PRIMARY KEY (channel, address)
    );
    CREATE TABLE deliveries (  -- of messages that some address still lacks
        message INTEGER NOT NULL REFERENCES outbox ON DELETE CASCADE,
        address TEXT NOT NULL,
        sent INTEGER NOT NULL DEFAULT 0,
        tries INTEGER NOT NULL DEFAULT 0,
        refusals INTEGER NOT NULL DEFAULT 0,
        problem TEXT,
        PRIMARY KEY (message, address)
    ) WITHOUT ROWID;
    CREATE TEMP TABLE orphans AS
    SELECT outbox.id, monitor, channel FROM outbox JOIN monitors ON monitors.id = monitor
    WHERE sent_at IS NULL AND CASE WHEN json_valid(settings) THEN
        channel NOT IN (SELECT value FROM json_each(settings, '$.channels')) END;
    INSERT INTO journal (at, who, monitor, action, text)
    SELECT strftime('%s', 'now'), 'Stationwatch', monitor, 'discarded notifications',
        printf('%,d to %Q, which the monitor no longer notifies', count(*), channel)
    FROM orphans GROUP BY monitor, channel;
    DELETE FROM outbox WHERE id IN (SELECT id FROM orphans);
    DROP TABLE orphans
"""

# An entry that edits or withdraws a note names the entry that first made it.
NOTES = """
    ALTER TABLE journal ADD COLUMN note INTEGER
"""
