"""Rows unlike every class.

A row is measured against its class in three ways, each as the log of a T² per station: its
readings; its forecast errors; and the moving average of those, which shows a lasting offset that a
wide class would hide. Limits rest on what held-out rows of each class gave.
"""

from dataclasses import dataclass

import numpy as np

from engine.analysis.classify.model import FLOOR, Recogniser
from engine.stats import special
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.series.smoothing import smooth_from_zero

_USUAL = 0.9  # the quantile of held-out rows that limits start from
_ROW_MARGIN, _MARGINS = 0.3, np.array([0.5, 0.05, 0.2])
_WEIGHT, _OFFSET_WEIGHT = 0.1, 0.05
_SIZES = (0.5, 3.0)  # a fault may come again at this many times its size, and be the same
_SETTLING = 5  # rows after a start that are judged one by one


@dataclass(frozen=True, eq=False)
class Misfits:
    """Of rows, each against one class."""

    row: Floats  # (n,) of its readings, unsmoothed
    errors: Floats  # (n,)
    offset: Floats  # (n,)

    @classmethod
    def of(cls, model: Recogniser, z: Floats, age: Ints, y: Ints, *, scalable: bool) -> Misfits:
        """With `scalable`, the model's zero is normal operation and each class a fault."""
        row, errors, offset = np.zeros((3, len(z)))
        white = np.zeros(z.shape) if model.weight < 1 else None
        for rows, part, before in model.chunks(z, age):
            for k in np.unique(y[rows]).tolist():
                own = np.flatnonzero(y[rows] == k)
                at, center, lagged = rows.start + own, model.level.centers[k], model.lagged
                d, fault = part[before[own, 0]] - center, center * scalable
                found = _resized(*(model.level.whitened(v, k)[0] for v in (d, fault[None])))
                row[at] = _log_size(found, d)
                if lagged:
                    d = lagged.residuals(part, before[own], model.level, k)
                    fault = fault - np.tile(fault, lagged.lags) @ lagged.slopes[k]
                    found = _resized(*(lagged.errors.whitened(v, k)[0] for v in (d, fault[None])))
                errors[at] = _log_size(found, d)
                if white is not None:
                    white[at] = found / np.exp(np.maximum(errors[at], 0) / 2)[:, None]
        if white is not None:
            moving = smooth_from_zero(white, _OFFSET_WEIGHT, age)
            offset = _log_size(moving, moving) + np.log(2 / _OFFSET_WEIGHT - 1)
        return cls(row, errors, offset)

    def tamed(self) -> Floats:
        return np.clip(np.column_stack([self.row, self.errors]), -1, 3)

    def lasting(self, age: Ints) -> Floats:
        """(n, 4) the readings' misfit; that and the errors' as moving averages; the offset."""
        seen = 1 - (1 - _WEIGHT) ** (age[:, None] + 1)
        return np.column_stack(
            [self.row, smooth_from_zero(self.tamed(), _WEIGHT, age) / seen, self.offset]
        )


def usual_misfits(held_out: Floats, y: Ints) -> Floats:
    """(K, 4) from the `lasting` misfits of held-out rows against their own classes."""
    return np.array([np.quantile(held_out[y == k], _USUAL, axis=0) for k in range(y.max() + 1)])


def unlike_all(
    model: Recogniser,
    usual: Floats,
    z: Floats,
    age: Ints,
    evidence: Floats,
    y: Ints,
    *,
    scalable: bool,
) -> Mask:
    """`y` are the likeliest classes, and `evidence` that of each row alone."""
    p, each = z.shape[1], np.arange(len(z))
    often, rare = np.log(2 * special.gammainccinv(p / 2, [1 - _USUAL, 1e-3]) / p)
    limits = np.maximum(usual[:, 0], often) + rare - often + _ROW_MARGIN
    # While the smoothed choice lags behind a change of class, the row's own best stands in.
    y = np.where(evidence[each, y] > -FLOOR, y, evidence.argmax(axis=1))
    found = Misfits.of(model, z, age, y, scalable=scalable)
    unlike = (found.row > limits[y]) & ((age < _SETTLING) | (model.weight == 1))
    for k in range(len(limits)):
        if (at := np.flatnonzero(unlike)).size:  # each such row alone, against class k
            other = Misfits.of(
                model, z[at], np.zeros_like(at), np.full_like(at, k), scalable=scalable
            )
            unlike[at] = other.row > limits[k]
    if model.weight == 1:
        return unlike
    excess = smooth_from_zero(found.tamed() - usual[y, 1:3], _WEIGHT, age)
    excess = np.column_stack([excess, found.offset - np.maximum(usual[y, 3], often)])
    return unlike | (np.count_nonzero(excess > _MARGINS + rare - often, axis=1) > 0)


def _resized(white: Floats, fault: Floats) -> Floats:
    """What is left of whitened deviations once the size of the `fault` (1, p) may differ."""
    more = white @ fault.T / max(float(np.vdot(fault, fault)), 1e-12)
    return white - np.clip(more, _SIZES[0] - 1, _SIZES[1] - 1) * fault


def _log_size(white: Floats, d: Floats) -> Floats:
    present = np.maximum(np.count_nonzero(~np.isnan(d), axis=1), 1)
    return np.log(np.vecdot(white, white) / present + 1e-9)
