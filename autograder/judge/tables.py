"""Line up a DataFrame or a Series with the expected one, by its labels."""

from __future__ import annotations

import contextlib
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..wire.tables import is_table
from .flaws import DIFFERS, Flaw, wrong_kind
from .pairing import Positions, pair_by_content, pair_by_rank
from .plain import EXACT_IN_A_FLOAT, HUGE, key, unwrapped
from .showing import show

# Stands for any number, among the other cells of a column.
NUMBER = object()
_OWN_ROWS = "own rows"


class Labels(NamedTuple):
    """What counts in a table besides its cells. See `Rule`."""

    ordered: bool | tuple[Hashable, ...] = False
    has_index: bool = True


class Cells(NamedTuple):
    """A column. Where a cell is no number, `numbers` has 0 and `others` has its `key`."""

    numbers: NDArray[Any]
    others: NDArray[np.object_]


def columns_of(table: Any) -> list[Any]:
    return [table] if table.ndim == 1 else [column for _, column in table.items()]


def split(column: Any) -> Cells:
    if column.dtype.kind in "biuf":
        is_missing = column.isna().to_numpy()
        dtype = {"i": np.int64, "u": np.uint64}.get(column.dtype.kind, float)
        numbers = column.to_numpy(dtype, na_value=0)
        numbers = np.where(is_missing, 0, numbers)
        return Cells(numbers, np.where(is_missing, None, NUMBER))  # type: ignore[call-overload]
    numbers, others = np.zeros(len(column)), np.empty(len(column), object)
    for row, cell in enumerate(column.tolist()):
        others[row] = meaning = key(cell)
        if isinstance(meaning, int) and abs(meaning) > EXACT_IN_A_FLOAT:
            numbers = numbers.astype(object, copy=False)
        if isinstance(meaning, (int, float)) and (
            isinstance(meaning, float) or abs(meaning) < HUGE
        ):
            numbers[row], others[row] = cell if isinstance(cell, float) else meaning, NUMBER
    return Cells(numbers, others)


def place_in(table: Any, row: int, column: int) -> str:
    """For a table from `conform_table`, by the row label that the student gave it."""
    [label] = table.attrs[_OWN_ROWS]()[row : row + 1].tolist()
    where = f"row {show(label)}"
    return where if table.ndim == 1 else f"{where}, column {show(table.columns.tolist()[column])}"


def cell_in(table: Any, row: int, column: int) -> str:
    return show(columns_of(table)[column].iloc[row : row + 1].tolist()[0])


def conform_table(answer: Any, expected: Any, part: str, labels: Labels) -> Any:
    """The answer in the expected order, with numbers wherever the expected table has them."""
    answer = conform_columns(answer, expected, part, labels)
    wanted = [split(column) for column in columns_of(expected)]
    answer = answer.set_axis(_with_levels_of(expected.index, answer.index, labels))
    rows = _rows(answer, expected, wanted, part, labels)
    if isinstance(labels.ordered, tuple):
        _require_sorted(rows, expected, wanted, part, labels.ordered)
    own_rows, answer = answer.index[rows], answer.iloc[rows].infer_objects()
    # A function, since pandas copies whatever else is in there at every step.
    answer.index, answer.attrs = expected.index, {_OWN_ROWS: lambda: own_rows}
    for at, (column, cells) in enumerate(zip(columns_of(answer), wanted, strict=True)):
        got = split(column).others
        for row in np.flatnonzero((cells.others == NUMBER) & (got != NUMBER))[:1]:
            place = place_in(answer, row, at)
            advice = f"{part} lacks a value that it should have." if got[row] is None else DIFFERS
            values = f"{cell_in(answer, row, at)}; expected {cell_in(expected, row, at)}"
            raise Flaw(advice, f"At {place} it has {values}.", f"See {place}.")
    return answer


def conform_columns(answer: Any, expected: Any, part: str, labels: Labels) -> Any:
    """The answer as the same kind of table, with the expected columns in their order."""
    answer = _as_table(answer, expected, part, labels)
    if expected.ndim == 1:
        return answer
    columns = _with_levels_of(expected.columns, answer.columns, labels)
    got, wanted = _label_codes(columns, expected.columns, part, "column")
    if labels.ordered is True:
        _require_order(got, wanted, columns, expected.columns, part, "column")
    return answer.iloc[:, pair_by_rank([(got, wanted)])].set_axis(expected.columns, axis=1)


def _as_table(answer: Any, expected: Any, part: str, labels: Labels) -> Any:
    import pandas as pd

    def is_numbered(axis: Any) -> bool:
        return bool(axis.dtype.kind == "i" and axis.equals(pd.RangeIndex(len(axis))))

    if is_table(answer) and answer.ndim == expected.ndim:
        return answer
    if expected.ndim == 1 and is_table(answer) and answer.shape[1] == 1:
        return answer.iloc[:, 0]
    if expected.ndim == 1 and isinstance(answer, dict):
        cells = np.fromiter(answer.values(), object, len(answer))
        return pd.Series(cells, pd.Index(list(answer), dtype=object, tupleize_cols=False))
    if is_table(answer) and expected.shape[1:] == (1,):
        return answer.to_frame(expected.columns[0] if answer.name is None else answer.name)
    # Labels that only number the rows say nothing, so an answer can do without them.
    needs_labels = labels.has_index and not is_numbered(expected.index)
    if not (needs_labels or is_table(answer)) and all(map(is_numbered, expected.axes[1:])):
        cells = unwrapped(answer)
        if isinstance(cells, (list, tuple)) and expected.ndim == 1:
            return pd.Series(np.fromiter(cells, object, len(cells)), dtype=object)
        if isinstance(cells, np.ndarray) and cells.size == expected.size > 0:
            with contextlib.suppress(ValueError):
                return type(expected)(cells.reshape(-1) if expected.ndim == 1 else cells)
    raise wrong_kind(part, answer, f"a {type(expected).__name__}, with its labels")


