"""The stored form of a model, and of the tails that held-out limits rest on."""

from typing import Annotated, Literal

import msgspec
import numpy as np

from engine.stats.arrays import Floats
from engine.stored.records import (
    Positive,
    Record,
    Size,
    require,
    require_array,
    require_covariance,
)

Alpha = Annotated[float, msgspec.Meta(ge=1e-12, le=0.5)]
_Fraction = Annotated[float, msgspec.Meta(ge=0, lt=1)]


class TailRecord(Record, frozen=True):
    shares: Floats
    quantiles: Floats
    scale: Size
    shape: _Fraction
    gamma: tuple[Positive, Positive] | None

    def __post_init__(self) -> None:
        for values in (self.shares, self.quantiles):
            require_array(values, max(1, self.shares.size), positive=True)
        require(self.shares.max() <= 1, "a share is above 1")


class TailsRecord(Record, frozen=True):
    new: TailRecord
    own: TailRecord
    doubt: Size


class TermsRecord(Record, frozen=True):
    dof: Annotated[float, msgspec.Meta(ge=1, le=1e6)]
    inflation: Positive
    own_row: bool
    coupling: _Fraction
    typical: Positive


class CalibrationRecord(Record, frozen=True):
    t2: TailsRecord
    terms: TermsRecord


class RelationsRecord(Record, frozen=True):
    stations: tuple[str, ...]
    levels: Floats
    slopes: Floats
    tolerance: Floats


class ModelRecord(Record, frozen=True):
    stations: tuple[str, ...]
    center: Floats
    covariance: Floats
    estimator: Literal["sample", "successive", "pooled", "known", "held out"]
    rows: Annotated[float, msgspec.Meta(gt=1, le=1e15)] | None
    dof: Annotated[float, msgspec.Meta(ge=1, le=1e15)] | None
    simulated: Floats | None
    calibration: CalibrationRecord | None
    relations: RelationsRecord

    def __post_init__(self) -> None:
        relations = self.relations
        p, q = len(self.stations), len(relations.stations)
        require(p and len({*self.stations, *relations.stations}) == p + q, "a station is repeated")
        require_array(self.center, p)
        require_covariance(self.covariance, p)
        known = self.estimator == "known"
        require(known == (self.rows is None) == (self.dof is None), "the count of rows is wrong")
        require((self.estimator == "held out") == bool(self.calibration), "the limits are wrong")
        require(self.calibration or (self.dof or np.inf) >= p, "there are too few rows")
        if self.simulated is not None:
            require_array(self.simulated, 2, p, positive=True)
        require_array(relations.levels, q)
        require_array(relations.slopes, *((q, p) if q else (0,)))
        require_array(relations.tolerance, q, positive=True)
