"""Portions of files that follow each other, for one batch."""

from dataclasses import dataclass, field, replace

import polars as pl
from msgspec import structs

from engine.live.incident import Incident
from engine.live.sources.files.marks import Mark
from engine.live.sources.files.portion import Portion
from engine.reading import Table
from engine.reading.shape.long import keys_of
from engine.reading.time.ordering import micros


@dataclass
class Gathered:
    portions: dict[str, Portion] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    mark: Mark | None = None  # of the first that has rows
    succeeds: bool = False  # whether those are the first rows of a file that was written anew
    reached: dict[str, int] = field(default_factory=dict)  # the last time of each tag, or of all

    def takes(self, portion: Portion, before: Mark) -> bool:
        """Only a new file that can hold no copy of their rows may join others."""
        if not (self.mark and portion.tables):
            return True
        last, new = self.tables[-1], portion.tables[0]
        if last.layout is not new.layout or before.replaces or self.mark.replaces:
            return False
        if before.offset and not new.layout.long:  # it has an origin of its own
            return False
        starts = (start > self.reached.get(tag, start - 1) for tag, start, _ in _spans(new))
        return all(starts)

    def add(self, name: str, portion: Portion, before: Mark) -> None:
        if portion.tables:
            self.succeeds |= bool(before.replaces) and not before.rows_read
            self.mark = self.mark or portion.mark
            portion = replace(portion, mark=structs.replace(portion.mark, origin=self.mark.origin))
        self.portions[name] = portion
        self.tables += portion.tables
        self.incidents += portion.incidents
        self.reached |= {tag: end for table in portion.tables for tag, _, end in _spans(table)}


def _spans(table: Table) -> list[tuple[str, int, int]]:
    """The first and last time of each tag of a long table, or of a wide one; none without times."""
    if table.time is None:
        return []
    times = micros(table.time)
    if not table.layout.long:
        return [("", int(times.min()), int(times.max()))]
    frame = pl.DataFrame([keys_of(table), pl.Series("time", times)])
    return frame.group_by("key").agg(first=pl.min("time"), last=pl.max("time")).rows()
