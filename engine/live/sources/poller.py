"""The contract of a source, and the reader that every source hands its raw rows to."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl

from engine.baseline.baseline import Baseline
from engine.errors import ReadError, ScoreError
from engine.reading import Options, Table
from engine.reading.incremental import NO_RANGE, Carried, Piece, Reader
from engine.reading.reader import naming
from engine.reading.sources.opened import Opened
from engine.reading.sources.raw import Raw, raw_of
from engine.stored.records import Record
from engine.workspace.settings import Source

_RANGE = 4  # sd on either side of a station's centre, within which no reading is a code


@dataclass(frozen=True, eq=False)
class Batch:
    table: Table | None
    cursor: Any  # where the source stands after it
    problem: str | None = None
    repeats_until: int | None = None  # rows up to this time may have come before, from another file
    more: bool = False


class Poller(ABC):
    """Fetches the new rows of one source. It only reads, and keeps its place in a cursor."""

    cursor_type: ClassVar[type[Record]]  # its defaults stand before the first row
    may_hang: ClassVar[bool] = False  # then it is polled in a thread, about once a second
    least_silence: ClassVar[float] = 120.0  # seconds without a row that are never an event

    def __init__(self, source: Source, baseline: Baseline):
        self.source, self.baseline = source, baseline
        self._reader: Reader | None = None

    @abstractmethod
    def poll(self, cursor: Any, newest: int | None, /) -> Batch | None:
        """The rows after `cursor`, or None. `newest` is the latest time stored, in microseconds.

        The batch's cursor is stored in one transaction with its rows. A StationwatchError that
        goes on for some seconds becomes a failure event.
        """

    def read(self, frame: pl.DataFrame, carried: Carried) -> Piece:
        """Raw rows that came as a frame, through the reader that files go through."""
        with naming(frame, "the source's rows"):
            if not self._reader or list(self._reader.layout.columns) != frame.columns:
                self._reader = reader_of(raw_of(Opened(frame), Options()), self.baseline)
            return self._reader.more(frame, carried)


def reader_of(raw: Raw, baseline: Baseline) -> Reader:
    """It reads the source as the baseline's own file was read."""
    ranges = dict.fromkeys(baseline.stations, NO_RANGE)
    for chart in baseline.charts:
        model = chart.usual
        names, (lows, highs) = (
            model.stations,
            model.center + np.outer([-_RANGE, _RANGE], model.scale),
        )
        if chart.adjustments and chart.extent:  # the model is then of what those leave
            seen = chart.extent.seen
            names, (lows, highs) = chart.stations, seen + np.outer([-1, 1], seen[1] - seen[0])
        for name, low, high in zip(names, lows, highs, strict=True):
            ranges[name] = min(ranges[name][0], low), max(ranges[name][1], high)
    reader = Reader.live(raw, baseline.layout, ranges)
    if not reader.layout.long:
        check_columns(baseline, reader.first_row())
    return reader


def check_columns(baseline: Baseline, table: Table) -> None:
    """Raise a ReadError, which gets the name of the file, if a needed column is absent."""
    try:
        baseline.rows_of(table[:1])
    except ScoreError as error:
        raise ReadError(f"it does not go with the baseline. {error}") from None
