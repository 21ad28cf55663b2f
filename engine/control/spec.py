"""`engine.Spec`: every choice behind a baseline, in one record."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from numbers import Integral, Real
from operator import itemgetter
from typing import Any

import numpy as np

from engine import words
from engine.control import known, sensitivity
from engine.control.checks import OPTIONAL
from engine.control.kinds import KINDS
from engine.control.running import Condition, Running, plain_condition, plain_settling
from engine.control.stretches import Stretch, plain_reference, reference_stretches, stretches_of
from engine.errors import FitError
from engine.stats.gaussian.distances import LARGEST

METHODS = ("auto", "classical", "robust", "chebyshev", "pca")
_MOST = 10**9  # rows in a delay or a subgroup, or components


@dataclass(frozen=True, kw_only=True)
class Spec:
    """The keywords of `engine.fit`. Each is kept in one plain form, whatever form it was given in.

    method: "auto", "classical", "robust", "chebyshev" or "pca".
    alpha: the chance that a normal row signals, for the whole chart; 0.0027 unless a study chooses.
    events_per_week: false events a week, in place of alpha.
    stations: the columns to watch; by default every station with enough readings.
    out_of_service: stations whose readings are ignored.
    rows: the first and last row of the reference, from 1, or several such pairs; by default all.
    exclude_rows: rows to leave out of it, singly or as pairs of a first and a last.
    subgroup: a label column, or a size; there is then one score per subgroup.
    by: a label column; each of its values gets a chart of its own.
    recognise_modes: data without that column is judged by the chart that fits each row best.
    running: a condition such as "speed > 10"; other rows are neither fitted nor scored.
    settling: rows, or a time such as "10m", to wait after the condition comes true.
    covariance: "sample", "successive" for successive differences, or a known matrix.
    mean: the known mean that goes with a known matrix, as a sequence or by station name.
    support: the share of rows in the raw subset of "robust".
    weights: a column, or one per row, in place of those that "chebyshev" works out.
    components, scale, robust: for "pca", how many; of standardised stations; without outliers.
    follow: whether the baseline keeps learning; by default, if the plant never settles.
    drivers: stations that explain the others and are not judged by them, such as load or weather.
    kinds: by station, "measured", "setting", "angle", "total" or "sample"; inferred unless given.
    deadband: by station, a deviation that is too small to be a finding, in its units.
    checks: further ones to switch on, by name, or as a dict that gives each one's tuning value.
    health: whether drift, flat and dropout events are raised; by default only with "auto".
    on_delay, off_delay: points out of control that make an alarm, and in control that it bridges.
    """

    method: str = "auto"
    alpha: float | None = None
    events_per_week: float | None = None
    stations: tuple[str, ...] | None = None
    out_of_service: tuple[str, ...] = ()
    rows: Stretch | tuple[Stretch, ...] | None = None
    exclude_rows: tuple[Stretch, ...] = ()
    subgroup: str | int | None = None
    by: str | None = None
    recognise_modes: bool = False
    running: Condition | None = None
    settling: int | str = 0
    covariance: Any = "sample"
    mean: Any = None
    support: float = 0.75
    weights: str | tuple[float, ...] | None = None
    components: int | None = None
    scale: bool = True
    robust: bool = True
    follow: bool | None = None
    drivers: tuple[str, ...] = ()
    kinds: tuple[tuple[str, str], ...] = ()
    deadband: tuple[tuple[str, float], ...] = ()
    checks: tuple[tuple[str, float | None], ...] = ()
    health: bool | None = None
    on_delay: int = 1
    off_delay: int = 5

    def __post_init__(self) -> None:
        for choice in fields(self):
            value = getattr(self, choice.name)
            plain = choice.default if value is None else _PLAIN[choice.name](value)
            object.__setattr__(self, choice.name, plain)

    @property
    def point(self) -> str:
        """What a point of its chart is."""
        return "subgroup" if self.subgroup else "row"

    @property
    def stretches(self) -> tuple[Stretch, ...]:
        """`rows` as pairs in order, whether it is one or several; empty if it is None."""
        return () if self.rows is None else reference_stretches(self.rows)

    def changed(self, **choices: Any) -> Spec:
        """A copy with other choices; None returns one to its default.

        Alpha and events_per_week say the same thing, so giving one drops the other.
        """
        if unknown := [name for name in choices if name not in _PLAIN]:
            raise FitError(
                f"There is no option {words.names(unknown)}; the options are {', '.join(_PLAIN)}."
            )
        if choices.get("events_per_week") is not None:
            choices["alpha"] = None
        elif choices.get("alpha") is not None:
            choices["events_per_week"] = None
        return replace(self, **choices)

    def for_other_rows(self) -> Spec:
        """A copy without the choices that name rows of one table: the reference and weights."""
        weights = self.weights if isinstance(self.weights, str) else None
        return self.changed(rows=None, exclude_rows=None, weights=weights)

    @cached_property
    def condition(self) -> Running | None:
        """`running` and `settling`, parsed."""
        return None if self.running is None else Running.of(self.running, self.settling)

    @property
    def columns(self) -> list[str]:
        """Those that it needs besides the stations, to score rows."""
        named = [self.subgroup, self.by, self.condition.column if self.condition else None]
        return [name for name in named if isinstance(name, str)]


def checked_support(support: Any) -> float:
    if not isinstance(support, Real) or not 0.5 <= float(support) <= 1:
        raise FitError(f"The support is a share of the rows from 0.5 to 1, not {support!r}.")
    return float(support)


def _method(method: Any) -> str:
    if not isinstance(method, str) or method not in METHODS:
        raise FitError(f"There is no method {method!r}; choose from {words.listing(METHODS)}.")
    return method


def _names(names: Any) -> tuple[str, ...]:
    listed = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return tuple(map(str, listed))


def _whole(value: Any, least: int, problem: str) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= _MOST:
        raise FitError(f"{problem}, not {value!r}.")
    return int(value)


def _delay(value: Any, least: int) -> int:
    return _whole(value, least, f"A delay is a whole number of rows from {least}")


def _subgroup(subgroup: Any) -> str | int:
    if isinstance(subgroup, str):
        return subgroup
    return _whole(subgroup, 2, "A subgroup is a column name or a size of 2 or more")


def _by(by: Any) -> str:
    if not isinstance(by, str):
        raise FitError(f"Modes come from one column, given by its name, not {by!r}.")
    return by


def _known(values: Any) -> Any:
    return known.frozen(values, "The known mean and covariance must be numbers.")


def _covariance(covariance: Any) -> Any:
    if not isinstance(covariance, str):
        return _known(covariance)
    if covariance not in ("sample", "successive"):
        raise FitError(f"The covariance is 'sample', 'successive' or a matrix, not {covariance!r}.")
    return covariance


def _weights(weights: Any) -> str | tuple[float, ...]:
    if isinstance(weights, str):
        return weights
    problem = "Weights are a column's name, or one number per row."
    if (values := known.floats(weights, problem)).ndim != 1:
        raise FitError(problem)
    return tuple(values.tolist())


def _checks(checks: Any) -> tuple[tuple[str, float | None], ...]:
    """In the order that they are registered in, each once."""
    if isinstance(checks, Mapping):
        checks = checks.items()
    elif isinstance(checks, str) or not isinstance(checks, Iterable):
        checks = [checks]
    settings = {}
    for item in checks:
        name, setting = item if isinstance(item, tuple | list) and len(item) == 2 else (item, None)
        if not isinstance(name, str) or name.lower() not in OPTIONAL:
            raise FitError(f"There is no check {name!r}; choose from {words.listing(OPTIONAL)}.")
        if setting is not None and not (isinstance(setting, Real) and np.isfinite(float(setting))):
            raise FitError(f"The tuning value of {name!r} is a number, not {setting!r}.")
        settings[name.lower()] = None if setting is None else float(setting)
    return tuple((name, settings[name]) for name in OPTIONAL if name in settings)


def _by_station(given: Any, example: str) -> list[tuple[str, Any]]:
    """In the order of their names, from a dict or from pairs."""
    try:
        return sorted(
            ((str(name), value) for name, value in dict(given).items()), key=itemgetter(0)
        )
    except TypeError, ValueError:
        raise FitError(f"Give these by station, such as {example}, not {given!r}.") from None


def _kinds(kinds: Any) -> tuple[tuple[str, str], ...]:
    pairs = _by_station(kinds, "kinds={'Vane': 'angle'}")
    for name, kind in pairs:
        if not isinstance(kind, str) or kind not in KINDS:
            raise FitError(
                f"There is no kind {kind!r} for {words.quoted(name)}; "
                f"choose from {words.listing(KINDS)}."
            )
    return tuple(pairs)


def _deadband(deadband: Any) -> tuple[tuple[str, float], ...]:
    pairs = _by_station(deadband, "deadband={'Level': 0.02}")
    for name, width in pairs:
        if not isinstance(width, Real) or not 0 <= float(width) < LARGEST:
            raise FitError(
                f"The deadband of {words.quoted(name)} is a number from 0, not {width!r}."
            )
    return tuple((name, float(width)) for name, width in pairs)


_PLAIN: dict[str, Callable[[Any], Any]] = {
    "method": _method,
    "alpha": sensitivity.checked_alpha,
    "events_per_week": sensitivity.checked_events,
    "stations": _names,
    "out_of_service": _names,
    "rows": plain_reference,
    "exclude_rows": stretches_of,
    "subgroup": _subgroup,
    "by": _by,
    "recognise_modes": bool,
    "running": plain_condition,
    "settling": plain_settling,
    "covariance": _covariance,
    "mean": _known,
    "support": checked_support,
    "weights": _weights,
    "components": partial(_whole, least=1, problem="PCA takes a whole number of components from 1"),
    "scale": bool,
    "robust": bool,
    "follow": bool,
    "drivers": lambda names: tuple(dict.fromkeys(_names(names))),
    "kinds": _kinds,
    "deadband": _deadband,
    "checks": _checks,
    "health": bool,
    "on_delay": partial(_delay, least=1),
    "off_delay": partial(_delay, least=0),
}
