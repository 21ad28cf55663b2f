"""The contract of a source."""

import secrets
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

from engine.baseline.baseline import Baseline
from engine.live.incident import Incident
from engine.reading import Table
from engine.workspace.cursors import Cursor
from engine.workspace.settings import Source

Span = tuple[int, int]  # a first and a last stored row


@dataclass(frozen=True, eq=False)
class Batch:
    """
    tables: as a `Parser` gave them, with the same columns, in the order they came.
    origin: stands for the file, or the table, as long as it only grows. A row that is stored
        already from another origin is a copy.
    replaces: if that origin is another one written anew, the stored rows that the old one held.
    succeeds: these are the first rows of a file that took another's place.
    unobserved: it did so while no watcher looked.
    more: further rows are at hand.
    """

    tables: list[Table] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    origin: int = 0
    replaces: Span | None = None
    succeeds: bool = False
    unobserved: bool = False
    more: bool = False


class Poller(ABC):
    """Fetches the new rows of one source, which it only reads.

    What it puts in its `cursor` is stored in one transaction with the batch. If that fails, or if
    `poll` raises, it is replaced by a new one with the cursor as it was.
    """

    may_hang: ClassVar[bool] = False  # then it is polled in a thread, about once a second
    least_silence: ClassVar[float] = 120.0  # seconds without a row that are never an event

    def __init__(self, source: Source, baseline: Baseline, cursor: Cursor):
        self.source, self.baseline, self.cursor = source, baseline, cursor
        self.unsettled = False  # whether it has seen something that it will read in a moment
        self.troubles: dict[str, str] = {}  # a sentence for each part that cannot be read just now

    @abstractmethod
    def poll(self, stored: int, /) -> Batch | None:
        """What is new, or None. `stored` is the monitor's number of rows.

        A StationwatchError that goes on for some seconds becomes a failure event.
        """


def new_origin() -> int:
    return 1 + secrets.randbits(52)
