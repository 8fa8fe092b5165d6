"""Decide which cell each exercise's check follows."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence

from ...notebook.comments import without_comments
from ...student.release import KIT
from ..exercise import Exercise
from .bindings import Binding, bindings
from .reading import Written

_IMPORT = f"from {KIT} import check"


def placeholders(cells: Sequence[Written], declared: Collection[str]) -> dict[Written, list[str]]:
    """The cells that consist of `check("NAME")` lines, each with its names."""
    code = {cell: _statements(cell) for cell in cells if cell.passage.kind == "code"}
    ordinary = (cell for cell, lines in code.items() if _IMPORT not in lines)
    has_own_check = any(b.name == "check" for cell in ordinary for b in bindings(cell.passage))
    found = {}
    for cell, lines in code.items():
        calls = [
            re.fullmatch(r"""check\( *["'](\w+)["'] *\);?""", s) for s in lines if s != _IMPORT
        ]
        names = [call[1] for call in calls if call]
        if not names or len(names) < len(calls) or cell.passage.regions:
            continue
        unknown = [name for name in names if name not in declared]
        is_authors = has_own_check or cell.label.name or cell.label.is_editable
        if unknown and is_authors and _IMPORT not in lines:
            continue
        if unknown:
            raise cell.passage.refusal(
                cell.passage.text.partition(unknown[0])[0].count("\n") + 1,
                f"the checks have no exercise {unknown[0]}. Use one of: {', '.join(declared)}",
            )
        if _IMPORT in lines or not cell.label.name:
            found[cell] = names
    return found


def place_checks(
    exercises: Sequence[Exercise],
    answers: Mapping[str, Binding],
    notebooks: Mapping[str, Sequence[Written]],
    asked: Mapping[Written, Sequence[str]],
) -> dict[Written, list[Exercise]]:
    """By the cell that they follow. A dropped exercise's placeholder comes to nothing."""
    waiting = {exercise.name: exercise for exercise in exercises}
    places: dict[Written, list[Exercise]] = {c: [] for cells in notebooks.values() for c in cells}
    for cells in notebooks.values():
        for number, cell in enumerate(cells):
            for name in (name for name in asked.get(cell, ()) if name in answers):
                if name not in waiting:
                    raise cell.passage.refusal(1, f"{name} is checked twice. Remove one check")
                is_above = any(each.passage is answers[name].passage for each in cells[:number])
                if not (is_above or waiting[name].module):
                    cure = "Move it below that, in the same notebook"
                    raise cell.passage.refusal(1, f"{name} is checked before its answer. {cure}")
                places[cell].append(waiting.pop(name))
    for cell, following in places.items():
        own = [each for each in waiting.values() if answers[each.name].passage is cell.passage]
        following += sorted(own, key=lambda each: answers[each.name].line)
    places[list(places)[-1]] += [each for each in waiting.values() if each.module]
    return places


def _statements(cell: Written) -> list[str]:
    return [line.strip() for line in without_comments(cell.passage.text).split("\n") if line]
