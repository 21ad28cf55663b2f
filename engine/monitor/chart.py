"""The checks that decide whether a point is in control."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from engine.monitor.dynamics import Dynamics, Past
from engine.monitor.health import Health
from engine.monitor.model import Links, Model
from engine.monitor.points import Points
from engine.monitor.subspace import Subspace
from engine.stats.arrays import Floats, Ints
from engine.stats.distances import Distances, distances
from engine.stats.gaps import with_gaps_filled
from engine.stats.products import padded

# Each check's column, and that of its limit. A link's column is already a ratio to its limit.
CHECKS = {"t2": "limit"} | {
    name: f"{name}_limit" for name in ("spe", "steady", "sudden", "smoothed")
}
_SHARES_WITH_LAGS = {"t2": 0.2, "steady": 0.2, "sudden": 0.3, "smoothed": 0.5}
_BACKSTOP_SHARE = 0.001  # of T² on all stations, where that on the steady ones takes its place
_CHUNK_ROWS = 1_400  # at least, so that wide ones are shared among threads
_CHUNK_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Chart:
    model: Model
    alpha: float
    links: Links | None = None
    subspace: Subspace | None = None
    dynamics: Dynamics | None = None
    health: Health | None = None

    @cached_property
    def stations(self) -> tuple[str, ...]:
        return self.model.stations + (self.links.stations if self.links else ())

    def alpha_of(self, check: str) -> float:
        """The checks share alpha."""
        if self.dynamics:
            if check == "t2" and self.dynamics.steady:
                return self.alpha * _BACKSTOP_SHARE
            return self.alpha * _SHARES_WITH_LAGS[check]
        return self.alpha / 2 if self.subspace and self.subspace.spe else self.alpha

    def limits(self, *, own: bool = False, size: int = 1) -> Floats:
        """(p,) the limit of the model's T² when 1 to p stations are present."""
        name = "readings" + f" of {size} rows" * (size > 1)
        return self._limit(
            name, own, lambda: self.model.limits(self.alpha_of("t2"), own=own, size=size)
        )

    def drift_limits(self) -> Floats:
        assert self.health
        return self._limit("drift", False, partial(self.health.limits, self.alpha))

    @cached_property
    def known_limits(self) -> dict[str, Floats]:
        """Each is worked out once. Those of new rows are saved, so that a file keeps its limits."""
        return {}

    def modelled(self, x: Floats) -> Floats:
        """The model's own stations, from values of all `stations`."""
        return self.links.stand_in(x, self.model.center) if self.links else x

    def deviations(self, x: Floats, size: int | Ints = 1) -> Floats:
        """From the centre, with means of `size` rows scaled to vary as one row does."""
        return (self.modelled(x) - self.model.center) * np.sqrt(size).reshape(-1, 1)

    def scores(self, points: Points, past: Past | None = None) -> tuple[pl.DataFrame, Past | None]:
        found = self._distances(points)
        columns, top = self._plain(points, found), found.top
        if self.subspace:
            columns |= self._in_subspace(points, found, self.subspace)
        if self.dynamics:
            lagging, sudden_top, past = self._with_lags(points, past, self.dynamics)
            leads = lagging["sudden"] / lagging["sudden_limit"] > columns["t2"] / columns["limit"]
            columns, top = columns | lagging, np.where(leads, sudden_top, top)
        severity = columns["t2"] / columns["limit"]
        for check in [*columns][2::2]:
            severity = np.fmax(severity, columns[check] / columns[CHECKS[check]])
        if self.links:
            columns["link"], worst = self._strain(points, self.links)
            broken = columns["link"] > 1
            # If T² already points at a station of the broken link, that station broke it.
            explained = (severity > 1) & (self.links.slopes[worst, top] != 0)
            top = np.where(broken & ~explained, len(self.model.stations) + worst, top)
            severity = np.where(broken, np.fmax(severity, columns["link"]), severity)
        ratio = pl.Series(severity, nan_to_null=True)
        top_index = pl.Series(top).set(ratio.is_null(), None) if ratio.has_nulls() else top
        first = {
            "t2": columns.pop("t2"),
            "limit": columns.pop("limit"),
            "severity": ratio,
            "out_of_control": ratio > 1,
            "top_station": pl.Series(self.stations, dtype=pl.String).gather(top_index),
        }
        return pl.DataFrame(first | columns, nan_to_null=True), past

    def contributions(self, points: Points, to: str = "myt") -> pl.DataFrame:
        """A linked station has no share of T²; it gets 1 where it breaks its link, else 0."""
        if to == "myt":
            found = self._distances(points, shares=True)
            assert found.shares is not None
            shares, gaps = list(found.shares), bool((found.present < len(found.shares)).any())
        else:
            parts = self._parts(points)[to == "spe"]
            parts /= np.maximum(parts.sum(axis=1, keepdims=True), 1e-300)
            parts[np.isnan(self.modelled(points.finite()))] = np.nan
            shares, gaps = list(parts.T), True
        if self.links:
            x = points.finite()
            broken = self.links.strain(x, self.model.center) > 1
            shares += list(np.where(np.isnan(x[:, len(shares) :]), np.nan, broken).T)
        return pl.DataFrame(
            [
                pl.Series(name, share, nan_to_null=gaps or bool(self.links))
                for name, share in zip(self.stations, shares, strict=True)
            ]
        )

    def forecast(self, points: Points, past: Past | None, at: Ints) -> Floats | None:
        """What the rows before implied for the points `at`; None without lags."""
        if not self.dynamics or not len(at):
            return None
        # Only the rows that each one looks back to are needed; the others count as skipped.
        back = np.unique(np.maximum(at[:, None] - np.arange(self.dynamics.forecaster.lags + 2), 0))
        near = points[back]
        x = self.modelled(near.finite())
        return self.dynamics.forecast(near, x, past, np.searchsorted(back, at))

    def probe(self) -> Points:
        """A few made-up rows in a row, enough for every check to judge the last."""
        row = np.append(
            self.model.center + self.model.scale, self.links.levels if self.links else []
        )
        return Points(np.tile(row, (8, 1)), np.arange(1, 9))

    def chunks(self, points: Points) -> Iterator[Points]:
        rows = padded(max(_CHUNK_ROWS, _CHUNK_CELLS // len(self.stations)))
        return (points[start : start + rows] for start in range(0, len(points), rows))

    def _distances(self, points: Points, *, shares: bool = False) -> Distances:
        def rows(start: int, stop: int) -> Floats:
            return self.modelled(points.block(start, stop))

        return distances(rows, len(points), self.model.center, self.model.precision, shares=shares)

    def _plain(self, points: Points, found: Distances) -> dict[str, Floats]:
        def lookup(own: bool, size: int) -> Floats:
            return np.append(np.nan, self.limits(own=own, size=size))[found.present]

        limit = lookup(False, 1)
        for size in [1] if points.sizes is None else np.unique(points.sizes).tolist():
            alike = True if points.sizes is None else points.sizes == size
            if size > 1:
                limit = np.where(alike, lookup(False, size), limit)
            if points.own is not None:
                limit = np.where(alike & points.own, lookup(True, size), limit)
        return {"t2": found.t2 if points.sizes is None else found.t2 * points.sizes, "limit": limit}

    def _parts(self, points: Points) -> tuple[Floats, Floats]:
        assert self.subspace
        d = self.deviations(points.finite())
        return self.subspace.parts(with_gaps_filled(d, self.model.precision), np.isnan(d))

    def _in_subspace(self, points: Points, found: Distances, space: Subspace) -> dict[str, Floats]:
        sums = [[part.sum(axis=1) for part in self._parts(chunk)] for chunk in self.chunks(points)]
        unit = np.where(found.present > 0, 1.0, np.nan)
        t2, spe = np.hstack([np.empty((2, 0)), *sums]) * unit
        columns = {"t2": t2, "limit": unit * self._row_limits("t2", space.t2_limit, points)}
        if space.spe:
            limit = self._fewer(found.present) * self._row_limits("spe", space.spe.limit, points)
            columns |= {"spe": spe, "spe_limit": limit}
        return columns

    def _with_lags(
        self, points: Points, past: Past | None, dynamics: Dynamics
    ) -> tuple[dict[str, Floats], Floats, Past | None]:
        parts = [np.empty((4, 0))]
        for chunk in self.chunks(points):
            *part, past = dynamics.judge(chunk, self.modelled(chunk.finite()), past)
            parts.append(np.array(part))
        sudden, present, smoothed, top = np.hstack(parts)
        fewer = self._fewer(present.astype(np.int64))
        columns = {
            "sudden": sudden,
            "sudden_limit": fewer * self._row_limits("sudden", dynamics.sudden.limit, points),
            "smoothed": smoothed,
            "smoothed_limit": 0 * fewer
            + self._row_limits("smoothed", dynamics.smoothed.limit, points),
        }
        if steady := dynamics.steady:
            at = [j for j, name in enumerate(self.model.stations) if name in steady.stations]
            level = Chart(steady, self.alpha_of("steady"))
            level.known_limits["readings"] = self._limit("steady", False, level.limits)
            own = points.columns(at)
            plain = level._plain(own, level._distances(own))
            columns |= {"steady": plain["t2"], "steady_limit": plain["limit"]}
        return columns, top.astype(np.int64), past

    def _limit(self, name: str, own: bool, work_out: Callable[[], Floats | float]) -> Floats:
        if (name := name + " in the reference" * own) not in self.known_limits:
            self.known_limits[name] = np.atleast_1d(work_out())
        return self.known_limits[name]

    def _row_limits(self, check: str, limit: Callable[..., float], points: Points) -> Floats:
        def of(own: bool) -> Floats:
            return self._limit(check, own, partial(limit, self.alpha_of(check), own=own))

        return of(False) if points.own is None else np.where(points.own, of(True), of(False))

    def _fewer(self, present: Ints) -> Floats:
        """How a held-out limit shrinks with the stations that are missing."""
        return np.append(np.nan, self.limits() / self.limits()[-1])[present]

    def _strain(self, points: Points, links: Links) -> tuple[Floats, Ints]:
        parts = [np.empty((2, 0))]
        for chunk in self.chunks(points):
            strain = links.strain(chunk.finite(), self.model.center)
            parts.append(np.array([strain.max(axis=1), strain.argmax(axis=1)]))
        most, worst = np.hstack(parts)
        return most, worst.astype(np.int64)
