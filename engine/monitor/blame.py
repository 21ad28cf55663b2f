"""The suspects behind out-of-control points, whichever check they failed."""

import numpy as np

from engine.monitor.chart import Chart
from engine.monitor.points import Points
from engine.stats.arrays import Floats, Ints
from engine.stats.gaps import fill_gaps
from engine.stats.myt import marginal_precision
from engine.stats.suspects import Blame, find_suspects

_OFTEN = 0.25  # share of an event's points in which a link must be broken


def blame(chart: Chart, points: Points) -> tuple[Blame, int]:
    """Positions in `chart.stations`, and the point that shows them best. The worst comes first."""
    x, p = points.finite(), len(chart.model.stations)
    d = chart.deviations(x, 1 if points.sizes is None else points.sizes)
    broken: Ints = np.empty(0, np.int64)
    if chart.links:
        strained = chart.links.strain(x, chart.model.center) > 1
        broken = np.flatnonzero((strained.mean(axis=0) >= _OFTEN) | strained[0])
    found, at = _in_t2(chart, d, *points.kind(0), only_if_signalling=bool(broken.size))
    # A broken link is the linked station's fault, unless a suspect of T² is part of it.
    linked = [
        p + int(i)
        for i in broken
        if chart.links and not chart.links.slopes[i, list(found.suspects)].any()
    ]
    if not linked:
        return found, at
    if not found.suspects or not strained[at, broken].any():
        at = int(strained[:, broken].sum(axis=1).argmax())
    return Blame((*found.suspects, *linked), "stations"), at


def _in_t2(
    chart: Chart, d: Floats, size: int, own: bool, *, only_if_signalling: bool
) -> tuple[Blame, int]:
    """The search runs on the stations that have readings in most of the points."""
    model = chart.model
    keep = 2 * np.isnan(d).sum(axis=0) <= len(d)
    if not keep.any():
        return Blame((), "diffuse"), 0
    d, precision = d[:, keep], marginal_precision(model.precision, keep)
    if (missing := np.isnan(d)).any():
        list(fill_gaps(d, missing, precision))
    limits = chart.limits(own=own, size=size)[: keep.sum()]
    if only_if_signalling and np.vdot(d, d @ precision) <= len(d) * limits[-1]:
        return Blame((), "in control"), 0
    z = np.sqrt(np.mean(d**2, axis=0)) / model.scale[keep]
    found = find_suspects(d, precision, z, limits, model.law(own=own, size=size))
    suspects, at = list(found.suspects), 0
    if suspects and len(d) > 1:
        residuals = np.linalg.solve(
            precision[np.ix_(suspects, suspects)], precision[suspects] @ d.T
        )
        at = int(
            (
                np.log(np.abs(residuals) + 1e-300).sum(axis=0)
                - 1e4 * missing[:, suspects].sum(axis=1)
            ).argmax()
        )
    return Blame(tuple(np.flatnonzero(keep)[suspects].tolist()), found.verdict), at
