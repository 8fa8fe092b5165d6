"""Logistic regression, for the labels 0 and 1 and for K classes.

With K classes the scores are `X @ W + b`, with one column of W (p, K) and one offset for each.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, optimize

from .inputs import Floats, Integers, NotConverged, as_array, as_non_negative, as_vector

__all__ = [
    "fit_logistic",
    "fit_multinomial",
    "logistic_gradient",
    "logistic_hessian",
    "logistic_objective",
    "multinomial_gradient",
    "multinomial_objective",
    "sigmoid",
    "softmax",
]

_NEWTON_STEPS = 200
_HALVINGS = 60
_ACCURACY = 1e-11


def sigmoid(z: ArrayLike) -> Floats:
    """1 / (1 + exp(-z)), for a number or each entry of an array"""
    z = np.asarray(z, dtype=float)
    if np.isnan(z).any():
        raise ValueError("z must not hold NaN")
    small = np.exp(-np.abs(z))
    return np.asarray(np.where(z >= 0, 1, small) / (1 + small))


def softmax(scores: ArrayLike) -> Floats:
    """exp(s_k) / sum_j exp(s_j), for each row s of `scores` (m, K), or for a single row (K,)"""
    rows = () if np.ndim(scores) == 1 else (None,)
    scores = as_array(scores, "scores", *rows, None)
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def logistic_objective(X: Floats, y: Integers, lam: float, w: Floats, b: float) -> float:
    """sum_i [ln(1 + exp(s_i)) - y_i s_i] + lam |w|^2, with s = Xw + b"""
    # Each term is ln(1 + exp(-s_i)) or ln(1 + exp(s_i)), and in that form nothing cancels.
    return float(np.logaddexp(0, (1 - 2 * y) * (X @ w + b)).sum() + lam * (w @ w))


def multinomial_objective(X: Floats, y: Integers, lam: float, W: Floats, b: Floats) -> float:
    """sum_i [ln sum_k exp(s_ik) - s_{i, y_i}] + lam sum_jk W_jk^2, with s = XW + b"""
    scores = X @ W + b
    leads = scores - scores[np.arange(len(y)), y][:, None]
    return float(np.logaddexp.reduce(leads, axis=1).sum() + lam * np.sum(W**2))


def logistic_gradient(
    X: ArrayLike, y: ArrayLike, w: ArrayLike, b: ArrayLike
) -> tuple[Floats, float]:
    """(X'r, sum_i r_i) with r = sigmoid(Xw + b) - y: the negative log-likelihood's gradient

    A column is taken for a vector, and the gradient in w has the shape of w.
    """
    X = as_array(X, "X", None, None)
    residual = sigmoid(_scores(X, w, b)) - _as_labels(y, len(X), 2)
    return (X.T @ residual).reshape(np.shape(w)), float(residual.sum())


def logistic_hessian(X: ArrayLike, w: ArrayLike, b: ArrayLike) -> Floats:
    """A' diag(q (1 - q)) A, with A = [X, 1] and q = sigmoid(Xw + b): (p + 1, p + 1), b last"""
    X = as_array(X, "X", None, None)
    A, scores = _with_ones(X), _scores(X, w, b)
    return np.asarray((A.T * (sigmoid(scores) * sigmoid(-scores))) @ A)


def multinomial_gradient(
    X: ArrayLike, y: ArrayLike, W: ArrayLike, b: ArrayLike
) -> tuple[Floats, Floats]:
    """(X'R, sum_i R_i) with R_ik = softmax(XW + b)_ik - [y_i = k]: the same for K classes"""
    X = as_array(X, "X", None, None)
    W = as_array(W, "W", X.shape[1], None)
    residual = softmax(X @ W + as_vector(b, "b", W.shape[1]))
    residual[np.arange(len(X)), _as_labels(y, len(X), W.shape[1])] -= 1
    return X.T @ residual, residual.sum(axis=0).reshape(np.shape(b))


def fit_logistic(X: ArrayLike, y: ArrayLike, lam: float) -> tuple[Floats, float]:
    """The (w, b) that minimises `logistic_objective`, by Newton's method.

    With lam = 0, data that have no minimum or several raise `ValueError`.
    """
    centred, centre, labels, lam = _as_problem(X, y, lam, 2)
    curvature = np.append(np.full(len(centre), 2 * lam), 0)

    def objective(theta: Floats) -> float:
        return logistic_objective(centred, labels, lam, theta[:-1], theta[-1])

    def derivatives(theta: Floats) -> tuple[Floats, Floats]:
        w, b = theta[:-1], theta[-1]
        gradient = np.append(*logistic_gradient(centred, labels, w, b)) + curvature * theta
        return gradient, logistic_hessian(centred, w, b) + np.diag(curvature)

    theta = _newton(objective, derivatives, np.zeros(len(curvature)))
    return theta[:-1], float(theta[-1] - centre @ theta[:-1])


def fit_multinomial(X: ArrayLike, y: ArrayLike, lam: float) -> tuple[Floats, Floats]:
    """The (W, b) that minimises `multinomial_objective`, with b and each row of W summing to 0.

    With lam = 0, data that have no such minimum or several raise `ValueError`.
    """
    centred, centre, labels, lam = _as_problem(X, y, lam, None)
    A, K = _with_ones(centred), int(labels.max()) + 1
    # Only differences between scores matter, which would leave the Hessian singular. So solve
    # for the K - 1 coordinates of each row of [W; b] in an orthonormal basis of {v: sum v = 0}.
    basis = np.asarray(linalg.helmert(K), dtype=float)
    curvature = np.tile(np.append(np.full(len(centre), 2 * lam), 0), K - 1)

    def unpack(theta: Floats) -> tuple[Floats, Floats]:
        stacked = theta.reshape(K - 1, -1).T @ basis
        return stacked[:-1], stacked[-1]

    def objective(theta: Floats) -> float:
        return multinomial_objective(centred, labels, lam, *unpack(theta))

    def derivatives(theta: Floats) -> tuple[Floats, Floats]:
        W, b = unpack(theta)
        gradient = basis @ np.vstack(multinomial_gradient(centred, labels, W, b)).T
        hessian = _multinomial_hessian(A, softmax(centred @ W + b), basis)
        return gradient.ravel() + curvature * theta, hessian + np.diag(curvature)

    W, b = unpack(_newton(objective, derivatives, np.zeros(len(curvature))))
    return W, b - centre @ W


def _multinomial_hessian(A: Floats, P: Floats, basis: Floats) -> Floats:
    """Block (j, k) is A' diag(c) A, with c_i the covariance of basis_j and basis_k under P_i."""
    deviations = [vector - (P @ vector)[:, None] for vector in basis]
    size, width = len(basis), A.shape[1]
    hessian = np.empty((size, width, size, width))
    for j, k in zip(*np.triu_indices(size), strict=True):
        c = np.einsum("ik,ik,ik->i", P, deviations[j], deviations[k])
        hessian[j, :, k] = hessian[k, :, j] = (A.T * c) @ A
    return hessian.reshape(size * width, size * width)


def _newton(
    objective: Callable[[Floats], float],
    derivatives: Callable[[Floats], tuple[Floats, Floats]],
    theta: Floats,
) -> Floats:
    """Minimise a strictly convex function, halving each step until it gains enough.

    Near the minimum, the decrement g' H^-1 g is twice what is left to gain.
    """
    value = objective(theta)
    for _ in range(_NEWTON_STEPS):
        gradient, hessian = derivatives(theta)
        try:
            step = np.asarray(linalg.cho_solve(linalg.cho_factor(hessian), gradient), dtype=float)
        except np.linalg.LinAlgError:
            raise NotConverged("the Hessian is singular to rounding: use a larger lam") from None
        decrement = float(gradient @ step)
        if decrement <= _ACCURACY * (1 + value):
            return np.asarray(theta - step)
        for share in 0.5 ** np.arange(_HALVINGS):
            if (reached := objective(theta - share * step)) <= value - share * decrement / 4:
                theta, value = theta - share * step, reached
                break
        else:
            raise NotConverged("no step in Newton's direction lowers the objective")
    raise NotConverged(f"Newton's method did not converge in {_NEWTON_STEPS} steps")


def _as_problem(
    X: ArrayLike, y: ArrayLike, lam: float, classes: int | None
) -> tuple[Floats, Floats, Integers, float]:
    """(X - centre, centre, labels, lam). Centring only moves b, and conditions the Hessian."""
    X = as_array(X, "X", None, None)
    labels = _as_labels(y, len(X), classes or len(X))
    counts = np.bincount(labels, minlength=2)
    if not counts.all():
        raise ValueError(f"y has no example of class {counts.argmin()}, so b has no best value")
    centre = X.mean(axis=0)
    if as_non_negative(lam, "lam") == 0:
        _require_one_minimum(X, labels)
    return X - centre, centre, labels, float(lam)


def _require_one_minimum(X: Floats, labels: Integers) -> None:
    """Unpenalised weights diverge if some direction widens a margin and narrows none."""
    A = _with_ones((X - X[0]) / np.where(np.ptp(X, axis=0) == 0, 1, np.ptp(X, axis=0)))
    if np.linalg.matrix_rank(A) < A.shape[1]:
        raise ValueError("the features are dependent, so lam must be above 0")
    one_hot = np.eye(labels.max() + 1)
    rows, rivals = np.nonzero(one_hot[labels] == 0)
    signs = one_hot[labels[rows]] - one_hot[rivals]
    margins = (signs[:, :, None] * A[rows, None, :]).reshape(len(rows), -1)
    # With every margin held in [0, 1], their greatest sum is either 0 or at least 1.
    widest = optimize.milp(
        -margins.sum(axis=0),
        constraints=optimize.LinearConstraint(margins, 0, 1),
        bounds=optimize.Bounds(-np.inf, np.inf),
    )
    if widest.fun is None or not widest.success:
        raise NotConverged(f"the test for separable classes failed: {widest.message}")
    if widest.fun < -0.5:
        raise ValueError("a hyperplane separates classes, so lam must be above 0")


def _with_ones(X: Floats) -> Floats:
    return np.column_stack([X, np.ones(len(X))])


def _scores(X: Floats, w: ArrayLike, b: ArrayLike) -> Floats:
    return X @ as_vector(w, "w", X.shape[1]) + as_vector(b, "b", 1)


def _as_labels(y: ArrayLike, n: int, classes: int) -> Integers:
    y = as_vector(y, "y", n)
    if y.min() < 0 or y.max() >= classes or (y != y.round()).any():
        raise ValueError(f"y must hold whole numbers from 0 to {classes - 1}")
    return y.astype(np.int64)
