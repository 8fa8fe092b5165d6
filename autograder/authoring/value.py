"""An exercise whose answer is a variable."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

from ..judge.rules import Rule
from .exercise import Drive, Exercise


class Value(Exercise):
    """A variable that students set. Only its form is ever released.

    With `choices`, `expected` is one of them, or a set of them. With a `drive`, the answer is what
    `drive(expected or the student's value)` returns. A mistake, a solution or a convention is a
    function with no parameters that returns a value. `uses` lists the earlier exercises that it is
    computed from.
    """

    is_variable = True

    def __init__(
        self,
        name: str,
        expected: object,
        *,
        points: float,
        accept: Rule | None = None,
        choices: Sequence[object] = (),
        drive: Drive | None = None,
        module: str = "",
        uses: Sequence[Exercise] = (),
    ) -> None:
        def reference() -> object:
            return expected

        if not isinstance(name, str):
            raise TypeError('a Value starts with the name of its variable: Value("best_k", 7, ...)')
        if expected is None:
            raise ValueError(f"{name} cannot expect None, which means that it is not attempted")
        if choices and accept is not None:
            raise ValueError(f"{name} has choices, so it takes no other rule. Remove accept")
        reference.__name__ = name
        super().__init__(
            reference, points=points, accept=accept, drive=drive, module=module, uses=uses
        )
        self.expected = expected
        self.choices = tuple(choices)

    def secrets(self) -> Iterator[tuple[str, Callable[..., Any]]]:
        return (each for each in super().secrets() if each[1] is not self.reference)

    def case(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError(f"{self.name} is a variable, which has no inputs. Remove this function")

    sample = case
