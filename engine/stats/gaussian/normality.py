"""How far rows are from the independent Gaussian ones that exact limits assume."""

import numpy as np

from engine.stats.arrays import Floats


def kurtosis_z(t2: Floats, p: int) -> float:
    """Mardia's (1970) statistic, with its exact mean and variance, from the rows' own T²."""
    n = len(t2)
    observed = np.mean((t2 * n / (n - 1)) ** 2)
    spread = 8 * p * (p + 2) * (n - 3) * (n - p - 1) * (n - p + 1)
    variance = spread / ((n + 1) ** 2 * (n + 3) * (n + 5))
    return float((observed - p * (p + 2) * (n - 1) / (n + 1)) / np.sqrt(max(variance, 1e-12)))