def _with_levels_of(right: Any, own: Any, labels: Labels) -> Any:
    """`own` without levels that tell nothing apart, and with named levels in the right order."""
    for level in reversed(range(own.nlevels)):
        if own.nlevels > right.nlevels and len(own.levels[level]) == 1:
            own = own.droplevel(level)
    if hasattr(own, "levels") and own.nlevels == 1 and not hasattr(right, "levels"):
        return own.get_level_values(0)
    if (
        hasattr(right, "levels")
        and right.nlevels == own.nlevels == 1
        and not hasattr(own, "levels")
    ):
        return type(right).from_arrays([own]) if len(own) == len(right) else own
    own_names, names = ([*map(key, index.names)] for index in (own, right))
    is_shuffled = (
        own_names != names
        and len(set(names)) == len(names) == own.nlevels
        and {*own_names} == {*names}
    )
    if is_shuffled and labels.ordered is not True:
        return own.reorder_levels([own_names.index(name) for name in names])
    return own


def _require_sorted(
    rows: Positions, expected: Any, cells: list[Cells], part: str, by: tuple[Hashable, ...]
) -> None:
    """Rows that tie in the columns `by` may come in any order."""
    names = expected.columns.tolist() if expected.ndim == 2 else [by[0]]
    order = np.argsort(rows)
    for numbers, others in (cells[names.index(name)] for name in by if name in names):
        is_tied = numbers[order] == numbers
        if numbers.dtype.kind == "f":
            is_tied = np.isclose(numbers[order], numbers, rtol=1e-12, atol=0)
        for at in np.flatnonzero(~is_tied | (others[order] != others))[:1]:
            clue = f"The first that is out of place is at position {at}."
            raise Flaw(f"{part} has its rows in the wrong order.", clue, clue)


def _rows(answer: Any, expected: Any, cells: list[Cells], part: str, labels: Labels) -> Positions:
    """For each expected row, the position of the answer's."""
    codes = []
    if labels.has_index:
        own, right = _label_codes(answer.index, expected.index, part, "row")
        codes.append((own, right))
        if labels.ordered is True:
            _require_order(own, right, answer.index, expected.index, part, "row")
        elif len(np.unique(right)) == len(right):
            return pair_by_rank(codes)
    elif len(answer) != len(expected):
        detail = f"It has {len(answer)}; expected {len(expected)}."
        raise Flaw(f"{part} has the wrong number of rows.", detail, f"It has {len(answer)}.")
    if labels.ordered is True or not (cells or codes) or not len(expected):
        return np.arange(len(expected))
    pairs = list(zip(map(split, columns_of(answer)), cells, strict=True))
    codes += [_codes(got.others, wanted.others) for got, wanted in pairs]
    return pair_by_content(codes, [(got.numbers, wanted.numbers) for got, wanted in pairs])


def _label_codes(own: Any, right: Any, part: str, axis: str) -> tuple[Positions, Positions]:
    if own.dtype == right.dtype != object and right.is_unique and own.equals(right):
        return np.arange(len(right)), np.arange(len(right))
    # Enough of them to find one that does not belong.
    own_labels, right_labels = own[: 2 * len(right) + 10].tolist(), right.tolist()
    got, wanted = _codes(map(key, own_labels), map(key, right_labels))
    surplus = np.bincount(got + 1, minlength=len(right) + 1)
    surplus -= np.bincount(wanted + 1, minlength=len(right) + 1)
    if not surplus.any():
        return got, wanted
    lacking = [
        label for label, code in zip(right_labels, wanted, strict=True) if surplus[code + 1] < 0
    ]
    extra = [label for label, code in zip(own_labels, got, strict=True) if surplus[code + 1] > 0]
    count = f"It has {len(own)} {axis}s; expected {len(right)}. " * (len(own) != len(right))
    lacks = f"It lacks {_some(lacking)}. " * bool(lacking and len(own) == len(own_labels))
    excess = f"It has {_some(extra)} in excess." * bool(extra)
    detail = (count + lacks + excess).strip()
    # Which labels belong may be the very question.
    clue = excess or f"It has only {len(own)} {axis}s."
    raise Flaw(f"{part} does not have the expected {axis} labels.", detail, clue)


def _require_order(
    got: Positions, wanted: Positions, own: Any, right: Any, part: str, axis: str
) -> None:
    for at in np.flatnonzero(got != wanted)[:1]:
        found, due = (show(labels[at : at + 1].tolist()[0]) for labels in (own, right))
        detail = f"At position {at} it has {found}; expected {due}."
        raise Flaw(f"{part} has its {axis}s in the wrong order.", detail)


def _some(labels: list[Any]) -> str:
    shown = list(dict.fromkeys(map(show, labels[:100])))
    return ", ".join(shown[:3]) + " and more" * (len(shown) > 3)


def _codes(got: Iterable[Hashable], wanted: Iterable[Hashable]) -> tuple[Positions, Positions]:
    """Number the expected keys. The answer's are only looked up, and are -1 if unknown."""
    known: dict[Hashable, int] = {}
    right = np.array([known.setdefault(each, len(known)) for each in wanted], np.intp)
    return np.array([known.get(each, -1) for each in got], np.intp), right
