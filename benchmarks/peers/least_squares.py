"""The reference's regressions, each beside the scikit-learn call that does the same job."""

import numpy as np
from sklearn.linear_model import Lasso, LinearRegression, Ridge

import reference


def pairs(n):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, 20)) + 0.7 * rng.normal(size=(n, 1))
    y = X[:, :5] @ rng.normal(size=5) + rng.normal(size=n)
    lam = 0.1 * n
    yield (
        "fit_least_squares",
        lambda: reference.fit_least_squares(X, y),
        lambda: LinearRegression().fit(X, y),
    )
    yield "fit_ridge", lambda: reference.fit_ridge(X, y, lam), lambda: Ridge(lam).fit(X, y)
    yield (
        "fit_lasso",
        lambda: reference.fit_lasso(X, y, lam),
        lambda: Lasso(lam / (2 * n), tol=1e-8).fit(X, y),
    )
