"""The fitted, saved model, and everything that can be asked of it."""

import hashlib
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Literal, TypeVar, Unpack

import numpy as np
import polars as pl

from engine import saved, words
from engine.errors import ScoreError
from engine.monitor import scoring, sensitivity, subgroups
from engine.monitor.chart import Chart
from engine.monitor.points import Points
from engine.monitor.rules import Rules
from engine.monitor.scoring import State, Step
from engine.reading import Data, Layout, ReadOptions, Table, read, stream
from engine.stats.arrays import Floats

if TYPE_CHECKING:
    from engine.monitor.diagnosis import Diagnosis

T = TypeVar("T")
_REMEMBERED_ROWS = 400  # further back, a row's weight in the smoothed check is below rounding


@dataclass(frozen=True, eq=False)
class Baseline:
    """What normal looks like. Make one with `engine.fit` or `engine.load`."""

    method: str
    charts: dict[str, Chart] = field(repr=False)  # per mode; without modes the one key is ""
    stations: list[str]  # all that are watched, in the order of the reference's columns
    reference: list[tuple[int, int]]  # stretches of rows, both ends included
    rules: Rules = field(default_factory=Rules)
    rows_per_week: float | None = None
    notes: list[str] = field(default_factory=list, repr=False)
    layout: Layout = field(default_factory=Layout, repr=False)
    reference_scores: pl.DataFrame = field(default_factory=pl.DataFrame, repr=False)
    reference_rows: pl.DataFrame = field(default_factory=pl.DataFrame, repr=False)

    @property
    def chart(self) -> Chart:
        """The only chart, or that of the first mode."""
        return next(iter(self.charts.values()))

    @property
    def alpha(self) -> float:
        return self.chart.alpha

    @property
    def events_per_week(self) -> float | None:
        """The false events that alpha allows at the reference's sampling rate, if it had times."""
        return sensitivity.events_per_week(self.alpha, self.rows_per_week)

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
        return self._whole(data, lambda step: step.scores, events=False)

    def events(self, data: Data) -> pl.DataFrame:
        """A row per stretch that needs attention, with its suspects."""
        from engine.monitor.events import in_order

        return in_order(self._whole(data, lambda step: step.events, events=True))

    def contributions(self, data: Data, to: Literal["myt", "t2", "spe"] = "myt") -> pl.DataFrame:
        """A column per station: its conditional MYT term over T². These need not sum to 1.

        A PCA baseline also gives each station's share of its "t2" and of its "spe", which do.
        """
        if to != "myt" and not (
            to in ("t2", "spe") and all(c.subspace for c in self.charts.values())
        ):
            raise ScoreError(
                f"Contributions are to 'myt', or with PCA to 't2' or 'spe', not {to!r}."
            )
        points = self._points(data)
        running = self.rules.running.settled(points, None)[0] if self.rules.running else None
        parts = scoring.divided(self, points, running)
        shares = [(at, self.charts[mode].contributions(own, to)) for mode, at, own in parts]
        ordered = scoring.in_order(shares, len(points))
        return pl.DataFrame([ordered[name] for name in self.stations])

    def explain(self, data: Data, row: int) -> "Diagnosis":
        """Diagnose one row, counted from 1, or the subgroup that holds it."""
        points = self._points(data)
        at = points.index_of(row)
        remembers = any(chart.dynamics for chart in self.charts.values())
        first = 0 if self.rules.running else max(0, at - _REMEMBERED_ROWS * remembers)
        recent = replace(points[first : at + 1], groups=None)
        return self.diagnose_point(scoring.step(self, self.start(), recent, last=True), at - first)

    def diagnose_point(self, step: Step, at: int) -> "Diagnosis":
        """Of the point at position `at` in a step."""
        for part in step.parts:
            if (own := np.flatnonzero(part.at == at)).size:
                signal = bool(step.scores["out_of_control"][at])
                return self.diagnose(part.with_forecast(own), part.mode, signal=signal)
        row, why = step.scores["row"][at], step.scores["unscored"][at]
        raise ScoreError(f"Row {row:,} is not scored ({why}), so there is nothing to explain.")

    def diagnose(self, points: Points, mode: str, *, signal: bool = True) -> "Diagnosis":
        from engine.monitor.diagnosis import Diagnosis

        return Diagnosis.of(self.charts[mode], self.units, points, signal=signal)

    def without(self, stations: str | Iterable[str]) -> "Baseline":
        """A copy with exactly these stations out of service: rows are judged on the others."""
        wanted = [stations] if isinstance(stations, str) else list(stations)
        found = words.match_names(wanted, self.stations)
        if absent := [name for name in wanted if name not in found]:
            raise ScoreError(f"The baseline has no station {words.names(absent)}.")
        if len(found) == len(self.stations):
            raise ScoreError("At least one station has to stay in service.")
        return replace(self, rules=replace(self.rules, out_of_service=tuple(found.values())))

    def with_alpha(self, alpha: float) -> "Baseline":
        """A copy with other limits. Its `reference_scores` keep those of the fit."""
        alpha = sensitivity.alpha_of(alpha, None, None)
        if alpha != self.alpha and any(c.model.simulated is not None for c in self.charts.values()):
            raise ScoreError("These limits were simulated for one alpha; fit again with the other.")
        return replace(
            self, charts={mode: replace(c, alpha=alpha) for mode, c in self.charts.items()}
        )

    def start(self) -> State:
        """The state before any row has been seen."""
        return State(self._fingerprint)

    def step(self, state: State, batch: Data | None, *, last: bool = False) -> Step:
        """Score the next batch of a stream; row numbers carry on from `state`.

        With `last`, or with None for the batch, whatever is still open is closed.
        """
        if state.baseline != self._fingerprint:
            raise ScoreError("This state belongs to another baseline; begin again with start().")
        if (
            batch is None
            or getattr(batch, "shape", ())[:1] == (0,)
            or (isinstance(batch, Table) and not len(batch))
        ):
            groups = pl.Series(dtype=pl.String) if self.rules.subgroup else None
            rows = Points(np.empty((0, len(self.stations))), np.empty(0, np.int64), groups=groups)
        else:
            rows = self.rows_of(batch, state.rows + 1)
        return scoring.step(self, state, rows, last=last or batch is None)

    def stream(
        self,
        data: Data,
        consume: Callable[[Iterator[Step]], T],
        *,
        events: bool = True,
        **options: Unpack[ReadOptions],
    ) -> T:
        """Score a file of any size, handing the steps to `consume`; see `engine.reading.stream`.

        Without `events` it is quicker, and only the steps' scores are of use.
        """

        def steps(batches: Iterator[Table]) -> Iterator[Step]:
            state, ahead = self.start(), _read_ahead(batches)
            with closing(ahead):
                for batch, following in pairwise(chain(ahead, [None])):
                    yield (step := self.step(state, batch, last=following is None))
                    state = step.state if events else step.scoring_state

        return stream(data, lambda batches: consume(steps(batches)), like=self.layout, **options)

    def rows_of(self, data: Data, first_row: int = 1) -> Points:
        points = self.rules.rows(data, self.stations, self.layout, first_row)
        if self.rules.by and points.modes is None:
            return replace(points, modes=scoring.nearest_modes(self, points))
        return points

    def promise(self) -> str:
        """Alpha in a sentence, also as false events over time where that is known."""
        return sensitivity.sentence(self.alpha, self.rows_per_week)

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
        return subgroups.means(rows) if self.rules.subgroup else rows

    def _whole(
        self, data: Data, part: Callable[[Step], pl.DataFrame], *, events: bool
    ) -> pl.DataFrame:
        if isinstance(data, np.ndarray | Table | pl.DataFrame):
            return part(self.step(self.start(), data, last=True))

        def joined(steps: Iterator[Step]) -> pl.DataFrame:
            frames = list(map(part, steps))
            return pl.concat([frame for frame in frames if frame.height] or frames[:1])

        return self.stream(data, joined, events=events)

    @cached_property
    def _fingerprint(self) -> str:
        identity = repr((self.stations, self.method, self.rules.subgroup, bool(self.chart.health)))
        centers = b"".join(chart.model.center.tobytes() for chart in self.charts.values())
        return hashlib.sha256(identity.encode() + centers).hexdigest()[:16]


def _read_ahead(batches: Iterator[Table]) -> Generator[Table]:
    """The next batch is read while this one is scored."""
    with ThreadPoolExecutor(1) as reader:
        batch = next(batches, None)
        while batch is not None:
            following = reader.submit(next, batches, None)
            yield batch
            batch = following.result()
