"""An exercise whose answer is a variable."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from ..judge.rules import Rule
from ..wire.tables import is_table
from .exercise import Drive, Exercise

# In place of an expected value that the model solution's run will give.
FROM_SOLUTION: Any = object()


class Value(Exercise):
    """A variable that students set. Only its form is ever released.

    With no `expected`, that is what the model solution sets it to. With `choices`, it is one of
    them, or a set of them. `form` lists what else students may know: "shape", "columns",
    and "labels" for the distinct values that it is made of.

    With a `drive`, the answer is what `drive(expected or the student's value)` returns. `uses`
    lists the earlier exercises that it is computed from. A mistake, a solution or a convention is a
    function with no parameters that returns a value.
    """

    is_variable = True

    def __init__(
        self,
        name: str,
        expected: Any = FROM_SOLUTION,
        *,
        points: float,
        accept: Rule | None = None,
        choices: Sequence[object] = (),
        form: Sequence[str] = (),
        drive: Drive | None = None,
        module: str = "",
        uses: Sequence[Exercise] = (),
    ) -> None:
        # Shared with the copies of this exercise.
        self._holder = [expected]

        def reference() -> object:
            return self.expected

        if not isinstance(name, str):
            raise TypeError('a Value starts with the name of its variable: Value("best_k", 7, ...)')
        if expected is None:
            raise ValueError(f"{name} cannot expect None, which means that it is not attempted")
        if choices and accept is not None:
            raise ValueError(f"{name} has choices, so it takes no other rule. Remove accept")
        if isinstance(form, str) or not set(form) <= {"shape", "columns", "labels"}:
            raise ValueError('form takes a list out of "shape", "columns" and "labels"')
        reference.__name__ = name
        super().__init__(
            reference, points=points, accept=accept, drive=drive, module=module, uses=uses
        )
        self.choices = tuple(choices)
        self.form = tuple(form)

    @property
    def expected(self) -> Any:
        """A mistake's function can start from this, which is known by the time that it runs."""
        value = self._holder[0]
        # A copy of data, so that a mistake or a drive that changes it spoils no other.
        is_data = is_table(value) or isinstance(value, (np.ndarray, list, dict, set))
        return copy.deepcopy(value) if is_data else value

    @expected.setter
    def expected(self, value: object) -> None:
        self._holder[0] = value

    def secrets(self) -> Iterator[tuple[str, Callable[..., Any]]]:
        return (each for each in super().secrets() if each[1] is not self.reference)

    def case(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError(f"{self.name} is a variable, which has no inputs. Remove this function")

    sample = case
