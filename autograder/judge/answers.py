"""Bring an answer into the form of the expected one, or say why it does not fit."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..wire.compounds import is_sparse
from ..wire.limits import MAX_BYTES, MAX_KEYS
from ..wire.tables import is_table
from .flaws import Flaw, wrong_kind
from .plain import EXACT_IN_A_FLOAT, as_float, key, plain, unwrapped
from .showing import show
from .tables import Labels, columns_of, conform_table, split

_USUAL_LABELS = Labels()


def conform(
    answer: Any, expected: Any, part: str = "The answer", labels: Labels = _USUAL_LABELS
) -> Any:
    """The answer in the form of `expected`, or a `Flaw` if it does not fit.

    Lists, tuples and arrays are interchangeable, and so are a column and a vector. Labels count
    only where the expected answer has them.
    """
    if is_table(expected):
        return conform_table(answer, expected, part, labels)
    if is_sparse(expected):
        return _conform_sparse(answer, expected, part)
    if isinstance(expected, dict):
        return _conform_dict(answer, expected, part, labels)
    answer = unwrapped(answer)
    if isinstance(expected, (tuple, list)):
        answer = as_numbers(answer, part) if is_sparse(answer) else answer
        return type(expected)(_conform_parts(answer, expected, part, labels))
    if isinstance(expected, frozenset):
        return _conform_set(plain(answer), part)
    if expected is None or isinstance(expected, str):
        # A row of a column of strings.
        answer = (
            answer[0]
            if isinstance(answer, list) and len(answer) == 1 and expected is not None
            else answer
        )
        if not isinstance(answer, type(expected)):
            raise wrong_kind(part, answer, "None" if expected is None else "a string")
        return answer
    if not isinstance(expected, (int, float, np.ndarray)):
        own, right = key(answer), key(expected)
        if not (isinstance(own, type(right)) or isinstance(right, type(own))):
            raise wrong_kind(part, answer, f"a {type(expected).__name__}")
        return answer
    if isinstance(expected, int):
        # Not by way of an array of floats, which would round a large count.
        whole = answer.tolist() if isinstance(answer, np.ndarray) and answer.size == 1 else answer
        whole = whole[0] if isinstance(whole, (list, tuple)) and len(whole) == 1 else whole
        if isinstance(whole, int):
            return whole
    array = _conform_array(answer, np.shape(expected), part)
    if isinstance(expected, np.ndarray) and (abs(array) > EXACT_IN_A_FLOAT).any():
        whole = np.asarray(plain(answer))
        return whole.reshape(array.shape) if whole.dtype.kind in "iu" else array
    return array if isinstance(expected, np.ndarray) else array.item()


def is_in_form(answer: Any, expected: Any) -> bool:
    """Whether an answer that `conform` accepts already had arrays of the expected shapes."""
    if isinstance(expected, tuple):
        # It may have passed as another convention's answer, of another form.
        return not _is_sequence(parts := unwrapped(answer)) or all(map(is_in_form, parts, expected))
    if isinstance(expected, np.ndarray) and expected.ndim:
        is_array = isinstance(answer, np.ndarray) or is_table(answer)
        return is_array and answer.shape == expected.shape
    return not isinstance(expected, float) or not _is_sequence(unwrapped(answer))


def require_finite(answer: Any, expected: Any) -> None:
    """NaN never passes. An infinity may, where the expected answer has one."""
    may_be_infinite = any(np.isinf(array).any() for array in arrays(expected))
    for array in arrays(answer):
        if np.isnan(array).any() or (not may_be_infinite and np.isinf(array).any()):
            raise Flaw("The answer holds NaN or an infinity. Look for an overflow, 0/0 or log(0).")


def arrays(value: Any) -> Iterator[NDArray[np.float64]]:
    """Each number or array in a value, in order. A table's missing values count as 0."""
    if isinstance(value, (tuple, list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays(item)
    elif isinstance(value, int):
        yield np.array(as_float(value))
    elif isinstance(value, (float, np.ndarray)) and np.asarray(value).dtype.kind in "biufc":
        yield np.asarray(np.real(value), dtype=float)
    elif is_table(value):
        yield from (np.asarray(split(column).numbers, float) for column in columns_of(value))
    elif is_sparse(value):
        yield from arrays(value.data)


def _conform_dict(answer: Any, expected: dict[Any, Any], part: str, labels: Labels) -> Any:
    if is_table(answer) and answer.ndim == 1 and len(answer) == len(expected):
        answer = dict(zip(map(key, answer.index.tolist()), answer.tolist(), strict=True))
    if not isinstance(answer, dict):
        raise wrong_kind(part, answer, "a dict")
    own = {key(name): item for name, item in answer.items()}
    if len(answer) != len(expected) or own.keys() != set(map(key, expected)):
        keys = f"It has {show(list(answer), 200)}; expected {show(list(expected), 200)}."
        raise Flaw(f"{part} does not have the expected keys.", keys)
    conformed = {}
    for name, item in expected.items():
        try:
            conformed[name] = conform(own[key(name)], item, "An item of the answer", labels)
        except Flaw as flaw:
            # Not in the advice, since a key may come from a hidden input.
            flaw.detail = f"Under {show(name)}: {flaw.detail}".removesuffix(": ")
            raise
    return conformed


def _conform_sparse(answer: Any, expected: Any, part: str) -> Any:
    if not is_sparse(answer):
        return type(expected)(_conform_array(answer, expected.shape, part))
    if answer.shape != expected.shape:
        detail = f"It has shape {answer.shape}; expected shape {expected.shape}."
        raise Flaw(f"{part} has the wrong shape.", detail)
    answer = answer.tocsr(copy=True)
    answer.sum_duplicates()
    answer.data = as_numbers(answer.data, part)
    return type(expected)(answer)


def _is_sequence(value: object) -> bool:
    return isinstance(value, (tuple, list)) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _conform_parts(answer: Any, expected: Any, part: str, labels: Labels) -> Iterator[Any]:
    if not _is_sequence(answer):
        raise wrong_kind(part, answer, f"a {type(expected).__name__}")
    if len(answer) != len(expected):
        detail = f"It has {len(answer)} items; expected {len(expected)}."
        raise Flaw(f"{part} has the wrong length.", detail)
    for number, (item, expected_item) in enumerate(zip(answer, expected, strict=True), 1):
        yield conform(item, expected_item, f"Item {number} of the answer", labels)


def _conform_set(answer: Any, part: str) -> frozenset[Any]:
    def hashable(item: Any) -> Any:
        item = item.tolist() if isinstance(item, np.ndarray) else item
        if isinstance(item, dict) or not isinstance(item, (list, Hashable)):
            raise wrong_kind(part, answer, "a set of numbers or of tuples")
        return tuple(map(hashable, item)) if isinstance(item, (list, tuple)) else item

    if isinstance(answer, frozenset):
        return answer
    if not _is_sequence(answer) or len(answer) > MAX_KEYS:
        raise wrong_kind(part, answer, "a set")
    members = hashable(answer)
    if len(set(members)) < len(members):
        raise Flaw(f"{part} should be a set, but lists a member twice.")
    return frozenset(members)


def as_numbers(answer: Any, part: str = "The answer") -> NDArray[np.float64]:
    """The answer as an array of real numbers, of whatever shape it has."""
    wanted, answer = "a number or an array of numbers", plain(answer)
    rows = answer if isinstance(answer, list) else [answer]
    if (
        rows
        and all(map(is_sparse, rows))
        and sum(math.prod(r.shape) for r in rows) <= MAX_BYTES // 8
    ):
        answer = [row.toarray() for row in rows] if rows is answer else answer.toarray()
    if not _is_numeric(answer):
        raise wrong_kind(part, answer, wanted)
    try:
        array = np.array(answer)
        if np.iscomplexobj(array) and (np.abs(array.imag) > 1e-12 * (1 + np.abs(array))).any():
            raise Flaw(f"{part} holds complex numbers.")
        return np.asarray(array.real, dtype=float)
    except ValueError:
        raise Flaw(f"{part} has rows of different lengths.") from None
    except OverflowError:
        raise Flaw(f"{part} holds a number that is far too large.") from None


def _is_numeric(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return all(map(_is_numeric, value))
    return isinstance(value, (int, float, np.ndarray, np.number))


def _conform_array(answer: Any, shape: tuple[int, ...], part: str) -> NDArray[np.float64]:
    array = as_numbers(answer, part)
    same_extents = [n for n in array.shape if n != 1] == [n for n in shape if n != 1]
    # Between two matrices, a row for a column is a transposition and not a matter of style.
    if array.shape == shape or (same_extents and min(array.ndim, len(shape)) < 2):
        return array.reshape(shape)
    if array.size == math.prod(shape) == 0:
        return array.reshape(shape)
    wanted = f"shape {shape}" if shape else "a single number"
    raise Flaw(f"{part} has the wrong shape.", f"It has shape {array.shape}; expected {wanted}.")
