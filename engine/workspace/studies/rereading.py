"""Carrying a study's choices over to another reading of a file, or to fewer stations."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

from engine import words
from engine.control.spec import Spec
from engine.control.stretches import Stretch, outside, row_count
from engine.errors import FitError
from engine.reading import Table, moved_rows
from engine.workspace.studies.contents import Contents, Readings

_OF_STATIONS = ("stations", "out_of_service", "drivers")
_BY_STATION = ("kinds", "deadband")


def read_anew(
    contents: Contents, readings: Readings, before: Table | None, after: Table
) -> tuple[Contents, list[str]]:
    """The contents with these `readings`, which now give `after`, in place of those of that number.

    The reference, exclusions, marks and undo history stay with the rows that they named in
    `before`. Also gives a sentence on each choice that had to change.
    """
    before = after if before is None else before
    same_rows = len(before) == len(after)
    marks = {
        use: {
            name: moved
            for name, periods in marked.items()
            if (moved := tuple(moved_rows(periods, before, after)))
        }
        for use, marked in readings.marks.items()
    }
    modes = readings.modes if same_rows else None
    contents = contents.with_readings(
        readings.number,
        files=readings.files,
        options=readings.options,
        lacks=tuple(name for name in readings.lacks if not _has(after.stations, name)),
        modes=modes,
        marks=marks,
    )
    told = []
    if readings.modes and not modes:
        told.append("The modes were of other rows; find them again on Regimes.")
    if readings.number:
        return contents, told
    others = [*after.stations, *after.labels.columns, *(["mode"] if modes else [])]

    def carried(spec: Spec) -> Spec:
        moved = spec.changed(
            rows=moved_rows(spec.stretches, before, after) or None,
            exclude_rows=moved_rows(spec.exclude_rows, before, after),
        )
        return moved if contents.baseline else _naming_only(moved, after.stations, others)

    spec = carried(contents.spec)
    told += _differences(contents.spec, spec, moved_rows([(1, len(after))], after, before))
    return replace(contents, spec=spec, history=tuple(map(carried, contents.history))), told


def watching_only(spec: Spec, stations: Collection[str]) -> Spec:
    """A spec that watches just those stations, and has no choice about any other."""
    return _naming_only(spec.changed(stations=stations), stations, _columns(spec).values())


def _naming_only(spec: Spec, stations: Collection[str], columns: Collection[str]) -> Spec:
    """Without the choices that name a station or a column that is not there."""
    changes: dict[str, Any] = {}
    for choice in _OF_STATIONS:
        kept = [name for name in getattr(spec, choice) or () if _has(stations, name)]
        changes[choice] = kept or None
    for choice in _BY_STATION:
        changes[choice] = [pair for pair in getattr(spec, choice) if _has(stations, pair[0])]
    for choice, column in _columns(spec).items():
        if not _has(columns, column):
            changes[choice] = None
    if "by" in changes:
        changes["recognise_modes"] = None
    if "running" in changes:
        changes["settling"] = None
    return spec.changed(**changes)


def _columns(spec: Spec) -> dict[str, str]:
    """By choice, the column that it names."""
    named = {"by": spec.by, "subgroup": spec.subgroup, "weights": spec.weights}
    with suppress(FitError):  # a step of the history that was mistyped
        named["running"] = spec.condition.column if spec.condition else None
    return {choice: name for choice, name in named.items() if isinstance(name, str)}


def _names(spec: Spec) -> list[str]:
    stations = [name for choice in _OF_STATIONS for name in getattr(spec, choice) or ()]
    tuned = [name for choice in _BY_STATION for name, _ in getattr(spec, choice)]
    return list(dict.fromkeys([*stations, *tuned, *_columns(spec).values()]))


def _differences(old: Spec, new: Spec, still_read: list[Stretch]) -> list[str]:
    """`still_read` is numbered as `old` numbers the rows."""
    told = []
    if old.rows and not new.rows:
        told.append("The rows of your reference are gone, so one was chosen for you.")
    elif (old.rows, old.exclude_rows) != (new.rows, new.exclude_rows):
        told.append("The rows have new numbers; the reference and the exclusions moved with them.")
    if new.rows and (lost := row_count(outside(old.stretches, still_read))):
        told.append(
            f"The reference has lost {words.count(lost, 'row')}, which the file no longer gives."
        )
    if gone := [name for name in _names(old) if name not in _names(new)]:
        told.append(f"The choices about {words.names(gone)} no longer apply, and were dropped.")
    return told


def _has(names: Collection[str], name: str) -> bool:
    return bool(words.match_names([name], names))
