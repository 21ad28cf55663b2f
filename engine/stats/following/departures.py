"""One station from the row in which it leaves what is expected of it until it is back.

It goes on for as long as a CUSUM of "off by its size" against "healthy" keeps reaching new highs;
the last of those is the most likely end (Page 1954). A change that the level cannot tell from its
usual wandering is followed only as far as the band that saw it reaches, and is then learnt.
"""

from dataclasses import dataclass, replace

import numpy as np

from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.following.bands import HAS_LEVEL, LEVEL, QUICK, REACH, SMOOTHED_LEVEL, SUDDEN

STIR = 1 / 3  # of its limit, from which a band has begun to move
_LEAP = 1.5  # times a departure's furthest, past which a signal is another one
_TOLD = 0.6  # of the level's limit, from which that shows a departure too
_PATIENCE = 400.0  # over the square of its size in sd: the calm rows that end it
_JUMP_ROWS = 5  # at most: those that it makes red, and that it lasts unless the level shows it
_GRAIN, _RESTART = 1_000, 10**9  # the CUSUM counts in thousandths, so that it rounds alike


@dataclass(frozen=True, eq=False)
class Places:
    """Where n rows are in the data."""

    rows: Ints
    times: Floats  # in microseconds; NaN without
    clock: Floats  # usual steps since some start
    units: Floats  # (n, p) what a standardised value of 1 comes to, in each station's units

    def __getitem__(self, at: slice) -> Places:
        return Places(self.rows[at], self.times[at], self.clock[at], self.units[at])


@dataclass(frozen=True)
class Departure:
    """Sizes are standardised. Points count the rows that have been followed, from 0."""

    station: int
    band: int  # that raised it
    raised: int  # the point in which it did
    start_row: int
    start_time: float
    size: float  # as it was raised, with the `limit` that it passed
    limit: float
    origin: float  # the residual of its level before, which its excess is measured from
    end: int = 0  # the last point that prolonged it
    end_row: int = 0
    end_time: float = 0.0
    readings: int = 0  # up to its end; with the sum of its excess in the station's units,
    total: float = 0.0  # and that of the squares
    squares: float = 0.0
    readings_seen: int = 0  # the same up to the latest row
    total_seen: float = 0.0
    squares_seen: float = 0.0
    furthest: float = 0.0
    behind: int = 0  # how far its CUSUM is below its highest
    red: int = 0  # rows that it put out of control
    peak: float = 0.0  # its largest ratio to a limit
    peak_row: int = 0
    over: int = 0  # the point in which it was known to have ended; 0 until then


@dataclass(frozen=True, eq=False)
class Trace:
    """One station over m rows. Arrays are (bands, m) unless they say otherwise."""

    first: int  # the point of the first row
    places: Places
    residuals: Floats
    limits: Floats
    ratios: Floats  # of those; 0 where there is none
    began: Floats  # the point since which each band has been stirred to its present side
    level_sds: Floats  # (m,)
    patience: int

    def from_row(self, at: int) -> Trace:
        arrays = self.residuals, self.limits, self.ratios, self.began, self.level_sds
        later = (values[..., at:] for values in arrays)
        return Trace(self.first + at, self.places[at:], *later, self.patience)  # type: ignore[call-arg,arg-type]

    @property
    def grace(self) -> Floats:
        """(bands,) rows after a change, within which a band's stirring is put down to it."""
        return self.patience + 2.0 * QUICK


