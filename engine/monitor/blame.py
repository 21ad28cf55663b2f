"""The suspects behind out-of-control points, whichever check they failed."""

from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from engine.monitor.alarms import GROSS
from engine.monitor.chart import Chart
from engine.monitor.points import Points
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.distances import distances_of
from engine.stats.gaps import with_gaps_filled
from engine.stats.myt import marginal_precision
from engine.stats.suspects import Blame, find_suspects

_OFTEN = 0.25  # share of an event's points in which a link must be broken
_MANY = 7  # points, past which an event is a long one
_STILL_OFF = 4.0  # sd


@dataclass(frozen=True)
class Blamed:
    blame: Blame  # positions in the chart's stations
    at: int  # the point that shows it best
    forecast: bool = False  # whether it shows against the forecast, rather than in the readings


def blame(chart: Chart, points: Points) -> Blamed:
    """The worst of the `points` comes first."""
    x, p = points.finite(), len(chart.model.stations)
    d = chart.deviations(x, 1 if points.sizes is None else points.sizes)
    broken: Ints = np.empty(0, np.int64)
    if chart.links:
        strained = chart.links.strain(x, chart.model.center) > 1
        broken = np.flatnonzero((strained.mean(axis=0) >= _OFTEN) | strained[0])
    if chart.dynamics and points.forecast is not None and not broken.size:
        return _with_lags(chart, points, d, chart.modelled(x) - points.forecast)
    found = _in_t2(chart, d, *points.kind(0), points.rows, only_if_signalling=bool(broken.size))
    suspects, at = found.blame.suspects, found.at
    # A broken link is the linked station's fault, unless a suspect of T² is part of it.
    linked = [
        p + int(i)
        for i in broken
        if chart.links and not chart.links.slopes[i, list(suspects)].any()
    ]
    if not linked:
        return found
    if not suspects or not strained[at, broken].any():
        at = int(strained[:, broken].sum(axis=1).argmax())
    return Blamed(Blame((*suspects, *linked), "stations"), at)


def errors_chart(chart: Chart) -> Chart:
    """The plain chart of the forecast errors."""
    assert chart.dynamics
    return Chart(chart.dynamics.errors, chart.alpha_of("sudden"))


def _with_lags(chart: Chart, points: Points, d: Floats, errors: Floats) -> Blamed:
    """Readings name a lasting fault best; but a jump in a slow station shows only at its onset."""
    sudden, kind = errors_chart(chart), points.kind(0)

    def ratios(view: Chart, values: Floats) -> Floats:
        found = distances_of(values, view.model.precision)
        return np.nan_to_num(found.t2 / view.limits(own=kind[1])[found.present - 1])

    level, jump = ratios(chart, d), ratios(sudden, errors)
    if chart.dynamics and (steady := chart.dynamics.steady):
        among = np.isin(chart.model.stations, steady.stations)
        level = np.maximum(level, ratios(Chart(steady, chart.alpha_of("steady")), d[:, among]))
    onset = int(np.lexsort((points.rows, jump < min(GROSS, jump.max())))[0])
    views = [(chart, d, np.arange(len(d)))]
    if jump[onset] > 1:
        views.insert(int(level.mean() > 1 and len(d) > 3), (sudden, errors, np.array([onset])))
    if jump.any() and len(d) > 1:
        views.append((sudden, errors, np.flatnonzero(jump)))

    def search(view: Chart, values: Floats, at: Ints) -> Blamed:
        found = _in_t2(view, values[at], *kind, points.rows[at], only_if_signalling=False)
        return replace(found, at=int(at[found.at]), forecast=view is sudden)

    tried = (search(*view) for view in views)
    first = next(tried)
    found = next((one for one in chain([first], tried) if one.blame.suspects), first)
    # Late in a long upset its consequences can outweigh the station that began it and is still off.
    off = np.mean(np.abs(d) > _STILL_OFF * chart.model.scale, axis=0) > 0.5
    off[list(found.blame.suspects)] = False
    if not found.forecast and jump[onset] > 1 and len(d) > _MANY and off.any():
        began = search(sudden, errors, np.array([onset]))
        if off[list(began.blame.suspects[:1])].any():
            return began
    return found


def _in_t2(
    chart: Chart, d: Floats, size: int, own: bool, rows: Ints, *, only_if_signalling: bool
) -> Blamed:
    """The search runs on the stations that have readings in most of the points."""
    model = chart.model
    keep = 2 * np.isnan(d).sum(axis=0) <= len(d)
    if (telling := _with_rare_reading(chart, d, ~keep, size, own)).size:
        inner = _in_t2(chart, d[telling], size, own, rows[telling], only_if_signalling=False)
        return replace(inner, at=int(telling[inner.at]))
    if not keep.any():
        return Blamed(Blame((), "diffuse"), 0)
    missing, precision = np.isnan(d[:, keep]), marginal_precision(model.precision, keep)
    d = with_gaps_filled(d[:, keep], precision)
    limits = chart.limits(own=own, size=size)[: keep.sum()]
    if only_if_signalling and np.vdot(d, d @ precision) <= len(d) * limits[-1]:
        return Blamed(Blame((), "in control"), 0)
    z = np.sqrt(np.mean(d**2, axis=0)) / model.scale[keep]
    found = find_suspects(d, precision, z, limits, model.law(own=own, size=size))
    suspects, at = list(found.suspects), 0
    if suspects and len(d) > 1:
        residuals = np.linalg.solve(
            precision[np.ix_(suspects, suspects)], precision[suspects] @ d.T
        )
        clarity = np.log(np.abs(residuals) + 1e-300).sum(axis=0)
        order = np.argsort(1e4 * missing[:, suspects].sum(axis=1) - clarity, kind="stable")
        if len(d) > _MANY:  # the clearest of many would overstate the fault
            order = order[np.isin(order, np.argsort(rows)[:6])][1:]
        at = int(order[0])
    return Blamed(Blame(tuple(np.flatnonzero(keep)[suspects].tolist()), found.verdict), at)


def _with_rare_reading(chart: Chart, d: Floats, rare: Mask, size: int, own: bool) -> Ints:
    """The points with a reading of a `rare` station, if that is wrong whenever it has one.

    The points between its readings signal only through the lags, and would outvote those.
    """
    present = ~np.isnan(d) & rare
    if present.any():
        found = distances_of(d, chart.model.precision)
        signals = found.t2 > chart.limits(own=own, size=size)[found.present - 1]
        leads = np.bincount(found.top[signals], minlength=len(rare)) * rare
        if 2 * leads[j := leads.argmax()] > present[:, j].sum():
            return np.flatnonzero(present[:, j])
    return np.empty(0, np.int64)
