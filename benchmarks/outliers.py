"""How far outliers turn the first principal component: python -m benchmarks.outliers [FIGURE]"""

import sys

import numpy as np

import engine
from benchmarks import report, simulated

SHARES = (0.0, 0.01, 0.02, 0.05, 0.09, 0.15, 0.2, 0.3, 0.4, 0.45)
ESTIMATES = {
    "Classical": lambda x: np.cov(x.T),
    "Weighted": lambda x: engine.robust_covariance(x, "chebyshev", refine=False).covariance,
    "Refined": lambda x: engine.robust_covariance(x, "chebyshev").covariance,
    "MCD, support 0.5": lambda x: engine.robust_covariance(x, "mcd", 0.5).covariance,
}


def degrees(estimate, share, runs=20):
    """The median angle between its first component and that of the sample without outliers."""
    rng, angles = np.random.default_rng(2013), []
    for _ in range(runs):
        clean, x = simulated.chain(rng, share)
        a, b = (np.linalg.eigh(c)[1][:, -1] for c in (np.cov(clean.T), ESTIMATES[estimate](x)))
        angles.append(np.degrees(np.arccos(min(1.0, abs(a @ b)))))
    return np.median(angles)


def draw(angles, path):
    import matplotlib.pyplot as plt

    _, axes = plt.subplots(figsize=(7, 3.4), layout="constrained")
    for (name, values), colour in zip(
        angles.items(), ("#8b95a1", "#e69f00", "#2b83c6", "#009e73"), strict=True
    ):
        axes.plot(100 * np.array(SHARES), values, "o-", label=name, color=colour, markersize=4)
    axes.set_yscale("symlog", linthresh=3)
    axes.set_yticks([0, 1, 2, 3, 10, 30, 90], ["0°", "1°", "2°", "3°", "10°", "30°", "90°"])
    axes.set(xlabel="Outliers, % of rows", ylabel="Turn of the first component", ylim=(-0.1, 120))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    plt.savefig(path, dpi=130)


if __name__ == "__main__":
    found = {name: [degrees(name, share) for share in SHARES] for name in ESTIMATES}
    report.table(
        ["Outliers", *(f"{s:.0%}" for s in SHARES)],
        ([name, *np.round(v, 1)] for name, v in found.items()),
    )
    if sys.argv[1:]:
        draw(found, sys.argv[1])
