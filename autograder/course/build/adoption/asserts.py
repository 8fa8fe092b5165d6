"""What the text of a test shows that it accepts: how large an error, and which exceptions."""

from __future__ import annotations

import ast
import builtins
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....notebook.names import parse


class Tolerance(NamedTuple):
    absolute: float
    relative: float


# By function: the parameters after the two values that it compares, with their defaults.
_COMPARISONS: dict[str, dict[str, float]] = {
    "allclose": {"rtol": 1e-5, "atol": 1e-8},
    "isclose": {"rtol": 1e-5, "atol": 1e-8},
    "assert_allclose": {"rtol": 1e-7, "atol": 0},
    "assert_almost_equal": {"decimal": 7},
    "assert_array_almost_equal": {"decimal": 6},
    "assert_approx_equal": {"significant": 7},
    "assertAlmostEqual": {"places": 7},
}
_BY_KEYWORD_ALONE: dict[str, dict[str, float]] = {
    "approx": {"rel": 1e-6, "abs": 1e-12},
    "assert_frame_equal": {"rtol": 1e-5, "atol": 1e-8},
    "assert_series_equal": {"rtol": 1e-5, "atol": 1e-8},
}
_ROUNDING = ("round", "around")
_DISTANCES = ("abs", "fabs", "norm", "rel_error")
_BY_POSITION = re.compile(
    r"assert_(frame|series)_equal|\.(equals|head|iloc|to_?list|to_numpy|values)\b"
)


def minds_order(sources: Sequence[str]) -> bool:
    """Whether they seem to read a table's rows by their position."""
    return any(map(_BY_POSITION.search, sources))


def loosest_tolerance(sources: Sequence[str]) -> Tolerance | None:
    found = [each for source in sources for node in _nodes(source) for each in _tolerances(node)]
    found = [each for each in found if 0 < max(each) < math.inf]
    return Tolerance(*map(max, zip(*found, strict=True))) if found else None


def _tolerances(node: ast.AST) -> Iterator[Tolerance]:
    if isinstance(node, ast.Compare):
        sides = [node.left, *node.comparators]
        called = {_name(each) for side in sides for each in ast.walk(side)}
        if called & set(_DISTANCES) and not isinstance(node.ops[0], (ast.Eq, ast.NotEq)):
            yield from (Tolerance(bound, 0) for bound in map(_number, sides) if bound)
    if not isinstance(node, ast.Call):
        return
    name = _name(node)
    if name in _ROUNDING and node.args and (places := _number(node.args[-1])):
        yield Tolerance(10.0 ** -min(abs(places), 99), 0)
    if name in _COMPARISONS or name in _BY_KEYWORD_ALONE:
        given = dict(zip(_COMPARISONS.get(name, ()), node.args[2:], strict=False))
        given |= {word.arg or "": word.value for word in node.keywords}
        numbers = {key: value for key in given if (value := _number(given[key])) is not None}
        yield _tolerance((_COMPARISONS | _BY_KEYWORD_ALONE)[name] | numbers)


def _tolerance(options: dict[str, float]) -> Tolerance:
    absolute = [options.get(key, 0) for key in ("atol", "abs", "abs_tol", "delta")]
    relative = [options.get(key, 0) for key in ("rtol", "rel", "rel_tol")]
    digits = options.get("places", options.get("decimal"))
    if digits is not None:
        absolute.append(1.5 * 10.0 ** -max(digits, -99))
    if "significant" in options:
        relative.append(10.0 ** (1 - max(options["significant"], 0)))
    return Tolerance(max(absolute), max(relative))


def accepted_errors(source: str, raised: Sequence[str]) -> tuple[str, ...]:
    """The built-in errors that a test accepts where the solution raised one. Empty if not evident.

    `raised` names that error's class and its bases.
    """
    for node in _nodes(source):
        if isinstance(node, ast.ExceptHandler):
            caught = node.type or ast.Name("Exception")
        elif isinstance(node, ast.Call) and "raises" in _name(node).lower() and node.args:
            caught = node.args[0]
        else:
            continue
        kinds = tuple(map(ast.unparse, caught.elts if isinstance(caught, ast.Tuple) else [caught]))
        if set(kinds) & set(raised):
            return kinds if all(hasattr(builtins, kind) for kind in kinds) else ()
    return ()


def _nodes(source: str) -> Iterator[ast.AST]:
    return ast.walk(parse(source) or ast.Pass())


def _name(node: ast.AST) -> str:
    called = node.func if isinstance(node, ast.Call) else None
    return str(getattr(called, "attr", None) or getattr(called, "id", ""))


def _number(node: ast.expr) -> float | None:
    if isinstance(node, ast.Constant) and isinstance(node.value, (int, float)):
        return float(node.value) if abs(node.value) < 1e300 else None
    return None
