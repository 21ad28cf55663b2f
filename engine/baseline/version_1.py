"""Version 1 of the baseline file, which Stationwatch 0.1.0 wrote, and its way to version 2.

What both versions store alike is `Any` here, and is checked as part of version 2. The names and
numbers below are those of 0.1.0, and stay so whatever becomes of the checks.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from msgspec.structs import asdict

from engine.stats.arrays import Floats
from engine.stored.records import Count, Record, Row, converted, require, require_array

_NO_RELATIONS: dict[str, Any] = {"stations": [], "levels": [], "slopes": [], "tolerance": []}
_Json = dict[str, Any]


class _Model(Record, frozen=True):
    stations: list[str]
    center: Any
    covariance: Any
    estimator: str
    rows: Any
    dof: Any
    simulated: Any
    calibration: Any


class _Subspace(Record, frozen=True):
    scale: Floats
    loadings: Any
    variances: list[float]
    rows: int  # as in the model
    t2_factor: Any
    spe: Any


class _Smoother(Record, frozen=True):
    typical: Any
    cap: Any


class _Dynamics(Record, frozen=True):
    offset: Any
    scale: Any
    wandering: Any
    gap: Any
    forecaster: Any
    smoother: _Smoother
    sudden: Any
    smoothed: Any
    errors: _Model
    steady: _Model | None


class _Health(Record, frozen=True):
    precision: Any
    spreads: Any
    sds: Any
    dofs: Any
    widest: Any
    tails: Any
    flat: Any
    dropout: Any


class _Chart(Record, frozen=True):
    model: _Model
    alpha: Any
    links: _Json | None
    subspace: _Subspace | None
    dynamics: _Dynamics | None
    health: _Health | None


class _Limits(Record, frozen=True):
    """For new rows: by the number of stations present, or (1,) for all."""

    readings: Floats | None = None
    t2: Floats | None = None  # within the components
    spe: Floats | None = None
    steady: Floats | None = None
    sudden: Floats | None = None
    smoothed: Floats | None = None
    drift: Floats | None = None


class _Running(Record, frozen=True):
    column: str
    test: str
    value: float | str
    settling: Count
    timed: bool


class _Rules(Record, frozen=True):
    subgroup: Any
    by: Any
    running: _Running | None
    out_of_service: Any
    on_delay: Any
    off_delay: Any
    recognise_modes: Any


class _File(Record, frozen=True):
    method: str
    charts: dict[str, _Chart]
    stations: Any
    reference: list[tuple[Row, Row]]
    rules: _Rules
    rows_per_week: Any
    notes: list[str]
    layout: Any
    reference_scores: Any
    reference_rows: Any
    limits: dict[str, _Limits] = {}  # noqa: RUF012 (msgspec copies it)


def migrated(content: Any) -> _Json:
    old = converted(content, _File)
    require(old.charts and old.reference, "it has no chart or no reference")
    require(set(old.limits) <= set(old.charts), "it has limits of an unknown mode")
    charts = [_chart(mode, c, old.limits.get(mode, _Limits())) for mode, c in old.charts.items()]
    kept = {name: content[name] for name in content.keys() - {"method", "rules", "limits"}}
    return kept | {"spec": _spec(old), "charts": charts}


def _spec(old: _File) -> _Json:
    """The choices, as far as the file shows them. It does not show `support` or `weights`."""
    first, running = next(iter(old.charts.values())), old.rules.running
    spec = asdict(old.rules) | {
        "method": old.method,
        "alpha": first.alpha,
        "events_per_week": None,
        "stations": old.stations,
        "rows": (old.reference[0][0], old.reference[-1][1]),
        "exclude_rows": [(a[1] + 1, b[0] - 1) for a, b in pairwise(old.reference)],
        "settling": 0,
        "covariance": "successive" if first.model.estimator == "successive" else "sample",
        "mean": None,
        "support": 0.75,
        "weights": None,
        "components": None,
        "scale": True,
        "robust": True,
        "checks": [],
        "health": any(chart.health for chart in old.charts.values()),
    }
    if running:
        spec["running"] = running.column, running.test, running.value
        timed = running.timed and running.settling
        spec["settling"] = f"{running.settling}us" if timed else running.settling
    if first.model.estimator == "known":
        spec |= {"mean": first.model.center, "covariance": first.model.covariance}
    # Only the notes tell how a PCA chart was asked for.
    chosen = any("(as chosen), with" in note for note in old.notes)
    if first.subspace and (chosen or old.method == "pca"):
        spec["components"] = len(first.subspace.variances) if chosen else None
        spec["scale"] = not np.all(first.subspace.scale == 1)
        spec["robust"] = any(note.endswith("as far from the other rows.") for note in old.notes)
    return spec


def _chart(mode: str, old: _Chart, limits: _Limits) -> _Json:
    p, level = len(old.model.stations), "components" if old.subspace else "centre"
    expectations: list[_Json] = [{"name": "centre", "fitted": {}}]

    def check(name: str, share: float, limits: Any, of: str = level, **fitted: Any) -> _Json:
        return {"name": name, "expectation": of, "share": share, "limits": limits, "fitted": fitted}

    def same(limit: Floats | None) -> Floats | None:
        """For every number of stations present."""
        return None if limit is None else np.full(p, limit.item())

    def shrinking(limit: Floats | None) -> Floats | None:
        """With the stations present, as that of the readings does."""
        if limit is None or limits.readings is None:
            return None
        require_array(limits.readings, p, positive=True)
        return limits.readings / limits.readings[-1] * limit.item()

    checks = [check("t2", 1.0, limits.readings)]
    if space := old.subspace:
        fitted = {"scale": space.scale, "loadings": space.loadings, "variances": space.variances}
        expectations = [{"name": "components", "fitted": fitted}]
        share = 1.0 if space.spe is None else 0.5
        checks = [check("component_t2", share, same(limits.t2), factor=space.t2_factor)]
        if space.spe is not None:
            checks.append(check("spe", share, shrinking(limits.spe), tails=space.spe))
    if lags := old.dynamics:
        expectations.append({"name": "forecast", "fitted": _forecast(lags)})
        smoothing = asdict(lags.smoother) | {"tails": lags.smoothed}
        checks = [
            check("t2", 0.001 if lags.steady else 0.2, limits.readings),
            check("sudden", 0.3, shrinking(limits.sudden), "forecast"),
            check("smoothed", 0.5, same(limits.smoothed), "forecast", **smoothing),
        ]
        if lags.steady:
            checks.append(check("steady", 0.2, limits.steady, subset=_model(lags.steady)))
    if old.links is not None:
        checks.append(check("link", 1.0, np.ones(p)))
    station_checks = []
    if old.health:
        usual = asdict(old.health)
        station_checks = [
            check("drift", 1.0, limits.drift, usual=usual),
            check("dropout", 1.0, None, rows=usual.pop("dropout")),
            check("flat", 1.0, None, rows=usual.pop("flat")),
        ]
    return {
        "mode": mode,
        "alpha": old.alpha,
        "model": _model(old.model, old.links),
        "expectations": expectations,
        "checks": checks,
        "station_checks": station_checks,
    }


def _forecast(lags: _Dynamics) -> _Json:
    """The tails of the sudden check were stored twice, and are now those of the errors' model."""
    calibration = lags.errors.calibration
    require(isinstance(calibration, dict) and lags.sudden == calibration["t2"], "its tails differ")
    kept = ("offset", "scale", "wandering", "gap", "forecaster")
    return {name: getattr(lags, name) for name in kept} | {"error_model": _model(lags.errors)}


def _model(model: _Model, links: _Json | None = None) -> _Json:
    return asdict(model) | {"relations": _NO_RELATIONS if links is None else links}
