"""The checks that decide whether a point is in control."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from engine.monitor.model import Links, Model
from engine.monitor.points import Points
from engine.stats.arrays import Floats, Ints
from engine.stats.distances import Distances, distances

_LINK_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Chart:
    model: Model
    alpha: float
    links: Links | None = None

    @cached_property
    def stations(self) -> tuple[str, ...]:
        return self.model.stations + (self.links.stations if self.links else ())

    def limits(self, *, own: bool = False, size: int = 1) -> Floats:
        """(p,) the T² limit when 1 to p stations are present."""
        if (own, size) not in self._limits:
            self._limits[own, size] = self.model.limits(self.alpha, own=own, size=size)
        return self._limits[own, size]

    @cached_property
    def _limits(self) -> dict[tuple[bool, int], Floats]:
        return {}

    def modelled(self, x: Floats) -> Floats:
        """The model's own stations, from values of all `stations`."""
        return self.links.stand_in(x, self.model.center) if self.links else x

    def deviations(self, x: Floats, size: int | Ints = 1) -> Floats:
        """From the centre, with means of `size` rows scaled to vary as one row does."""
        return (self.modelled(x) - self.model.center) * np.sqrt(size).reshape(-1, 1)

    def scores(self, points: Points) -> pl.DataFrame:
        found = self._distances(points)
        t2 = found.t2 if points.sizes is None else found.t2 * points.sizes
        limit = self._limit_of(points, found)
        severity, top = t2 / limit, found.top
        extra = {}
        if self.links:
            extra["link"], worst = self._strain(points, self.links)
            broken = extra["link"] > 1
            # If T² already points at a station of the broken link, that station broke it.
            explained = (severity > 1) & (self.links.slopes[worst, top] != 0)
            top = np.where(broken & ~explained, len(self.model.stations) + worst, top)
            severity = np.where(broken, np.fmax(severity, extra["link"]), severity)
        ratio = pl.Series(severity, nan_to_null=True)
        top_index = pl.Series(top).set(ratio.is_null(), None) if ratio.has_nulls() else top
        no_time = pl.repeat(None, len(points), dtype=pl.Datetime("us"), eager=True)
        columns = {
            "row": points.rows,
            "time": no_time if points.time is None else points.time,
            "t2": t2,
            "limit": limit,
            "severity": ratio,
            "out_of_control": ratio > 1,
            "top_station": pl.Series(self.stations, dtype=pl.String).gather(top_index),
        }
        if points.sizes is not None:
            extra |= {"subgroup": points.groups, "size": points.sizes}  # type: ignore[dict-item]
        return pl.DataFrame(columns | extra, nan_to_null=True)

    def contributions(self, points: Points) -> pl.DataFrame:
        """A linked station has no share of T²; it gets 1 where it breaks its link, else 0."""
        found = self._distances(points, shares=True)
        assert found.shares is not None
        shares, gaps = list(found.shares), bool((found.present < len(found.shares)).any())
        if self.links:
            x = points.finite()
            broken = self.links.strain(x, self.model.center) > 1
            shares += list(np.where(np.isnan(x[:, len(shares) :]), np.nan, broken).T)
        return pl.DataFrame(
            pl.Series(name, share, nan_to_null=gaps or bool(self.links))
            for name, share in zip(self.stations, shares, strict=True)
        )

    def _distances(self, points: Points, *, shares: bool = False) -> Distances:
        def rows(start: int, stop: int) -> Floats:
            return self.modelled(points.block(start, stop))

        return distances(rows, len(points), self.model.center, self.model.precision, shares=shares)

    def _limit_of(self, points: Points, found: Distances) -> Floats:
        def lookup(own: bool, size: int) -> Floats:
            return np.append(np.nan, self.limits(own=own, size=size))[found.present]

        limit = lookup(False, 1)
        for size in [1] if points.sizes is None else np.unique(points.sizes).tolist():
            alike = True if points.sizes is None else points.sizes == size
            if size > 1:
                limit = np.where(alike, lookup(False, size), limit)
            if points.own is not None:
                limit = np.where(alike & points.own, lookup(True, size), limit)
        return limit

    def _strain(self, points: Points, links: Links) -> tuple[Floats, np.ndarray]:
        most, worst = np.empty(len(points)), np.empty(len(points), np.int64)
        for start in range(0, len(points), _LINK_ROWS):
            part = slice(start, start + _LINK_ROWS)
            strain = links.strain(points[part].finite(), self.model.center)
            most[part], worst[part] = strain.max(axis=1), strain.argmax(axis=1)
        return most, worst
