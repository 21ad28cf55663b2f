"""The workspace's tables. `MIGRATIONS[v]` takes a file from version v to v + 1; never edit one
that was released. Times named `at` or `until` are seconds since 1970; others are the readings' own.
"""

from engine.workspace import version_4

APPLICATION_ID = 0x53745761

MIGRATIONS = [
    """
    CREATE TABLE monitors (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        settings TEXT NOT NULL,
        baseline INTEGER,
        classifier BLOB,
        edition INTEGER NOT NULL DEFAULT 0  -- rises whenever any of the above changes
    );
    CREATE TABLE baselines (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        monitor INTEGER NOT NULL REFERENCES monitors ON DELETE CASCADE,
        first_row INTEGER NOT NULL,
        at REAL NOT NULL,
        who TEXT NOT NULL,
        content BLOB NOT NULL
    );
    CREATE TABLE progress (
        monitor INTEGER PRIMARY KEY REFERENCES monitors ON DELETE CASCADE,
        revision INTEGER NOT NULL,
        rows INTEGER NOT NULL,
        pruned INTEGER NOT NULL DEFAULT 0,
        newest INTEGER,
        zone TEXT,
        heard_at REAL NOT NULL,
        cursor BLOB,
        state BLOB
    );
    CREATE TABLE readings (
        monitor INTEGER NOT NULL REFERENCES monitors ON DELETE CASCADE,
        row INTEGER NOT NULL,
        time INTEGER,
        at REAL NOT NULL,
        labels TEXT,
        numbers BLOB NOT NULL,  -- little-endian doubles, in the order of its baseline's stations
        PRIMARY KEY (monitor, row)
    );
    CREATE TABLE scores (
        monitor INTEGER NOT NULL REFERENCES monitors ON DELETE CASCADE,
        row INTEGER NOT NULL,
        time INTEGER,
        t2 REAL,
        "limit" REAL,
        severity REAL,
        top_station TEXT,
        late INTEGER NOT NULL,
        baseline INTEGER NOT NULL,
        PRIMARY KEY (monitor, row)
    ) WITHOUT ROWID;
    CREATE TABLE events (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        monitor INTEGER NOT NULL REFERENCES monitors ON DELETE CASCADE,
        baseline INTEGER NOT NULL,
        kind TEXT NOT NULL,
        start_row INTEGER NOT NULL,
        end_row INTEGER NOT NULL,
        suspects TEXT NOT NULL,
        start_time TEXT,
        end_time TEXT,
        open INTEGER NOT NULL,
        count INTEGER,
        peak_row INTEGER,
        peak_severity REAL,
        offset REAL,
        summary_row INTEGER,
        summary TEXT NOT NULL,
        mode TEXT,
        likely_fault TEXT,
        likely_share REAL,
        raised_at REAL NOT NULL,
        acknowledged_at REAL,
        acknowledged_by TEXT,
        shelved_until REAL,
        cause TEXT
    );
    CREATE INDEX events_by_monitor ON events (monitor, open);
    CREATE INDEX shelved_events ON events (monitor, shelved_until) WHERE shelved_until IS NOT NULL;
    CREATE TABLE journal (
        id INTEGER PRIMARY KEY,
        at REAL NOT NULL,
        who TEXT NOT NULL,
        monitor INTEGER,
        event INTEGER,
        action TEXT NOT NULL,
        text TEXT NOT NULL
    );
    CREATE INDEX journal_by_event ON journal (event);
    CREATE TABLE outbox (
        id INTEGER PRIMARY KEY,
        event INTEGER NOT NULL REFERENCES events ON DELETE CASCADE,
        channel TEXT NOT NULL,
        title TEXT NOT NULL,
        body TEXT NOT NULL,
        tries INTEGER NOT NULL DEFAULT 0,
        due_at REAL NOT NULL,
        sent_at REAL,
        problem TEXT
    );
    CREATE INDEX outbox_by_event ON outbox (event);
    CREATE INDEX outbox_by_time ON outbox (sent_at);
    CREATE TABLE heartbeat (id INTEGER PRIMARY KEY CHECK (id = 1), at REAL NOT NULL)
    """,
    # An event keeps the expectation that its diagnosis rests on; NULL is the chart's first. Version
    # 1 showed that only in its sentence.
    """
    ALTER TABLE events ADD COLUMN expectation TEXT;
    UPDATE events SET expectation = 'forecast'
    WHERE kind = 'alarm' AND instr(summary, '; its last readings ')
    """,
    # One event per fault. It keeps its evidence, and a shelf belongs to a station, not to an event.
    """
    ALTER TABLE events ADD COLUMN key TEXT;
    ALTER TABLE events ADD COLUMN kinds TEXT;
    ALTER TABLE events ADD COLUMN occurrences INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE events ADD COLUMN notable INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE events ADD COLUMN weight REAL NOT NULL DEFAULT 0;
    ALTER TABLE events ADD COLUMN reading REAL;
    ALTER TABLE events ADD COLUMN expected REAL;
    ALTER TABLE events ADD COLUMN low REAL;
    ALTER TABLE events ADD COLUMN high REAL;
    UPDATE events SET kinds = json_array(kind), weight = coalesce(peak_severity, 0);
    CREATE INDEX events_by_key ON events (baseline, key);
    CREATE TABLE evidence (
        event INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
        content BLOB NOT NULL
    );
    CREATE TABLE shelves (
        monitor INTEGER NOT NULL REFERENCES monitors ON DELETE CASCADE,
        kind TEXT NOT NULL,  -- a drift counts as an alarm
        station TEXT NOT NULL,  -- empty for events without a suspect
        until REAL NOT NULL,
        PRIMARY KEY (monitor, kind, station)
    );
    INSERT INTO shelves
    SELECT monitor, replace(kind, 'drift', 'alarm'), station, max(shelved_until) FROM (
        SELECT events.*, coalesce(value, '') AS station FROM events LEFT JOIN json_each(suspects)
    ) WHERE shelved_until NOT NULL GROUP BY 1, 2, 3
    """,
    ";\n".join([version_4.SOURCES, version_4.MESSAGES, version_4.NOTES]),
    """
    CREATE TABLE studies (
        id TEXT PRIMARY KEY,
        owner TEXT NOT NULL,
        name TEXT NOT NULL,
        named INTEGER NOT NULL,
        made_at REAL NOT NULL,
        used_at REAL NOT NULL,
        revision INTEGER NOT NULL DEFAULT 0,
        shared_with TEXT NOT NULL DEFAULT '[]',
        joint INTEGER NOT NULL DEFAULT 0,
        content BLOB NOT NULL
    );
    CREATE TABLE study_files (
        study TEXT NOT NULL REFERENCES studies ON DELETE CASCADE,
        digest TEXT NOT NULL,
        size INTEGER NOT NULL,
        PRIMARY KEY (study, digest)
    ) WITHOUT ROWID;
    CREATE TABLE study_choices (
        study TEXT NOT NULL REFERENCES studies ON DELETE CASCADE,
        name TEXT NOT NULL,
        value BLOB NOT NULL,
        PRIMARY KEY (study, name)
    );
    CREATE TABLE packed_uploads (  -- empty, but in a backup
        digest TEXT NOT NULL,
        part INTEGER NOT NULL,
        content BLOB NOT NULL,
        PRIMARY KEY (digest, part)
    )
    """,
]
