"""Refuse a function that needs what is only there at `build`: the author's files and modules."""

from __future__ import annotations

import ast
import io
import re
import tempfile

from .definitions import UNKNOWN, Definition
from .origins import Origins

_READERS = re.compile(r"open|load\w*|imread|genfromtxt|fromfile|memmap|read_\w+|listdir|i?glob")
_NOT_READERS = re.compile(r"loads|load_(?!npz|svmlight|files)\w+")
_PATH_METHODS = ("read_text", "read_bytes", "open")
_LOOKS_UP_NAMES = ("globals", "eval", "exec", "__import__", "import_module")


def require_no_surroundings(definition: Definition, origins: Origins) -> None:
    nodes = list(ast.walk(definition.node))
    # A function may save to a buffer or a temporary file, and read that back.
    makes_files = any(_makes_files(definition.meaning(node)) for node in nodes) or any(
        module in ("io", "tempfile") for _, module in definition.imports
    )
    for node in nodes:
        name = _library_name(definition, node, origins)
        if isinstance(node, ast.Name) and node in definition.outer and node.id == "__file__":
            raise definition.refusal(node, _reads("uses __file__"))
        if name in _LOOKS_UP_NAMES:
            raise definition.refusal(
                node,
                f"uses {name}, so it is not known what must be stored with it. Name what it "
                "needs, or keep those things in a dict",
            )
        if isinstance(node, ast.Call) and not makes_files:
            called = _library_name(definition, node.func, origins)
            is_reader = _READERS.fullmatch(called) and not _NOT_READERS.fullmatch(called)
            if is_reader or getattr(node.func, "attr", "") in _PATH_METHODS:
                raise definition.refusal(node, _reads(f"reads a file ({ast.unparse(node.func)})"))
    for node, module in definition.imports:
        if module.startswith(".") or not origins.is_library(module):
            raise definition.refusal(
                node,
                f"imports {module}, which is not there when answers are checked. Move the import "
                "to the top of the file",
            )


def _library_name(definition: Definition, node: ast.AST, origins: Origins) -> str:
    """What a library calls the function that `node` stands for, or "" if it is no such thing."""
    value = definition.meaning(node)
    if value is UNKNOWN and isinstance(node, (ast.Name, ast.Attribute)):
        root = ast.unparse(node).partition(".")[0]
        for statement, _ in definition.imports:
            for alias in getattr(statement, "names", ()):
                if (alias.asname or alias.name.partition(".")[0]) == root:
                    return str(getattr(node, "attr", alias.name))
    if not callable(value) or origins.is_own_function(value) or origins.is_own_class(value):
        return ""
    return "" if origins.is_own_function(getattr(value, "__wrapped__", None)) else _name(value)


def _name(value: object) -> str:
    return str(getattr(value, "__name__", ""))


def _makes_files(value: object) -> bool:
    is_buffer = value is io.BytesIO or value is io.StringIO
    return is_buffer or getattr(value, "__module__", None) == tempfile.__name__


def _reads(what: str) -> str:
    return (
        f"{what}, but your files are not there when answers are checked. Read the file into a "
        "variable at the top level, or pass its contents as a case's argument"
    )
