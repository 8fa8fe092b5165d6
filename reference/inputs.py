"""Checks on the reference's inputs, and its errors."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


class NotConverged(RuntimeError):
    """A solver did not reach the accuracy that grades depend on."""


def as_array(value: ArrayLike, name: str, *shape: int | None) -> Floats:
    """A finite, non-empty array of this shape, in which None stands for any extent."""
    array = np.asarray(value, dtype=float)
    fits = all(wanted in (None, n) for wanted, n in zip(shape, array.shape, strict=False))
    if array.ndim != len(shape) or not fits:
        expected = ", ".join("any" if wanted is None else str(wanted) for wanted in shape)
        raise ValueError(f"{name} must have shape ({expected}), not {array.shape}")
    if array.size == 0:
        raise ValueError(f"{name} must not be empty")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must not hold NaN or an infinity")
    return array


def as_vector(value: ArrayLike, name: str, length: int) -> Floats:
    """A row, a column or a lone number will do."""
    return as_array(np.atleast_1d(np.squeeze(np.asarray(value))), name, length)


def as_examples(X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """An (n, p) matrix and its n targets."""
    X = as_array(X, "X", None, None)
    return X, as_array(y, "y", len(X))


def as_non_negative(value: float, name: str) -> float:
    if not 0 <= value < np.inf:
        raise ValueError(f"{name} must be finite and at least 0, not {value}")
    return float(value)


def as_positive(value: float, name: str) -> float:
    if not 0 < value < np.inf:
        raise ValueError(f"{name} must be finite and above 0, not {value}")
    return float(value)


def as_count(value: float, name: str, least: int = 0) -> int:
    """A float with no fraction, such as 1e9, is a whole number too."""
    if not (least <= value < np.inf and value == int(value)):
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value}")
    return int(value)
