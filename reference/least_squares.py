"""Empirical risk, and linear regression with no penalty, a ridge penalty and a lasso penalty."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from .inputs import Floats, NotConverged, as_array, as_count, as_examples, as_non_negative

__all__ = [
    "effective_degrees_of_freedom",
    "fit_lasso",
    "fit_least_squares",
    "fit_ridge",
    "lasso_objective",
    "polynomial_basis",
    "ridge_objective",
    "soft_threshold",
    "squared_error",
    "squared_error_gradient",
    "squared_risk",
    "standardise",
    "zero_one_risk",
]

_LASSO_SWEEPS = 10_000
_LASSO_ACCURACY = 1e-11


def squared_risk(y: ArrayLike, predictions: ArrayLike) -> float:
    """(1/n) sum_i (y_i - prediction_i)^2"""
    y = as_array(y, "y", None)
    return float(np.mean((y - as_array(predictions, "predictions", len(y))) ** 2))


def zero_one_risk(y: ArrayLike, predictions: ArrayLike) -> float:
    """(1/n) sum_i [y_i != prediction_i]"""
    y = as_array(y, "y", None)
    return float(np.mean(y != as_array(predictions, "predictions", len(y))))


def standardise(X: ArrayLike, queries: ArrayLike) -> Floats:
    """(queries - mean) / deviation, with each column's mean and deviation (divisor n) in `X`.

    A column that is constant in `X` is only centred.
    """
    X = as_array(X, "X", None, None)
    queries = as_array(queries, "queries", None, X.shape[1])
    # A constant column's computed deviation can be rounding error and not 0.
    deviation = np.where(np.ptp(X, axis=0) == 0, 1, X.std(axis=0))
    return np.asarray((queries - X.mean(axis=0)) / deviation)


def polynomial_basis(x: ArrayLike, degree: int) -> Floats:
    """The columns x, x^2, ..., x^degree. The offset b stands for x^0."""
    return as_array(x, "x", None)[:, None] ** np.arange(1, as_count(degree, "degree", 1) + 1)


def squared_error(X: Floats, y: Floats, w: Floats, b: float) -> float:
    """sum_i (y_i - w . x_i - b)^2"""
    return float(np.sum((y - X @ w - b) ** 2))


def ridge_objective(X: Floats, y: Floats, lam: float, w: Floats, b: float) -> float:
    """sum_i (y_i - w . x_i - b)^2 + lam |w|^2"""
    return squared_error(X, y, w, b) + lam * float(w @ w)


def lasso_objective(X: Floats, y: Floats, lam: float, w: Floats, b: float) -> float:
    """sum_i (y_i - w . x_i - b)^2 + lam |w|_1"""
    return squared_error(X, y, w, b) + lam * float(np.abs(w).sum())


def squared_error_gradient(
    X: ArrayLike, y: ArrayLike, w: ArrayLike, b: float
) -> tuple[Floats, float]:
    """(-2 X'r, -2 sum_i r_i), with the residual r = y - Xw - b"""
    X, y = as_examples(X, y)
    residual = y - X @ as_array(w, "w", X.shape[1]) - as_array(b, "b")
    return -2 * X.T @ residual, float(-2 * residual.sum())


def fit_least_squares(X: ArrayLike, y: ArrayLike) -> tuple[Floats, float]:
    """The (w, b) that minimises `squared_error`. Of several, the one with the shortest w."""
    return fit_ridge(X, y, 0)


def fit_ridge(X: ArrayLike, y: ArrayLike, lam: float) -> tuple[Floats, float]:
    """The (w, b) that minimises `ridge_objective`.

    With the centred X = U diag(s) V': w = V diag(s / (s^2 + lam)) U'y and b = mean(y - Xw).
    """
    X, y = as_examples(X, y)
    lam = as_non_negative(lam, "lam")
    U, s, Vt = _centred_svd(X)
    w = Vt.T @ (s / (s**2 + lam) * (U.T @ (y - y.mean())))
    return w, float(np.mean(y - X @ w))


def effective_degrees_of_freedom(X: ArrayLike, lam: float) -> float:
    """sum_j s_j^2 / (s_j^2 + lam), over the singular values of the centred X. b is not counted."""
    _, s, _ = _centred_svd(as_array(X, "X", None, None))
    return float(np.sum(s**2 / (s**2 + as_non_negative(lam, "lam"))))


def _centred_svd(X: Floats) -> tuple[Floats, Floats, Floats]:
    """Without the directions whose singular value is only rounding error."""
    U, s, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    kept = s > np.finfo(float).eps * max(X.shape) * max(s[0], np.abs(X).max())
    return U[:, kept], s[kept], Vt[kept]


def soft_threshold(z: ArrayLike, t: float) -> Floats:
    """sign(z) max(|z| - t, 0), for a number or each entry of an array"""
    z = as_array(z, "z", *np.shape(z))
    return np.sign(z) * np.maximum(np.abs(z) - as_non_negative(t, "t"), 0)


def fit_lasso(X: ArrayLike, y: ArrayLike, lam: float) -> tuple[Floats, float]:
    """The (w, b) that minimises `lasso_objective`.

    On centred data, with G = X'X and c = X'y, w is optimal when c - Gw is (lam / 2) sign(w) on
    its support and at most lam / 2 in size elsewhere. Coordinate descent finds the support, and
    a linear solve on the support makes the answer exact.
    """
    X, y = as_examples(X, y)
    if as_non_negative(lam, "lam") == 0:
        return fit_least_squares(X, y)
    centred = X - X.mean(axis=0)
    G, c, t = centred.T @ centred, centred.T @ (y - y.mean()), lam / 2
    w = np.zeros(len(c))
    for _ in range(_LASSO_SWEEPS):
        for j in np.flatnonzero(G.diagonal()):
            pull = c[j] - G[j] @ w + G[j, j] * w[j]
            w[j] = (pull - min(max(pull, -t), t)) / G[j, j]
        w = _descend_on_support(G, c, t, w)
        slack = c - G @ w
        violation = np.where(w == 0, np.abs(slack) - t, np.abs(slack - t * np.sign(w)))
        if violation.max() <= _LASSO_ACCURACY * np.max(np.abs(c) + np.abs(G) @ np.abs(w)):
            return w, float(np.mean(y - X @ w))
    raise NotConverged(f"the lasso did not converge in {_LASSO_SWEEPS} sweeps")


def _descend_on_support(G: Floats, c: Floats, t: float, w: Floats) -> Floats:
    """Take Newton steps with the signs of w held, dropping each weight that reaches 0."""
    w = w.copy()
    while (support := np.flatnonzero(w)).size:
        block, current = G[np.ix_(support, support)], w[support]
        # The nudge keeps the step defined, and downhill, where columns are dependent.
        nudged = block + 1e-13 * np.diag(block.diagonal())
        step = np.linalg.solve(nudged, c[support] - t * np.sign(current) - block @ current)
        crossing = np.flatnonzero(current * (current + step) < 0)
        if not crossing.size:
            w[support] += step
            break
        shares = -current[crossing] / step[crossing]
        w[support] += shares.min() * step
        w[support[crossing[shares.argmin()]]] = 0
    return w
