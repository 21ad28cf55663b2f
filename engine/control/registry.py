"""The classes of adjustments, expectations and checks, by their registered names."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from engine.control import checks
from engine.control.adjustments import ADJUSTMENTS
from engine.control.adjustments.adjustment import Adjustment
from engine.control.checks.row_check import RowCheck
from engine.control.checks.station_check import StationCheck
from engine.control.expectations import EXPECTATIONS
from engine.control.expectations.expectation import Expectation


def adjustment_class(name: str) -> type[Adjustment]:
    return _imported(ADJUSTMENTS, name)


def expectation_class(name: str) -> type[Expectation]:
    return _imported(EXPECTATIONS, name)


def check_class(name: str) -> type[RowCheck]:
    return _imported(checks.OF_METHODS | checks.OPTIONAL, name)


def station_check_class(name: str) -> type[StationCheck]:
    return _imported(checks.HEALTH | checks.OF_PLANT, name)


def optional_checks() -> list[type[RowCheck]]:
    """Those that `checks=` can switch on, each with its `name`, `title` and `meaning`."""
    return list(map(check_class, checks.OPTIONAL))


def health_checks() -> list[type[StationCheck]]:
    """The most pressing first."""
    return list(map(station_check_class, checks.HEALTH))


def _imported(registered: Mapping[str, str], name: str) -> Any:
    if name not in registered:
        raise ValueError(f"unknown check or expectation {name!r}")
    return resolve_name(registered[name])
