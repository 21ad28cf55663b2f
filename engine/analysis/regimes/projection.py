"""Rows of several classes as seen along a few axes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.stats.arrays import Floats, Ints
from engine.stats.components import pca


@dataclass(frozen=True, eq=False)
class Projection:
    scores: pl.DataFrame  # row, class, and a column per axis
    correlations: pl.DataFrame  # station, and its correlation with each axis

    @classmethod
    def of(
        cls,
        x: Floats,
        scores: Floats,
        rows: Ints,
        labels: pl.Series,
        stations: list[str],
        stem: str,
    ) -> Projection:
        names = [f"{stem}{i + 1}" for i in range(scores.shape[1])]
        a, b = ((v - v.mean(axis=0)) / np.maximum(v.std(axis=0), 1e-300) for v in (x, scores))
        return cls(
            pl.DataFrame({"row": rows, "class": labels, **dict(zip(names, scores.T, strict=True))}),
            pl.DataFrame({"station": stations, **dict(zip(names, b.T @ a / len(a), strict=True))}),
        )

    @classmethod
    def principal(cls, x: Floats, rows: Ints, labels: pl.Series, stations: list[str]) -> Projection:
        """The first two components of the standardised stations, which know nothing of classes."""
        z = (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-300)
        scores = pca.axes_of(z[:: -(-len(z) // 20_000)]).split(z, 2)[0]
        return cls.of(x, scores, rows, labels, stations, "PC")

    @property
    def axes(self) -> list[str]:
        return self.scores.columns[2:]

    @property
    def centers(self) -> pl.DataFrame:
        by_class = self.scores.group_by("class", maintain_order=True)
        return by_class.agg(pl.len().alias("rows"), pl.col(self.axes).mean())

    def ellipse(self, name: str, across: str, up: str, level: float = 0.95) -> Floats:
        """(2, 61) the outline that holds `level` of a Gaussian class."""
        points = self.scores.filter(pl.col("class") == name)[across, up].to_numpy()
        if len(points) < 3:
            return np.empty((2, 0))
        return pca.axes_of(points).outline(-2 * np.log1p(-level))
