"""A kernel ridge classifier for data with gaps, its evaluation, and synthetic examples to test it.

Labels are 0 and 1. NaN in `X` or in the queries is a missing value.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special
from scipy.linalg import solve

from .inputs import Floats, Integers, as_array, as_count, as_examples, as_non_negative, as_positive
from .kernels import rbf_kernel

__all__ = [
    "best_settings",
    "cross_validated_scores",
    "draw_examples",
    "error_table",
    "fit_kernel_classifier",
    "kernel_classifier_scores",
    "learning_curve",
    "sensitivity",
    "specificity",
    "stratified_folds",
    "threshold_costs",
]


def fit_kernel_classifier(
    X: ArrayLike, y: ArrayLike, sigma: float, lam: float
) -> tuple[Floats, Floats, Floats, float]:
    """(medians, filled X, alpha, b), where t = 2y - 1, b = mean t and (K + lam I) alpha = t - b

    Each gap takes its column's median, and K is the RBF Gram matrix of the filled rows.
    """
    X = _with_gaps(X, "X")
    if np.isnan(X).all(axis=0).any():
        raise ValueError("every column of X must hold a value")
    medians = np.nanmedian(X, axis=0)
    rows, targets = np.where(np.isnan(X), medians, X), 2.0 * _as_labels(y, "y", len(X)) - 1
    system = rbf_kernel(rows, rows, sigma) + as_positive(lam, "lam") * np.eye(len(rows))
    b = float(targets.mean())
    return medians, rows, np.asarray(solve(system, targets - b, assume_a="pos"), dtype=float), b


def kernel_classifier_scores(
    queries: ArrayLike, sigma: float, medians: Floats, rows: Floats, alpha: Floats, b: float
) -> Floats:
    """b + sum_i alpha_i k(x, x_i) at each query x, whose gaps take the training medians"""
    queries = _with_gaps(queries, "queries", len(medians))
    return rbf_kernel(np.where(np.isnan(queries), medians, queries), rows, sigma) @ alpha + b


def stratified_folds(y: ArrayLike, k: int) -> Integers:
    """Each example's fold: the j-th of its class, counting from 0, is in fold j mod k"""
    y = _as_labels(y, "y")
    places = np.where(y == 1, np.cumsum(y), np.cumsum(1 - y)) - 1
    return np.asarray(places % as_count(k, "k", 2), dtype=np.int64)


def cross_validated_scores(
    X: ArrayLike, y: ArrayLike, folds: ArrayLike, sigma: float, lam: float
) -> Floats:
    """Each example's score, from the classifier that was fitted on all the other folds"""
    X = _with_gaps(X, "X")
    y, folds = _as_labels(y, "y", len(X)), as_array(folds, "folds", len(X))
    if np.ptp(folds) == 0:
        raise ValueError("there must be at least 2 folds")
    scores = np.empty(len(X))
    for fold in np.unique(folds):
        held = folds == fold
        fitted = fit_kernel_classifier(X[~held], y[~held], sigma, lam)
        scores[held] = kernel_classifier_scores(X[held], sigma, *fitted)
    return scores


def error_table(
    X: ArrayLike, y: ArrayLike, folds: ArrayLike, sigmas: ArrayLike, lams: ArrayLike
) -> pd.DataFrame:
    """The cross-validated share of errors, with a row for each sigma and a column for each lam"""
    sigmas, lams = as_array(sigmas, "sigmas", None), as_array(lams, "lams", None)
    errors = [
        [_error(cross_validated_scores(X, y, folds, sigma, lam), y) for lam in lams]
        for sigma in sigmas
    ]
    return pd.DataFrame(errors, pd.Index(sigmas, name="sigma"), pd.Index(lams, name="lam"))


def best_settings(errors: pd.DataFrame) -> tuple[float, float]:
    """The (sigma, lam) of the least error. In a tie, the largest sigma and then the largest lam."""
    values = as_array(errors, "errors", None, None)
    rows, columns = np.nonzero(values == values.min())
    sigmas, lams = errors.index.to_numpy(float)[rows], errors.columns.to_numpy(float)[columns]
    return float(sigmas.max()), float(lams[sigmas == sigmas.max()].max())


