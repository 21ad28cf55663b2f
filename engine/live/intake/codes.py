"""Codes for a missing reading in a live source, whose few rows cannot show what is far out."""

from collections import Counter
from dataclasses import replace

import numpy as np

from engine import words
from engine.baseline.baseline import Baseline
from engine.live.likeness import usual_ranges
from engine.reading import Table
from engine.reading.columns.sentinels import CANDIDATES, Census
from engine.reading.incremental import without_codes
from engine.reading.tally import Tally

Counts = dict[str, list[tuple[float, int]]]  # by station: how often each candidate has come


class LiveCodes:
    """The baseline's file gives the codes that are known, and each station's usual range."""

    def __init__(self, baseline: Baseline):
        self._like, self._ranges = baseline.layout, usual_ranges(baseline)
        known = [code for codes in self._like.sentinels.values() for code in codes]
        chosen = self._like.options.missing
        self._any = np.unique([*CANDIDATES, *known] if chosen is None else chosen)

    def removed(self, table: Table, counts: Counts) -> tuple[Table, Counts]:
        """Without its codes. As in a file, one that could be a reading has to repeat."""
        if not np.isin(table.values.to_numpy(), self._any).any():
            return table, counts
        if (chosen := self._like.options.missing) is not None:
            return without_codes(table, dict.fromkeys(table.stations, chosen), Tally()), counts
        names = words.match_names(table.stations, self._ranges)
        census = Census(
            {name: Counter(dict(counts.get(name, ()))) for name in table.stations},
            {name: self._ranges[known] for name, known in names.items()},
        )
        census.add(table.values.get_columns())
        known = {name: self._like.sentinels.get(old, ()) for name, old in names.items()}
        cleaned = without_codes(table, census.codes(known), Tally())
        seen = {name: list(own.items()) for name, own in census.counts.items() if own}
        return replace(cleaned, layout=table.layout), counts | seen
