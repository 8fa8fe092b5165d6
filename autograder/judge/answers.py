"""Bring an answer into the form of the expected one, or say why it does not fit."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..wire.values import Opaque


class Flaw(Exception):
    """Why an answer is wrong.

    `advice` is always safe to show. `detail` may depend on the input and on the answer, so it is
    withheld once a hidden input has been sent.
    """

    def __init__(self, advice: str, detail: str = "") -> None:
        super().__init__(advice)
        self.advice = advice
        self.detail = detail


def conform(answer: Any, expected: Any, part: str = "The answer") -> Any:
    """The answer in the form of `expected`, or a `Flaw` if it does not fit.

    Lists, tuples and arrays are interchangeable, and so are a column and a vector.
    """
    if expected is None or isinstance(expected, str):
        if type(answer) is not type(expected):
            raise _wrong_type(part, answer, "None" if expected is None else "a string")
        return answer
    if isinstance(expected, (tuple, list)):
        return type(expected)(_conform_parts(answer, expected, part))
    if isinstance(expected, frozenset):
        return _conform_set(answer, part)
    if isinstance(expected, dict):
        if not isinstance(answer, dict) or answer.keys() != expected.keys():
            raise _wrong_type(part, answer, f"a dict with the keys {list(expected)}")
        return {key: conform(answer[key], expected[key], f"Item {key!r}") for key in expected}
    if isinstance(expected, int):
        # Not by way of an array of floats, which would round a large count.
        whole = answer.tolist() if isinstance(answer, np.ndarray) else answer
        whole = whole[0] if isinstance(whole, (list, tuple)) and len(whole) == 1 else whole
        if isinstance(whole, int):
            return whole
    array = _conform_array(answer, np.shape(expected), part)
    return array if isinstance(expected, np.ndarray) else array.item()


def is_in_form(answer: Any, expected: Any) -> bool:
    """Whether an answer that `conform` accepts already had arrays of the expected shapes."""
    if isinstance(expected, tuple):
        return all(map(is_in_form, answer, expected))
    if isinstance(expected, np.ndarray) and expected.ndim:
        return isinstance(answer, np.ndarray) and answer.shape == expected.shape
    return not isinstance(expected, float) or np.ndim(answer) == 0


def require_finite(answer: Any, expected: Any) -> None:
    """NaN never passes. An infinity may, where the expected answer has one."""
    may_be_infinite = any(np.isinf(array).any() for array in arrays(expected))
    for array in arrays(answer):
        if np.isnan(array).any() or (not may_be_infinite and np.isinf(array).any()):
            raise Flaw("The answer holds NaN or an infinity. Look for an overflow, 0/0 or log(0).")


def arrays(value: Any) -> Iterator[NDArray[np.float64]]:
    """Each number or array in a value, in order."""
    if isinstance(value, (tuple, list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays(item)
    elif isinstance(value, int):
        yield np.array(float(value) if value.bit_length() < 1000 else 1e301 * np.sign(value))
    elif isinstance(value, (float, np.ndarray)):
        yield np.asarray(np.real(value), dtype=float)


def _conform_parts(answer: Any, expected: Any, part: str) -> Iterator[Any]:
    is_sequence = isinstance(answer, (tuple, list)) or getattr(answer, "ndim", 0) > 0
    if not is_sequence or len(answer) != len(expected):
        wanted = f"a {type(expected).__name__} of {len(expected)} items"
        raise _wrong_type(part, answer, wanted)
    for number, (item, expected_item) in enumerate(zip(answer, expected, strict=True), 1):
        yield conform(item, expected_item, f"Item {number} of the answer")


def _conform_set(answer: Any, part: str) -> frozenset[Any]:
    def hashable(item: Any) -> Any:
        item = item.tolist() if isinstance(item, np.ndarray) else item
        if isinstance(item, dict):
            raise _wrong_type(part, answer, "a set of numbers or of tuples")
        return tuple(map(hashable, item)) if isinstance(item, (list, tuple)) else item

    if isinstance(answer, frozenset):
        return answer
    members = hashable(answer)
    if not isinstance(members, tuple) or len(members) > 20_000:
        raise _wrong_type(part, answer, "a set")
    if len(set(members)) < len(members):
        raise Flaw(f"{part} should be a set, but lists a member twice.")
    return frozenset(members)


def as_numbers(answer: Any, part: str = "The answer") -> NDArray[np.float64]:
    """The answer as an array of real numbers, of whatever shape it has."""
    wanted = "a number or an array of numbers"
    if not _is_numeric(answer):
        raise _wrong_type(part, answer, wanted)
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


def _wrong_type(part: str, answer: Any, wanted: str) -> Flaw:
    if isinstance(answer, Opaque):
        actual = f"an object of type {answer.type_name}"
    elif isinstance(answer, np.ndarray):
        actual = f"an array of shape {answer.shape}"
    elif isinstance(answer, (tuple, list)):
        actual = f"a {type(answer).__name__} of {len(answer)} items"
    else:
        actual = "a function" if callable(answer) else f"of type {type(answer).__name__}"
    return Flaw(f"{part} is not of the kind asked for.", f"It is {actual}; expected {wanted}.")
