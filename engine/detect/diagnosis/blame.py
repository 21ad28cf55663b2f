"""The suspects behind points that are out of control, whichever check they failed."""

from dataclasses import dataclass, replace

import numpy as np

from engine.control.chart import Chart
from engine.control.checks.row_check import NO_CHECK
from engine.detect.diagnosis.evidence import Evidence
from engine.detect.diagnosis.view import View
from engine.stats.arrays import Ints
from engine.stats.gaussian.gaps import with_gaps_filled
from engine.stats.gaussian.myt import marginal_precision
from engine.stats.gaussian.suspects import MOST_SUSPECTS, Blame, find_suspects


@dataclass(frozen=True)
class Blamed:
    blame: Blame  # positions in the chart's stations
    view: View  # in which it shows
    at: int  # the point of the view's evidence that shows it best


def blame(chart: Chart, evidence: Evidence) -> Blamed:
    """The last point of the `evidence` signals; any before it led up to that.

    A check that adds up rows has its say if no other signals. Otherwise each expectation is
    searched, first the one whose limit is passed by most: a jump in a slow station shows only
    against a forecast, and a lasting fault only against the level.
    """
    last = len(evidence) - 1
    if chart.follower:
        return _beyond_own_limits(View(chart, chart.expectations[0], evidence), last)
    if (accuser := evidence.accuser[last]) != NO_CHECK:
        view = View(chart, chart.checks[accuser].expectation, evidence)
        return Blamed(Blame((int(evidence.top[last]),), "stations"), view, last)
    level, *followers = (View(chart, one, evidence) for one in chart.expectations)
    strained = chart.model.strain(evidence.readings) > 1
    if strained[last].any():
        return _with_broken_relations(level, np.flatnonzero(strained[last]))
    views = [level, *(view for view in followers if (view.ratios > (0 if last else 1)).any())]
    return _first_that_names(sorted(views, key=lambda view: -view.ratios.mean()))


def _beyond_own_limits(view: View, at: int) -> Blamed:
    """A baseline that follows has set the others aside already, and scaled each to one limit."""
    terms = np.nan_to_num(view.d[at] ** 2)
    terms[view.evidence.top[at]] += terms.max() * (view.evidence.severity[at] > 1)
    worst = np.argsort(-terms, kind="stable")[:MOST_SUSPECTS]
    suspects = tuple(worst[terms[worst] > view.limits(at)[0]].tolist())
    return Blamed(Blame(suspects, "stations" if suspects else "in control"), view, at)


def _first_that_names(views: list[View]) -> Blamed:
    """Or, if none names anyone, the first."""
    tried = []
    for view in views:
        tried.append(found := _search(view, np.arange(len(view.evidence))))
        if found.blame.suspects:
            return found
    return tried[0]


def _with_broken_relations(level: View, broken: Ints) -> Blamed:
    """A broken relation is the dependent station's fault, unless a suspect of T² is part of it."""
    model = level.chart.model
    found = _search(level, np.array([len(level.evidence) - 1]), only_if_signalling=True)
    suspects = found.blame.suspects
    dependent = [
        len(model.stations) + int(i)
        for i in broken
        if not model.relations.slopes[i, list(suspects)].any()
    ]
    return replace(found, blame=Blame((*suspects, *dependent), "stations")) if dependent else found


def _search(view: View, at: Ints, *, only_if_signalling: bool = False) -> Blamed:
    """In those points of the view, among the stations that have readings in most of them."""
    d = view.d[at]
    keep = 2 * np.isnan(d).sum(axis=0) <= len(d)
    if not keep.any():
        return Blamed(Blame((), "diffuse"), view, int(at[-1]))
    missing, precision = np.isnan(d[:, keep]), marginal_precision(view.errors.precision, keep)
    d, limits = with_gaps_filled(d[:, keep], precision), view.limits(at[-1])[: keep.sum()]
    if only_if_signalling and np.vdot(d, d @ precision) <= len(d) * limits[-1]:
        return Blamed(Blame((), "in control"), view, int(at[-1]))
    z = np.sqrt(np.mean(d**2, axis=0)) / view.errors.scale[keep]
    found = find_suspects(d, precision, z, limits, view.law(at[-1]))
    suspects, best = list(found.suspects), -1
    if suspects and len(d) > 1:
        clarity = np.abs(d @ precision[suspects[0]])
        best = int(np.where(missing[:, suspects[0]], -1.0, clarity).argmax())
    stations = tuple(np.flatnonzero(keep)[suspects].tolist())
    return Blamed(Blame(stations, found.verdict), view, int(at[best]))
