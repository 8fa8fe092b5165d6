"""Pair the rows of two tables by what they hold, where no label tells them apart."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.intp]
# The answer's column, and the expected one.
Columns = Sequence[tuple[NDArray[Any], NDArray[Any]]]
# With more rows than this that have no twin, each is paired by its rank alone.
_MOST_SEARCHED = 5000


def pair_by_rank(columns: Columns) -> Positions:
    """For each expected row, the position of the answer's row that sorts to the same place."""
    got, wanted = zip(*reversed(columns), strict=True)
    positions = np.empty(len(wanted[0]), np.intp)
    positions[np.lexsort(wanted)] = np.lexsort(got)
    return positions


def pair_by_content(codes: Columns, numbers: Columns) -> Positions:
    """`codes` must be equal, and `numbers` only near, since an answer may round them otherwise."""
    numbers = [pair for pair in numbers if len(np.unique(pair[1])) > 1]
    if len(numbers) < 2 and all(np.array_equal(np.sort(a), np.sort(b)) for a, b in codes):
        return pair_by_rank([*codes, *numbers])
    ranks = [*codes, *(_nearest(*pair) for pair in numbers)]
    got, wanted = (np.column_stack(side) for side in zip(*ranks, strict=True))
    free = defaultdict(list)
    for row, content in enumerate(got):
        free[content.tobytes()].append(row)
    positions = np.array([(free[each.tobytes()] or [-1]).pop() for each in wanted], np.intp)
    own = np.array([row for rows in free.values() for row in rows], np.intp)
    unpaired = np.flatnonzero(positions < 0)
    codes, numbers = ([(a[own], b[unpaired]) for a, b in each] for each in (codes, numbers))
    if 0 < len(own) <= _MOST_SEARCHED:
        positions[unpaired] = own[_closest(codes, numbers)]
    elif len(own):
        positions[unpaired] = own[pair_by_rank([*codes, *numbers])]
    return positions


def _nearest(got: NDArray[Any], wanted: NDArray[Any]) -> tuple[Positions, Positions]:
    """Each number's rank among the expected ones, or else the rank of the nearest."""
    values = np.unique(wanted)
    above = np.searchsorted(values, got).clip(1, len(values) - 1)
    with np.errstate(all="ignore"):
        is_nearer_below = (got <= values[above - 1]) | (
            got - values[above - 1] < values[above] - got
        )
    return above - is_nearer_below.astype(np.intp), np.searchsorted(values, wanted)


def _closest(codes: Columns, numbers: Columns) -> Positions:
    """Each expected row takes the closest of the answer's that is left."""
    count = len([*codes, *numbers][0][0])
    floats = [np.nan_to_num(np.array(pair, float)) for pair in numbers]
    positions, taken = np.empty(count, np.intp), np.zeros(count)
    for row in range(count):
        distances = taken + sum(got != wanted[row] for got, wanted in codes)
        with np.errstate(all="ignore"):
            for got, wanted in floats:
                distances += np.fmin(abs(got - wanted[row]) / (abs(wanted).mean() or 1), 1)
        positions[row] = distances.argmin()
        taken[positions[row]] = np.inf
    return positions
