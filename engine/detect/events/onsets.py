"""The spells that begin in a row: who is to blame, since when, and the evidence of that."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress

import numpy as np

from engine.control.checks.drift import Drift
from engine.detect.diagnosis.blame import blame
from engine.detect.diagnosis.evidence import GROSS, Quote
from engine.detect.events.look import Look
from engine.detect.events.place import Place
from engine.detect.events.runs import Run
from engine.detect.events.slow import SlowSums, least_bias
from engine.detect.events.spell import SAME_BIAS, Spell
from engine.detect.events.tally import ALL, OFF, Sum, Tally, sums_of
from engine.detect.events.window import KEPT, LATELY, Window
from engine.stats.arrays import Floats, Ints
from engine.stats.gaussian import myt

_SIZED_BY = 5  # rows, which is about what the drift check averages
_UNUSUAL = 0.02  # of healthy rows, for each check; most of five are less than once in 500 times
_TELLING = 0.25  # of its limit: a slow sum that high did not rise by chance


@dataclass(frozen=True, eq=False)
class Onset:
    spells: list[Spell]  # the worst station first
    abrupt: bool = False  # grossly out, and far more so than the rows before
    # Whether the stations that are blamed for nothing are not calm either. That is slow to tell.
    restless: Callable[[], bool] = bool
    nested: bool = False  # in a station that was off already

    @property
    def first(self) -> Tally:
        return self.spells[0].tally

    @property
    def size(self) -> float:
        return self.spells[0].size

    def of_process(self) -> Onset:
        """The same trouble, with no station to blame."""
        spell = self.spells[0]
        tally = replace(spell.tally, station=ALL, origin=0.0, sums=np.zeros(len(Sum)))
        return replace(self, spells=[Spell(tally, tally.sums, spell.raised, spell.patience)])


@dataclass(frozen=True, eq=False)
class Onsets:
    """Makes those of the window's point `at`, which is one of the `look`'s."""

    look: Look
    at: int
    off_delay: int
    slow_sums: SlowSums | None  # before that point
    crowded: bool  # a notable fault is known, which these may be part of

    def of_red_row(self, since: int) -> Onset:
        """The stations to blame, going by the points from `since` on; or else the whole process."""
        window, look, i = self._window, self.look, self.at - self.look.start
        found = blame(window.chart, window.evidence(since, self.at + 1, look.aside))
        stations = [j for j in found.blame.suspects if j not in look.aside]
        evidence, view = found.view.evidence[found.at : found.at + 1], found.view
        quote = Quote(evidence, view.expectation.name, tuple(stations), found.blame.verdict)
        severity = float(look.rest[i] or window.standing.severity[self.at])
        far = bool(window.far[self.at]) and (not look.spells or severity >= GROSS)
        seen = {"peak_row": window.start(self.at).row, "peak_severity": severity, "far": far}
        seen["gross"] = bool(look.rest[i] >= GROSS)
        abrupt = self.crowded and bool(look.abrupt[i])
        if not stations:
            return Onset([self._spell(ALL, quote, 1.0, **seen)], abrupt, self._restless([]))

        residuals, sds = self._residuals(stations, LATELY)
        jumps, sharp = residuals[-1].copy(), sds.copy()
        free = np.flatnonzero(np.array(stations) < view.d.shape[1])
        if view.expectation.remembered_rows and len(view.evidence) == 1:
            at = np.array(stations)[free]
            errors, sharp[free] = myt.given_the_rest(view.d, view.errors.precision, at)
            jumps[free] = errors[0]
        origins = np.nan_to_num(residuals[-1] - jumps)
        # The level keeps a fault in sight, so a jump is measured from it if it shows that as well.
        by_level = np.abs(origins) < np.minimum(np.abs(jumps) / 2, OFF * sds)
        by_level &= (np.abs(residuals[-1]) > OFF * sds) & (sds < 2 * sharp)
        if by_level[0]:
            quote = replace(quote, expectation=window.chart.expectations[0].name)
        spells = [
            self._spell(j, quote, sds[k], **seen)
            if by_level[k] or not origins[k]
            else self._jump(j, quote, sharp[k], sharp[k] / sds[k], origins[k], jumps[k], **seen)
            for k, j in enumerate(stations)
        ]
        for k, spell in enumerate(spells):
            size = float(np.nan_to_num(residuals[-1, k] - spell.tally.origin))
            lately = _mean(residuals[:-1, k]) * np.sign(size) / sds[k]
            spells[k] = replace(spell, size=size, lately=lately)
        # The search adds a bystander to one gross row in a hundred.
        z = np.abs(np.nan_to_num(jumps)) / sharp
        clear = (z > look.off_limit) | (2 * z >= z.max())
        return Onset(list(compress(spells, clear)), abrupt, self._restless(stations))

    def of_leap(self, leaping: list[tuple[Spell, float]]) -> Onset:
        """Second faults in stations that are off already, from each spell and its residual now."""
        stations = [spell.tally.station for spell, _ in leaping]
        quote = self._quote(self.at, stations)
        spells = [
            self._jump(
                spell.tally.station,
                quote,
                spell.tally.sd,
                spell.sharpness,
                spell.tally.origin + spell.last,
                now - spell.last,
            )
            for spell, now in leaping
        ]
        return Onset(spells, abrupt=True, nested=True)

    def of_drift(self, station: int, earliest: int, side: float = 0.0) -> Onset:
        """It starts in no row before `earliest`. A `side` says that its slow sum raised it."""
        if station == ALL:
            spell = self._spell(ALL, self._quote(self.at, []), 1.0, drifted=True)
            start = self._window.start(self._window.reach(self.at, _SIZED_BY - 1))
            return Onset(
                [replace(spell, tally=replace(spell.tally, start=start))], restless=lambda: True
            )
        residuals, (sd,) = self._residuals([station], KEPT)
        size = _mean(residuals[-_SIZED_BY:, 0])
        if side:
            size = self.slow.bias(self._drift, station, side)[1]
        along = np.nan_to_num(residuals[:, 0] * np.sign(size), nan=-np.inf)[::-1]
        clearest = self.at - int(along[: None if side else _SIZED_BY].argmax())
        spell = self._spell(station, self._quote(clearest, [station]), sd, far=bool(side))
        spell = self.lasting(replace(spell, size=size), earliest, size)
        return Onset([spell], restless=self._restless([station]))

    def of_run(self, runs: list[Run]) -> Onset:
        """Of stations that stuck, or fell silent, in the same row."""
        stations = [run.station for run in runs]
        quote, misleads = (
            self._quote(self.at, stations),
            self._window.chart.run_checks[runs[0].kind].misleads,
        )
        sds = self._residuals(stations, 0)[1] if misleads else np.ones(len(runs))
        spells = [
            self._spell(run.station, quote, sd, run=run.kind, start=run.start)
            for run, sd in zip(runs, sds, strict=True)
        ]
        for spell in spells:  # the rows that it took to tell
            spell.running[Sum.SHOWN] = self._window.start(self.at).row - spell.tally.start.row
        # A station that is freed jumps to where it should have been, which is no new fault.
        return Onset([replace(one, patience=self.off_delay * misleads) for one in spells])

    def lasting(self, spell: Spell, earliest: int, size: float) -> Spell:
        """The spell once the drift check has seen it: dated back to where its `size` began."""
        tally, window, running = replace(spell.tally, drifted=True), self._window, spell.running
        if (j := tally.station) == ALL:
            return replace(spell, tally=tally)
        found, (sd,) = self._residuals([j], KEPT)
        nested = sum(one.tally.station == j for one in self.look.spells) > 1
        if tally.origin and not nested:  # now that the level shows it, that is the better measure
            shift = np.zeros(len(Sum))
            shift[Sum.RESIDUALS] = tally.origin * running[Sum.READINGS]
            shift[Sum.OFF_RESIDUALS] = tally.origin * running[Sum.OFF_READINGS]
            shift[Sum.SQUARES] = tally.origin * (2 * running[Sum.RESIDUALS] + shift[Sum.RESIDUALS])
            running, size = running + shift, size + tally.origin
            spell = replace(spell, last=spell.last + tally.origin, sharpness=1.0)
            tally = replace(tally, origin=0.0, sd=float(sd), sums=running)
        low = self.at + 1 - len(found)
        rows = window.points.rows[low : self.at + 1]
        before = np.flatnonzero((rows >= earliest) & (rows < tally.start.row))
        start, earlier = tally.start, np.zeros(len(Sum))
        if before.size and not (tally.origin or tally.scatters):
            r = found[before, 0]
            gains = np.nan_to_num(np.clip(r * np.sign(size) - abs(size) / 2, -abs(size), abs(size)))
            if length := int(np.append(0.0, np.cumsum(gains[::-1])).argmax()):
                start, earlier = (
                    window.start(low + int(before[-length])),
                    sums_of(r[-length:], sd).sum(0),
                )
        since, (length, bias) = self.slow.since(j, size), self.slow.bias(self._drift, j, size)
        telling = self.slow.share(self._drift)[int(size < 0), j] > _TELLING
        if telling and abs(size) < SAME_BIAS * abs(bias) and since.row < start.row:
            length = max(0, length - earlier[Sum.READINGS] - running[Sum.READINGS])
            start = since
            earlier[: Sum.OFF_READINGS] += length * np.array([1, bias, bias**2 + sd**2])
        return replace(
            spell,
            tally=replace(tally, start=start, sums=tally.sums + earlier),
            running=running + earlier,
            least=least_bias(self._drift, j),
        )

    def _spell(self, station: int, quote: Quote, sd: float, **known: object) -> Spell:
        window, nothing = self._window, np.zeros(len(Sum))
        here: Place = window.start(self.at)
        tally = Tally(station, None, here, window.end(self.at), quote, float(sd), nothing)
        tally = replace(tally, **{"peak_row": here.row} | known)  # type: ignore[arg-type]
        return Spell(tally, nothing, window.zero + self.at, self.off_delay, plain=tally.gross)

    def _jump(
        self,
        station: int,
        quote: Quote,
        sd: float,
        sharpness: float,
        origin: float,
        jump: float,
        **known: object,
    ) -> Spell:
        """A station that wanders by `sd` a row covers a third of the jump before this fades."""
        spell = self._spell(station, quote, sd, origin=float(origin), **known)
        fades = spell.raised + int(min(abs(jump) / sd / OFF, 1e6) ** 2)
        return replace(spell, sharpness=float(sharpness), fades=fades)

    def _restless(self, stations: list[int]) -> Callable[[], bool]:
        return cache(lambda: self._is_restless(stations))

    def _is_restless(self, stations: list[int]) -> bool:
        """Whether most of the latest rows are unusual, even without these stations."""
        if not self.crowded:
            return False
        window, aside = self._window, np.union1d(self.look.aside, stations).astype(np.int64)
        ratios = window.ratios_without(window.reach(self.at, _SIZED_BY - 1), self.at + 1, aside)
        unusual = [check.ratio_at(_UNUSUAL) for check in window.chart.lone_checks]
        return bool(2 * (unusual < ratios.T).any(axis=1).sum() > _SIZED_BY)

    def _quote(self, at: int, stations: list[int]) -> Quote:
        others = np.setdiff1d(self.look.aside, stations)
        evidence = self._window.evidence(at, at + 1, others, by_level=True)
        level = self._window.chart.expectations[0].name
        return Quote(evidence, level, tuple(stations), "stations" if stations else "process-wide")

    def _residuals(self, stations: list[int], back: int) -> tuple[Floats, Floats]:
        """Of these stations, in this point and that many before, with those aside left out too."""
        aside: Ints = np.union1d(self.look.aside, stations)
        found, sds = self._window.residuals(self._window.reach(self.at, back), self.at + 1, aside)
        columns = aside.searchsorted(stations)
        return found[:, columns], sds[columns]

    @property
    def slow(self) -> SlowSums:
        assert self.slow_sums
        return self.slow_sums

    @property
    def _window(self) -> Window:
        return self.look.window

    @property
    def _drift(self) -> Drift:
        assert self._window.chart.drift
        return self._window.chart.drift


def _mean(values: Floats) -> float:
    """Of those that are not NaN; 0 if there is none."""
    return float(np.nansum(values) / max(int(np.count_nonzero(~np.isnan(values))), 1))
