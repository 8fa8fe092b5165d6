"""Why an answer is wrong."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..wire.compounds import is_sparse
from ..wire.tables import is_table
from ..wire.values import Opaque

DIFFERS = "The values are not the expected ones."


class Flaw(Exception):
    """`advice` is always safe to show.

    `detail` may depend on the input and on the answer, so it is withheld once a hidden input has
    been sent. `clue` is what may be added for a variable, which has no input: it names no
    expected value.
    """

    def __init__(self, advice: str, detail: str = "", clue: str = "") -> None:
        super().__init__(advice)
        self.advice = advice
        self.detail = detail
        self.clue = clue


def wrong_kind(part: str, answer: Any, wanted: str) -> Flaw:
    if isinstance(answer, Opaque):
        actual = f"an object of type {answer.type_name}"
    elif isinstance(answer, np.ndarray):
        actual = f"an array of shape {answer.shape}"
    elif is_table(answer) or is_sparse(answer):
        actual = f"a {type(answer).__name__} of shape {answer.shape}"
    elif isinstance(answer, (tuple, list)):
        actual = f"a {type(answer).__name__} of {len(answer)} items"
    else:
        actual = "a function" if callable(answer) else f"of type {type(answer).__name__}"
    detail = f"It is {actual}; expected {wanted}."
    return Flaw(f"{part} is not of the kind asked for.", detail, detail)
