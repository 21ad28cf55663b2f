"""Single readings into rows, for long sources and for stations with times of their own.

An instant becomes a row once no station has more to say of it. Readings that come in time order
prove that by moving on. Where they come tag by tag, each station has to get there, or be given up.
"""

import io
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from msgspec import field, structs

from engine import words
from engine.baseline.baseline import Baseline
from engine.reading import Table
from engine.reading.names import guarded
from engine.reading.shape import long
from engine.reading.shape.grid import aligned
from engine.reading.time.ordering import micros
from engine.stats.arrays import Ints, Mask
from engine.stored.records import Count, Micros, Record

SHORT_WAIT = 30.0  # seconds, for a tag that seems to have stopped
_ENDED_WAIT = 60.0  # for more of a tag whose readings end before those of the others
_LONG_WAIT = 600.0  # for a tag that has not come at all: exports of single tags come minutes apart
_ROUNDS = 3  # deliveries of the other tags, after which the short wait is enough for it
_MOST_HELD = 2_000_000  # readings, some 50 MB
_LABEL = "label "  # before a label's name, which may be anything
_NEVER = -(2**62)


class Waiting(Record, frozen=True):
    """Times named `since` and `arrived` are this computer's, in seconds."""

    readings: bytes = b""  # Arrow: time, station, value, the labels, and whether it is in a row
    reached: dict[str, Micros] = field(default_factory=dict)  # each station's last time to come
    last: Micros = _NEVER  # the time of the last reading to come
    began: Micros = _NEVER  # the earliest in the last delivery
    made: Micros = _NEVER  # that of the last row
    by_tag: bool = False
    given_up: tuple[str, ...] = ()
    rounds: Count = 0
    since: float = 0.0
    arrived: float = 0.0
    due: float | None = None  # when some will be made into rows even if nothing more comes


def readings_of(table: Table) -> pl.DataFrame:
    """A row per reading: time, station, value and the labels. A long table has been `trusted`."""
    assert table.time is not None
    is_long, parts = table.layout.long is not None, []
    labels = [table.labels[n] for n in long.other_labels(table)] if is_long else list(table.labels)
    shared = [
        table.time.alias("time"),
        *(column.cast(pl.String).alias(_LABEL + column.name) for column in labels),
        pl.int_range(len(table), eager=True).alias("line"),
    ]
    keys = long.keys_of(table) if is_long else None
    for column in table.values:
        if keys is None:
            name = pl.repeat(column.name, len(table), eager=True)
        else:
            name = keys + f" {column.name}" if long.names_its_values(table) else keys
        part = pl.DataFrame([name.alias("station"), column.alias("value"), *shared])
        parts.append(part if is_long else part.drop_nulls("value"))
    return pl.concat(parts).sort("line", maintain_order=True).drop("line")


