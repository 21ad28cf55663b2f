"""The fitted, saved model, and everything that can be asked of it."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar, Unpack

import numpy as np
import polars as pl

from engine import saved
from engine.errors import ScoreError
from engine.monitor import scoring, subgroups
from engine.monitor.chart import Chart
from engine.monitor.points import Points, points_of
from engine.monitor.scoring import State, Step
from engine.reading import Data, Layout, ReadOptions, Table, read, stream
from engine.stats.arrays import Floats

if TYPE_CHECKING:
    from engine.monitor.diagnosis import Diagnosis

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Baseline:
    """What normal looks like. Make one with `engine.fit` or `engine.load`."""

    method: str
    chart: Chart = field(repr=False)
    stations: list[str]  # all that are watched, in the order of the reference's columns
    reference: list[tuple[int, int]]  # stretches of rows, both ends included
    subgroup: str | int | None = None
    notes: list[str] = field(default_factory=list, repr=False)
    layout: Layout = field(default_factory=Layout, repr=False)
    reference_scores: pl.DataFrame = field(default_factory=pl.DataFrame, repr=False)

    @property
    def alpha(self) -> float:
        return self.chart.alpha

    @property
    def units(self) -> dict[str, str]:
        return self.layout.units

    @property
    def center(self) -> Floats:
        """Of the stations in T², `chart.model.stations`: all but the constant and dependent."""
        return self.chart.model.center

    @property
    def covariance(self) -> Floats:
        return self.chart.model.covariance

    @property
    def n(self) -> int:
        """Rows in the reference."""
        return sum(last - first + 1 for first, last in self.reference)

    def read(self, data: Data, **options: Unpack[ReadOptions]) -> Table:
        """Read a later export the way the reference was read."""
        return read(data, like=self.layout, **options)

    def score(self, data: Data) -> pl.DataFrame:
        """A row per table row, or per subgroup, judged as new data (Phase II)."""
        return self._whole(data, lambda step: step.scores)

    def events(self, data: Data) -> pl.DataFrame:
        """A row per stretch that needs attention, with its suspects."""
        return self._whole(data, lambda step: step.events)

    def contributions(self, data: Data) -> pl.DataFrame:
        """A column per station: its conditional MYT term over T². Shares need not sum to 1."""
        shares = self.chart.contributions(self._points(data))
        return pl.DataFrame([shares[name] for name in self.stations])

    def explain(self, data: Data, row: int) -> "Diagnosis":
        """Diagnose one row, counted from 1, or the subgroup that holds it."""
        points = self._points(data)
        at = points.index_of(row)
        point = points[at : at + 1]
        return self.diagnose(point, signal=bool(self.chart.scores(point)["out_of_control"][0]))

    def diagnose(self, points: Points, *, signal: bool = True) -> "Diagnosis":
        from engine.monitor.diagnosis import Diagnosis

        return Diagnosis.of(self.chart, self.units, points, signal=signal)

    def start(self) -> State:
        """The state before any row has been seen."""
        return State(self._fingerprint)

    def step(self, state: State, batch: Data | None, *, last: bool = False) -> Step:
        """Score the next batch of a stream; row numbers carry on from `state`.

        With `last`, or with None for the batch, whatever is still open is closed.
        """
        if state.baseline != self._fingerprint:
            raise ScoreError("This state belongs to another baseline; begin again with start().")
        if batch is None:
            groups = pl.Series(dtype=pl.String) if self.subgroup else None
            rows = Points(np.empty((0, len(self.stations))), np.empty(0, np.int64), groups=groups)
        else:
            rows = self.rows_of(batch, state.rows + 1)
        return scoring.step(self, state, rows, last=last or batch is None)

    def stream(
        self, data: Data, consume: Callable[[Iterator[Step]], T], **options: Unpack[ReadOptions]
    ) -> T:
        """Score a file of any size, handing the steps to `consume`; see `engine.reading.stream`."""

        def steps(batches: Iterator[Table]) -> Iterator[Step]:
            state, batch = self.start(), next(batches, None)
            while batch is not None:
                following = next(batches, None)
                yield (step := self.step(state, batch, last=following is None))
                state, batch = (step.state if following is not None else state), following

        return stream(data, lambda batches: consume(steps(batches)), like=self.layout, **options)

    def rows_of(self, data: Data, first_row: int = 1) -> Points:
        return points_of(data, self.chart.stations, self.layout, self.subgroup, first_row)

    def describe(self) -> list[str]:
        """The limits with their formulas and inputs, for checking by hand."""
        from engine.monitor.formulas import describe

        return describe(self)

    def save(self, path: saved.PathLike) -> None:
        with saved.whole_file(path) as file:
            file.write(self.to_json())

    def to_json(self) -> bytes:
        from engine.monitor.baseline_file import encode

        return encode(self)

    def _points(self, data: Data) -> Points:
        rows = self.rows_of(data)
        return subgroups.means(rows) if self.subgroup else rows

    def _whole(self, data: Data, part: Callable[[Step], pl.DataFrame]) -> pl.DataFrame:
        if isinstance(data, np.ndarray | Table | pl.DataFrame):
            return part(self.step(self.start(), data, last=True))

        def joined(steps: Iterator[Step]) -> pl.DataFrame:
            frames = list(map(part, steps))
            return pl.concat([frame for frame in frames if frame.height] or frames[:1])

        return self.stream(data, joined)

    @cached_property
    def _fingerprint(self) -> str:
        identity = repr((self.chart.stations, self.alpha, self.subgroup)).encode()
        return hashlib.sha256(identity + self.center.tobytes()).hexdigest()[:16]
