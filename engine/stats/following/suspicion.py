"""Which signals begin a departure, and which are part of one that is known, or only its echo."""

from dataclasses import dataclass, replace

import numpy as np

from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.following.bands import (
    BANDS,
    DISTRUST,
    HAS_LEVEL,
    LEVEL,
    QUICK,
    SMOOTHED_LEVEL,
    SUDDEN,
)
from engine.stats.following.departures import STIR, Departure, Outlook, Places, Trace
from engine.stats.following.signals import Rules, Signals

_MOST_OPEN = 3  # departures of one station; the first and the latest are kept
_SHARPER = 2.0  # times: a row is expected from its last readings only if that gains so much
_SILENT = 2  # in place of a side
_ORDER = np.lexsort([HAS_LEVEL, QUICK])  # in which the bands of one row have their say
_OF_ROWS = np.flatnonzero(QUICK == 1)


@dataclass(frozen=True, eq=False)
class Wake:
    """What the rows so far have left behind in each band of each station, as (bands, p)."""

    side: Floats  # to which it is stirred, or 0; or `_SILENT`
    since: Floats  # (4, bands, p) the point, row, time and level residual at which that began
    echo: Floats  # how much of it may be the echo of a departure that has ended,
    echo_until: Floats  # if it began to stir by this point

    @classmethod
    def none(cls, p: int) -> Wake:
        zeros = np.zeros((BANDS, p))
        return cls(zeros, np.zeros((4, BANDS, p)), zeros, zeros - 1)


@dataclass(frozen=True, eq=False)
class Outcome:
    """Arrays are (n, p), with NaN for a reading that is missing or has no limit."""

    ratios: Floats  # to a limit; above 1 only where that puts the row out of control
    residuals: Floats  # from what it should have read
    limits: Floats  # of the sizes of those
    departures: list[Departure]  # all that went on in these rows


def followed(
    seen: Signals, places: Places, first: int, rules: Rules, going: list[Departure], wake: Wake
) -> tuple[Outcome, Mask, Wake]:
    """Of rows from the point `first` on. Also the readings (n, p) that are under suspicion."""
    ratios = seen.residuals / seen.limits
    ratios[unknown := np.isnan(ratios)] = 0.0
    silent = unknown & ~unknown[LEVEL]  # getting over a gap
    sizes, (_, n, p) = np.abs(ratios), ratios.shape
    sides = (ratios > STIR).astype(np.int8) - (ratios < -STIR) + np.int8(_SILENT) * silent
    earlier = np.concatenate([wake.side[:, None].astype(np.int8), sides[:, :-1]], axis=1)
    changed = sides != earlier
    level = seen.residuals[SMOOTHED_LEVEL]
    level = np.nan_to_num(np.where(np.isnan(level), seen.residuals[LEVEL], level))

    def since(at: Ints, stations: Ints | int, before: Floats) -> Floats:
        # A band that comes back from a gap may have been stirred for as long as it was distrusted.
        resumes = earlier[np.arange(BANDS)[:, None], at, stations] == _SILENT
        point = first + at - resumes * DISTRUST[:, None]
        now = [point, places.rows[at], places.times[at], level[at, stations]]
        return np.where(at >= 0, now, before)

    outcome, suspect = _if_healthy(seen, sizes), np.zeros((n, p), dtype=bool)
    echo, until = wake.echo.copy(), wake.echo_until.copy()
    busy = {*np.flatnonzero((sizes > 1).any(axis=(0, 1))).tolist(), *(one.station for one in going)}
    for j in sorted(busy):
        at = np.maximum.accumulate(np.where(changed[..., j], np.arange(n), -1), axis=1)
        starts = since(at, j, wake.since[..., j, None])
        own = seen.residuals[..., j], seen.limits[..., j], ratios[..., j], starts[0]
        trace = Trace(first, places, *own, seen.level_sds[:, j], rules.patience)
        station = _Station(j, trace, starts, echo[:, j], until[:, j], outcome, suspect[:, j])
        station.follow([one for one in going if one.station == j])
    last = np.where(changed.any(axis=1), n - 1 - changed[:, ::-1].argmax(axis=1), -1)
    after = Wake(sides[:, -1].astype(float), since(last, np.arange(p), wake.since), echo, until)
    return outcome, suspect, after


