"""The paths that a cell or a module names, in its code or its prose."""

from __future__ import annotations

import ast
import html
import posixpath
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from ....authoring.handout.passages import magics, parse_code

# Stands for a part of a path that is known only when the code runs.
_UNKNOWN = "\0"
_FIELD = re.compile(r"\{[^{}]*\}|%(?:\(\w+\))?[\d.]*[sdif]|\$\w+")
# A word such as "data" is a path only where a function, a parameter or a variable says so.
_TAKES_PATH = re.compile(
    r"\w*(path|dir|folder|root)s?|dirname|director(y|ies)|file(name)?s?|i?glob|walk|open|load|read"
)
_JOINS = re.compile(r"(.*\.)?(\w*Path|path\.join|joinpath|r?glob)|join|str")
_LINK = re.compile(
    r"""\]\(\s*(?:<([^>\n]+)>|((?:[^()\s]|\([^()\s]*\))+))|^\s*\[[^]\n]+\]:\s*(\S+)
    |\b(?:src|href|data|poster)\s*=\s*(?:"([^"\n]+)"|'([^'\n]+)')""",
    re.X | re.I,
)
_WORD = re.compile(r"[\w.~:@+/\\*?\0-]+")


class Mention(NamedTuple):
    # A file, a folder or a glob pattern.
    pattern: str
    line: int
    # Code opens it or imports it. Otherwise it is only spoken of.
    is_used: bool


class Mentions:
    """Reads the cells of one notebook, or one module, and remembers their string variables."""

    def __init__(self, paths: Collection[str]) -> None:
        """`paths` are those that exist, since only they can show where a name with a space ends."""
        self._odd = sorted((p for p in paths if not _WORD.fullmatch(p)), key=len, reverse=True)
        self._strings: dict[str, str] = {}

    def within(self, kind: str, text: str) -> Iterator[Mention]:
        if kind != "code":
            for number, line in enumerate(text.split("\n"), 1):
                yield from self._prose(line, number)
            return
        tree = parse_code(text)
        if isinstance(tree, ast.Module):
            yield from self._code(tree, is_path=False)
        for number, line in enumerate(text.split("\n"), 1):
            yield from self._prose(line.partition("#")[2], number)
            # A stub may leave a cell that cannot be parsed as a whole.
            if isinstance(tree, SyntaxError):
                alone = parse_code(line.strip() + " pass" * line.rstrip().endswith(":"))
                found = self._prose(line, number)
                if isinstance(alone, ast.Module):
                    found = self._code(alone, is_path=False)
                yield from (each._replace(line=number) for each in found)
        for number, line in magics(text):
            yield from self._magic(line, number)

    def _prose(self, text: str, number: int) -> Iterator[Mention]:
        for link in _LINK.finditer(text):
            target = re.split("[#?]", html.unescape("".join(link.groups(""))))[0]
            yield from _as_mention(unquote(target), number, is_used=False)
        text = _LINK.sub(" ", text).replace("\\_", "_")
        for path in (path for path in self._odd if path in text) if text.strip() else ():
            name = re.compile(rf"(?<![\w./-])(?:\./)?({re.escape(path)})(?!\.?\w)")
            yield from (Mention(found, number, False) for found in name.findall(text))
            text = name.sub(" ", text)
        for word in _WORD.findall(text):
            # Emphasis and punctuation may cling to a name, and a name may start with _.
            word = word.rstrip(".:?*").lstrip("*")
            for each in {word, word.rstrip(".:?*_").lstrip("*_")}:
                if re.search(r"\w[./]", each):
                    yield from _as_mention(each, number, is_used=False)

    def _magic(self, line: str, number: int) -> Iterator[Mention]:
        command, _, rest = line.strip().partition(" ")
        if re.match("%+(time|prun)", command):
            yield from (each._replace(line=number) for each in self.within("code", rest))
            return
        words = re.findall(r""""[^"]+"|'[^']+'|[^\s=<>|;]+""", line.strip().lstrip("!"))
        for word in (_FIELD.sub(_UNKNOWN, word.strip("\"'")) for word in words):
            if not re.match("!?(echo|pip|conda)|%(pip|conda|matplotlib)", command) or "." in word:
                yield from _as_mention(word, number, is_used=True)
            if re.match("%(run|load|aimport|reload_ext)", command) or "-m" in words:
                yield from _imported(word.replace("/", "."), number)

    def _code(self, node: ast.AST, is_path: bool) -> Iterator[Mention]:
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _imported(alias.name, node.lineno)
        elif isinstance(node, ast.ImportFrom):
            up = "../" * (node.level - 1)
            for alias in node.names:
                dotted = ".".join(filter(None, (node.module, alias.name.strip("*"))))
                yield from _imported(dotted, node.lineno, up)
        elif isinstance(node, ast.expr) and (spelt := self._spelt(node)).strip(_UNKNOWN + "/"):
            yield from self._string(node, spelt, is_path)
        else:
            if isinstance(node, ast.Call) and re.search("import_", ast.unparse(node.func)):
                for argument in node.args[:1]:
                    yield from _imported(self._spelt(argument), node.lineno)
            for child, is_childs_path in _children(node, is_path):
                found = self._code(child, is_childs_path)
                if isinstance(node, (ast.List, ast.Tuple)):
                    # A bare word in a list may be a folder anywhere, or no path at all.
                    found = (m._replace(is_used=False) if m.pattern.isalpha() else m for m in found)
                yield from found
            if isinstance(node, ast.Assign) and isinstance(name := node.targets[0], ast.Name):
                self._strings[name.id] = self._spelt(node.value)

    def _string(self, node: ast.expr, spelt: str, is_path: bool) -> Iterator[Mention]:
        is_joined = isinstance(node, ast.Call) and not ast.unparse(node).startswith("str(")
        is_path = is_path or is_joined or isinstance(getattr(node, "op", None), ast.Div)
        if "\n" not in spelt and (is_path or re.search(r"[./\\]", spelt)):
            yield from _as_mention(spelt, node.lineno, is_used=True)
        if re.search(r"\s", spelt):
            for number, line in enumerate(spelt.split("\n"), node.lineno):
                yield from self._prose(line, number)
                if line.lstrip().startswith(">>> "):
                    example = self.within("code", line.lstrip()[4:])
                    yield from (Mention(each.pattern, number, False) for each in example)
        for part in self._unspelt(node):
            yield from self._code(part, is_path=False)

    def _spelt(self, node: ast.expr) -> str:
        """The text that an expression comes to, as far as it can be known."""
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return _FIELD.sub(_UNKNOWN, node.value)
        if isinstance(node, ast.Name):
            return self._strings.get(node.id, _UNKNOWN)
        joint, parts = _parts(node)
        spelt = joint.join(map(self._spelt, parts)) if parts else _UNKNOWN
        # Each line of `s = s + s` would double it.
        return spelt if len(spelt) < 10_000 else _UNKNOWN

    def _unspelt(self, node: ast.expr) -> Iterator[ast.AST]:
        """The pieces of a string's expression that are code of their own."""
        _, parts = _parts(node)
        for part in parts:
            yield from self._unspelt(part) if _parts(part)[1] else [part] * _is_compound(part)
        if isinstance(node, ast.BinOp) and node.right not in parts:
            yield node.right
        if isinstance(node, ast.Call):
            yield from (each for each in (*node.args, *node.keywords) if each not in parts)


