"""Nearest neighbours, the choice of their number, and the curse of dimensionality."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from .inputs import Floats, Integers, as_array, as_count, as_examples

__all__ = [
    "boundary_mass",
    "choose_k",
    "cube_edge",
    "euclidean_distances",
    "examples_to_fill_grid",
    "knn_classify",
    "knn_regress",
    "leave_one_out_risks",
    "nearest_neighbours",
]

# Queries are searched in blocks of about this many distances, which bounds the memory.
_BLOCK = 2**18


def euclidean_distances(A: ArrayLike, B: ArrayLike) -> Floats:
    """D_ij = |a_i - b_j|. A vector stands for a single row.

    The differences are taken first, since |a|^2 - 2 a . b + |b|^2 cancels for nearby rows.
    """
    A = _as_rows(A, "A")
    return np.asarray(cdist(A, _as_rows(B, "B", A.shape[1])), dtype=float)


def nearest_neighbours(X: ArrayLike, queries: ArrayLike, k: int) -> Integers:
    """Row i holds N_k(query_i): the indices of its k nearest rows of `X`, nearest first.

    Rows at the same distance may be taken in any order.
    """
    X = as_array(X, "X", None, None)
    queries = _as_rows(queries, "queries", X.shape[1])
    k = _as_neighbour_count(k, len(X))
    step = max(1, _BLOCK // len(X))
    blocks = (queries[start : start + step] for start in range(0, len(queries), step))
    return np.vstack([_search(X, block, k) for block in blocks])


def knn_regress(X: ArrayLike, y: ArrayLike, queries: ArrayLike, k: int) -> Floats:
    """(1/k) sum of y_i over i in N_k(query), for each query"""
    X, y = as_examples(X, y)
    return np.asarray(y[nearest_neighbours(X, queries, k)].mean(axis=1))


def knn_classify(X: ArrayLike, y: ArrayLike, queries: ArrayLike, k: int) -> Integers:
    """argmax_c of the number of i in N_k(query) with y_i = c. A tie goes to the least label."""
    X, labels = _as_labelled(X, y)
    return _majority(labels[nearest_neighbours(X, queries, k)])


def leave_one_out_risks(X: ArrayLike, y: ArrayLike, ks: ArrayLike) -> Floats:
    """(1/n) sum_i [y_i != the vote of the k nearest examples other than i], for each k in `ks`"""
    X, labels = _as_labelled(X, y)
    n = len(X)
    counts = [_as_neighbour_count(k, n - 1) for k in as_array(np.atleast_1d(ks), "ks", None)]
    nearest = nearest_neighbours(X, X, max(counts) + 1)
    # Among repeated rows an example need not come first in its own list, or be in it at all.
    itself_last = np.argsort(nearest == np.arange(n)[:, None], axis=1, kind="stable")
    votes = labels[np.take_along_axis(nearest, itself_last, axis=1)]
    return np.array([np.mean(_majority(votes[:, :k]) != labels) for k in counts])


def choose_k(X: ArrayLike, y: ArrayLike, ks: ArrayLike) -> int:
    """The k in `ks` with the least leave-one-out risk. Of several, the first."""
    return int(np.atleast_1d(ks)[leave_one_out_risks(X, y, ks).argmin()])


def examples_to_fill_grid(bins: int, p: int, per_cell: int) -> int:
    """per_cell bins^p: enough for `per_cell` in each cell, with `bins` on each of p axes"""
    cells: int = as_count(bins, "bins", 1) ** as_count(p, "p", 1)
    return as_count(per_cell, "per_cell") * cells


def cube_edge(r: float, p: int) -> float:
    """2 r^(1/p): the edge of a cube that holds the fraction r of the volume of [-1, 1]^p"""
    return float(2 * _as_fraction(r, "r") ** (1 / as_count(p, "p", 1)))


def boundary_mass(eps: float, p: int) -> float:
    """1 - (1 - eps)^p: the fraction of [-1, 1]^p that lies within eps of its boundary"""
    eps, p = _as_fraction(eps, "eps"), as_count(p, "p", 1)
    return 1.0 if eps == 1 else float(-np.expm1(p * np.log1p(-eps)))


def _search(X: Floats, queries: Floats, k: int) -> Integers:
    """Rank by |x|^2 - 2 q . x, which is fast, and by distances where rounding leaves any doubt."""
    squares = np.einsum("ij,ij->i", X, X)
    scores = -2 * queries @ X.T
    scores += squares
    nearest = _smallest(scores, min(k + 1, len(X)))
    scale = squares.max() + np.sum(queries**2, axis=1, keepdims=True)
    rounding = 4 * (X.shape[1] + 2) * np.finfo(float).eps * scale
    doubtful = (np.diff(np.take_along_axis(scores, nearest, axis=1)) <= rounding).any(axis=1)
    nearest[doubtful] = _smallest(cdist(queries[doubtful], X), nearest.shape[1])
    return nearest[:, :k]


def _smallest(values: Floats, k: int) -> Integers:
    """The columns of each row's k least values, in rising order of value."""
    columns = np.argpartition(values, k - 1, axis=1)[:, :k]
    order = np.take_along_axis(values, columns, axis=1).argsort(axis=1)
    return np.take_along_axis(columns, order, axis=1).astype(np.int64)


def _majority(votes: Integers) -> Integers:
    """The least of each row's most frequent values."""
    classes = np.unique(votes)
    tally = [np.count_nonzero(votes == label, axis=1) for label in classes]
    return np.asarray(classes[np.argmax(tally, axis=0)])


def _as_rows(value: ArrayLike, name: str, p: int | None = None) -> Floats:
    return as_array(np.atleast_2d(value), name, None, p)


def _as_labelled(X: ArrayLike, y: ArrayLike) -> tuple[Floats, Integers]:
    X, y = as_examples(X, y)
    if (y != y.round()).any():
        raise ValueError("y must hold whole-number labels")
    return X, y.astype(np.int64)


def _as_neighbour_count(k: float, available: int) -> int:
    if not (1 <= k <= available and k == int(k)):
        raise ValueError(f"k must be a whole number from 1 to {available}, not {k}")
    return int(k)


def _as_fraction(value: float, name: str) -> float:
    if not 0 <= value <= 1:
        raise ValueError(f"{name} must be from 0 to 1, not {value}")
    return float(value)
