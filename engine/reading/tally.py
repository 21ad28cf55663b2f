"""Everything set aside while reading, counted so that it can be said."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from engine import words

_MOST_WORDS = 1_000
UNTIMED = "\0untimed"


@dataclass
class Tally:
    rows: int = 0
    words: Counter[str] = field(default_factory=Counter)
    codes: Counter[float] = field(default_factory=Counter)
    bad_quality: int = 0
    skipped: int = 0  # blank lines, footers and repeated headers
    untimed: int = 0  # rows with readings but no time
    untimed_example: str = ""
    overlong: int = 0
    last_date: Any = None  # for a next batch that opens without one
    # If a list, it gets the cells of the lines left out, with the further column UNTIMED.
    left_out: list[pl.DataFrame] | None = None

    def count_words(self, cells: pl.Series) -> None:
        text = cells.cast(pl.String).str.strip_chars().str.head(60).alias("word")
        for word, n in text.filter(text != "").value_counts(sort=True).iter_rows():
            known = word in self.words or len(self.words) < _MOST_WORDS
            self.words[word if known else "(other text)"] += n

    def untimed_note(self) -> str:
        return (
            f"Left out {words.count(self.untimed, 'row')} whose time cannot be read, "
            f"such as {words.quoted(self.untimed_example)}."
        )

    def notes(self) -> list[str]:
        notes = []
        if self.words:
            ranked = sorted(self.words.items(), key=lambda item: (-item[1], item[0]))
            each = words.listing((f"{words.quoted(word)} ({n:,})" for word, n in ranked), most=8)
            notes.append(f"Text in place of a reading counts as missing: {each}.")
        if self.codes:
            each = words.listing(f"{code:.10g} ({n:,})" for code, n in sorted(self.codes.items()))
            notes.append(f"Codes for a missing reading count as missing: {each}.")
        if self.bad_quality:
            notes.append(f"Readings marked as bad count as missing ({self.bad_quality:,}).")
        if self.skipped:
            lines = words.count(self.skipped, "line")
            notes.append(f"Left out {lines} without readings (blank, headings or totals).")
        if self.untimed:
            notes.append(self.untimed_note())
        if self.overlong:
            notes.append(
                f"Found {words.count(self.overlong, 'line')} with more fields than there are "
                "columns; the fields past the last column were left out."
            )
        return notes
