"""The suspects behind points that are out of control, whichever check they failed."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from engine.control.chart import Chart
from engine.control.checks.row_check import NO_CHECK
from engine.detect.diagnosis.view import View
from engine.detect.events.evidence import GROSS, Evidence
from engine.stats.arrays import Ints, Mask
from engine.stats.gaussian.distances import distances_of
from engine.stats.gaussian.gaps import with_gaps_filled
from engine.stats.gaussian.myt import marginal_precision
from engine.stats.gaussian.suspects import Blame, find_suspects

_OFTEN = 0.25  # share of an event's points that must show something, such as a broken relation
_FEW = 3  # points, up to which an event is told by its onset
_MANY = 7  # points, past which an event is a long one
_EARLY = 6  # points at the start of a long event, one of which is quoted
_STILL_OFF = 4.0  # sd


@dataclass(frozen=True)
class Blamed:
    blame: Blame  # positions in the chart's stations
    view: View  # in which it shows
    at: int  # the point of the view's evidence that shows it best
    sentence: str | None = None  # in place of the one that the point's numbers would give


def blame(chart: Chart, evidence: Evidence) -> Blamed:
    """The worst point of the `evidence` comes first, and its onset next.

    Points that signal by themselves are searched for suspects. A check that adds up rows has its
    say if they name no one, or are so few and mild that they may be chance.
    """
    accused = evidence.accuser != NO_CHECK
    if not accused.any():
        return _by_rows(chart, evidence)
    alone = evidence[np.flatnonzero(~accused)]
    if len(alone) >= _OFTEN * len(evidence) or (len(alone) and _is_gross(chart, alone)):
        found = _by_rows(chart, alone)
        if found.blame.suspects:
            return found
    return _as_accused(chart, evidence[np.flatnonzero(accused)])


def _is_gross(chart: Chart, evidence: Evidence) -> bool:
    """Whether a point breaks a relation, or has a T² far beyond its limit."""
    worst = max(View(chart, one, evidence).ratios.max() for one in chart.expectations)
    return bool(worst >= GROSS or (chart.model.strain(evidence.readings) > 1).any())


def _as_accused(chart: Chart, evidence: Evidence) -> Blamed:
    """The station that is named most often, at the worst point that names it."""
    said = list(zip(evidence.accuser.tolist(), evidence.top.tolist(), evidence.side, strict=True))
    [(most, _)] = Counter(said).most_common(1)
    accuser, station, side = most
    check = chart.checks[accuser]
    view = View(chart, check.expectation, evidence)
    sentence = check.accusation(chart.stations[station], side)
    return Blamed(Blame((station,), "stations"), view, said.index(most), sentence)


def _by_rows(chart: Chart, evidence: Evidence) -> Blamed:
    level, *followers = (View(chart, one, evidence) for one in chart.expectations)
    strained = chart.model.strain(evidence.readings) > 1
    broken = np.flatnonzero((strained.mean(axis=0) >= _OFTEN) | strained[0])
    if broken.size:
        return _with_broken_relations(level, strained, broken)
    everywhere = np.arange(len(evidence))
    attempts = [(level, everywhere)]
    # Readings name a lasting fault best. But a jump in a slow station shows only against an
    # expectation that follows the rows, and only at its onset.
    for view in followers:
        if (onset := _onset(view)).size:
            lasting = level.ratios.mean() > 1 and len(evidence) > _FEW
            attempts.insert(len(attempts) if lasting else 0, (view, onset))
        if view.ratios.any() and len(evidence) > 1:
            attempts.append((view, np.flatnonzero(view.ratios)))
    found = _first_that_names(attempts)
    if found.view is level and len(evidence) > _MANY:
        return _at_the_root(found, followers)
    return found


def _onset(view: View) -> Ints:
    """The first point that is grossly out in this view, or else its worst; none if none is out."""
    ratios = view.ratios
    first = np.lexsort((view.evidence.rows, ratios < min(GROSS, ratios.max())))[:1]
    return first[ratios[first] > 1]


def _first_that_names(attempts: list[tuple[View, Ints]]) -> Blamed:
    """Or, if none names anyone, the first."""
    tried = []
    for view, at in attempts:
        tried.append(found := _search(view, at))
        if found.blame.suspects:
            return found
    return tried[0]


def _at_the_root(found: Blamed, followers: list[View]) -> Blamed:
    """The station that began a long upset, if it is still off; else what was `found`.

    Late in an upset, its consequences can outweigh its cause.
    """
    level = found.view
    off = np.mean(np.abs(level.d) > _STILL_OFF * level.errors.scale, axis=0) > 0.5
    off[list(found.blame.suspects)] = False
    for view in followers:
        if off.any() and (onset := _onset(view)).size:
            began = _search(view, onset)
            if began.blame.suspects and off[began.blame.suspects[0]]:
                return began
    return found


def _with_broken_relations(level: View, strained: Mask, broken: Ints) -> Blamed:
    """A broken relation is the dependent station's fault, unless a suspect of T² is part of it."""
    model = level.chart.model
    found = _search(level, np.arange(len(strained)), only_if_signalling=True)
    suspects, at = found.blame.suspects, found.at
    dependent = [
        len(model.stations) + int(i)
        for i in broken
        if not model.relations.slopes[i, list(suspects)].any()
    ]
    if not dependent:
        return found
    if not suspects or not strained[at, broken].any():
        at = int(strained[:, broken].sum(axis=1).argmax())
    return replace(found, blame=Blame((*suspects, *dependent), "stations"), at=at)


