"""Bayes' theorem, Gaussian classifiers, decisions under costs, Gaussian mixtures and a coin.

K Gaussians in R^p are given by `priors` or `weights` (K,), `means` (K, p) and `covariances`
(K, p, p). Priors and weights are used as they come: a posterior depends only on their ratios.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from .inputs import Floats, Integers, as_array, as_examples, as_positive

__all__ = [
    "bayes_decision",
    "bayes_theorem",
    "coin_estimates",
    "decide_or_reject",
    "em_step",
    "fit_class_gaussians",
    "gaussian_discriminants",
    "gaussian_posteriors",
    "linear_boundary",
    "mixture_log_density",
    "shared_covariance",
]

_REJECTED = -1
_ROUNDING = 1e-6


def bayes_theorem(priors: ArrayLike, likelihoods: ArrayLike) -> Floats:
    """P(k | x_i) = priors_k likelihoods_ik / sum_j priors_j likelihoods_ij

    `likelihoods` is (m, K), or (K,) for a single observation.
    """
    priors = _as_weights(priors, "priors", None)
    rows = () if np.ndim(likelihoods) == 1 else (None,)
    joint = _log(priors) + _log(_as_weights(likelihoods, "likelihoods", *rows, len(priors)))
    if np.isneginf(joint).all(axis=-1).any():
        raise ValueError("an observation is impossible in every class, so it has no posterior")
    return _normalise(joint)


def fit_class_gaussians(X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """The (priors, means, covariances) of greatest likelihood. Over the n_k examples of class k:

    prior_k = n_k / n, mean_k = sum_i x_i / n_k, cov_k = sum_i (x_i - mean_k)(x_i - mean_k)' / n_k
    """
    X, y = as_examples(X, y)
    labels = np.unique(y)
    if not np.array_equal(labels, np.arange(len(labels))):
        raise ValueError("y must hold each of the labels 0, ..., K - 1, and no other")
    classes = [X[y == label] for label in labels]
    means, covariances = zip(*(_moments(rows, np.ones(len(rows))) for rows in classes), strict=True)
    priors = np.array([len(rows) / len(X) for rows in classes])
    return priors, np.array(means), np.array(covariances)


def shared_covariance(X: ArrayLike, y: ArrayLike) -> Floats:
    """(1/n) sum_i (x_i - mean_{y_i})(x_i - mean_{y_i})', which is sum_k prior_k cov_k"""
    priors, _, covariances = fit_class_gaussians(X, y)
    return np.asarray(np.average(covariances, axis=0, weights=priors))


def gaussian_discriminants(
    queries: ArrayLike, priors: ArrayLike, means: ArrayLike, covariances: ArrayLike
) -> Floats:
    """g_k(x) = ln prior_k + ln N(x; mean_k, cov_k): (m, K), or (K,) for a single query (p,)

    With cov = LL': ln N = -|L^-1 (x - mean)|^2 / 2 - sum_j ln L_jj - (p / 2) ln(2 pi).
    """
    priors = _as_weights(priors, "priors", None)
    means = as_array(means, "means", len(priors), None)
    K, p = means.shape
    covariances = as_array(covariances, "covariances", K, p, p)
    rows = () if np.ndim(queries) == 1 else (None,)
    queries = as_array(queries, "queries", *rows, p)
    columns = []
    for k in range(K):
        L = _cholesky(covariances[k], f"covariances[{k}]")
        whitened = linalg.solve_triangular(L, (queries - means[k]).T, lower=True)
        columns.append(-np.sum(whitened**2, axis=0) / 2 - np.log(L.diagonal()).sum())
    return np.asarray(np.stack(columns, axis=-1) - p / 2 * np.log(2 * np.pi) + _log(priors))


def gaussian_posteriors(
    queries: ArrayLike, priors: ArrayLike, means: ArrayLike, covariances: ArrayLike
) -> Floats:
    """P(k | x) = exp g_k(x) / sum_j exp g_j(x), with the `gaussian_discriminants` g: (m, K)"""
    return _normalise(gaussian_discriminants(queries, priors, means, covariances))


def linear_boundary(
    priors: ArrayLike, means: ArrayLike, covariance: ArrayLike
) -> tuple[Floats, float]:
    """The (w, b) with ln(P(1 | x) / P(0 | x)) = w . x + b, for two classes of one covariance.

    w = cov^-1 (mean_1 - mean_0) and b = ln(prior_1 / prior_0) - w . (mean_0 + mean_1) / 2
    """
    first, second = (as_positive(prior, "a prior") for prior in as_array(priors, "priors", 2))
    means = as_array(means, "means", 2, None)
    p = means.shape[1]
    L = _cholesky(as_array(covariance, "covariance", p, p), "covariance")
    w = np.asarray(linalg.cho_solve((L, True), means[1] - means[0]), dtype=float)
    return w, float(np.log(second) - np.log(first) - w @ means.mean(axis=0))


