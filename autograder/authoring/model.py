"""The instructor's own solution, run here and unconfined, so that it can be read and mutated."""

from __future__ import annotations

import contextlib
import copy
import importlib
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import Refusal
from ..notebook.cells import Placed
from ..notebook.comments import without_comments
from ..notebook.handouts import Handout
from ..notebook.names import names
from ..student.direct import quietly
from .checks import Checks, windowless
from .exercise import Exercise
from .handout.passages import parse_code
from .own_modules import OwnModules
from .value import FROM_SOLUTION, Value

Namespace = dict[str, Any]


@dataclass(frozen=True)
class Answer:
    """An answer cell, or a solved module, with the names of the exercises that it answers."""

    source: str
    exercises: tuple[str, ...]
    # What it runs in: for a variable, the notebook as it was before the cell.
    namespace: Namespace
    filename: str = "<cell model>"


@dataclass
class Model:
    answers: list[Answer] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    _namespaces: dict[str, Namespace] = field(default_factory=dict)

    def namespace_of(self, exercise: str) -> Namespace:
        """For a variable, as it was at the check cell."""
        return self._namespaces[exercise]

    def run_notebook(self, cells: Iterable[Placed], exercises: Sequence[Exercise]) -> None:
        namespace: Namespace = {"__name__": "__main__", "display": lambda *args, **kwargs: None}
        self._namespaces |= {exercise.name: namespace for exercise in exercises}
        variables = {e.name: e for e in exercises if e.is_variable and not e.module}
        for placed in cells:
            source, slot = placed.cell.source, placed.slot
            if slot and (variable := variables.get(slot.exercise)):
                self._namespaces[variable.name] = detached(namespace, [variable.target])
            if placed.run_as in (None, "test"):
                continue
            bound = names(source).bound if slot and slot.role == "answer" else ()
            if own := [e for e in exercises if e.target in bound and not e.module]:
                is_read = any(exercise.is_variable for exercise in own)
                before = detached(namespace, names(source).needed) if is_read else namespace
                self.answers.append(Answer(source, tuple(each.name for each in own), before))
            first_line = next(iter(without_comments(source).splitlines()), "")
            with self._noting_errors(f"the cell `{first_line}`"):
                run_source(source, "<cell model>", namespace)
        for name in dict.fromkeys(exercise.module for exercise in exercises if exercise.module):
            with self._noting_errors(f"the module {name}"), quietly():
                module = importlib.import_module(name)
                file, inside = str(module.__file__), [e.name for e in exercises if e.module == name]
                text = Path(file).read_text("utf-8-sig")
                self.answers.append(Answer(text, tuple(inside), vars(module), file))

    @contextlib.contextmanager
    def _noting_errors(self, where: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.errors.append(f"{where} fails with {type(error).__name__}: {error}")


@contextlib.contextmanager
def model_of(
    checks: Checks, handouts: Sequence[Handout], files: Mapping[str, bytes]
) -> Iterator[Model]:
    """The solution, run in a copy of the solved `files`, which is then the working folder."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), windowless():
        for name, data in files.items() if checks.exercises else ():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(data)
        # Bans tell the author's modules by the working directory.
        # On macOS, `folder` is only a link to that.
        with OwnModules(Path.cwd()).first():
            model = Model()
            for handout in (each for each in handouts if each.exercises):
                own = [each for each in checks.exercises if each.name in handout.exercises]
                model.run_notebook(handout.repair(handout.solution).cells, own)
            yield model


def fill_in_values(checks: Checks, handouts: Sequence[Handout], files: Mapping[str, bytes]) -> bool:
    """Give each `Value` that has no expected one the model solution's. False if there is none."""
    values = [e for e in checks.exercises if isinstance(e, Value) and e.expected is FROM_SOLUTION]
    if not values:
        return False
    with model_of(checks, handouts, files) as model:
        for value in values:
            home = sys.modules.get(value.module)
            namespace = vars(home) if home else model.namespace_of(value.name)
            value.expected = namespace.get(value.target)
            if model.errors or value.expected is None:
                cause = model.errors[0] if model.errors else "that leaves it unset"
                raise Refusal(
                    f"{value.where}: {value.name} takes its value from the model solution, but "
                    f"{cause}. Correct that, or give the value here."
                )
    return True


def run_source(source: str, filename: str, namespace: Namespace) -> None:
    if isinstance(tree := parse_code(source), SyntaxError):
        raise tree
    try:
        with quietly():
            exec(compile(tree, filename, "exec"), namespace)
    finally:
        # As in a notebook, where the next cell starts a new figure.
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")


def detached(namespace: Namespace, wanted: Iterable[str]) -> Namespace:
    """A copy in which later changes to the `wanted` variables do not show."""
    copied = dict(namespace)
    for name in namespace.keys() & set(wanted):
        if not isinstance(namespace[name], ModuleType):
            with contextlib.suppress(Exception):
                copied[name] = copy.deepcopy(namespace[name])
    return copied
