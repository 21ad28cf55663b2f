"""The classifier file. It has K classes, and a model of p of its stations."""

from typing import Annotated, Literal

import msgspec

from engine.reading.layout_record import LayoutRecord
from engine.stats.arrays import Floats
from engine.stored.formats import Format
from engine.stored.records import (
    Count,
    Positive,
    Record,
    Share,
    require,
    require_array,
    require_covariance,
)


class GaussiansRecord(Record, frozen=True):
    centers: Floats
    covariances: Floats

    def validate(self, k: int, p: int) -> None:
        require_array(self.centers, k, p)
        require(self.covariances.shape[:1] in ((1,), (k,)), "a class has no covariance")
        for covariance in self.covariances:
            require_covariance(covariance, p)


class LaggedRecord(Record, frozen=True):
    slopes: Floats
    errors: GaussiansRecord

    def validate(self, k: int, p: int) -> None:
        require_array(self.slopes, k, max(1, self.slopes.size // (k * p * p)) * p, p)
        self.errors.validate(k, p)


class LogisticRecord(Record, frozen=True):
    weights: Floats
    penalised: bool

    def validate(self, k: int, p: int) -> None:
        require_array(self.weights, 1 + p, k)


class TreeRecord(Record, frozen=True):
    station: Annotated[list[int], msgspec.Meta(min_length=1)]
    threshold: Floats
    left: list[int]
    right: list[int]
    counts: Floats

    def validate(self, k: int, p: int) -> None:
        nodes = len(self.station)
        require_array(self.threshold, nodes)
        require_array(self.counts + 1, nodes, k, positive=True)
        for node, (station, *children) in enumerate(
            zip(self.station, self.left, self.right, strict=True)
        ):
            is_leaf = station == -2 and children == [-1, -1]
            is_split = 0 <= station < p and all(node < child < nodes for child in children)
            require(is_leaf or is_split, "a branch of the tree leads nowhere")


class NeighboursRecord(Record, frozen=True):
    rows: Floats
    classes: list[int]

    def validate(self, k: int, p: int) -> None:
        require_array(self.rows, len(self.classes), p)
        require(set(self.classes) == set(range(k)), "a class has no neighbours")


class RecogniserRecord(Record, frozen=True):
    method: Literal["lda", "qda", "smoothed", "logistic", "tree", "knn"]
    columns: Annotated[list[Count], msgspec.Meta(min_length=1)]
    center: Floats
    scale: Floats
    level: GaussiansRecord
    rule: GaussiansRecord | None
    lagged: LaggedRecord | None
    logistic: LogisticRecord | None
    tree: TreeRecord | None
    neighbours: NeighboursRecord | None
    shares: Floats | None
    weight: Share
    temper: Positive

    def validate(self, k: int) -> None:
        p, learners = len(self.columns), (self.logistic, self.tree, self.neighbours)
        require_array(self.center, p)
        require_array(self.level.covariances, k, p, p)
        require_array(self.scale, p, positive=True)
        for part in (self.level, self.rule, self.lagged, *learners):
            if part:
                part.validate(k, p)
        needed = {"lda": self.rule, "qda": self.rule, "smoothed": self.level}
        needed |= dict(zip(("logistic", "tree", "knn"), learners, strict=True))  # type: ignore[arg-type]
        require(needed[self.method], "the numbers of its method are missing")
        require(any(learners) == (self.shares is not None), "the shares of its classes are wrong")
        if self.shares is not None:
            require_array(self.shares, k, positive=True)


class DecisionRecord(Record, frozen=True):
    priors: Floats
    costs: Floats


class ClassifierRecord(Record, frozen=True):
    classes: list[str]
    stations: list[str]
    model: RecogniserRecord
    decision: DecisionRecord
    usual_misfits: Floats
    inertia: Floats
    gap: Count | None
    layout: LayoutRecord
    notes: list[str]

    def __post_init__(self) -> None:
        k, columns = len(self.classes), self.model.columns
        for names in (self.classes, self.stations):
            require(len(set(names)) == len(names), "a name is repeated")
        require(columns == sorted(set(columns)), "the model's stations are out of order")
        require(k > 1 and columns[-1] < len(self.stations), "a class or a station is missing")
        self.model.validate(k)
        require_array(self.decision.priors, k)
        require_array(self.decision.costs, k, k)
        require_array(self.usual_misfits, k, 4)
        require_array(self.inertia, len(self.stations))


FORMAT = Format("classifier", ClassifierRecord)