def bayes_decision(posteriors: ArrayLike, costs: ArrayLike) -> Integers:
    """For each row, the first i that minimises sum_j costs_ij P(j | x).

    `costs[i, j]` is the cost of choosing i when j is true. There may be more choices than classes.
    """
    posteriors = _as_posteriors(posteriors)
    costs = as_array(costs, "costs", None, posteriors.shape[1])
    return np.asarray(np.argmin(posteriors @ costs.T, axis=1), dtype=np.int64)


def decide_or_reject(posteriors: ArrayLike, threshold: float) -> Integers:
    """For each row, the first k that maximises P(k | x), or -1 if max_k P(k | x) < threshold"""
    posteriors = _as_posteriors(posteriors)
    if not 0 <= threshold <= 1:
        raise ValueError(f"threshold must be between 0 and 1, not {threshold}")
    return np.where(posteriors.max(axis=1) < threshold, _REJECTED, posteriors.argmax(axis=1))


def mixture_log_density(
    queries: ArrayLike, weights: ArrayLike, means: ArrayLike, covariances: ArrayLike
) -> Floats:
    """ln sum_k weight_k N(x; mean_k, cov_k), for each query: (m,)"""
    weights = _as_weights(weights, "weights", None)
    joint = gaussian_discriminants(queries, weights, means, covariances)
    return np.asarray(np.logaddexp.reduce(joint, axis=-1))


def em_step(
    X: ArrayLike, weights: ArrayLike, means: ArrayLike, covariances: ArrayLike
) -> tuple[Floats, Floats, Floats]:
    """The next (weights, means, covariances). With r_ik = P(k | x_i) and n_k = sum_i r_ik:

    weight_k = n_k / n, mean_k = sum_i r_ik x_i / n_k, and about that new mean
    cov_k = sum_i r_ik (x_i - mean_k)(x_i - mean_k)' / n_k
    """
    X = as_array(X, "X", None, None)
    weights = _as_weights(weights, "weights", None)
    if not weights.all():
        raise ValueError("weights must be above 0: a component without weight has no mean")
    joint = gaussian_discriminants(X, weights, means, covariances)
    log_r = joint - np.logaddexp.reduce(joint, axis=1, keepdims=True)
    # Rescaled in logs, since every r_ik of a distant component can underflow to 0.
    new_means, new_covariances = zip(*(_moments(X, r) for r in _normalise(log_r.T)), strict=True)
    return np.exp(log_r).mean(axis=0), np.array(new_means), np.array(new_covariances)


def coin_estimates(tosses: ArrayLike, a: float, b: float) -> tuple[float, float]:
    """(h / n, (h + a) / (n + a + b)), for n tosses of which h are 1

    These are the maximum-likelihood estimate, and the posterior mean under a Beta(a, b) prior.
    """
    tosses = as_array(tosses, "tosses", None)
    if not np.isin(tosses, (0, 1)).all():
        raise ValueError("tosses must hold only 0 and 1")
    a, b = as_positive(a, "a"), as_positive(b, "b")
    heads, n = float(tosses.sum()), len(tosses)
    return heads / n, (heads + a) / (n + a + b)


def _moments(X: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """The mean and the covariance of the rows, with row i counted counts_i times."""
    shares = counts / counts.sum()
    mean = shares @ X
    spread = np.sqrt(shares)[:, None] * (X - mean)
    return mean, spread.T @ spread


def _normalise(logs: Floats) -> Floats:
    """exp(logs), scaled to sum to 1 along the last axis."""
    scaled = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return np.asarray(scaled / scaled.sum(axis=-1, keepdims=True))


def _log(values: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(values)


def _cholesky(covariance: Floats, name: str) -> Floats:
    # The factorisation reads one triangle only, and would hide a wrong other one.
    if np.abs(covariance - covariance.T).max() > _ROUNDING * np.abs(covariance).max():
        raise ValueError(f"{name} must be symmetric")
    try:
        return np.asarray(np.linalg.cholesky(covariance), dtype=float)
    except np.linalg.LinAlgError:
        raise ValueError(f"{name} must be positive definite") from None


def _as_weights(value: ArrayLike, name: str, *shape: int | None) -> Floats:
    weights = as_array(value, name, *shape)
    if weights.min() < 0 or weights.max() == 0:
        raise ValueError(f"{name} must be at least 0, and not all 0")
    return weights


def _as_posteriors(value: ArrayLike) -> Floats:
    posteriors = _as_weights(value, "posteriors", None, None)
    if np.abs(posteriors.sum(axis=1) - 1).max() > _ROUNDING:
        raise ValueError("each row of posteriors must sum to 1")
    return posteriors
