"""Monitors at work: following their sources, recording, notifying and looking back.

Its public names are imported on first use.
"""

lazy from engine.live.environment import CHANNELS, DATABASES, named_in_environment, public_url
lazy from engine.live.follower import check_source, silence
lazy from engine.live.notify.addresses import send
lazy from engine.live.notify.held import Hold, holds, undelivered
lazy from engine.live.notify.messages import event_sentence
lazy from engine.live.proposal import propose_refit, rows_in_words
lazy from engine.live.recording import add_readings
lazy from engine.live.review import explain_event, last_pictured_row, study_around
lazy from engine.live.sources.sql.place import cursor_of, move_cursor
lazy from engine.live.status import Status, statuses

__all__ = [
    "CHANNELS",
    "DATABASES",
    "Hold",
    "Status",
    "add_readings",
    "check_source",
    "cursor_of",
    "event_sentence",
    "explain_event",
    "holds",
    "last_pictured_row",
    "move_cursor",
    "named_in_environment",
    "propose_refit",
    "public_url",
    "rows_in_words",
    "send",
    "silence",
    "statuses",
    "study_around",
    "undelivered",
]
