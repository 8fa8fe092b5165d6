"""The nearest-mean classifier, and the capacity of a class: traces, shattering and growth.

A finite class is a `table` of 0s and 1s, with one row for each hypothesis and one column for each
point. Half-spaces are affine. Counts are exact Python integers, however large.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linprog
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from .inputs import (
    Floats,
    Integers,
    NotConverged,
    as_array,
    as_count,
    as_examples,
    as_non_negative,
)

__all__ = [
    "class_trace",
    "growth_function",
    "halfspace_growth",
    "halfspace_realises",
    "halfspace_trace",
    "halfspaces_shatter",
    "log_growth_bound",
    "log_halfspace_growth",
    "log_sauer_bound",
    "nearest_mean_classify",
    "sauer_bound",
    "shattered_subsets",
    "shatters",
    "vc_dimension",
]

Labelling = tuple[int, ...]

# As a share of the features' ranges. Points that are collinear but for rounding count as collinear.
_TOUCHING = 1e-8


def nearest_mean_classify(X: ArrayLike, y: ArrayLike, queries: ArrayLike) -> Integers:
    """argmin_k |query - mean of the rows of X with label k|. A tie goes to the lowest label."""
    X, y = as_examples(X, y)
    queries = as_array(queries, "queries", None, X.shape[1])
    labels = np.unique(y)
    if (labels != labels.round()).any():
        raise ValueError("y must hold whole numbers")
    means = np.array([X[y == label].mean(axis=0) for label in labels])
    return np.asarray(labels[cdist(queries, means, "sqeuclidean").argmin(axis=1)], dtype=np.int64)


def class_trace(table: ArrayLike, points: Iterable[int]) -> set[Labelling]:
    """{(h(x) for x in points) : h in the class}, where `points` are column numbers."""
    table = _as_labels(table, "table", None, None)
    return _trace(table, _as_columns(points, table))


def shatters(table: ArrayLike, points: Iterable[int]) -> bool:
    """Whether the trace on these k points has all 2^k labellings."""
    table = _as_labels(table, "table", None, None)
    return _shatters(table, _as_columns(points, table))


def shattered_subsets(table: ArrayLike, k: int) -> set[tuple[int, ...]]:
    """Every set of k points that the class shatters, as a tuple of increasing column numbers."""
    return set(_shattered(_as_labels(table, "table", None, None), as_count(k, "k")))


def vc_dimension(table: ArrayLike) -> int:
    """max {k : the class shatters some k points}

    Every part of a shattered set is shattered, so the search ends at the first k that fails.
    """
    table = _as_labels(table, "table", None, None)
    d = 0
    while next(_shattered(table, d + 1), None):
        d += 1
    return d


def growth_function(table: ArrayLike, n: int) -> int:
    """S(n) = max over x_1, ..., x_n of the size of the trace.

    Points may repeat, so S is constant once n reaches the number of columns.
    """
    table = _as_labels(table, "table", None, None)
    columns = range(table.shape[1])
    subsets = combinations(columns, min(as_count(n, "n"), len(columns)))
    return max(len(_trace(table, points)) for points in subsets)


def _trace(table: Integers, points: tuple[int, ...]) -> set[Labelling]:
    return set(map(tuple, table[:, points].tolist()))


def _shatters(table: Integers, points: tuple[int, ...]) -> bool:
    return len(_trace(table, points)) == 1 << len(points)


def _shattered(table: Integers, k: int) -> Iterator[tuple[int, ...]]:
    # It takes 2^k hypotheses to shatter k points.
    if k < len(table).bit_length():
        subsets = combinations(range(table.shape[1]), k)
        yield from (points for points in subsets if _shatters(table, points))


def halfspace_realises(X: ArrayLike, y: ArrayLike) -> bool:
    """Whether some w and b have w . x_i + b > 0 where y_i is 1, and < 0 where y_i is 0.

    With signs s = 2y - 1, the linear programme maximises t subject to s_i (w . x_i + b) >= t,
    |w_j| <= 1 and t <= 1. It always has an optimum, which is positive only if the answer is yes.
    """
    X = _in_unit_box(X)
    return _realises(X, _as_labels(y, "y", len(X)))


def halfspace_trace(X: ArrayLike) -> set[Labelling]:
    """Every labelling of the rows of X that a half-space realises.

    Only a realised labelling of the first i rows is extended to the next, so the work is in
    proportion to the trace and not to 2^n. The opposite of a realised labelling is realised too.
    """
    X = _in_unit_box(X)
    half: list[Labelling] = [(0,)]
    for i in range(2, len(X) + 1):
        extended = ((*y, label) for y in half for label in (0, 1))
        half = [y for y in extended if _realises(X[:i], np.array(y))]
    return {*half, *(tuple(1 - label for label in y) for y in half)}


def halfspaces_shatter(X: ArrayLike) -> bool:
    """Whether `halfspace_trace` has all 2^n labellings: the rows are affinely independent."""
    X = _in_unit_box(X)
    return bool(np.linalg.matrix_rank(X - X[0], tol=_TOUCHING) == len(X) - 1)


def _in_unit_box(X: ArrayLike) -> Floats:
    """Shifting and scaling a feature changes no trace, and lets one tolerance serve."""
    X = as_array(X, "X", None, None)
    ranges = np.ptp(X, axis=0)
    return np.asarray((X - X.min(axis=0)) / np.where(ranges == 0, 1, ranges))


def _realises(X: Floats, y: Integers) -> bool:
    n, p = X.shape
    signs = 2.0 * y - 1
    result = linprog(
        np.append(np.zeros(p + 1), -1),
        A_ub=np.column_stack([-signs[:, None] * X, -signs, np.ones(n)]),
        b_ub=np.zeros(n),
        bounds=[*[(-1, 1)] * p, (None, None), (None, 1)],
        options={"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9},
    )
    if result.status != 0 or result.x is None:
        raise NotConverged(f"the linear programme was not solved: {result.message}")
    # The margin is measured again, so that a yes never rests on the solver's tolerance.
    return bool(np.min(signs * (X @ result.x[:p] + result.x[p])) > _TOUCHING)


def sauer_bound(n: int, d: int) -> int:
    """sum_{i=0}^d C(n, i), which S(n) cannot exceed in a class of VC dimension d."""
    n, d = as_count(n, "n"), as_count(d, "d")
    if d >= n:
        return 1 << n
    if 2 * d > n:
        return (1 << n) - sauer_bound(n, n - d - 1)
    _, denominator, numerator = _binomial_series(n, 0, d + 1)
    return numerator // denominator


def _binomial_series(n: int, start: int, stop: int) -> tuple[int, int, int]:
    """(p, q, t) with p / q = C(n, stop) / C(n, start), t / q = sum_i C(n, i) / C(n, start).

    i runs from `start` to `stop` - 1. Halving the range leaves a single long division at the end,
    where summing term by term would take one for each term.
    """
    if stop == start + 1:
        return n - start, stop, stop
    middle = (start + stop) // 2
    p, q, t = _binomial_series(n, start, middle)
    later_p, later_q, later_t = _binomial_series(n, middle, stop)
    return p * later_p, q * later_q, t * later_q + p * later_t


def log_sauer_bound(n: int, d: int) -> float:
    """ln `sauer_bound`, from ln C(n, i) = sum_{j<i} ln((n - j) / (j + 1))."""
    n, d = as_count(n, "n"), as_count(d, "d")
    if d >= n:
        return n * math.log(2)
    # Differences of log-gammas would lose half of their digits at n = 10^9.
    j = np.arange(d, dtype=float)
    return float(logsumexp(np.append(0, np.cumsum(np.log((float(n) - j) / (j + 1))))))


@overload
def log_growth_bound(n: float, d: float) -> float: ...
@overload
def log_growth_bound(n: ArrayLike, d: ArrayLike) -> float | Floats: ...
def log_growth_bound(n: Any, d: Any) -> float | Floats:
    """n ln 2 if n <= d, and ln (en/d)^d otherwise: a closed form at or above `log_sauer_bound`.

    Arrays broadcast.
    """
    if np.ndim(n) or np.ndim(d):
        return np.asarray(np.vectorize(log_growth_bound)(n, d))
    n, d = as_non_negative(n, "n"), as_non_negative(d, "d")
    if n <= d:
        return float(n * math.log(2))
    return float(d * (1 + math.log(n / d))) if d else 0.0


def halfspace_growth(n: int, p: int) -> int:
    """S(n) = 2 sum_{i=0}^p C(n - 1, i) for half-spaces of R^p, reached in general position."""
    n, p = as_count(n, "n"), as_count(p, "p")
    return 2 * sauer_bound(n - 1, p) if n else 1


def log_halfspace_growth(n: int, p: int) -> float:
    """ln `halfspace_growth`"""
    n, p = as_count(n, "n"), as_count(p, "p")
    return math.log(2) + log_sauer_bound(n - 1, p) if n else 0.0


def _as_labels(value: ArrayLike, name: str, *shape: int | None) -> Integers:
    labels = as_array(value, name, *shape)
    if ((labels != 0) & (labels != 1)).any():
        raise ValueError(f"{name} must hold only 0 and 1")
    return labels.astype(np.int64)


def _as_columns(points: Iterable[int], table: Integers) -> tuple[int, ...]:
    columns = tuple(as_count(point, "each of points") for point in points)
    if any(column >= table.shape[1] for column in columns):
        raise ValueError(f"points must be column numbers, below {table.shape[1]}")
    return columns
