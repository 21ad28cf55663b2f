"""`engine.Baseline`: the fitted, saved model, and everything that can be asked of it."""

import hashlib
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Literal, Unpack, cast

import numpy as np
import polars as pl

from engine import words
from engine.baseline.expected import expected_readings
from engine.baseline.file import FORMAT, BaselineRecord, fields_of
from engine.baseline.promise import Trial, promise
from engine.control import sensitivity
from engine.control.kinds import MEASURED, Role
from engine.control.points import Points
from engine.control.scheme import Scheme, interleaved
from engine.control.stretches import row_count
from engine.detect.state import State
from engine.detect.step import Step, step
from engine.errors import FileError, ScoreError
from engine.reading import Data, ReadOptions, Table, read, stream
from engine.reading.suggestion import did_you_mean
from engine.stats.arrays import Floats, Ints
from engine.stored import files
lazy from engine.detect.diagnosis.diagnosis import Diagnosis
lazy from engine.detect.event_table import in_order


@dataclass(frozen=True, eq=False)
class Baseline(Scheme):
    """What normal looks like. Make one with `engine.fit` or `engine.load`."""

    reference: list[tuple[int, int]]  # stretches of rows, both ends included
    rows_per_week: float | None = None
    notes: list[str] = field(default_factory=list, repr=False)
    reference_scores: pl.DataFrame = field(default_factory=pl.DataFrame, repr=False)
    reference_rows: pl.DataFrame = field(default_factory=pl.DataFrame, repr=False)
    trial: Trial | None = field(default=None, repr=False)
    roles: tuple[Role, ...] = field(default=(), repr=False)

    @property
    def method(self) -> str:
        return self.spec.method

    @property
    def follows(self) -> bool:
        """Whether it keeps learning from the rows that it judges."""
        return any(chart.follower for chart in self.charts)

    @property
    def kinds(self) -> dict[str, str]:
        """Each station's kind, given or inferred."""
        return dict.fromkeys(self.stations, MEASURED) | {r.station: r.kind for r in self.roles}

    @property
    def drivers(self) -> list[str]:
        """The stations that explain the others, given or inferred."""
        return [role.station for role in self.roles if role.drives]

    @property
    def events_per_week(self) -> float | None:
        """The false events that alpha allows at the reference's sampling rate, if it had times."""
        return sensitivity.events_per_week(self.alpha, self.rows_per_week)

    @property
    def center(self) -> Floats:
        """Of the stations in T², `chart.model.stations`: all but the constant and dependent."""
        return self.chart.usual.center

    @property
    def covariance(self) -> Floats:
        return self.chart.usual.covariance

    @property
    def n(self) -> int:
        """Rows in the reference."""
        return row_count(self.reference)

    def read(self, data: Data, **options: Unpack[ReadOptions]) -> Table:
        """Read a later export the way the reference was read."""
        return read(data, like=self.layout, **options)

    def score(self, data: Data) -> pl.DataFrame:
        """A row per table row, or per subgroup, judged as new data (Phase II)."""
        return self._whole(data, lambda step: step.scores, events=False)

    def events(self, data: Data) -> pl.DataFrame:
        """A row per stretch that needs attention, with its suspects."""
        return in_order(self._whole(data, lambda step: step.events, events=True))

    def expected(self, data: Data) -> pl.DataFrame:
        """A column per station: what it should have read in each row, going by the innocent."""
        points = self.points_of(data)
        portions = self.divided(points, self.settled(points))
        parts = [(at, expected_readings(chart, own)) for chart, at, own in portions]
        return self._by_station(parts, len(points))

    def contributions(self, data: Data, to: Literal["myt", "t2", "spe"] = "myt") -> pl.DataFrame:
        """A column per station: its conditional MYT term over T². These need not sum to 1.

        A PCA baseline also gives each station's share of its "t2" and of its "spe", which do.
        """
        points = self.points_of(data)
        portions = self.divided(points, self.settled(points))
        shares = [(at, chart.contributions(own, to)) for chart, at, own in portions]
        return self._by_station(shares, len(points))

    def explain(self, data: Data, row: int) -> Diagnosis:
        """Diagnose one row, counted from 1, or the subgroup that holds it."""
        points = self.points_of(data)
        at = points.index_of(row)
        back = max(chart.remembered_rows for chart in self.charts)
        first = 0 if self.spec.running else int(max(0, at - back))
        recent = replace(points[first : at + 1], groups=None)
        return step(self, self.start(), recent, last=True).explain(at - first)

    def without(self, stations: str | Iterable[str]) -> Baseline:
        """A copy with exactly these stations out of service: rows are judged on the others."""
        wanted = [stations] if isinstance(stations, str) else list(stations)
        found = words.match_names(wanted, [*self.stations, *self.spec.out_of_service])
        if absent := [name for name in wanted if name not in found]:
            raise ScoreError(
                f"The baseline has no station {words.names(absent)}; "
                f"it has {words.names(self.stations)}.{did_you_mean(absent, self.stations)}"
            )
        if set(self.stations) <= set(found.values()):
            raise ScoreError("At least one station has to stay in service.")
        return replace(self, spec=self.spec.changed(out_of_service=found.values()))

    def with_alpha(self, alpha: float) -> Baseline:
        """A copy with other limits. Its `reference_scores` keep those of the fit."""
        if (alpha := sensitivity.checked_alpha(alpha)) == self.alpha:
            return self
        charts = tuple(chart.with_alpha(alpha) for chart in self.charts)
        return replace(self, spec=self.spec.changed(alpha=alpha), charts=charts)

    def taught_by(self, state: State) -> Baseline:
        """A copy that starts from all it had learnt in that state; itself if it does not follow."""
        charts = list(self.charts)
        for i, chart in enumerate(charts):
            memories = state.tracks[chart.mode].memories if chart.mode in state.tracks else {}
            if (follower := chart.follower) and follower.name in memories:
                taught = follower.taught_by(memories[follower.name])
                charts[i] = replace(chart, adjustments=(*chart.adjustments[:-1], taught))
        return replace(self, charts=tuple(charts)) if self.follows else self

    def start(self) -> State:
        """The state before any row has been seen."""
        return State(self._fingerprint)

    def step(self, state: State, batch: Data | None, *, last: bool = False) -> Step:
        """Score the next batch of a stream; row numbers carry on from `state`.

        With `last`, or with None for the batch, whatever is still open is closed.
        """
        if state.baseline != self._fingerprint:
            raise ScoreError("This state belongs to another baseline; begin again with start().")
        if not (state.stepped or state.fits(self)):
            raise FileError(
                "This state is damaged: it does not fit its baseline; begin again with start()."
            )
        if _is_empty(batch):
            groups = pl.Series(dtype=pl.String) if self.spec.subgroup else None
            rows = Points(np.empty((0, len(self.stations))), np.empty(0, np.int64), groups=groups)
            return step(self, state, rows, last=last or batch is None)
        data = batch if isinstance(batch, np.ndarray) else self.read(batch)
        unwatched = self.unwatched(data) if isinstance(data, Table) else []
        return step(self, state, self.rows_of(data, state.rows + 1), last=last, unwatched=unwatched)

    def stream[T](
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
                    yield (done := self.step(state, batch, last=following is None))
                    state = done.state if events else done.scoring_state

        return stream(data, lambda batches: consume(steps(batches)), like=self.layout, **options)

    def promise(self) -> str:
        """Alpha as false events over time, and how often the reference itself signalled."""
        return promise(self.alpha, self.rows_per_week, self.trial, self.spec.point)

    def nature(self) -> str:
        """In a sentence, whether it is fixed or follows the plant."""
        if self.follows:
            return (
                "The baseline follows the plant: it learns seasons and new operating points, but "
                "not faults. A fault is red where it starts, and is an open event while it lasts."
            )
        return "The baseline is fixed: a fault keeps its rows red for as long as it lasts."

    def describe(self) -> list[str]:
        """The limits with their formulas and inputs, for checking by hand."""
        size = cast(int, self.reference_scores["size"].mode().max()) if self.spec.subgroup else 1
        return [
            f"In {words.quoted(chart.mode)}: {line}" if self.spec.by else line
            for chart in self.charts
            for line in chart.describe(size)
        ]

    def save(self, path: files.PathLike) -> None:
        files.save(path, self.to_json())

    def to_json(self) -> bytes:
        record = BaselineRecord.of(
            self,
            self.reference,
            self.rows_per_week,
            self.notes,
            self.reference_scores,
            self.reference_rows,
            self.trial,
            self.roles,
        )
        return FORMAT.encode(record)

    def _by_station(self, parts: list[tuple[Ints, pl.DataFrame]], n: int) -> pl.DataFrame:
        ordered = interleaved(parts, n)
        return pl.DataFrame([ordered[name] for name in self.stations])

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
        """State files hold it, so it stays as it is for any baseline that has been released."""
        spec = self.spec
        identity = self.stations, spec.method, spec.subgroup, bool(self.chart.station_checks)
        centers = b"".join(chart.usual.center.tobytes() for chart in self.charts)
        return hashlib.sha256(repr((*identity, *spec.checks)).encode() + centers).hexdigest()[:16]


def load(source: files.PathLike | bytes) -> Baseline:
    """Open a baseline saved with `Baseline.save`, from a path or from the file's bytes."""
    return FORMAT.load(source, lambda record: Baseline(**fields_of(record)))


def _is_empty(batch: Data | None) -> bool:
    if isinstance(batch, Table):
        return not len(batch)
    return batch is None or getattr(batch, "shape", ())[:1] == (0,)


def _read_ahead(batches: Iterator[Table]) -> Generator[Table]:
    """The next batch is read while this one is scored."""
    with ThreadPoolExecutor(1) as reader:
        batch = next(batches, None)
        while batch is not None:
            following = reader.submit(next, batches, None)
            yield batch
            batch = following.result()
