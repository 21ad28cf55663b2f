"""The options that name columns or stations, matched with those that a source has."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from engine import words
from engine.errors import ReadError
from engine.reading.layout import Options
from engine.reading.suggestion import did_you_mean
from engine.reading.table import Table


def with_known_columns(options: Options, columns: list[str]) -> Options:
    """The options with every column name as this source spells it."""
    spelled = {}
    for option in ("time", "stations", "labels", "key", "value"):
        if names := getattr(options, option):
            found = words.match_names(names, columns)
            if absent := [name for name in names if name not in found]:
                raise ReadError(
                    f"it has no column {words.names(absent)}, only {words.names(columns, 12)}."
                    + did_you_mean(absent, columns)
                )
            spelled[option] = tuple(found.values())
    return replace(options, **spelled)  # type: ignore[arg-type]


def with_units(table: Table, units: Mapping[str, str] | None, parts: Iterable[Table] = ()) -> Table:
    """A finished table with the units that were chosen; raises if one is for an unknown name.

    Only now are all stations known: those of a long file, and of the `parts` it was joined from.
    A unit for a column that stations were made from has reached them already.
    """
    if not units:
        return table
    stations = words.match_names(units, table.stations)
    layouts = [one.layout for one in (table, *parts)]
    made_from = words.match_names(units, [name for one in layouts for name in one.numbers])
    unused = [name for name in units if name not in stations and name not in made_from]
    columns = words.match_names(unused, [name for one in layouts for name in one.columns])
    if absent := [name for name in unused if name not in columns]:
        raise ReadError(
            f"A unit is given for {words.names(absent)}, but there is no such station, only "
            f"{words.names(table.stations, 12)}.{did_you_mean(absent, table.stations)}"
        )
    notes = list(table.notes)
    if unused:
        notes.append(f"Only stations have units, so none was given to {words.names(unused)}.")
    chosen = {station: units[name] for name, station in stations.items()}
    return replace(table, notes=notes, layout=replace(table.layout, units=table.units | chosen))
