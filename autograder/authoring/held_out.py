"""Recognise a variable's expected array, of numbers or of strings, in other data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..judge.suite import Suite
from ..wire.compounds import is_sparse
from ..wire.tables import is_table
from .checks import Checks
from .exercise import Exercise

# Fewer labels than this, or labels that are nearly all the same, turn up by chance.
_TELLING = 20
# A split that overlaps gives away a run at one end of the labels.
_RUN = 64


@dataclass(frozen=True)
class HeldOut:
    value: Exercise
    # For each of its columns, the runs that would give that away.
    runs: tuple[frozenset[bytes], ...]

    @property
    def is_predicted(self) -> bool:
        """Any other variable may well be a column of the data that students get."""
        return self.value.rule is not None and self.value.rule.kind == "threshold"

    def found_in(self, content: Sequence[bytes]) -> Iterator[bool]:
        """For each of its columns, whether it is in what `contents` gave."""
        return (any(run in data for run in runs for data in content) for runs in self.runs)


def held_out(checks: Checks, frozen: Suite) -> list[HeldOut]:
    found = []
    for value, each in zip(checks.exercises, frozen.exercises, strict=True):
        if value.is_variable and value.name not in checks.shown:
            expected = _arrays(each.cases[-1].trials[0].answers[0])
            if runs := tuple(filter(None, map(_telling_runs, expected))):
                found.append(HeldOut(value, runs))
    return found


def contents(value: Any) -> list[bytes]:
    """By columns too, since a table of features may end in its labels."""
    return [each.tobytes() for array in _arrays(value) for each in _orders(array)]


def _orders(array: NDArray[np.float32]) -> list[NDArray[np.float32]]:
    return [array, array.T] if array.ndim > 1 else [array]


def _telling_runs(array: NDArray[np.float32]) -> frozenset[bytes]:
    # Without the first, which is read as the heading of a file that has none.
    flat = (each.ravel() for each in _orders(array))
    runs = (run for each in flat for run in (each[1:], each[1:_RUN], each[-_RUN:]))
    with np.errstate(all="ignore"):
        telling = [run for run in runs if np.count_nonzero(np.diff(run, 2)) >= _TELLING]
    return frozenset(run.tobytes() for run in telling)


def _arrays(value: Any) -> Iterator[NDArray[np.float32]]:
    if isinstance(value, (list, tuple)) and len(value) > _TELLING and np.isscalar(value[0]):
        yield _as_numbers(np.fromiter(value, object))
    elif isinstance(value, (list, tuple, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _arrays(item)
    elif is_table(value):
        columns = [column for _, column in value.items()] if value.ndim == 2 else [value]
        yield from (_as_numbers(column.to_numpy()) for column in columns)
    elif is_sparse(value):
        yield from _arrays(value.data)
    elif isinstance(value, np.ndarray) and value.size > _TELLING:
        for name in value.dtype.names or [None]:
            yield _as_numbers(value[name] if name else value)


def _as_numbers(array: NDArray[Any]) -> NDArray[np.float32]:
    """In single precision, which outlasts a trip through text. A string becomes its hash."""
    try:
        with np.errstate(all="ignore"):
            return np.asarray(np.real(array), np.float32)
    except (ValueError, TypeError, OverflowError):
        hashes = np.fromiter((hash(str(item)) % 2**24 for item in array.flat), np.float32)
        return hashes.reshape(array.shape)
