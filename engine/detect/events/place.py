"""Where in the data something happened."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from engine import words


@dataclass(frozen=True)
class Place:
    row: int
    time: int | None  # in microseconds

    @classmethod
    def of(cls, row: float, time: float) -> Place:
        """From cells of arrays, in which a time that is not known is NaN."""
        return cls(int(row), None if math.isnan(time) else int(time))

    def moment(self, zone: str | None) -> datetime | None:
        if self.time is None:
            return None
        plain = datetime(1970, 1, 1) + timedelta(microseconds=self.time)
        return plain.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)) if zone else plain

    def when(self, zone: str | None) -> str:
        return words.when(self.moment(zone), self.row)
