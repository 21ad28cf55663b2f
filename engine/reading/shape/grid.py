"""Stations with times of their own, side by side on common times."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from engine import words
from engine.errors import ReadError
from engine.reading import bounds
from engine.reading.layout import Grid, Layout
from engine.reading.table import Table
from engine.reading.time.ordering import micros, typical_step
from engine.reading.time.times import DAY, HOUR, SECOND
from engine.stats.arrays import Ints

Trace = tuple[Ints, pl.Series]  # one station's sorted times and its readings

_HOLD_STEPS = 3
_LONGEST = 100_000 * DAY  # about the span of all times that can be read
_LENGTHS = {"d": DAY, "h": HOUR, "m": 60 * SECOND, "s": SECOND, "ms": 1_000, "us": 1}
_ROUND_STEPS = np.array(
    [k * 10**e for e in range(6) for k in (1, 2, 5)]
    + [k * unit for unit in (SECOND, 60 * SECOND) for k in (1, 2, 5, 10, 15, 20, 30)]
    + [k * HOUR for k in (1, 2, 3, 4, 6, 8, 12, 24, 168)]
)


def duration(length: int) -> str:
    """
    >>> duration(90 * SECOND), duration(2 * HOUR)
    ('90s', '2h')
    """
    return next(f"{length // size}{unit}" for unit, size in _LENGTHS.items() if length % size == 0)


def length_of(text: str) -> int:
    """The inverse of `duration`."""
    found = re.fullmatch(r"([1-9]\d{0,17}) ?(d|h|m|s|ms|us)(?:in)?", text)
    if not found or int(found[1]) * _LENGTHS[found[2]] > _LONGEST:
        raise ReadError(f"{words.quoted(text)} is not a grid step; try 30s, 5m, 1h or none.")
    return int(found[1]) * _LENGTHS[found[2]]


def fits_an_hour(layout: Layout, usual: Grid | None) -> bool:
    """Whether its grid, if it has one, stays on round times when the clock goes back an hour."""
    if (chosen := layout.options.grid) and chosen != "none":
        return HOUR % length_of(chosen) == 0
    return usual is None or HOUR % usual.step == 0


def traces_of(table: Table) -> list[Trace]:
    assert table.time is not None
    times = micros(table.time)
    return [
        (times[column.is_not_null().to_numpy()], column.drop_nulls()) for column in table.values
    ]


def out_of_step(times: list[Ints]) -> bool:
    """Whether the typical station is logged at other instants than the busiest one."""
    busiest = max(times, key=len)
    shared = []
    for own in times:
        if own is not busiest and len(own) and len(busiest):
            during = own[(own >= busiest[0]) & (own <= busiest[-1])]
            if len(during):
                shared.append(np.mean(busiest[np.searchsorted(busiest, during)] == during))
    if not shared or np.median(shared) >= 0.6:
        return False
    # On a regular clock, stations that often miss each other merely have many gaps.
    instants = np.unique(np.concatenate([own[own <= busiest[:2_000][-1]] for own in times]))
    regular = len(instants) > 1 and np.mean(np.diff(instants) == typical_step(instants)) > 0.6
    return bool(np.median(shared) < 0.2 or not regular)


def aligned(traces: list[Trace], like: Table, usual: Grid | None) -> Table:
    """A wide table of the traces, with the time type, layout, labels and notes of `like`."""
    assert like.time is not None
    bounds.check_columns(len(traces), "stations")
    grid = _grid_for(traces, like.layout, usual)
    step = grid.step if grid else 1
    # Only times that follow some reading become rows, so a long gap costs nothing.
    rows = pl.Series(np.concatenate([-(-times // step) * step for times, _ in traces]))
    rows = rows.unique().sort()
    if len(rows) * len(traces) > bounds.PIVOT_CELLS:
        raise ReadError(
            f"its {len(traces):,} stations and {len(rows):,} times make more than the limit of "
            f"{bounds.PIVOT_CELLS:,} cells; export less, or set a coarser grid."
        )
    columns, averaged = [], 0
    for times, readings in traces:
        trace = pl.DataFrame({"time": times, "value": readings})
        if (np.diff(times) == 0).any():
            trace = trace.group_by("time", maintain_order=True).mean()
            averaged += len(times) - trace.height
        latest = _latest(
            trace["time"].to_numpy(), rows.to_numpy(), grid.hold[readings.name] if grid else 0
        )
        columns.append(trace["value"].gather(latest).alias(readings.name))
    notes = []
    if averaged:
        repeats = words.count(averaged, "reading")
        notes.append(f"Found {repeats} for a station and time already given; those were averaged.")
    if grid:
        notes.append(
            f"Stations are logged at different instants, so rows were made every {duration(step)}: "
            "each takes a station's latest reading at or before that time, unless it is older than "
            f"{_HOLD_STEPS} of that station's usual steps."
        )
    labels = like.labels
    if labels.width:
        labels = labels[_latest(micros(like.time), rows.to_numpy(), step - 1).fill_null(0)]
    return replace(
        like,
        values=pl.DataFrame(columns),
        time=rows.cast(like.time.dtype).alias(like.time.name),
        labels=labels,
        notes=like.notes + notes,
        layout=replace(like.layout, grid=grid),
    )


def _latest(times: Ints, rows: Ints, hold: int) -> pl.Series:
    """For each row, the position of the last time at or before it; null if that is too old."""
    at = np.searchsorted(times, rows, side="right") - 1
    stale = (at < 0) | (rows - times[at] > hold) if len(times) else at < 0
    return pl.Series(at).set(pl.Series(stale), None)


def _grid_for(traces: list[Trace], layout: Layout, usual: Grid | None) -> Grid | None:
    chosen = layout.options.grid
    if chosen == "none" or not (chosen or usual or out_of_step([times for times, _ in traces])):
        return None
    own = {readings.name: typical_step(times) for times, readings in traces}
    if chosen:
        step = length_of(chosen)
    elif usual:
        step = usual.step
    else:
        typical = np.median([step for step in own.values() if step] or [SECOND])
        step = int(_ROUND_STEPS[np.abs(np.log(_ROUND_STEPS / typical)).argmin()])
    hold = {name: max(step - 1, _HOLD_STEPS * typical) for name, typical in own.items()}
    if usual and usual.step == step:
        hold |= {
            name: usual.hold[known] for name, known in words.match_names(own, usual.hold).items()
        }
    return Grid(step, hold)
