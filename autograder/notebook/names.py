"""Which global names a cell binds and which it needs, without running it."""

from __future__ import annotations

import ast
import re
import symtable
import warnings
from functools import lru_cache
from typing import NamedTuple

IMPORTS = (ast.Import, ast.ImportFrom)
NAMED = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_MAGIC = re.compile(r"^([ \t]*)[%!].*$", re.M)
_DEFINITION = re.compile(r"^(?:async +)?(?:def|class) +(\w+)", re.M)
# A cell with more characters than this is data, and parsing it would take a great deal of memory.
_MAX_PARSED = 200_000
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


class Names(NamedTuple):
    bound: frozenset[str]
    needed: frozenset[str]


def definitions(source: str) -> frozenset[str]:
    """The functions and classes at the top level, even of a cell with a syntax error."""
    return frozenset(_DEFINITION.findall(source))


@lru_cache(maxsize=256)
def parse(source: str) -> ast.Module | None:
    """The cell as plain Python, with its magics blanked. None if it does not parse."""
    if len(source) > _MAX_PARSED:
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for text in (source, _MAGIC.sub(r"\1pass", source)):
            try:
                return ast.parse(text)
            except _UNPARSABLE:
                continue
    return None


@lru_cache(maxsize=256)
def names(source: str) -> Names:
    """The global names that a cell binds and needs. If it does not parse, it needs every word."""
    try:
        if len(source) > _MAX_PARSED:
            raise ValueError
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = symtable.symtable(source, "<cell>", "exec")
    except _UNPARSABLE:
        without_magics = _MAGIC.sub(r"\1pass", source)
        bound = definitions(source) if without_magics == source else names(without_magics).bound
        return Names(bound, frozenset(re.findall(r"\w+", source)))
    symbols = module.get_symbols()
    needed = {symbol.get_name() for symbol in symbols if symbol.is_referenced()}
    scopes = module.get_children()
    while scopes:
        scope = scopes.pop()
        needed |= {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global()}
        scopes += scope.get_children()
    bound = frozenset(s.get_name() for s in symbols if s.is_assigned() or s.is_imported())
    return Names(bound, frozenset(needed))


def may_bind(source: str, name: str) -> bool:
    """Whether the cell defines or assigns the global `name`, or would if it had no syntax error."""
    written = rf"^\s*(?:(?:def|class)\s+{name}\b|{name}\s*=[^=])"
    return name in names(source).bound or (
        parse(source) is None and re.search(written, source, re.M) is not None
    )


def changed_names(code: ast.AST, *, by_methods: bool = True) -> set[str]:
    """The variables that `code` sets, or changes in place as `table.loc[0] = row` does.

    With `by_methods`, a statement such as `model.fit(X)` or `print(file=log)` is a change too.
    """
    targets: list[ast.AST] = []
    for node in ast.walk(code):
        if isinstance(getattr(node, "ctx", None), ast.Store):
            targets.append(node)
        elif by_methods and isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
            is_method = isinstance(call.func, ast.Attribute) and (call.args or call.keywords)
            targets += [call.func] if is_method else []
            targets += (word.value for word in call.keywords if word.arg in ("file", "out"))
    owners = set()
    for target in targets:
        while isinstance(target, (ast.Attribute, ast.Subscript)):
            target = target.value
        owners |= {target.id} if isinstance(target, ast.Name) else set()
    return owners
