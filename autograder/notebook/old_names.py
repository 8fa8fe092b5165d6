"""Keep work that was written for an earlier edition running after names have changed."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from .cells import Cell, Placed
from .names import NAMED, changed_names, definitions, names


def under_new_name(cells: tuple[Placed, ...], old: str, new: str) -> tuple[Placed, ...]:
    """Let the tests find a function that was renamed after the student wrote it."""
    defined = [definitions(each.cell.source) if each.run_as else () for each in cells]
    places = [index for index, own in enumerate(defined) if old in own]
    if not places or any(new in own for own in defined):
        return cells
    source = f"# {old} has been renamed since this notebook was handed out.\n{new} = {old}"
    if re.search(rf"^def +{old}\b", cells[places[-1]].cell.source, re.M):
        # The judge may replace the new name with the reference, and their calls must reach that.
        source += f"\n{old} = lambda *args, **keywords: {new}(*args, **keywords)"
    return _inserted(cells, places[-1] + 1, source)


def with_what_was_removed(
    cells: tuple[Placed, ...], removed: Sequence[tuple[ast.stmt, str]]
) -> tuple[Placed, ...]:
    """Bring back the imports and helpers of the old edition that the student's code still needs."""
    running = {at: names(each.cell.source) for at, each in enumerate(cells) if each.run_as}
    bound = {name for each in running.values() for name in each.bound}
    needs = {at: each.needed - bound for at, each in running.items() if cells[at].changed}
    missing = {name for needed in needs.values() for name in needed}
    kept, supplied = list[str](), set[str]()
    for node, text in reversed(removed):
        is_change = not isinstance(node, NAMED) and bool(changed_names(node) & (missing | supplied))
        if (found := names(text).bound & missing) or is_change:
            kept.insert(0, text)
            supplied |= found
            missing |= names(text).needed - bound
    if not (places := [at for at, needed in needs.items() if needed & supplied]):
        return cells
    heading = "# From the edition of this notebook that was handed out."
    return _inserted(cells, places[0], "\n".join([heading, *kept]))


def _inserted(cells: tuple[Placed, ...], at: int, source: str) -> tuple[Placed, ...]:
    return (*cells[:at], Placed(Cell("code", source), None, "student", False), *cells[at:])
