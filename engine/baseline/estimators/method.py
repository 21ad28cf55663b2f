"""From a `Spec` to the method that fits each chart, and the checks that are added to it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine import words
from engine.baseline.estimators import auto, classical, following, principal, robust
from engine.baseline.estimators.adjusting import Adjusting
from engine.baseline.estimators.extent import extent_of, with_deadband
from engine.baseline.estimators.fitted import Fitted, t2_chart
from engine.baseline.estimators.roles import habit_notes, habits_of
from engine.baseline.reference.sample import MOST_CELLS, Sample, gap_notes, usable, with_stations
from engine.control import known, registry
from engine.control.chart import Chart
from engine.control.checks.check import Lesson
from engine.control.checks.conditions import Conditions
from engine.control.checks.drift import Drift
from engine.control.kinds import Role
from engine.control.points import Points, column
from engine.control.spec import Spec
from engine.errors import FitError
from engine.reading import Table
from engine.reading.cells.numbers import to_numbers
from engine.stats.arrays import Floats, Ints

_CELLS = {"auto": auto.MOST_CELLS, "classical": MOST_CELLS, "pca": 2_000_000}
_ROBUST_CELLS = 10_000_000
_METHODS_SHARE = 0.5  # of alpha, where checks are switched on; those share the rest equally
_LEAST_HEALTH_ROWS = 20
_UNEVEN = "The known mean is a row of numbers, and the covariance a square of them."


@dataclass(frozen=True, eq=False)
class Method:
    spec: Spec  # with any known parameters in the order of `stations`
    name: str  # the spec's method, or what its other choices leave of "auto"
    stations: list[str]
    weights: Floats | None  # one per table row

    @classmethod
    def of(cls, spec: Spec, table: Table, stations: list[str]) -> Method:
        """Raises a FitError if the choices do not go together."""
        name = _name_of(spec)
        idle = set(words.match_names(spec.out_of_service, stations).values())
        at = [j for j, station in enumerate(stations) if station not in idle]
        if not (in_service := [stations[j] for j in at]):
            raise FitError("At least one station has to stay in service.")
        if spec.mean is not None:
            given = (known.in_order(values, stations) for values in (spec.mean, spec.covariance))
            model = classical.known(stations, *(known.floats(values, _UNEVEN) for values in given))
            mean, covariance = model.center[at], model.covariance[np.ix_(at, at)]
            spec = spec.changed(stations=in_service, mean=mean, covariance=covariance)
        return cls(spec, name, in_service, weights_of(table, spec.weights))

    def fit(self, points: Points, at: Ints, alpha: float) -> Fitted:
        """One chart, to the points `at`, which have the method's stations."""
        spec, share = self.spec, _METHODS_SHARE if self.spec.checks else 1.0
        if spec.mean is not None:
            fitted = self._known(points[at], share * alpha)
            # Known parameters owe nothing to the rows, and nor do the limits of further checks.
            return self._completed(fitted, fitted.sample.points[:0], alpha)
        infer = self.name == "auto" and not spec.recognise_modes
        # A baseline that follows goes on learning, so its stations' later habits matter too.
        habits = habits_of(points if spec.follow else points[at], self.stations, spec, infer=infer)
        plain = Adjusting(points, habits)
        follows = spec.follow
        if follows is None:
            follows = (
                infer and may_follow(spec, len(at), len(self.stations)) and plain.never_settles(at)
            )
        if follows:
            adjusting = plain.for_following(at, alpha)
            fitted = following.fit(adjusting, at, alpha, spec.off_delay)
            seen = fitted.sample.points
        else:
            adjusting = plain.for_fixed(at, alpha)
            fitted, seen = self._fixed(adjusting, at, alpha, share, infer=infer)
        chart, known = fitted.chart, {one.name: one for one in habits}
        if lost := adjusting.adjusted - {*chart.stations}:
            raise FitError(
                f"The reference has too few readings of {words.names(sorted(lost))} for its kind "
                "or its drivers; give a longer one, or leave that station out."
            )
        own = [known[name] for name in chart.stations]
        chart = replace(chart, adjustments=(*adjusting.adjustments, *chart.adjustments))
        if infer or chart.adjustments or spec.deadband:
            readings = with_stations(seen, chart.stations).readings()
            chart = replace(chart, extent=extent_of(readings, own))
            chart = chart if follows else with_deadband(chart, readings, rounding=infer)
        notes = [*fitted.notes, *habit_notes(own), *adjusting.notes]
        roles = tuple(one.role for one in own)
        return self._completed(replace(fitted, chart=chart, notes=notes, roles=roles), seen, alpha)

    def _fixed(
        self, adjusting: Adjusting, at: Ints, alpha: float, share: float, *, infer: bool
    ) -> tuple[Fitted, Points]:
        """The method's own chart with that share of alpha, and all the points that it was given."""
        alone, later = adjusting.alone(at, alpha, infer=infer)
        if not (names := [name for name in self.stations if name not in alone]):
            raise FitError(
                "Every station is a driver, a setting or a sample, so there is nothing to explain; "
                "make one of them a measured station."
            )
        sample, notes = usable(adjusting.points, at, _CELLS.get(self.name, _ROBUST_CELLS), names)
        fitted = self._estimated(replace(sample, alone=alone), share * alpha)
        if later:
            notes.append(
                "These have too few readings in the reference to be part of T², and are judged "
                f"alone, by their first readings: {words.names(later, 30)}."
            )
        return replace(fitted, notes=fitted.notes + notes + gap_notes(sample)), sample.points

    def _completed(self, fitted: Fitted, seen: Points, alpha: float) -> Fitted:
        """With the further checks and those of health, which learn from the points `seen`."""
        chart, notes = fitted.chart, list(fitted.notes)
        kinds = [role.kind for role in fitted.roles]
        kept = np.isin(seen.rows, fitted.sample.points.rows)
        lesson = Lesson(chart.expectations, with_stations(seen, chart.stations), kept, alpha, kinds)
        if self.spec.checks:
            chart = self._with_checks(chart, lesson, notes)
        if self._watches_health:
            chart = _with_health(chart, lesson, fitted.roles, notes)
        return replace(fitted, chart=chart, notes=notes)

    @property
    def _watches_health(self) -> bool:
        spec = self.spec
        wanted = self.name == "auto" if spec.health is None else spec.health
        return wanted and spec.mean is None and not spec.subgroup

    def _estimated(self, sample: Sample, alpha: float) -> Fitted:
        spec = self.spec
        match self.name:
            case "classical":
                return classical.fit(sample, alpha, spec.covariance)
            case "robust":
                return robust.by_mcd(sample, alpha, spec.support, spec.covariance)
            case "chebyshev":
                return robust.by_chebyshev(sample, alpha, self.weights, spec.covariance)
            case "pca":
                return principal.fit(
                    sample, alpha, spec.components, scale=spec.scale, screen=spec.robust
                )
        return auto.fit(sample, alpha)

    def _known(self, points: Points, alpha: float) -> Fitted:
        spec = self.spec
        model = classical.known(self.stations, np.array(spec.mean), np.array(spec.covariance))
        sample = Sample(np.empty((0, 0)), self.stations, points, {})
        return Fitted(t2_chart(model, alpha), sample, [])

    def _with_checks(self, chart: Chart, lesson: Lesson, notes: list[str]) -> Chart:
        """Add those that the spec switches on, to a chart fitted at the method's share of alpha."""
        share = (1 - _METHODS_SHARE) / len(self.spec.checks)
        added = [
            registry.check_class(name).fit(lesson, share, setting)
            for name, setting in self.spec.checks
        ]
        own = [
            replace(check, share=_METHODS_SHARE * check.share, chart_alpha=lesson.alpha)
            for check in chart.checks
        ]
        titles = words.listing(check.title for check in added)
        notes.append(f"Half of alpha goes to {titles}, and half to the method's own checks.")
        notes += [note for check in added for note in check.notes()]
        return replace(chart, alpha=lesson.alpha, checks=(*own, *added))


