"""Find the cell or the module in which each exercise is answered."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from ...errors import Refusal
from ...notebook.names import IMPORTS, NAMED
from ..checks import shown_cure
from ..exercise import Exercise
from .bindings import Binding, bindings, is_secret
from .markers import Markers
from .passages import Passage
from .reading import Written, module_name


def find_answers(
    exercises: Sequence[Exercise],
    cells: Sequence[Written],
    modules: Mapping[str, Passage],
    markers: Markers,
    shown: Collection[str],
) -> dict[str, Binding]:
    """By exercise. One that nothing defines is left out: its author has dropped it."""
    targets = {exercise.target for exercise in exercises}
    for passage in (*(cell.passage for cell in cells), *modules.values()):
        _require_readable(passage, targets)
    bound = [binding for cell in cells for binding in bindings(cell.passage)]
    found = {}
    for exercise in exercises:
        if exercise.module:
            answer = _in_module(exercise, modules, markers)
        else:
            answer = _in_notebook(exercise, cells, bound, targets, markers)
        if answer:
            found[exercise.name] = answer
            if not (exercise.is_variable or exercise.name in shown):
                _require_in_no_other_module(exercise, exercises, modules)
        else:
            _require_nowhere_else(exercise, exercises, bound, modules, markers)
    for cell in cells:
        passage = cell.passage
        is_used = any(answer.passage is passage for answer in found.values())
        if passage.has("solution") and not cell.label.name and not is_used:
            missing = [each.target for each in exercises if each.name not in found]
            hint = f" (nothing defines {', '.join(dict.fromkeys(missing))})" * bool(missing)
            raise passage.refusal(
                passage.regions[0].lines[0],
                f"this cell has a solution, but defines no exercise of the checks{hint}. Declare "
                'one, or label the cell answer="name", with points=2 if it is marked by hand',
            )
    return found


def complete_functions(passages: Sequence[Passage]) -> frozenset[str]:
    """The functions and methods that students get whole. A name that they also write is not one."""
    names: dict[bool, set[str]] = {False: set(), True: set()}
    for passage in passages:
        for node in ast.walk(passage.tree) if isinstance(passage.tree, ast.Module) else ():
            if isinstance(node, NAMED) and not isinstance(node, ast.ClassDef):
                names[is_secret(passage, node)].add(node.name)
    return frozenset(names[False] - names[True])


def given_methods(answers: Iterable[Binding]) -> tuple[str, ...]:
    """Forgotten markers look the same as a method that is given on purpose."""
    whole = (
        f"{answer.name}.{node.name}"
        for answer in answers
        if isinstance(answer.node, ast.ClassDef)
        for node in answer.node.body
        if isinstance(node, NAMED) and not is_secret(answer.passage, node)
    )
    return tuple(dict.fromkeys(whole))


def _require_readable(passage: Passage, targets: set[str]) -> None:
    """An exercise must not count as dropped because its cell cannot be parsed."""
    if isinstance(error := passage.tree, SyntaxError):
        defined = re.findall(r"^\s*(?:def +(\w+)|class +(\w+)|(\w+) *=)", passage.text, re.M)
        if targets.intersection(map("".join, defined)):
            raise passage.refusal(error.lineno or 1, f"SyntaxError: {error.msg}. Correct it")


def _in_module(
    exercise: Exercise, modules: Mapping[str, Passage], markers: Markers
) -> Binding | None:
    stem = exercise.module.replace(".", "/")
    module = modules.get(f"{stem}/__init__.py") or modules.get(f"{stem}.py")
    if module is None:
        raise Refusal(
            f"{exercise.where}: {exercise.name} is answered in {stem}.py, but the assignment has "
            "no such file to release. Write it beside the notebook, or correct module=."
        )
    own = [each for each in bindings(module) if each.name == exercise.target]
    for binding in own:
        _require_not_given_away(exercise, binding, markers)
    if own and not any(each.is_secret for each in own):
        raise _unmarked(own[-1], markers)
    return next((each for each in own if each.is_secret), None)


def _in_notebook(
    exercise: Exercise,
    cells: Sequence[Written],
    bound: Sequence[Binding],
    targets: set[str],
    markers: Markers,
) -> Binding | None:
    own = [each for each in bound if each.name == exercise.target]
    marked = [each for each in own if each.passage.has("solution")]
    if not exercise.is_variable:
        marked = [each for each in marked if each.is_definition or each.is_secret]
        marked = [each for each in marked if each.is_definition] or marked
    named = [cell.passage for cell in cells if cell.label.name == exercise.name]
    marked = [each for each in marked if each.passage in named] or marked
    for binding in own:
        if not (binding in marked and _leans_on_secret_helper(binding, targets)):
            _require_not_given_away(exercise, binding, markers)
    if not marked:
        # A loop's variable only shares the name, and so does a constant that of a function.
        for each in own:
            is_constant = isinstance(each.value, ast.Constant) and not exercise.is_variable
            if each.value and not (each.is_secret or is_constant):
                raise _unmarked(each, markers)
        return None
    if exercise.is_variable:
        # It is read at its check cell, so a later answer that has its own label may reuse the name.
        labelled = [c.passage for c in cells if c.label.name and c.passage is not marked[0].passage]
        marked = [each for each in marked if each.passage not in labelled]
    if others := [each for each in marked if each.passage is not marked[0].passage]:
        raise others[0].passage.refusal(
            others[0].line,
            f"two answer cells set {exercise.target} (see {marked[0].passage.where(marked[0].line)}"
            "). Rename it in one of them",
        )
    return next((each for each in marked if each.is_secret), marked[0])


def _leans_on_secret_helper(binding: Binding, targets: set[str]) -> bool:
    helpers = {each.name for each in bindings(binding.passage) if each.is_secret} - targets
    used = {node.id for node in ast.walk(binding.node) if isinstance(node, ast.Name)}
    return binding.is_definition and bool(helpers & used)


def _require_not_given_away(exercise: Exercise, binding: Binding, markers: Markers) -> None:
    if binding.is_definition and not (binding.is_secret or exercise.is_variable):
        raise _unmarked(binding, markers)


def _require_in_no_other_module(
    exercise: Exercise, exercises: Sequence[Exercise], modules: Mapping[str, Passage]
) -> None:
    homes = {each.module for each in exercises if each.target == exercise.target}
    for module in (module for path, module in modules.items() if module_name(path) not in homes):
        for each in bindings(module):
            if each.name == exercise.target and each.is_definition and not each.is_secret:
                raise module.refusal(
                    each.line,
                    f"{each.name} is an exercise, and this version of it would be released. Remove "
                    f"it, or move the file to private/. {shown_cure(exercise.name)}",
                )


def _unmarked(binding: Binding, markers: Markers) -> Refusal:
    return binding.passage.refusal(
        binding.line,
        f"{binding.name} is an exercise, but would be released as it is written here. Put its "
        f"solution between {markers.spelt()}, or rename it, or remove it from the checks",
    )


def _require_nowhere_else(
    exercise: Exercise,
    exercises: Sequence[Exercise],
    in_cells: Sequence[Binding],
    modules: Mapping[str, Passage],
    markers: Markers,
) -> None:
    """An exercise whose `module` is wrong must not count as dropped."""
    places = {"": list(in_cells)}
    for path, module in modules.items():
        places[module_name(path)] = bindings(module)
    taken = {each.module for each in exercises if each.target == exercise.target}
    for name, bound in places.items():
        for each in bound if name not in taken else ():
            if each.name != exercise.target or isinstance(each.node, IMPORTS):
                continue
            if each.is_definition and not (each.is_secret or exercise.is_variable):
                raise _unmarked(each, markers)
            if each.is_secret:
                cure = f'Give it module="{name}"' if name else "Remove its module="
                raise Refusal(
                    f"{exercise.where}: {exercise.name} is answered in "
                    f"{each.passage.where(each.line)}. {cure}."
                )
