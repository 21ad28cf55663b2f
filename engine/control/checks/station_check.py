"""The base of the checks of station health."""

from dataclasses import dataclass

from engine.control.checks.check import Check


@dataclass(frozen=True, eq=False)
class StationCheck(Check):
    """It raises events, of the kind that is its name, but makes no row out of control.

    Its share is 1, as it takes nothing from the alarms.
    """
