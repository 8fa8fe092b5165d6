"""Make a case's arguments from an example: one that is stored, or new numbers like its own."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..wire.values import decode

# How far a number may move, as a share of its distance to another point of its column's range.
# A small step keeps what an answer may rely on, such as separable classes or a full rank.
_STEP = 0.2
# A shorter array is more likely a vector than a data set.
_FEWEST_ROWS = 20


def stored(path: str) -> Any:
    """The value in a file that `mlgrader new --from` wrote."""
    return decode(Path(path).read_bytes())


def like(rng: np.random.Generator, example: Any) -> Any:
    """The example with other numbers, of the same type, shape, range and order.

    It varies arrays, lists of numbers and pandas columns, also inside tuples, lists and dicts.
    Single numbers stay, and so does what may have a meaning of its own: labels, zeros, missing
    values, and arrays that are symmetric, centred or normalised.
    """
    if isinstance(example, np.ndarray):
        return _like_array(rng, example)
    if type(example) is list and example and _are_numbers(example):
        return _like_array(rng, np.array(example)).tolist()
    if type(example) in (tuple, list):
        return type(example)(like(rng, item) for item in example)
    if type(example) is dict:
        return {key: like(rng, item) for key, item in example.items()}
    if _is_pandas(example):
        return _like_table(rng, example)
    return example


def some_rows(rng: np.random.Generator, example: Any) -> Any:
    """The example with most of its rows: the same ones of each of its longest arrays and tables."""
    tables = list(_tables(example))
    size = max(map(len, tables), default=0)
    longest = [each for each in tables if len(each) == size]
    arrays = [each for each in longest if isinstance(each, np.ndarray)]
    if size < _FEWEST_ROWS or any(size in each.shape[1:] for each in tables):
        return example
    if any(each.dtype.kind == "f" and _has_a_law(each) for each in arrays):
        return example
    rows = np.sort(rng.choice(size, int(size * rng.uniform(0.7, 0.9)), replace=False))

    def cut(value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(cut, value))
        if type(value) is dict:
            return {key: cut(item) for key, item in value.items()}
        if not any(value is each for each in longest):
            return value
        if isinstance(value, np.ndarray):
            return value[rows]
        is_numbered = list(value.index) == list(range(size))
        return value.iloc[rows].reset_index(drop=True) if is_numbered else value.iloc[rows]

    return cut(example)


def _tables(value: Any) -> Iterator[Any]:
    if type(value) in (tuple, dict):
        for item in value.values() if type(value) is dict else value:
            yield from _tables(item)
    elif _is_pandas(value) or (isinstance(value, np.ndarray) and value.ndim):
        yield value


def _is_pandas(value: object) -> bool:
    return type(value).__module__.startswith("pandas") and hasattr(value, "iloc")


def _are_numbers(items: list[Any]) -> bool:
    """Whether this is a list of numbers, or of rows of numbers that are all as long."""
    rows = items if all(type(item) is list for item in items) else [items]
    kinds = {type(number) for row in rows for number in row}
    return len(set(map(len, rows))) == 1 and bool(kinds) and kinds <= {int, float}


def _like_table(rng: np.random.Generator, table: Any) -> Any:
    columns = (table.to_frame() if table.ndim == 1 else table).copy()
    for index, dtype in enumerate(columns.dtypes):
        # A column of integers is too often a key into another table.
        if isinstance(dtype, np.dtype) and dtype.kind == "f":
            columns.iloc[:, index] = _like_array(rng, columns.iloc[:, index].to_numpy())
    return columns.iloc[:, 0].rename(table.name) if table.ndim == 1 else columns


def _like_array(rng: np.random.Generator, array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind not in "iuf" or array.size < 2 or _has_a_law(array):
        return array
    varied = array.copy()
    if array.ndim == 2 and len(array) > 1:
        for index in range(array.shape[1]):
            varied[:, index] = _like_column(rng, array[:, index])
    else:
        varied[...] = _like_column(rng, array.ravel()).reshape(array.shape)
    return varied


def _has_a_law(array: NDArray[Any]) -> bool:
    if array.ndim == 2 and array.shape == array.T.shape and np.allclose(array, array.T):
        return True
    with np.errstate(all="ignore"):
        return any(
            np.allclose(total, wanted, atol=1e-6 * min(1, np.abs(array).max()))
            for axis in (None, *range(array.ndim))
            for total, wanted in (
                (array.sum(axis), 1),
                ((array**2).sum(axis), 1),
                (array.sum(axis), 0),
            )
        )


def _like_column(rng: np.random.Generator, column: NDArray[Any]) -> NDArray[Any]:
    is_known = np.isfinite(column)
    numbers = column[is_known].astype(float)
    distinct, places = np.unique(numbers, return_inverse=True)
    is_whole = bool(np.all(distinct == distinct.round()))
    are_labels = is_whole and len(distinct) < len(numbers)
    if len(distinct) < 2 or are_labels or np.abs(distinct).max() > 2**50:
        return column
    low, high, gaps = distinct[0], distinct[-1], np.diff(distinct)
    if is_whole:
        moved = low + np.sort(rng.choice(int(high - low) + 1, len(distinct), replace=False))
    elif len(gaps) > 1 and np.allclose(gaps, gaps[0], atol=0):
        # An even grid stays one.
        moved = distinct + _STEP * rng.uniform(0.5, 1) * (rng.uniform(low, high) - distinct)
    else:
        moved = np.sort(distinct + _STEP * (rng.uniform(low, high, len(distinct)) - distinct))
        moved = np.where(np.sign(moved) == np.sign(distinct), moved, distinct)
    varied = column.copy()
    varied[is_known] = moved[places]
    return varied