@dataclass(frozen=True, eq=False)
class Instants:
    baseline: Baseline

    def rows(
        self, new: pl.DataFrame | None, waiting: Waiting, now: float, *, more: bool
    ) -> tuple[Table | None, Waiting]:
        """The rows that are complete after the `new` readings. With `more`, others are at hand."""
        held = [pl.read_ipc(io.BytesIO(waiting.readings))] if waiting.readings else []
        if new is not None:
            waiting = self._after(new, waiting, now)
            held = [one.cast({"time": new["time"].dtype}) for one in held]
            held.append(new.with_columns(used=False))
        readings = pl.concat(held, how="diagonal_relaxed")
        grid, used = self.baseline.layout.grid, readings["used"].to_numpy()
        step = grid.step if grid else 1
        instants = -(-micros(readings["time"]) // step) * step
        # A row of a grid takes readings up to its time, so it waits for a later one in any case.
        possible = ~used & ((instants < max(waiting.reached.values())) | (grid is None))
        ready = possible & self._complete(instants, waiting)
        if ready.any():
            waiting = structs.replace(waiting, since=now, rounds=0)
        overdue = not more and now >= self._deadline(waiting)
        if (possible & ~ready).any() and (overdue or len(readings) > _MOST_HELD):
            ready = possible
            if waiting.by_tag or len(self._missed(waiting)) == len(self._awaited(waiting)) - 1:
                given_up = (*waiting.given_up, *self._missed(waiting))
                waiting = structs.replace(waiting, given_up=given_up)
        table = self._pivoted(readings.filter(used | ready), instants[ready], waiting)
        # The last reading of each station stays, as a grid carries it into the next rows.
        readings = readings.with_columns(used=pl.Series(used | ready))
        is_last = pl.col("time") == pl.col("time").last().over("station", "used")
        kept = readings.filter(~pl.col("used") | (is_last & (grid is not None)))
        return table, structs.replace(
            waiting,
            readings=kept.write_ipc(None).getvalue() if kept.height else b"",
            made=int(instants[ready].max()) if ready.any() else waiting.made,
            due=self._deadline(waiting) if (possible & ~ready).any() else None,
        )

    def _after(self, new: pl.DataFrame, waiting: Waiting, now: float) -> Waiting:
        """With what these readings show of how far each station has got, and of their order."""
        own = new.select("station", time=pl.col("time").dt.epoch("us"))
        latest = dict(own.group_by("station").agg(pl.col("time").last()).rows())
        reached = waiting.reached | latest
        names = words.match_names(self._needed, reached).values()
        own = own.filter(pl.col("station").is_in(list(names)))
        before = pl.col("station").replace_strict(
            waiting.reached, default=_NEVER, return_dtype=pl.Int64
        )
        # Readings that are exported again step back too, but are no news of their station.
        news = own.filter(
            pl.col("time")
            > pl.max_horizontal(before, pl.col("time").cum_max().shift().over("station"))
        )["time"].to_numpy()
        steps_back = (np.diff(news, prepend=waiting.last) < 0).any() or (news <= waiting.made).any()
        moved_on = _middle(reached) > _middle(waiting.reached)
        return structs.replace(
            waiting,
            reached=reached,
            last=own["time"][-1] if own.height else waiting.last,
            began=own["time"].min() if own.height else waiting.began,
            by_tag=waiting.by_tag or bool(steps_back),
            given_up=tuple(
                name for name in waiting.given_up if not words.match_names([name], latest)
            ),
            rounds=waiting.rounds + moved_on if waiting.due else 0,
            since=waiting.since if waiting.due else now,
            arrived=now,
        )

    def _complete(self, instants: Ints, waiting: Waiting) -> Mask:
        reached = sorted(self._awaited(waiting).values()) or [waiting.last]
        if waiting.by_tag:
            return instants <= reached[0]
        # One station that runs ahead alone may be the first of several that come tag by tag.
        passed = (instants < waiting.last) & (instants <= reached[-2:][0])
        if self.baseline.layout.grid:
            return passed
        return passed | (instants <= reached[0])

    def _deadline(self, waiting: Waiting) -> float:
        """When the stations that lag are waited for no longer."""
        if not waiting.by_tag:
            # An instant that lacks only what the last row lacked is most likely whole.
            lagging = [time for time in self._awaited(waiting).values() if time < waiting.last]
            if all(time < waiting.made for time in lagging):
                return waiting.arrived + SHORT_WAIT
        elif not self._missed(waiting):
            return min(waiting.arrived + _ENDED_WAIT, waiting.since + _LONG_WAIT)
        return waiting.since + (SHORT_WAIT if waiting.rounds >= _ROUNDS else _LONG_WAIT)

    def _missed(self, waiting: Waiting) -> list[str]:
        """The awaited stations that have nothing for the time of the last delivery."""
        holds = grid.hold if (grid := self.baseline.layout.grid) else {}
        return [
            name
            for name, time in self._awaited(waiting).items()
            if time + holds.get(name, 0) < waiting.began
        ]

    def _awaited(self, waiting: Waiting) -> dict[str, int]:
        """How far each station has got that a row should have."""
        heard = words.match_names(self._needed, waiting.reached)
        return {
            name: waiting.reached[heard[name]] if name in heard else _NEVER
            for name in self._needed
            if name not in waiting.given_up and (name in heard or name in self.baseline.stations)
        }

    @property
    def _needed(self) -> list[str]:
        spec = self.baseline.spec
        names = dict.fromkeys([*self.baseline.stations, *spec.columns])
        return [name for name in names if name not in spec.out_of_service]

    def _pivoted(self, readings: pl.DataFrame, at: Ints, waiting: Waiting) -> Table | None:
        """The rows at those instants, with a column for every station that was ever heard."""
        if not len(at):
            return None
        readings, layout = readings.sort("time", maintain_order=True), self.baseline.layout
        own = readings.partition_by("station", as_dict=True)
        heard = words.match_names(self.baseline.stations, waiting.reached)
        names = [*waiting.reached, *(name for name in self.baseline.stations if name not in heard)]
        parts = [own.get((name,), readings.clear()) for name in sorted(names)]
        traces = [
            (micros(part["time"]), part["value"].alias(guarded(name)))
            for name, part in zip(sorted(names), parts, strict=True)
        ]
        labels = [
            c.alias(c.name.removeprefix(_LABEL)) for c in readings if c.name.startswith(_LABEL)
        ]
        options = layout.options if layout.grid else replace(layout.options, grid="none")
        like = Table(
            pl.DataFrame(),
            readings["time"].alias(layout.clock.column if layout.clock else "time"),
            pl.DataFrame(labels),
            layout=replace(layout, options=options),
        )
        table = aligned(traces, like, layout.grid)
        assert table.time is not None
        return table[np.flatnonzero(np.isin(micros(table.time), at))]


def _middle(reached: dict[str, int]) -> int:
    return sorted(reached.values())[len(reached) // 2] if reached else _NEVER
