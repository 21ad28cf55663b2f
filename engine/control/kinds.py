"""The kinds of station, each of which is watched in its own way."""

from dataclasses import dataclass

MEASURED, SETTING, ANGLE, TOTAL, SAMPLE = KINDS = "measured", "setting", "angle", "total", "sample"


@dataclass(frozen=True)
class Role:
    """How a baseline takes one station, whether that was asked for or inferred."""

    station: str
    kind: str
    drives: bool  # it explains the others, and is not judged by them
    deadband: float  # in its units
    computed: bool = False  # it is worked out rather than read, as the sun's position is