def _if_healthy(seen: Signals, sizes: Floats) -> Outcome:
    """Each reading by the band that expects it most sharply. One that signals is left to others."""
    residuals, limits, sizes = seen.residuals[_OF_ROWS], seen.limits[_OF_ROWS], sizes[_OF_ROWS]
    judged = ~np.isnan(residuals) & np.isfinite(limits)
    doubt = (
        np.where(judged, limits, np.inf) * np.where(SUDDEN[_OF_ROWS], _SHARPER, 1)[:, None, None]
    )
    best = np.where(sizes > 1, np.maximum(doubt, 1e200), doubt).argmin(axis=0)[None]
    found = [(sizes * (sizes <= 1)).max(axis=0)]
    found += [np.take_along_axis(values, best, axis=0)[0] for values in (residuals, limits)]
    ratios, residual, limit = np.where(judged.any(axis=0), found, np.nan)
    return Outcome(ratios, residual, limit, [])


@dataclass(frozen=True, eq=False)
class _Station:
    """One station's part of the rows. It writes to its last four fields."""

    j: int
    trace: Trace
    starts: Floats  # (4, bands, n) as `Wake.since`, in each row
    echo: Floats
    echo_until: Floats
    outcome: Outcome
    suspect: Mask

    def follow(self, going: list[Departure]) -> None:
        at, n = 0, len(self.suspect)
        while at < n:
            trace = self.trace.from_row(at)
            outlooks = [Outlook.of(one, trace) for one in going]
            echoes = self.echo[:, None] * (trace.began <= self.echo_until[:, None])
            new = np.abs(trace.residuals) > trace.limits + echoes
            for outlook in outlooks:
                new &= ~outlook.own
            new[:, 0] &= not going or going[-1].raised < trace.first
            rows = min((outlook.length for outlook in outlooks), default=n - at)
            raises = np.flatnonzero(new[:, :rows].any(axis=0))
            if rows := int(raises[0]) if raises.size else rows:
                going = [self._take(outlook, at, rows) for outlook in outlooks]
            if raises.size:
                band = int(_ORDER[new[_ORDER, rows].argmax()])
                going.append(self._raised(band, at + rows, going))
                if len(going) > _MOST_OPEN:
                    going[1] = replace(going[1], over=going[-1].raised)
            for one in going:
                if one.over:
                    self._leave_echo(one)
            going, at = [one for one in going if not one.over], at + rows
        self.outcome.departures.extend(going)

    def _raised(self, band: int, at: int, going: list[Departure]) -> Departure:
        """A gradual one is dated from when its band began to stir, if that was after any other."""
        trace, (point, row, time, origin) = self.trace, self.starts[:, band, at].tolist()
        size, level = trace.residuals[[band, LEVEL], at].tolist()
        earliest = max([self.echo_until[0] - trace.grace[0], *(one.raised for one in going)])
        if QUICK[band] == 1 or point <= earliest:
            row, time = trace.places.rows[at], trace.places.times[at]
        if QUICK[band] == 1:
            origin = level - size
        # The level keeps a fault in sight, so a change is measured from it if it shows that too.
        in_level = QUICK[band] > 1 or abs(trace.ratios[LEVEL, at]) > 1
        if HAS_LEVEL[band] or (in_level and abs(origin) < abs(size) / 2):
            origin, size = 0.0, level if QUICK[band] == 1 else size
        limit = float(trace.limits[band, at])
        return Departure(self.j, band, trace.first + at, int(row), float(time), size, limit, origin)

    def _take(self, outlook: Outlook, at: int, rows: int) -> Departure:
        """Write down that many rows of the outlook, which begins in the row `at`."""
        cells, outcome, one = (slice(at, at + rows), self.j), self.outcome, outlook.before
        excess, first = outlook.excess[:rows], one.raised == outlook.trace.first
        outcome.ratios[cells] = np.maximum(outcome.ratios[cells], outlook.red[:rows])
        outcome.residuals[cells], self.suspect[cells[0]] = excess, True
        outcome.limits[cells] = np.fmax(np.minimum(outcome.limits[cells], abs(one.size)), one.limit)
        if first and QUICK[one.band] == 1:
            outcome.limits[at, self.j] = one.limit
        return outlook.after(rows)

    def _leave_echo(self, one: Departure) -> None:
        """A moving average keeps a part of a short departure, and overshoots after any."""
        echo = one.furthest * np.minimum(1.0, 3 * one.readings / QUICK)
        self.echo[:] = np.where(self.echo_until < one.raised, echo, np.maximum(self.echo, echo))
        self.echo[LEVEL] = 0.0
        self.echo_until[:] = np.maximum(self.echo_until, one.end + self.trace.grace)
        self.outcome.departures.append(one)
