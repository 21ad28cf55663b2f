"""Logistic regression, a tree and nearest neighbours: fitted by scikit-learn, kept as arrays."""

import warnings
from dataclasses import dataclass

import numpy as np
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.neighbors import KNeighborsClassifier
lazy from sklearn.tree import DecisionTreeClassifier

from engine.stats.arrays import Floats, Ints
from engine.stats.products import one_thread

_PLAIN_TERMS = 100  # coefficients, up to which an unpenalised fit is tried
_MOST_NEIGHBOURS = 15


@dataclass(frozen=True, eq=False)
class Logistic:
    weights: Floats  # (1 + p, K), the intercepts first, relative to the first class
    penalised: bool

    @classmethod
    def of(cls, z: Floats, y: Ints) -> Logistic:
        """The maximum-likelihood fit where it exists; under separation, one with a ridge."""

        def weights(**options: object) -> Floats:
            model = LogisticRegression(**options)  # which loads scipy's BLAS, before it is limited
            with warnings.catch_warnings(action="ignore"), one_thread():
                model.fit(z / spread, y)
            found = np.vstack([model.intercept_, model.coef_.T / spread[:, None]])
            return (
                np.hstack([np.zeros_like(found), found])
                if found.shape[1] == 1
                else found - found[:, :1]
            )

        spread, terms = np.maximum(z.std(axis=0), 1e-9), z.shape[1] * y.max()
        if terms <= min(_PLAIN_TERMS, len(z) / 5):
            rough, fine = (
                weights(C=np.inf, solver="newton-cholesky", tol=t) for t in (1e-7, 1e-11)
            )
            if np.allclose(rough, fine, rtol=0.01, atol=0.01):  # else they grow without end
                return cls(fine, False)
        return cls(weights(max_iter=150), True)

    def log_odds(self, z: Floats) -> Floats:
        return self.weights[0] + z @ self.weights[1:]


@dataclass(frozen=True, eq=False)
class Tree:
    """Node 0 is the root. A row goes left if its station is at most the threshold."""

    station: list[int]  # negative in a leaf
    threshold: Floats
    left: list[int]
    right: list[int]
    counts: Floats  # (nodes, K)

    @classmethod
    def of(cls, z: Floats, y: Ints) -> Tree:
        leaves = max(12, 3 * (int(y.max()) + 1))
        model = DecisionTreeClassifier(
            criterion="entropy",
            max_leaf_nodes=leaves,
            ccp_alpha=min(6 / len(z), 0.1),
            random_state=0,
        )
        nodes = model.fit(np.clip(z, -1e30, 1e30), y).tree_
        return cls(
            nodes.feature.tolist(),
            nodes.threshold.copy(),
            nodes.children_left.tolist(),
            nodes.children_right.tolist(),
            np.round(nodes.value[:, 0] * nodes.n_node_samples[:, None]),
        )

    def log_odds(self, z: Floats) -> Floats:
        station, children = np.array(self.station), np.array([self.left, self.right])
        node = np.zeros(len(z), np.int64)
        for _ in self.station:
            if not (at := np.flatnonzero(station[node] >= 0)).size:
                break
            higher = z[at, station[node[at]]] > self.threshold[node[at]]
            node[at] = children[higher.astype(int), node[at]]
        return np.log(self.counts + 1 / self.counts.shape[1])[node]


@dataclass(frozen=True, eq=False)
class Neighbours:
    rows: Floats
    classes: list[int]

    @property
    def k(self) -> int:
        return min(
            _MOST_NEIGHBOURS, int(np.sqrt(len(self.rows))), int(np.bincount(self.classes).min())
        )

    def log_odds(self, z: Floats) -> Floats:
        model = KNeighborsClassifier(self.k).fit(self.rows, self.classes)
        return np.log(model.predict_proba(z) + 0.1 / self.k)
