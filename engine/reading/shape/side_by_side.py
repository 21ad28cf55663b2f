"""Several tables side by side in one file, each with its own time column."""

import re

import polars as pl

from engine.reading.cells import vocabulary
from engine.reading.layout import Clock, Options


class SeveralTables(Exception):
    """The source holds tables side by side, each with its own time column."""

    def __init__(self, time_columns: list[str]):
        self.time_columns = time_columns


def own_table(
    sample: pl.DataFrame,
    kinds: dict[str, str],
    clock: Clock | None,
    blank: list[str],
    options: Options,
) -> list[str]:
    """The columns that go with the clock: all of them, unless tables stand side by side."""
    names = sample.columns
    stamps = [name for name, kind in kinds.items() if kind != "clock"]
    if clock is None or len(stamps) < 2 or clock.parts.get("stamp") not in stamps:
        return names

    def stem(name: str) -> str:
        return re.sub(r"[\d ]+", "", vocabulary.plain(name))

    starts = [names.index(stamps[0])]
    for name in stamps[1:]:
        at = names.index(name)
        between = [
            other
            for other in names[starts[-1] + 1 : at]
            if other not in kinds and other not in blank
        ]
        followed = at + 1 < len(names) and names[at + 1] not in kinds
        alike = (
            names[at - 1] in blank
            or stem(name) == stem(stamps[0])
            or at - starts[-1] == 2 == len(names) / len(stamps)
        )
        if between and followed and alike and not sample[name].equals(sample[stamps[0]]):
            starts.append(at)
    if len(starts) == 1:
        return names
    if options.time is None:
        raise SeveralTables([names[at] for at in starts])
    own = names.index(clock.parts["stamp"])
    return names[own : next((at for at in starts if at > own), None)]
