"""Refuse an answer that lies outside the markers which would clear it."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest

from ..checks import shown_cure
from .bindings import last_line
from .passages import Passage, Region
from .reading import Written

_NO_CODE = re.compile(r"\s*(pass|\.\.\.|raise NotImplementedError.*)?\s*(#.*)?")
_ANNOUNCED = re.compile(
    r"""^\W*(?:\*\*|__|<b>|<strong>)(?:model\ )?(?:solution|answer)
    (?::(?:\*\*|__|</\w+>)?|(?:\*\*|__|</\w+>):)
    |<!--\s*solution\b|<summary>(?:<\w+>|\W)*(?:show\ (?:the\ )?)?solution\W*(?:</\w+>)+""",
    re.I | re.X | re.M,
)


def require_filled_markers(passage: Passage, name: str, targets: Collection[str]) -> None:
    """Markers around nothing are a stub only if no answer stands beside them.

    `targets` are the functions, classes and variables that are judged here.
    """
    for region in passage.regions:
        if line := _is_empty(passage, region) and min(_beside(passage, region, targets), default=0):
            raise passage.refusal(
                line,
                f"this would be released, and the markers of the {region.secrecy} hold nothing "
                f"(see {passage.where(region.lines[0])}). Move it between them. {shown_cure(name)}",
            )


def require_no_announced_solution(cells: Sequence[Written]) -> None:
    for cell, below in zip_longest(cells, cells[1:]):
        passage = cell.passage
        # nbgrader's authors often put such a heading above the place for an answer.
        is_heading = any(c and c.label.is_adopted and c.label.solution for c in (cell, below))
        for found in _ANNOUNCED.finditer(passage.public) if passage.kind != "code" else ():
            has_text = re.search(r"\w", passage.public[found.end() :])
            if has_text and not (is_heading and not re.match("<!|<su", found[0])):
                raise passage.refusal(
                    passage.public.count("\n", 0, found.end()) + 1,
                    "this solution would be released. Put it in a written answer, which starts "
                    'with # %% [markdown] answer="name" points=2. If students should read it, '
                    'call it a "Worked solution"',
                )


def _is_empty(passage: Passage, region: Region) -> bool:
    if passage.kind == "code":
        return all(map(_NO_CODE.fullmatch, region.text.split("\n")))
    return not re.search(r"\w", re.sub("<!--.*?-->", "", region.text, flags=re.S))


def _beside(passage: Passage, region: Region, targets: Collection[str]) -> Iterator[int]:
    """The lines with real content that belong with an empty region, in its function or its cell."""
    lines, tree = passage.public.split("\n"), passage.tree
    if isinstance(tree, SyntaxError):
        return
    around = [
        node
        for node in ast.walk(tree)
        if isinstance(node, (ast.FunctionDef, ast.ClassDef))
        and node.lineno < region.lines[0] <= last_line(passage, node)
    ]
    first, last = (around[-1].lineno, last_line(passage, around[-1])) if around else (1, len(lines))
    near = (r for r in passage.regions if first <= r.lines[0] <= last)
    if not all(_is_empty(passage, r) for r in near if r.secrecy == region.secrecy):
        return
    if passage.kind != "code":
        yield from (n for n in range(region.lines.stop, last + 1) if re.search(r"\w", lines[n - 1]))
    is_judged = bool(around) and around[0].name in targets
    for node in ast.walk(around[-1] if around else tree):
        if isinstance(node, ast.stmt) and _is_real(node):
            is_set = isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in targets
            is_its = is_judged or is_set or node.lineno > region.lines[0]
            yield from [node.lineno] * (is_its and not passage.hides(node.lineno, node.lineno))


def _is_real(node: ast.stmt) -> bool:
    """A stub may set a name to None, print it and return it."""
    value = getattr(node, "value", None)
    if isinstance(node, ast.Expr) or value is None:
        return isinstance(node, ast.Assert) or ast.unparse(node).startswith("assert_")
    parts = value.elts if isinstance(value, ast.Tuple) else [value]
    return not all(isinstance(p, ast.Name) or ast.unparse(p) in ("None", "...") for p in parts)
