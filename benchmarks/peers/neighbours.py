"""The reference's nearest neighbours, each beside the scikit-learn call that does the same job."""

import numpy as np
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors

import reference


def pairs(n):
    rng = np.random.default_rng(n)
    X, queries = rng.normal(size=(2, n, 20))
    y, labels = rng.normal(size=n), rng.integers(0, 3, n)
    yield (
        "euclidean_distances",
        lambda: reference.euclidean_distances(queries, X),
        lambda: pairwise_distances(queries, X),
    )
    yield (
        "nearest_neighbours",
        lambda: reference.nearest_neighbours(X, queries, 7),
        lambda: NearestNeighbors(n_neighbors=7).fit(X).kneighbors(queries),
    )
    yield (
        "knn_regress",
        lambda: reference.knn_regress(X, y, queries, 7),
        lambda: KNeighborsRegressor(7).fit(X, y).predict(queries),
    )
    yield (
        "knn_classify",
        lambda: reference.knn_classify(X, labels, queries, 7),
        lambda: KNeighborsClassifier(7).fit(X, labels).predict(queries),
    )
    # With no queries, scikit-learn predicts each training example from the others.
    yield (
        "leave_one_out_risks",
        lambda: reference.leave_one_out_risks(X, labels, [7]),
        lambda: np.mean(KNeighborsClassifier(7).fit(X, labels).predict(None) != labels),
    )
