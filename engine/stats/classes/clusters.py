"""k-means and Ward's clusters, from scikit-learn and SciPy."""

import numpy as np
from scipy.cluster import hierarchy
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances, silhouette_score

from engine.stats.arrays import Floats, Ints
from engine.stats.classes.scatter import Classes

_TRIED = 8
_JUDGED_ROWS = 1_500


def centers(x: Floats, method: str, count: int | None) -> Floats:
    """(count, p); without a count, of the clustering with the best silhouette."""
    counts = [count] if count else range(2, min(_TRIED, len(np.unique(x, axis=0))) + 1)
    if method == "ward":
        tree = hierarchy.linkage(x, "ward")
        tried = [hierarchy.fcluster(tree, k, "maxclust") - 1 for k in counts]
    else:
        tried = [KMeans(k, n_init=4, random_state=0).fit_predict(x) for k in counts]
    step = -(-len(x) // _JUDGED_ROWS)
    apart = pairwise_distances(x[::step])

    def merit(y: Ints) -> float:
        judgeable = not count and 1 < len(np.unique(y[::step])) < len(apart)
        return silhouette_score(apart, y[::step], metric="precomputed") if judgeable else -1.0

    return Classes.of(x, max(tried, key=merit)).centers


def nearest(x: Floats, centers: Floats) -> Ints:
    return (x @ centers.T - np.vecdot(centers, centers) / 2).argmax(axis=1)
