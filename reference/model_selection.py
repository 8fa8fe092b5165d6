"""Cross-validation, bias and variance, the smoothing spline and a one-hidden-layer network."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.linalg import solve_banded
from scipy.sparse.linalg import spsolve

from .inputs import Floats, NotConverged, as_array, as_count, as_examples, as_non_negative

__all__ = [
    "decompose_error",
    "fit_smoothing_spline",
    "k_fold_risk",
    "network_gradient",
    "network_output",
    "parameter_counts",
    "pointwise_bias_variance",
    "smoother_error_terms",
    "spline_curvatures",
    "spline_roughness",
]

# Takes training examples (X, y), and returns a function from queries to predictions.
Learner = Callable[[Floats, Floats], Callable[[Floats], ArrayLike]]

_SPLINE_ACCURACY = 1e-7


def k_fold_risk(learner: Learner, X: ArrayLike, y: ArrayLike, k: int) -> float:
    """(1/n) sum_i (y_i - f_{-fold(i)}(x_i))^2, where fold(i) = i mod k

    f_{-j} is `learner` trained on the examples outside fold j.
    """
    X, y = as_examples(X, y)
    k = as_count(k, "k", 2)
    if k > len(y):
        raise ValueError(f"k must be at most the number of examples, {len(y)}, not {k}")
    predictions = np.empty(len(y))
    for fold in range(k):
        held = np.arange(len(y)) % k == fold
        predict = learner(X[~held], y[~held])
        predictions[held] = as_array(predict(X[held]), "the predictions", int(held.sum()))
    return float(np.mean((y - predictions) ** 2))


def pointwise_bias_variance(predictions: ArrayLike, truth: ArrayLike) -> tuple[Floats, Floats]:
    """(f(x) - E_D yhat(x), E_D (yhat(x) - E_D yhat(x))^2) at each x

    `predictions` has a row for each training set D and a column for each x, and `truth` is f.
    """
    predictions = as_array(predictions, "predictions", None, None)
    truth = as_array(truth, "truth", predictions.shape[1])
    return truth - predictions.mean(axis=0), predictions.var(axis=0)


def decompose_error(
    predictions: ArrayLike, truth: ArrayLike, targets: ArrayLike
) -> tuple[float, float, float]:
    """(noise, squared bias, variance): the means over x of E (y - f(x))^2, bias^2 and variance

    `targets` has a row for each fresh draw of y at the same x. Where its columns average to
    `truth`, the three add up to the mean of (y - yhat)^2 over every x, draw and training set.
    """
    truth = as_array(truth, "truth", None)
    bias, variance = pointwise_bias_variance(predictions, truth)
    noise = (as_array(targets, "targets", None, len(truth)) - truth) ** 2
    return float(noise.mean()), float(np.mean(bias**2)), float(variance.mean())


def smoother_error_terms(
    S: ArrayLike, truth: ArrayLike, sigma: float
) -> tuple[float, float, float]:
    """(sigma^2, |f - Sf|^2 / n, sigma^2 sum_ij S_ij^2 / n): noise, squared bias and variance

    They are exact for yhat = Sy at n fixed inputs, with independent noise of deviation sigma.
    """
    truth = as_array(truth, "truth", None)
    S = as_array(S, "S", len(truth), len(truth))
    noise = as_non_negative(sigma, "sigma") ** 2
    return noise, float(np.mean((truth - S @ truth) ** 2)), noise * float(np.sum(S**2)) / len(S)


def spline_curvatures(x: ArrayLike, values: ArrayLike) -> Floats:
    """gamma_i = f''(x_i), for the natural cubic spline f through the points (x_i, values_i)

    gamma is 0 at both ends. With the gaps h and the chords' slopes s, in between it solves
    h_{i-1} gamma_{i-1} / 6 + (h_{i-1} + h_i) gamma_i / 3 + h_i gamma_{i+1} / 6 = s_i - s_{i-1}.
    A matrix of values is one spline a column.
    """
    h = _knot_gaps(x)
    values = as_array(values, "values", len(h) + 1, *np.shape(values)[1:2])
    slopes = (np.diff(values, axis=0).T / h).T
    bands = np.array([h[:-1] / 6, (h[:-1] + h[1:]) / 3, h[1:] / 6])
    gamma = np.zeros(values.shape)
    gamma[1:-1] = solve_banded((1, 1), bands, np.diff(slopes, axis=0))
    return gamma


def spline_roughness(x: ArrayLike, values: ArrayLike) -> float:
    """integral of f''^2 = sum_i h_i (gamma_i^2 + gamma_i gamma_{i+1} + gamma_{i+1}^2) / 3"""
    h = _knot_gaps(x)
    gamma = spline_curvatures(x, as_array(values, "values", len(h) + 1))
    left, right = gamma[:-1], gamma[1:]
    return float(h @ (left**2 + left * right + right**2) / 3)


def fit_smoothing_spline(x: ArrayLike, y: ArrayLike, lam: float) -> Floats:
    """g_i = f(x_i), for the f that minimises sum_i (y_i - f(x_i))^2 + lam integral of f''^2

    f is the natural cubic spline through g. Write the equations of `spline_curvatures` as
    R gamma = Q'g. Then the minimum is where g + lam Q gamma = y. The two are solved together,
    since eliminating g forms Q'Q, which loses every digit when two knots nearly coincide.
    """
    h = _knot_gaps(x)
    n = len(h) + 1
    y, lam = as_array(y, "y", n), as_non_negative(lam, "lam")
    before, after = h[:-1], h[1:]
    Q = _banded([1 / before, -1 / before - 1 / after, 1 / after], [0, -1, -2], (n, n - 2))
    R = _banded([before / 6, (before + after) / 3, after / 6], [1, 0, -1], (n - 2, n - 2))
    system = sparse.csc_matrix(sparse.bmat([[sparse.identity(n), lam * Q], [Q.T, -R]]))
    wanted = np.append(y, np.zeros(n - 2))
    solution = spsolve(system, wanted)
    # One step of iterative refinement, whose size estimates the error.
    correction = spsolve(system, wanted - system @ solution)[:n]
    if not np.abs(correction).max() <= _SPLINE_ACCURACY * np.abs(y).max():
        raise NotConverged("the knots are too close together to fit the spline accurately")
    return np.asarray(solution[:n] + correction, dtype=float)


def _knot_gaps(x: ArrayLike) -> Floats:
    h = np.diff(as_array(x, "x", None))
    if len(h) < 2 or h.min() <= 0:
        raise ValueError("x must hold at least 3 knots, in strictly increasing order")
    return h


def _banded(
    bands: list[Floats], offsets: list[int], shape: tuple[int, int]
) -> sparse.dia_matrix[np.float64]:
    """Column j holds bands[d][j] in row j - offsets[d], where there is such a row."""
    return sparse.dia_matrix((np.array(bands), offsets), shape=shape)


def network_output(X: ArrayLike, W: ArrayLike, c: ArrayLike, v: ArrayLike, b: float) -> Floats:
    """tanh(XW + c) v + b, where W is (p, hidden units). A vector X stands for a single row."""
    hidden = _hidden_layer(as_array(np.atleast_2d(X), "X", None, None), W, c)
    return hidden @ as_array(v, "v", hidden.shape[1]) + as_array(b, "b")


def network_gradient(
    X: ArrayLike, y: ArrayLike, W: ArrayLike, c: ArrayLike, v: ArrayLike, b: float
) -> tuple[Floats, Floats, Floats, float]:
    """The gradient of sum_i (y_i - output_i)^2 in (W, c, v, b): (X'Delta, 1'Delta, H'e, 1'e)

    H = tanh(XW + c), e = 2 (output - y) and Delta_ij = e_i v_j (1 - H_ij^2).
    """
    X, y = as_examples(X, y)
    hidden = _hidden_layer(X, W, c)
    v = as_array(v, "v", hidden.shape[1])
    e = 2 * (hidden @ v + as_array(b, "b") - y)
    delta = np.outer(e, v) * (1 - hidden**2)
    return X.T @ delta, delta.sum(axis=0), hidden.T @ e, float(e.sum())


def _hidden_layer(X: Floats, W: ArrayLike, c: ArrayLike) -> Floats:
    W = as_array(W, "W", X.shape[1], None)
    return np.tanh(X @ W + as_array(c, "c", W.shape[1]))


def parameter_counts(p: int, degree: int, units: int) -> tuple[int, int]:
    """(C(p + degree, degree), units (p + 2) + 1): of a polynomial and a network on p inputs"""
    p, degree = as_count(p, "p", 1), as_count(degree, "degree")
    return math.comb(p + degree, degree), as_count(units, "units") * (p + 2) + 1
