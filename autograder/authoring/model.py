"""The instructor's own solution, run here and unconfined, so that it can be tried and mutated."""

from __future__ import annotations

import contextlib
import copy
import importlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from ..judge.suite import FrozenExercise, Suite
from ..notebook.cells import Placed
from ..notebook.names import names, parse
from ..student.direct import quietly

Namespace = dict[str, Any]


@dataclass(frozen=True)
class Answer:
    """An answer cell, or a solved module."""

    source: str
    exercises: tuple[FrozenExercise, ...]
    # What it runs in: for a variable, the notebook as it was before the cell.
    namespace: Namespace
    filename: str = "<cell model>"


@dataclass
class Model:
    answers: list[Answer] = field(default_factory=list)
    _namespaces: dict[str, Namespace] = field(default_factory=dict)

    def namespace_of(self, exercise: FrozenExercise) -> Namespace:
        return self._namespaces[exercise.name]

    def run_notebook(self, cells: Iterable[Placed], suite: Suite) -> None:
        """`suite` has this notebook's exercises. The sandbox's run reports any error."""
        namespace: Namespace = {"__name__": "__main__", "display": lambda *args, **kwargs: None}
        self._namespaces |= {exercise.name: namespace for exercise in suite.exercises}
        variables = {e.name: e for e in suite.exercises if e.is_variable and not e.module}
        for placed in cells:
            source, slot = placed.cell.source, placed.slot
            if slot and (variable := variables.get(slot.exercise)):
                self._namespaces[variable.name] = detached(namespace, [variable.target])
            if placed.run_as in (None, "test"):
                continue
            bound = names(source).bound if slot and slot.role == "answer" else ()
            if own := tuple(e for e in suite.exercises if e.target in bound and not e.module):
                is_read = any(exercise.is_variable for exercise in own)
                before = detached(namespace, names(source).needed) if is_read else namespace
                self.answers.append(Answer(source, own, before))
            with contextlib.suppress(Exception):
                run_source(source, "<cell model>", namespace)
        self.answers += _module_answers(suite)


def run_source(source: str, filename: str, namespace: Namespace) -> None:
    with quietly():
        if tree := parse(source):
            exec(compile(tree, filename, "exec"), namespace)


def detached(namespace: Namespace, wanted: Iterable[str]) -> Namespace:
    """A copy in which later changes to the `wanted` variables do not show."""
    copied = dict(namespace)
    for name in namespace.keys() & set(wanted):
        if not isinstance(namespace[name], ModuleType):
            with contextlib.suppress(Exception):
                copied[name] = copy.deepcopy(namespace[name])
    return copied


def _module_answers(suite: Suite) -> Iterator[Answer]:
    for name in dict.fromkeys(exercise.module for exercise in suite.exercises if exercise.module):
        try:
            with quietly():
                module = importlib.import_module(name)
        except Exception:
            continue
        file, own = str(module.__file__), (e for e in suite.exercises if e.module == name)
        yield Answer(Path(file).read_text("utf-8-sig"), tuple(own), vars(module), file)