@dataclass(frozen=True, eq=False)
class Outlook:
    """How a departure would go on through the rows of a trace, if no other began."""

    before: Departure
    trace: Trace
    excess: Floats  # (m,)
    sums: Floats  # (3, m)
    furthest: Floats
    behind: Ints
    ends: Ints  # the last of these rows that prolonged it, or −1
    over: Mask
    own: Mask  # (bands, m) the signals that it accounts for
    red: Floats  # (m,) the ratio of any of those that puts a row out of control; else 0

    @classmethod
    def of(cls, one: Departure, trace: Trace) -> Outlook:
        side, excess = np.sign(one.size), trace.residuals[LEVEL] - one.origin
        present, e, ratios = ~np.isnan(excess), np.nan_to_num(excess), trace.ratios * side
        age, in_units = (
            trace.first + np.arange(len(e)) - one.raised,
            e * trace.places.units[:, one.station],
        )
        seen = np.array([[one.readings_seen], [one.total_seen], [one.squares_seen]])
        sums = np.cumsum(np.hstack([seen, [present, in_units, in_units**2]]), axis=1)[:, 1:]
        furthest = np.maximum.accumulate(np.append(max(one.furthest, abs(one.size)), np.abs(e)))

        # Its own are the signals that began with it, that it has grown into, of its return,
        # and what a slow average still holds of it.
        early = trace.began <= one.raised + trace.grace[:, None]
        growing = (early & (ratios > STIR))[~SUDDEN & ~HAS_LEVEL].any(axis=0)
        returns = (ratios < 0) & (~SUDDEN[:, None] | (e * side < furthest[:-1] / 2))
        own = early | returns | (growing & ~SUDDEN[:, None])
        own &= np.abs(trace.residuals) <= trace.limits + _LEAP * furthest[:-1]
        fading = _LEAP * abs(one.size) * np.exp(-2 * age / np.maximum(REACH, 1)[:, None])
        own |= ~SUDDEN[:, None] & (ratios > 0) & (np.abs(trace.residuals) <= trace.limits + fading)
        own[HAS_LEVEL] = ratios[HAS_LEVEL] > 0
        red = own & (ratios > 1) & SUDDEN[:, None] & (e * side > abs(one.size) / 2)
        red &= age < _JUMP_ROWS
        red[one.band] |= (age == 0) & (QUICK[one.band] == 1)

        level = np.minimum(e * side, np.nan_to_num(trace.residuals[LEVEL]) * side)
        told = trace.limits[[LEVEL, SMOOTHED_LEVEL]].min(axis=0)
        told = level > _TOLD * (np.minimum(told, one.limit) if HAS_LEVEL[one.band] else told)
        if QUICK[one.band] == 1:  # wandering grows as the root of time
            told |= age + 1 <= min(min(abs(one.size) / one.limit, 1e3) ** 2, _JUMP_ROWS)
        else:
            told |= growing | (age <= REACH[one.band])
        step = np.clip(e / one.size - 0.5, -1, 1.0 * told)
        clarity = abs(one.size) / trace.level_sds
        # Where the level is too rough to date it, the band that saw it has to.
        shows = early[one.band] & (ratios[one.band] > 1) & (clarity < 16 / np.sqrt(QUICK[one.band]))
        shows &= QUICK[one.band] > 1 and not HAS_LEVEL[one.band]
        gain = np.where(
            shows | (age == 0) | red.any(axis=0), _RESTART, np.rint(_GRAIN * step) * present
        )
        cusum = np.cumsum(gain.astype(np.int64)) - one.behind
        behind = np.maximum.accumulate(np.maximum(cusum, 0)) - cusum
        ends = np.maximum.accumulate(np.where((gain > 0) & (behind == 0), np.arange(len(e)), -1))
        lasted = np.where(ends >= 0, sums[0, ends], one.readings)
        over = sums[0] - lasted > np.maximum(_patience(one, lasted, clarity), trace.patience)
        shown = (ratios * red).max(axis=0)
        return cls(one, trace, excess, sums, furthest[1:], behind, ends, over, own, shown)

    @property
    def length(self) -> int:
        """Its rows, up to the one in which it is over."""
        return int(self.over.argmax()) + 1 if self.over.any() else len(self.over)

    def after(self, rows: int) -> Departure:
        one, last, trace = self.before, rows - 1, self.trace
        along = (trace.ratios[:, :rows] * np.sign(one.size) * self.own[:, :rows]).max(axis=0)
        if along[peak := int(along.argmax())] > one.peak:
            one = replace(one, peak=float(along[peak]), peak_row=int(trace.places.rows[peak]))
        if (end := int(self.ends[last])) >= 0:
            readings, total, squares = self.sums[:, end].tolist()
            one = replace(
                one,
                end=trace.first + end,
                end_row=int(trace.places.rows[end]),
                end_time=float(trace.places.times[end]),
                readings=int(readings),
                total=total,
                squares=squares,
            )
        readings, total, squares = self.sums[:, last].tolist()
        return replace(
            one,
            readings_seen=int(readings),
            total_seen=total,
            squares_seen=squares,
            furthest=float(self.furthest[last]),
            behind=int(self.behind[last]),
            red=one.red + int(np.count_nonzero(self.red[:rows])),
            over=trace.first + last if self.over[last] else 0,
        )


def _patience(one: Departure, lasted: Floats, clarity: Floats) -> Floats:
    """The calm rows that end it: more for a small one, and for one that has stood through much."""
    clarity = np.clip(clarity, 1e-3, 1e3)
    against_noise = np.minimum(_PATIENCE / clarity**2, 2 * lasted + QUICK[one.band])
    return np.maximum(against_noise, lasted * np.minimum((2 / clarity) ** 4, 0.25))