def _search(view: View, at: Ints, *, only_if_signalling: bool = False) -> Blamed:
    """In those points of the view, among the stations that have readings in most of them."""
    d = view.d[at]
    keep = 2 * np.isnan(d).sum(axis=0) <= len(d)
    if (telling := _with_rare_reading(view, at, ~keep)).size:
        return _search(view, telling)
    if not keep.any():
        return Blamed(Blame((), "diffuse"), view, int(at[0]))
    missing, precision = np.isnan(d[:, keep]), marginal_precision(view.errors.precision, keep)
    d, limits = with_gaps_filled(d[:, keep], precision), view.limits()[: keep.sum()]
    if only_if_signalling and np.vdot(d, d @ precision) <= len(d) * limits[-1]:
        return Blamed(Blame((), "in control"), view, int(at[0]))
    z = np.sqrt(np.mean(d**2, axis=0)) / view.errors.scale[keep]
    found = find_suspects(d, precision, z, limits, view.law())
    suspects, best = list(found.suspects), 0
    if suspects and len(d) > 1:
        residuals = np.linalg.solve(
            precision[np.ix_(suspects, suspects)], precision[suspects] @ d.T
        )
        clarity = np.log(np.abs(residuals) + 1e-300).sum(axis=0)
        order = np.lexsort((-clarity, missing[:, suspects].sum(axis=1)))
        if len(d) > _MANY:  # the clearest of many would overstate the fault
            order = order[np.isin(order, np.argsort(view.evidence.rows[at])[:_EARLY])][1:]
        best = order[0]
    stations = tuple(np.flatnonzero(keep)[suspects].tolist())
    return Blamed(Blame(stations, found.verdict), view, int(at[best]))


def _with_rare_reading(view: View, at: Ints, rare: Mask) -> Ints:
    """The points `at` with a reading of a `rare` station, if that is wrong whenever it has one.

    The points between its readings signal only through the lags, and would outvote those.
    """
    present = ~np.isnan(view.d[at]) & rare
    if present.any():
        found = distances_of(view.d[at], view.errors.precision)
        signals = found.t2 > view.limits()[found.present - 1]
        leads = np.where(rare, np.bincount(found.top[signals], minlength=len(rare)), 0)
        if 2 * leads[j := leads.argmax()] > present[:, j].sum():
            return at[present[:, j]]
    return at[:0]
