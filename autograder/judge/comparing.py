"""Walk an answer beside the expected one, whose form it already has."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..wire.compounds import is_sparse
from ..wire.tables import is_table
from .flaws import DIFFERS, Flaw
from .plain import as_float, key
from .showing import show
from .tables import cell_in, columns_of, place_in, split


class Piece(NamedTuple):
    """Two vectors that should agree. `locate` words an entry's place, and both its values."""

    got: NDArray[Any]
    wanted: NDArray[Any]
    locate: Callable[[int], tuple[str, str, str]]
    is_numeric: bool = True
    is_of_table: bool = False

    def flaw(self, at: int, more: str = "") -> Flaw:
        place, got, wanted = self.locate(at)
        detail = f"At {place} it has {got}; expected {wanted}. " if place else ""
        return Flaw(DIFFERS, (detail + more).strip(), f"See {place}." * self.is_of_table)

    def floats(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        return _as_floats(self.got), _as_floats(self.wanted)


def pieces(answer: Any, expected: Any, path: str = "") -> Iterator[Piece]:
    if isinstance(expected, (tuple, list, dict)):
        for name in expected if isinstance(expected, dict) else range(len(expected)):
            yield from pieces(answer[name], expected[name], f"{path}[{show(name)}]")
    elif is_table(expected):
        columns = zip(columns_of(answer), columns_of(expected), strict=True)
        for at, (got, wanted) in enumerate(map(partial(map, split), columns)):
            locate = partial(_in_table, answer, expected, path, at)
            yield Piece(got.others, wanted.others, locate, is_numeric=False, is_of_table=True)
            yield Piece(got.numbers, wanted.numbers, locate, is_of_table=True)
    elif is_sparse(expected):
        rows, columns = (abs(answer) + abs(expected)).nonzero()
        got, wanted = (
            np.ravel(np.asarray(each.tocsr()[rows, columns])) if len(rows) else np.zeros(0)
            for each in (answer, expected)
        )
        yield _numbers(got, wanted, path, lambda at: (rows[at], columns[at]))
    elif isinstance(expected, np.ndarray):
        position = partial(np.unravel_index, shape=expected.shape)
        yield _numbers(answer.ravel(), expected.ravel(), path, position if expected.ndim else None)
    else:
        is_numeric = isinstance(expected, (int, float))
        # As objects, since a large count is no float.
        pair = (answer, expected) if is_numeric else (key(answer), key(expected))
        got, wanted = (np.fromiter([each], object, 1) for each in pair)
        yield Piece(got, wanted, lambda at: (path, show(answer), show(expected)), is_numeric)


def first_difference(answer: Any, expected: Any, *, in_numbers: bool) -> Flaw | None:
    for piece in pieces(answer, expected):
        if in_numbers or not piece.is_numeric:
            for at in np.flatnonzero(piece.got != piece.wanted)[:1]:
                return piece.flaw(at)
    return None


def _numbers(
    got: NDArray[Any], wanted: NDArray[Any], path: str, position: Callable[[int], Any] | None
) -> Piece:
    def locate(at: int) -> tuple[str, str, str]:
        place = f"[{', '.join(map(str, position(at)))}]" if position else ""
        return path + place, show(got[at].item()), show(wanted[at].item())

    return Piece(got, wanted, locate)


def _in_table(answer: Any, expected: Any, path: str, column: int, row: int) -> tuple[str, str, str]:
    place = f"{path}, " * bool(path) + place_in(answer, row, column)
    return place, cell_in(answer, row, column), cell_in(expected, row, column)


def _as_floats(numbers: NDArray[Any]) -> NDArray[np.float64]:
    if numbers.dtype == object:
        return np.array([as_float(number) for number in numbers], float)
    return np.asarray(numbers.real, float)
