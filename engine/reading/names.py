"""Column names that polars would take for patterns, such as * and ^a$.

Even the methods of a Series trip over them, so while a source is read they carry an invisible mark.
"""

from dataclasses import replace

import polars as pl

from engine.reading.table import Table
from engine.words import MARK


def guarded(name: str) -> str:
    return name + MARK if name == "*" or (name.startswith("^") and name.endswith("$")) else name


def with_names(frame: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    if names != frame.columns:
        frame = frame.clone()
        frame.columns = names
    return frame


def unguarded(table: Table) -> Table:
    """With the stations' own names again."""
    if not any(name.endswith(MARK) for name in table.stations):
        return table
    units = {name.removesuffix(MARK): unit for name, unit in table.units.items()}
    values = with_names(table.values, [name.removesuffix(MARK) for name in table.stations])
    return replace(table, values=values, layout=replace(table.layout, units=units))
