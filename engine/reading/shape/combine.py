"""Several tables as one: files that follow each other, or that hold different stations."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from engine import words
from engine.errors import ReadError
from engine.reading.layout import Grid
from engine.reading.shape.grid import aligned, traces_of
from engine.reading.table import Table
from engine.reading.text.header import distinct_names
from engine.reading.time.ordering import in_time_order, micros


def combined(tables: dict[str, Table], usual: Grid | None) -> Table:
    """`tables` are by file name. Notes that differ between files say which file they are about."""
    first, *_ = parts = list(tables.values())
    if len({None if t.time is None else str(t.time.dtype) for t in parts}) > 1:
        other = next(
            n
            for n, t in tables.items()
            if str(getattr(t.time, "dtype", "")) != str(getattr(first.time, "dtype", ""))
        )
        raise ReadError(
            f"{words.names([next(iter(tables)), other])} cannot be one table: one has times, or "
            "time zones, and the other has none."
        )
    seen = Counter(note for table in parts for note in table.notes)
    notes = [f"Read {words.names(tables, 3)} as one table."]
    notes += [note for note in first.notes if seen[note] >= len(parts)]
    notes += [
        f"In {words.quoted(name)}: {note}"
        for name, table in tables.items()
        for note in table.notes
        if seen[note] < len(parts)
    ]
    if first.time is not None and _run_together(parts):
        return side_by_side(
            {Path(name).stem: table for name, table in tables.items()}, notes, usual
        )
    return one_after_another(parts, notes)


def side_by_side(tables: dict[str, Table], notes: list[str], usual: Grid | None) -> Table:
    """Stations of the same name are told apart by their table's name."""
    seen = Counter(name for table in tables.values() for name in table.stations)
    pairs = [(title, name) for title, table in tables.items() for name in table.stations]
    names = distinct_names([f"{title} {name}" if seen[name] > 1 else name for title, name in pairs])
    traces = [trace for table in tables.values() for trace in traces_of(table)]
    traces = [
        (np.sort(times), readings.gather(np.argsort(times, kind="stable")).alias(name))
        for (times, readings), name in zip(traces, names, strict=True)
    ]
    units = {
        new: unit
        for (title, name), new in zip(pairs, names, strict=True)
        if (unit := tables[title].units.get(name))
    }
    first = next(iter(tables.values()))
    like = replace(
        first, labels=pl.DataFrame(), notes=notes, layout=replace(first.layout, units=units)
    )
    return aligned(traces, like, usual)


def _run_together(tables: list[Table]) -> bool:
    """Whether the tables cover the same period with different readings."""
    first, second = sorted(tables, key=lambda t: micros(t.time)[0] if t.time is not None else 0)[:2]
    assert first.time is not None and second.time is not None
    shared = words.match_names(first.stations, second.stations)
    if not shared:
        return True
    _, here, there = np.intersect1d(micros(first.time), micros(second.time), return_indices=True)
    if len(here) <= max(1, 0.5 * max(len(first), len(second))):
        return False
    same = [
        first.values[a].gather(here).eq_missing(second.values[b].gather(there)).sum()
        for a, b in shared.items()
    ]
    return sum(same) < 0.5 * len(here) * len(same)


def one_after_another(tables: list[Table], notes: list[str]) -> Table:
    """With stations matched by name. A row that two of them hold is kept once."""
    if tables[0].time is not None:
        tables = sorted(tables, key=lambda t: micros(t.time)[0] if t.time is not None else 0)
    first = tables[0]
    time = None if first.time is None else first.time.name
    frames, stations = [], dict.fromkeys(first.stations)
    units: dict[str, str] = {}
    for table in tables:
        spelled = {own: name for name, own in words.match_names(stations, table.stations).items()}
        if time is None and not spelled:
            raise ReadError("The files share no station and have no times to line them up by.")
        stations |= {spelled.get(name, name): None for name in table.stations}
        units |= {spelled.get(name, name): unit for name, unit in table.units.items()}
        frames.append(
            table.to_frame().rename(
                spelled | ({table.time.name: time} if table.time is not None and time else {})
            )
        )
    whole = pl.concat(frames, how="diagonal_relaxed")
    if time:
        file = pl.Series("\0", np.repeat(np.arange(len(frames)), [f.height for f in frames]))
        repeated = whole[time].is_duplicated().arg_true()
        row = pl.struct(pl.selectors.by_name(time, *stations))
        copies = (
            whole[repeated]
            .with_columns(file.gather(repeated))
            .select(pl.col("\0") > pl.col("\0").min().over(row))
            .to_series()
        )
        if copies.any():
            whole = whole.filter(
                ~pl.int_range(pl.len()).is_in(repeated.filter(copies).cast(pl.Int64).implode())
            )
            notes.append(
                f"Kept once {words.count(int(copies.sum()), 'row')} that two files both hold."
            )
    layout = replace(first.layout, units=units)
    labels = pl.DataFrame([c for c in whole if c.name not in stations and c.name != time])
    values = pl.DataFrame([whole[name].cast(pl.Float64, strict=False) for name in stations])
    return in_time_order(Table(values, whole[time] if time else None, labels, notes, layout))