def learning_curve(
    X: ArrayLike,
    y: ArrayLike,
    X_val: ArrayLike,
    y_val: ArrayLike,
    sizes: ArrayLike,
    sigma: float,
    lam: float,
) -> tuple[Floats, Floats]:
    """(training errors, validation errors) of the fits to the first m examples, for m in sizes"""
    X = _with_gaps(X, "X")
    y, training, validation = _as_labels(y, "y", len(X)), [], []
    for size in as_array(sizes, "sizes", None):
        if (m := as_count(size, "a size", 1)) > len(X):
            raise ValueError(f"a size must be at most the number of examples, {len(X)}, not {m}")
        fitted = fit_kernel_classifier(X[:m], y[:m], sigma, lam)
        training.append(_error(kernel_classifier_scores(X[:m], sigma, *fitted), y[:m]))
        validation.append(_error(kernel_classifier_scores(X_val, sigma, *fitted), y_val))
    return np.array(training), np.array(validation)


def sensitivity(y: ArrayLike, predicted: ArrayLike) -> float:
    """The share of class 1 that is predicted to be 1"""
    return _recall(y, predicted, 1)


def specificity(y: ArrayLike, predicted: ArrayLike) -> float:
    """The share of class 0 that is predicted to be 0"""
    return _recall(y, predicted, 0)


def threshold_costs(
    scores: ArrayLike, y: ArrayLike, thresholds: ArrayLike, miss_cost: float
) -> Floats:
    """(miss_cost misses + false alarms) / n at each threshold, above which a score predicts 1"""
    scores, thresholds = as_array(scores, "scores", None), as_array(thresholds, "thresholds", None)
    y = _as_labels(y, "y", len(scores))
    misses, cleared = (np.sort(scores[y == k]).searchsorted(thresholds, "right") for k in (1, 0))
    false_alarms = np.sum(y == 0) - cleared
    costs = as_non_negative(miss_cost, "miss_cost") * misses + false_alarms
    return np.asarray(costs / len(y), dtype=float)


def draw_examples(
    X: ArrayLike, y: ArrayLike, n: int, rng: np.random.Generator
) -> tuple[Floats, Integers]:
    """n independent examples and their labels, from a Gaussian copula fitted to each class

    The classes keep their shares. In a class, each feature keeps its distribution, and the features
    are tied together by the correlations of their normal scores. `X` has no gaps.
    """
    X, y = as_examples(X, y)
    y = _as_labels(y, "y")
    labels = (rng.random(as_count(n, "n", 1)) < y.mean()).astype(np.int64)
    drawn = np.empty((len(labels), X.shape[1]))
    for label in np.unique(labels):
        real, is_of_class = X[y == label], labels == label
        # Random sums of the rows have their correlations, even singular ones, with no factorising.
        normal = rng.normal(size=(is_of_class.sum(), len(real))) @ _normal_scores(real)
        ranks = np.minimum(special.ndtr(normal) * len(real), len(real) - 1).astype(int)
        drawn[is_of_class] = np.take_along_axis(np.sort(real, axis=0), ranks, axis=0)
    return drawn, labels


def _normal_scores(X: Floats) -> Floats:
    """The normal quantiles of each column's ranks, centred and of length 1 unless constant."""
    scores = special.ndtri((pd.DataFrame(X).rank().to_numpy() - 0.5) / len(X))
    scores -= scores.mean(axis=0)
    lengths = np.linalg.norm(scores, axis=0)
    return np.asarray(scores / np.where(lengths > 0, lengths, 1), dtype=float)


def _error(scores: Floats, y: ArrayLike) -> float:
    return float(np.mean((scores > 0) != _as_labels(y, "y", len(scores))))


def _recall(y: ArrayLike, predicted: ArrayLike, label: int) -> float:
    y = _as_labels(y, "y")
    if label not in y:
        raise ValueError(f"y must hold the label {label}")
    return float(np.mean(_as_labels(predicted, "predicted", len(y))[y == label] == label))


def _with_gaps(value: ArrayLike, name: str, p: int | None = None) -> Floats:
    array = np.asarray(value, dtype=float)
    as_array(np.where(np.isnan(array), 0, array), name, None, p)
    return array


def _as_labels(value: ArrayLike, name: str, n: int | None = None) -> Integers:
    labels = as_array(value, name, n)
    if not np.isin(labels, (0, 1)).all():
        raise ValueError(f"{name} must hold only 0 and 1")
    return labels.astype(np.int64)
