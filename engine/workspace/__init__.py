"""Monitors, their history and their events, in one SQLite file.

Its public names are imported on first use.
"""

lazy from engine.workspace.events import (
    KINDS,
    OF_ROWS,
    STATES,
    WAITING,
    WITHOUT_READINGS,
    Event,
    is_shelved,
    kind_name,
)
lazy from engine.workspace.monitors import Monitor
lazy from engine.workspace.notes import Note
lazy from engine.workspace.people import EVERYONE, normalised
lazy from engine.workspace.places import home
lazy from engine.workspace.studies.archive import (
    export_study,
    import_study,
    is_study,
    member_names,
    safe_name,
)
lazy from engine.workspace.studies.contents import Contents, Marks, Readings, StudyFile
lazy from engine.workspace.studies.quota import quota
lazy from engine.workspace.studies.rereading import read_anew, watching_only
lazy from engine.workspace.studies.studies import LONGEST_NAME, Saved, StoredStudy, Studies

__all__ = [
    "EVERYONE",
    "KINDS",
    "LONGEST_NAME",
    "OF_ROWS",
    "STATES",
    "WAITING",
    "WITHOUT_READINGS",
    "Contents",
    "Event",
    "Marks",
    "Monitor",
    "Note",
    "Readings",
    "Saved",
    "StoredStudy",
    "Studies",
    "StudyFile",
    "export_study",
    "home",
    "import_study",
    "is_shelved",
    "is_study",
    "kind_name",
    "member_names",
    "normalised",
    "quota",
    "read_anew",
    "safe_name",
    "watching_only",
]