def _is_compound(node: ast.expr) -> bool:
    return not isinstance(node, (ast.Constant, ast.Name))


def _parts(node: ast.expr) -> tuple[str, list[ast.expr]]:
    """The expressions that a string or a path is made of, and what joins them."""
    if isinstance(node, ast.JoinedStr):
        return "", node.values
    if isinstance(node, ast.FormattedValue):
        return "", [node.value]
    if isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, ast.Div)):
        return "/" * isinstance(node.op, ast.Div), [node.left, node.right]
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
        return "", [node.left]
    if isinstance(node, ast.Call) and isinstance(node.func, (ast.Name, ast.Attribute)):
        owner = [node.func.value] if isinstance(node.func, ast.Attribute) else []
        called = ast.unparse(node.func)
        if called.endswith(".format"):
            return "", owner
        if _JOINS.fullmatch(called):
            is_method = called.endswith(("joinpath", "glob")) and called != "glob.glob"
            deep: list[ast.expr] = [ast.Constant("**")] * called.endswith("rglob")
            return "/", [*owner * is_method, *deep, *node.args]
    return "", []


def _children(node: ast.AST, is_path: bool) -> Iterator[tuple[ast.AST, bool]]:
    """Each with whether a string in its place is a path."""

    paths: list[ast.AST | None] = []
    if isinstance(node, ast.Call):
        called = ast.unparse(node.func)
        if re.match(r"(sys|os)\.path\.", called):
            paths += node.args
        paths += node.args[:1] * _says_path(called.rpartition(".")[2])
    elif isinstance(node, ast.keyword):
        paths += [node.value] * _says_path(node.arg)
    elif isinstance(node, ast.Assign):
        paths += [node.value] * _says_path(node.targets[0])
    elif isinstance(node, ast.AnnAssign):
        paths += [node.value] * _says_path(node.target)
    elif isinstance(node, ast.For):
        paths += [node.iter] * _says_path(node.target)
    elif isinstance(node, ast.arguments):
        defaults = zip(reversed(node.args), reversed(node.defaults), strict=False)
        paths += [default for parameter, default in defaults if _says_path(parameter.arg)]
    elif isinstance(node, (ast.List, ast.Tuple)) and is_path:
        paths += node.elts
    return ((child, child in paths) for child in ast.iter_child_nodes(node))


def _says_path(name: ast.AST | str | None) -> bool:
    text = ast.unparse(name) if isinstance(name, ast.AST) else name or ""
    return any(map(_TAKES_PATH.fullmatch, re.findall("[a-z]+", text.lower())))


def _imported(dotted: str, line: int, up: str = "") -> Iterator[Mention]:
    parts = dotted.split(".")
    for count in range(1, len(parts) + 1) if all(map(str.isidentifier, parts)) else ():
        stem = up + "/".join(parts[:count])
        yield from (Mention(stem + ending, line, True) for ending in (".py", "/__init__.py"))


def _as_mention(text: str, line: int, *, is_used: bool) -> Iterator[Mention]:
    # An unknown start is the way to the assignment's folder, as in `Path(__file__).parent / ...`.
    path = re.sub(f"^({_UNKNOWN}+/)+", "", text.replace("\\", "/"))
    path = posixpath.normpath(path)
    # f"{name}.csv" could be any file, so it names none. Only code may ask for all of a kind.
    is_vague = path.startswith(_UNKNOWN) or (path.startswith(("*", "?")) and not is_used)
    if re.search(r"\w", path) and not is_vague:
        yield Mention(re.sub(f"{_UNKNOWN}+", "*", path), line, is_used)
