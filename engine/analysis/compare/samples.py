"""Groups of rows as the independent samples that tests assume."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine import words
from engine.analysis.groups import By, groups_of
from engine.errors import FitError
from engine.reading import Data
from engine.stats.arrays import Floats, Ints
from engine.stats.gaussian.covariance import covariance_of, independent_columns
from engine.stats.inference import batch_means
from engine.stats.inference.hotelling import Mean

_MOST_STATIONS = 1_000


@dataclass(frozen=True, eq=False)
class Samples:
    stations: list[str]
    names: list[str]
    x: Floats  # without gaps, in time order
    y: Ints
    units: dict[str, str]
    notes: list[str]
    independent: bool  # whether the user vouches for that

    @classmethod
    def of(
        cls,
        data: Data | Mapping[str, Data],
        by: By,
        stations: Sequence[str] | None,
        independent: bool,
        least: int = 2,
    ) -> Samples:
        """With `least` 1, plain data without `by` is one group."""
        alone = least == 1 and by is None and not isinstance(data, Mapping)
        groups = groups_of({"the data": data} if alone else data, by, stations, least=least)
        if len(groups.stations) > _MOST_STATIONS:
            raise FitError(f"A test takes up to {_MOST_STATIONS:,} stations; choose fewer.")
        notes, whole = list(groups.notes), ~np.isnan(groups.x.sum(axis=1))
        if (np.bincount(groups.y, whole) < groups.sizes / 2).any():
            notes.append("Most rows have gaps; those were estimated, so p-values are approximate.")
        elif not whole.all():
            notes.append(f"Left out {words.count(int((~whole).sum()), 'row')} with gaps.")
            groups = groups.only(whole)
        x, units = groups.filled(), groups.layout.units
        return cls(groups.stations, groups.names, x, groups.y, units, notes, independent)

    def means(
        self, matrix: Floats | None = None, *, pooled: bool = False, contrasts: bool = True
    ) -> tuple[list[Mean], list[str]]:
        """Each group's mean of the stations, or of `matrix` times them, and the notes.

        With `contrasts`, their covariances need only be right for differences between groups.
        """
        x, k = self.x if matrix is None else self.x @ matrix.T, len(self.names)
        parts, p, worth = [x[self.y == i] for i in range(k)] if k > 1 else [x], x.shape[1], 1.0
        self._check_size([len(part) - 1.0 for part in parts], p, pooled, "")
        phi, wanted = (
            np.zeros(p) if self.independent else batch_means.persistence(parts),
            3 * p + 10,
        )
        notes = list(self.notes)
        if contrasts and phi.any() and (paired := batch_means.side_by_side(x, self.y, wanted)):
            parts, phi, worth = paired, batch_means.persistence(paired[:-1]), 1 - 1 / k
            notes.append(
                "Rows resemble their neighbours and the groups take turns, so they are compared "
                f"within {len(parts[0]):,} stretches of time."
            )
        wanted = int(wanted / (k * worth if pooled else worth)) + 2
        length = batch_means.batch_length(phi, list(map(len, parts)), wanted)
        rows = [batch_means.independent_rows(part, phi, length) for part in parts]
        carry = batch_means.carry_over(float(phi.mean()), length) ** 2
        dofs = [(len(r) - 1) * worth * (1 - carry) / (1 + carry) for r in rows]
        self._check_size(
            dofs, p, pooled, " Its rows resemble their neighbours, and count as fewer."
        )
        means = [
            Mean(r.mean(axis=0), covariance_of(r) / len(r), len(r), dof)
            for r, dof in zip(rows, dofs, strict=True)
        ]
        names = self.stations if matrix is None else [f"combination {i + 1}" for i in range(p)]
        check_rank(np.sum([mean.covariance for mean in means], axis=0), names)
        return means, [*notes, allowance(length)] if phi.any() and worth == 1 else notes

    def _check_size(self, dofs: list[float], p: int, pooled: bool, why: str) -> None:
        fewest = int(np.argmin(dofs))
        if dofs[fewest] <= 0 or (sum(dofs) if pooled else dofs[fewest]) < p:
            who = words.quoted(self.names[fewest]) if len(dofs) > 1 else "The data"
            raise FitError(
                f"{who} has too few rows ({np.bincount(self.y)[fewest]:,}) for a test on "
                f"{words.count(p, 'station')}.{why} Give more rows, or choose fewer stations."
            )


def allowance(length: int) -> str:
    how = f"uses means of {length:,} rows" if length > 1 else "counts them as fewer"
    return (
        "Rows resemble their neighbours, which would make textbook p-values far too small, so the "
        f"test {how}."
    )


def check_rank(covariance: Floats, names: list[str]) -> None:
    varies = np.diag(covariance) > 0
    free = varies & independent_columns(covariance + np.diag(1.0 * ~varies))
    if not free.all():
        tied = words.names(name for name, ok in zip(names, free, strict=True) if not ok)
        raise FitError(
            f"These are constant within the groups, or follow exactly from other stations: {tied}. "
            "Leave them out."
        )


def check_alpha(alpha: float) -> None:
    if not isinstance(alpha, float) or not 1e-6 <= alpha <= 0.5:
        raise FitError(f"Alpha is a chance from 1e-06 to 0.5, such as 0.05, not {alpha!r}.")
