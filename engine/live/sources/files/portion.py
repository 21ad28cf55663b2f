"""What one reading of a file gave."""

from dataclasses import dataclass, field, replace

from msgspec import structs

from engine.live.incident import Incident
from engine.live.intake.parsing import Parsed
from engine.live.sources.files import last_line
from engine.live.sources.files.marks import Mark
from engine.reading import Table
from engine.reading.time.ordering import micros


@dataclass(frozen=True, eq=False)
class Portion:
    mark: Mark
    tables: list[Table] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    more: bool = False
    wait: float | None = None  # seconds of rest after which what is left can be read
    goes_first: bool = False  # whether what is left belongs before the next file

    @property
    def is_all(self) -> bool:
        return not self.more and self.wait is None

    @property
    def is_due_soon(self) -> bool:
        return self.wait is not None and self.wait <= last_line.USUAL_WAIT

    def with_rows(self, parts: list[Parsed]) -> Portion:
        """With those rows, which its mark has passed already."""
        mark, tables = self.mark, [part.table for part in parts if len(part.table)]
        for table in tables:
            mark = structs.replace(mark, rows=mark.rows + len(table))
            if table.time is not None:
                times = micros(table.time)
                first = int(times.min()) if mark.first is None else mark.first
                mark = structs.replace(mark, first=first, last=int(times[-1]))
        return replace(
            self,
            mark=structs.replace(mark, date=parts[-1].date) if parts else mark,
            tables=self.tables + tables,
            incidents=self.incidents + [one for part in parts for one in part.incidents],
        )

    def mark_after(self, stored: int, batch: list[Table]) -> Mark:
        """Once its rows have gone, in that `batch`, to a monitor that had `stored` rows."""
        if not self.tables:
            return self.mark
        first, span = max(1, stored + 1 - self.mark.rows), self.mark.span  # some may be copies
        last = stored + sum(map(len, batch))
        return structs.replace(self.mark, span=(min(first, span[0]) if span else first, last))
