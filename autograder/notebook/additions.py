"""What a student added to a locked cell, as opposed to what they changed in it."""

from __future__ import annotations

import ast
from difflib import SequenceMatcher
from typing import NamedTuple

from .cells import squeeze
from .names import IMPORTS, NAMED, names, parse

_BINDING = (ast.Assign, ast.AnnAssign, *NAMED)
_MOST_STATEMENTS = 500


class Additions(NamedTuple):
    """The source to run before the handout's version of the cell, and after it."""

    before: str = ""
    after: str = ""


def additions(released: str, edited: str, *, is_test: bool, is_older: bool = False) -> Additions:
    """What `edited` adds to `released`, without statements that rebind the handout's names.

    Imports are always kept, and run first. In a test, the only other statements kept are
    definitions and assignments: the rest is the student's probing. The same goes for a cell that
    `is_older` than the handout, since the instructor may have removed a line.
    """
    ours, theirs = statements(released), statements(edited)[:_MOST_STATEMENTS]
    taken = names(released).bound
    old, new = ([key for key, _, _ in each] for each in (ours, theirs))
    before: list[str] = []
    after: list[str] = []
    for change, start, _, first, last in SequenceMatcher(None, old, new, False).get_opcodes():
        for _, node, text in theirs[first:last] if change != "equal" else ():
            bound = names(text).bound
            # A statement in place of the handout's is likely an edit, unless it binds a name.
            is_new = (change == "insert" and not (is_test or is_older)) or (
                isinstance(node, _BINDING) and bound
            )
            if isinstance(node, IMPORTS):
                before.append(text)
            elif is_new and taken.isdisjoint(bound) and text not in (t for _, _, t in ours):
                # An addition runs before a test, since an answer that the test calls may need it,
                # unless the addition uses the test's own variables.
                is_early = taken.isdisjoint(names(text).needed) if is_test else start == 0
                (before if is_early else after).append(text)
    return Additions("\n".join(before), "\n".join(after))


def statements(source: str) -> list[tuple[str, ast.stmt, str]]:
    """Each top-level statement's key (which ignores spacing and comments), node and text."""
    tree, lines = parse(source), source.split("\n")
    found = []
    for node in tree.body if tree else ():
        first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        text = "\n".join(lines[first - 1 : node.end_lineno])
        # A magic was parsed as `pass`.
        is_magic = isinstance(node, ast.Pass)
        if not is_magic and first == node.lineno == node.end_lineno:
            text = text.encode()[node.col_offset : node.end_col_offset].decode()
        if not text.startswith("%%"):
            found.append((squeeze(text) if is_magic else ast.dump(node), node, text))
    return found
