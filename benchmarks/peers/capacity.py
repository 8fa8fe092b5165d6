"""The nearest-mean classifier beside scikit-learn's, which has no peer for the counts or bounds."""

import numpy as np
from sklearn.neighbors import NearestCentroid

import reference


def pairs(n):
    rng = np.random.default_rng(n)
    y = np.arange(n) % 3
    X, queries = rng.normal(size=(2, n, 20)) + y[:, None]
    yield (
        "nearest_mean_classify",
        lambda: reference.nearest_mean_classify(X, y, queries),
        lambda: NearestCentroid().fit(X, y).predict(queries),
    )
