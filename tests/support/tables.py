"""A logger's table, in SQLite or PostgreSQL."""

from datetime import datetime

from feeds import NAMES

QUERY = "SELECT * FROM readings"


class Logger:
    """`connection` commits each statement, unless it was made not to."""

    def __init__(self, connection):
        self.run = connection.execute

    def create(self, key="id integer", time="timestamp"):
        stations = ", ".join(f"{name} float8" for name in NAMES)
        self.run("DROP TABLE IF EXISTS readings")
        self.run(f"CREATE TABLE readings ({key}, {f'time {time}, ' if time else ''}{stations})")

    def insert(self, frame, ids):
        rows = (
            ", ".join(map(_literal, (i, *row))) for i, row in zip(ids, frame.rows(), strict=False)
        )
        self.run(f"INSERT INTO readings VALUES {', '.join(f'({row})' for row in rows)}")


def _literal(value):
    return (
        "NULL"
        if value is None
        else f"'{value}'"
        if isinstance(value, str | datetime)
        else str(value)
    )
