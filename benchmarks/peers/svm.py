"""The reference's perceptron and SVMs, beside scikit-learn's perceptron and libsvm.

The quadratic programs are solved to a duality gap of 1e-9 by a general method, so they are not
held to a ratio. Their target is that the dual at n = 2,000 takes seconds.
"""

from functools import partial

import numpy as np
from sklearn.linear_model import Perceptron
from sklearn.svm import SVC

import reference


def pairs(n):
    rng = np.random.default_rng(n)
    y = rng.choice([-1.0, 1.0], n, p=[0.7, 0.3])
    X = rng.normal(size=(n, 20)) + 0.3 * y[:, None]
    apart = X + 0.8 * y[:, None]
    yield (
        "fit_perceptron",
        lambda: reference.fit_perceptron(X, y, 5),
        lambda: Perceptron(shuffle=False, tol=None, max_iter=5).fit(X, y),
    )
    yield (
        "fit_hard_margin_primal",
        lambda: reference.fit_hard_margin_primal(apart, y),
        lambda: SVC(kernel="linear", C=1e6, tol=1e-8).fit(apart, y),
    )
    yield (
        "fit_svm_primal",
        lambda: reference.fit_svm_primal(X, y, 1),
        lambda: SVC(kernel="linear", tol=1e-8).fit(X, y),
    )
    for name, K in [("linear", X @ X.T), ("RBF", reference.rbf_kernel(X, X, 4))]:
        yield (
            f"fit_svm_dual, {name}",
            partial(reference.fit_svm_dual, K, y, 1),
            partial(SVC(kernel="precomputed", tol=1e-8).fit, K, y),
        )
