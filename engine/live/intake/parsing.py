"""Raw rows of a live source as readings, in the order they came."""

from dataclasses import dataclass, replace

import polars as pl

from engine import words
from engine.baseline.baseline import Baseline
from engine.errors import ReadError, ScoreError
from engine.live.incident import Incident, left_out
from engine.reading import Options, Table
from engine.reading.cells import vocabulary
from engine.reading.columns.rows import to_table
from engine.reading.incremental import Reader
from engine.reading.names import unguarded
from engine.reading.sources.opened import Opened
from engine.reading.sources.raw import Raw, raw_of
from engine.reading.tally import UNTIMED, Tally
from engine.reading.text.blocks import OVERFLOW

# A number that stands alone between separators of any kind, as that of a time does not.
_READING = r"(?:^|[,;|\s])[-+]?\d+(?:\.\d+)?(?:$|[,;|\s])"


@dataclass(frozen=True, eq=False)
class Parsed:
    table: Table  # neither sorted nor pivoted
    incidents: list[Incident]
    date: str | None  # the last one written, for rows that leave theirs out


class Parser:
    """It reads as the baseline's own file was read. `raw` may show as little as one row."""

    def __init__(self, raw: Raw, baseline: Baseline):
        reader = Reader.live(raw, baseline.layout)
        self.layout = replace(
            reader.layout, grid=baseline.layout.grid if reader.needs_grid else None
        )
        clock = baseline.layout.clock
        # Its few rows may all have had a bad stamp; then it is not to be used for later ones.
        self.is_sure = bool(self.layout.clock) or not (
            clock and words.match_names([clock.column], self.layout.columns)
        )
        if not self.layout.long:
            check_columns(
                baseline, unguarded(to_table(reader.raw.sample.head(1), self.layout, Tally()))
            )

    @classmethod
    def of_frame(cls, frame: pl.DataFrame, baseline: Baseline) -> Parser:
        return cls(raw_of(Opened(frame), Options()), baseline)

    def parse(self, frame: pl.DataFrame, date: str | None = None) -> Parsed:
        """Every line that holds readings is in the table, or in an incident."""
        table = to_table(frame, self.layout, tally := Tally(last_date=date, left_out=[]))
        incidents = [one for lines in tally.left_out or () for one in self._unread(lines, tally)]
        if tally.overlong:
            lines = frame.filter(frame[OVERFLOW].str.strip_chars() != "").rows()
            why = "in part, from the first field too many on, as when two rows run together."
            incidents.append(left_out("overlong", why, lines, "line"))
        last = tally.last_date
        return Parsed(table, incidents, None if last is None else str(last))

    def _unread(self, lines: pl.DataFrame, tally: Tally) -> list[Incident]:
        """Of the lines that were left out, those that are no heading, total or remark."""
        untimed, cells = lines[UNTIMED], lines.drop(UNTIMED)
        text = cells.select(pl.concat_str(pl.all(), separator=" ").str.strip_chars()).to_series()
        spaced = text.str.replace_all(r"[,;|\s]", "  ")
        garbled = text.filter(
            ~untimed
            & (2 * spaced.str.count_matches(_READING) >= max(2, len(self.layout.numbers)))
            & text.str.contains(r"^[^#]")
            & ~text.str.contains(vocabulary.TOTAL_WORD)
            & ~cells[:, 0].str.contains(f"{vocabulary.LIMIT_WORD}|{vocabulary.AIM_WORD}")
        )
        incidents = []
        if untimed.any():
            why = f"whose time cannot be read, such as {words.quoted(tally.untimed_example)}."
            incidents.append(left_out("untimed", why, text.filter(untimed)))
        if len(garbled):
            why = f"that cannot be cut into the columns, such as {words.quoted(garbled[0])}."
            incidents.append(left_out("garbled", why, garbled, "line"))
        return incidents


def finished(table: Table) -> Table:
    """One that `read` gave, so that it is not pivoted or aligned again."""
    return replace(table, layout=replace(table.layout, long=None, grid=None))


def check_columns(baseline: Baseline, table: Table) -> None:
    """Raise a ReadError, which gets the name of the file, if a needed column is absent."""
    try:
        baseline.rows_of(table[:1])
    except ScoreError as error:
        raise ReadError(f"it does not go with the baseline. {error}") from None
