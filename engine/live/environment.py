"""Addresses that hold passwords live in the environment; only their names are stored or shown."""

import os

from engine import words
from engine.errors import StationwatchError

DATABASES, CHANNELS = "STATIONWATCH_DB_", "STATIONWATCH_NOTIFY_"


def named_in_environment(prefix: str) -> list[str]:
    """The NAME of every variable that starts with DATABASES or CHANNELS, in lower case."""
    return sorted(
        name.removeprefix(prefix).lower() for name in os.environ if name.startswith(prefix)
    )


def setting(prefix: str, name: str) -> str:
    """What that variable holds; '' if it is not set."""
    return os.environ.get(prefix + name.upper(), "").strip()


def secret(prefix: str, name: str) -> str:
    if value := setting(prefix, name):
        return value
    variable = prefix + name.upper()
    raise StationwatchError(
        f"The watcher's environment has no variable {words.quoted(variable)}; set it."
    )


def public_url() -> str:
    """Where people reach the dashboard, for links and for sign-in; '' if it is not set."""
    return os.environ.get("STATIONWATCH_URL", "").strip().rstrip("/")
