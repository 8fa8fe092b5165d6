"""The reference's logistic fits, each beside the scikit-learn call that does the same job."""

import numpy as np
from sklearn.linear_model import LogisticRegression

import reference


def pairs(n):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, 20)) + 0.7 * rng.normal(size=(n, 1))
    scores = X[:, :5] @ rng.normal(size=(5, 4)) + rng.gumbel(size=(n, 4))
    two, four = scores[:, :2].argmax(axis=1), scores.argmax(axis=1)
    lam = 2.0
    # scikit-learn keeps its default tolerance, which is far looser than the reference's.
    peer = LogisticRegression(C=1 / (2 * lam))
    yield "fit_logistic", lambda: reference.fit_logistic(X, two, lam), lambda: peer.fit(X, two)
    yield (
        "fit_multinomial",
        lambda: reference.fit_multinomial(X, four, lam),
        lambda: peer.fit(X, four),
    )
