"""The scripts that take the workspace from version 3 to 4."""

SOURCES = """
    ALTER TABLE progress ADD COLUMN resumed_at REAL NOT NULL DEFAULT 0
"""


# Messages, and their delivery to each address.


MESSAGES = """
    ALTER TABLE outbox ADD COLUMN history INTEGER NOT NULL DEFAULT 0
"""