def may_follow(spec: Spec, rows: int, stations: int) -> bool:
    """Whether a baseline of that size and with these choices can follow its plant unasked."""
    plain = not (spec.by or spec.checks) and _name_of(spec) == "auto"
    return plain and rows >= following.LEAST_ROWS and stations <= following.MOST_UNASKED


def weights_of(table: Table, weights: Any) -> Floats | None:
    """One per row, from a sequence or from the column of that name."""
    if weights is None:
        return None
    if isinstance(weights, str):
        weights = to_numbers(column(table, weights, "take weights from")).fill_null(0)
    problem = f"Weights must be {len(table):,} numbers, one per row, none negative and not all 0."
    found = known.floats(weights, problem)
    usable = (np.isfinite(found) & (found >= 0)).all() and found.any()
    if found.shape != (len(table),) or not usable:
        raise FitError(problem)
    return found


def _name_of(spec: Spec) -> str:
    is_known, successive = not isinstance(spec.covariance, str), spec.covariance == "successive"
    if is_known != (spec.mean is not None):
        raise FitError("A known mean and a known covariance go together; give both or neither.")
    if spec.subgroup and (spec.by or spec.running):
        raise FitError("Subgroups cannot be combined with modes or a running condition.")
    if spec.subgroup and successive:
        raise FitError("Successive differences are for single rows; subgroups are pooled instead.")
    if (spec.drivers or spec.kinds or spec.deadband or spec.follow) and (
        spec.subgroup or is_known or spec.recognise_modes
    ):
        raise FitError(
            "Drivers, kinds, deadbands and a baseline that follows cannot be combined with "
            "subgroups, known parameters or recognised modes."
        )
    if spec.follow and spec.checks:
        raise FitError("Further checks need a fixed baseline; one that follows has its own.")
    # A choice, whether it was made, and the methods that take it; "auto" becomes the first.
    needs = [
        ("A known covariance", is_known, ["classical"]),
        ("Successive differences", successive, ["classical", "robust", "chebyshev"]),
        ("Subgroups", spec.subgroup is not None, ["classical", "robust", "chebyshev"]),
        ("Weights", spec.weights is not None, ["chebyshev"]),
        ("Components", spec.components is not None, ["pca"]),
        ("A baseline that follows", spec.follow, ["auto"]),
    ]
    name = spec.method
    for choice, made, methods in needs:
        if made and name == "auto":
            name = methods[0]
        if made and name not in methods:
            raise FitError(f"{choice} cannot be used with the method {name!r}; use {methods[0]!r}.")
    return name


def _with_health(chart: Chart, lesson: Lesson, roles: tuple[Role, ...], notes: list[str]) -> Chart:
    if lesson.kept.sum() < _LEAST_HEALTH_ROWS:
        notes.append(
            f"Station health is not watched: that needs {_LEAST_HEALTH_ROWS} reference rows."
        )
        return chart
    # A baseline that follows finds drifts in its own slow bands.
    kinds = [kind for kind in registry.health_checks() if not (chart.follower and kind is Drift)]
    checks = tuple(kind.fit(lesson, 1.0, None) for kind in kinds)
    if chart.extent and (chart.follower or any(role.drives for role in roles)):
        checks += (Conditions.of(lesson, chart.extent.seen, roles, follows=bool(chart.follower)),)
    notes += [note for check in checks for note in check.notes()]
    return replace(chart, station_checks=checks)
