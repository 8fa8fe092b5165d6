"""Kernels, Mercer's test, and the SVM with a kernel.

A kernel is any function from A (n, p) and B (m, p) to the (n, m) matrix of k(a_i, b_j). Give the
ones here their parameters with `functools.partial`, as in `partial(rbf_kernel, sigma=0.5)`.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist

from .inputs import Floats, as_array, as_count, as_positive, as_vector
from .svm import _as_labelled, fit_hard_margin_dual, fit_svm_dual, svm_offset

__all__ = [
    "choose_c_and_sigma",
    "fit_kernel_svm",
    "kernel_svm_scores",
    "linear_kernel",
    "passes_mercer_test",
    "polynomial_feature_map",
    "polynomial_kernel",
    "rbf_kernel",
    "rbf_svm_learner",
    "sigmoid_kernel",
]

Kernel = Callable[[Floats, Floats], ArrayLike]
TunableLearner = Callable[[Floats, Floats, Floats, float, float], ArrayLike]

_MERCER_TOLERANCE = 1e-9


def linear_kernel(A: ArrayLike, B: ArrayLike) -> Floats:
    """a . b"""
    A, B = _as_point_sets(A, B)
    return A @ B.T


def polynomial_kernel(A: ArrayLike, B: ArrayLike, degree: int) -> Floats:
    """(1 + a . b)^degree"""
    K = linear_kernel(A, B)
    K += 1
    K **= as_count(degree, "degree", 1)
    return K


def rbf_kernel(A: ArrayLike, B: ArrayLike, sigma: float) -> Floats:
    """exp(-|a - b|^2 / (2 sigma^2))"""
    # Differences, since |a|^2 - 2 a . b + |b|^2 cancels far from the origin.
    K = cdist(*_as_point_sets(A, B), "sqeuclidean")
    K /= -2 * as_positive(sigma, "sigma") ** 2
    return np.asarray(np.exp(K, out=K), dtype=float)


def sigmoid_kernel(A: ArrayLike, B: ArrayLike, c: float, d: float) -> Floats:
    """tanh(c a . b - d). In general it fails Mercer's test."""
    K = linear_kernel(A, B)
    K *= as_array(c, "c")
    K -= as_array(d, "d")
    return np.tanh(K, out=K)


def polynomial_feature_map(X: ArrayLike, degree: int) -> Floats:
    """Rows phi(x) with phi(a) . phi(b) = (1 + a . b)^degree, in C(p + degree, degree) columns.

    With x_0 = 1, the column for the powers k_0 + ... + k_p = degree is
    sqrt(degree! / (k_0! ... k_p!)) x_0^k_0 ... x_p^k_p.
    """
    X, degree = as_array(X, "X", None, None), as_count(degree, "degree", 1)
    factors = np.vstack([np.ones(len(X)), X.T])
    columns = []
    for chosen in itertools.combinations_with_replacement(range(len(factors)), degree):
        repeats = math.prod(math.factorial(chosen.count(j)) for j in set(chosen))
        weight = math.sqrt(math.factorial(degree) // repeats)
        columns.append(weight * factors[list(chosen)].prod(axis=0))
    return np.array(columns).T


def passes_mercer_test(grams: ArrayLike) -> NDArray[np.bool_]:
    """Whether K is symmetric with g'Kg >= 0 for every g, for K (n, n) or each of (m, n, n).

    An eigenvalue down to -1e-9 times the largest in size is taken for a rounded 0.
    """
    shape = np.shape(grams)
    if len(shape) not in (2, 3) or shape[-1] != shape[-2]:
        raise ValueError(f"grams must have shape (n, n) or (m, n, n), not {shape}")
    K = as_array(grams, "grams", *shape)
    eigenvalues = np.linalg.eigvalsh(K)
    rounding = _MERCER_TOLERANCE * np.abs(eigenvalues).max(axis=-1)
    asymmetry = np.abs(K - K.swapaxes(-1, -2)).max(axis=(-1, -2))
    return np.asarray((eigenvalues[..., 0] >= -rounding) & (asymmetry <= rounding))


def fit_kernel_svm(X: ArrayLike, y: ArrayLike, C: float, kernel: Kernel) -> tuple[Floats, float]:
    """The (alpha, b) of the SVM on K = kernel(X, X). An infinite C gives the hard margin."""
    X, y = _as_labelled(X, y)
    K = as_array(kernel(X, X), "kernel(X, X)", len(X), len(X))
    alpha = fit_hard_margin_dual(K, y) if np.isposinf(C) else fit_svm_dual(K, y, C)
    return alpha, svm_offset(K, y, alpha, min(C, alpha.max()))


def kernel_svm_scores(
    X: ArrayLike, y: ArrayLike, alpha: ArrayLike, b: float, kernel: Kernel, queries: ArrayLike
) -> Floats:
    """f(q) = sum_i alpha_i y_i k(x_i, q) + b at each query. Its sign is the predicted label."""
    X, y = _as_labelled(X, y)
    queries = as_array(queries, "queries", None, X.shape[1])
    K = as_array(kernel(X, queries), "kernel(X, queries)", len(X), len(queries))
    return (as_vector(alpha, "alpha", len(y)) * y) @ K + as_vector(b, "b", 1)


def rbf_svm_learner(
    X: ArrayLike, y: ArrayLike, queries: ArrayLike, C: float, sigma: float
) -> Floats:
    """The scores at the queries of the RBF SVM that is trained on (X, y)."""
    kernel = partial(rbf_kernel, sigma=sigma)
    return kernel_svm_scores(X, y, *fit_kernel_svm(X, y, C, kernel), kernel, queries)


def choose_c_and_sigma(
    X: ArrayLike,
    y: ArrayLike,
    folds: ArrayLike,
    Cs: ArrayLike,
    sigmas: ArrayLike,
    learner: TunableLearner = rbf_svm_learner,
) -> tuple[float, float, Floats]:
    """The (C, sigma) with the least cross-validated 0-1 risk, and the table risks[i, j].

    Example k is in fold `folds[k]`, and is scored by `learner(X, y, queries, Cs[i], sigmas[j])`
    trained on the other folds. A positive score predicts +1. The first of tied pairs wins.
    """
    X, y = _as_labelled(X, y)
    folds = as_array(folds, "folds", len(y))
    Cs, sigmas = as_array(Cs, "Cs", None), as_array(sigmas, "sigmas", None)
    if folds.min() == folds.max():
        raise ValueError("folds must name at least two folds")
    errors = np.zeros((len(Cs), len(sigmas)))
    for fold, (i, j) in itertools.product(np.unique(folds), np.ndindex(errors.shape)):
        held = folds == fold
        scores = learner(X[~held], y[~held], X[held], float(Cs[i]), float(sigmas[j]))
        scores = as_array(scores, "the learner's scores", int(held.sum()))
        errors[i, j] += np.count_nonzero((scores > 0) != (y[held] > 0))
    row, column = divmod(int(errors.argmin()), len(sigmas))
    return float(Cs[row]), float(sigmas[column]), errors / len(y)


def _as_point_sets(A: ArrayLike, B: ArrayLike) -> tuple[Floats, Floats]:
    """A vector is one point."""
    A = as_array(np.atleast_2d(A), "A", None, None)
    return A, as_array(np.atleast_2d(B), "B", None, A.shape[1])
