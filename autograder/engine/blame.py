"""Trace a failed test to a denied file, network or package, through the variables it spoiled."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from ..notebook.cells import Placed
from ..notebook.names import IMPORTS, NAMED, changed_names, names, parse
from ..wire.messages import CellRun, Failure
from .causes import Cause
from .denials import NETWORK, Denials

# A path outside the working folder, in quotes or as a word of a magic or a shell command.
_OUTSIDE_PATH = re.compile(r"""(?<=["'\s=])(?:~|\.\.)?/[\w.][^\s"'|;&<>]*""")
_INSTALLS = re.compile(r"^\W*(?:\S+ -m )?(?:pip3?|conda|mamba) .*?\binstall +(.*)", re.M)
_UNDEFINED = re.compile(r"name '(\w+)' is not defined")
# The errors that follow from a download or a copy that never happened.
_LACKS_A_FILE = ("FileNotFoundError", "OSError", "LookupError", "ModuleNotFoundError", "BadZipFile")
_MOST_PATHS, _MOST_STATEMENTS = 200, 5000

Causes = frozenset[Cause]
_NONE: Causes = frozenset()


def likeliest(causes: Causes) -> Cause:
    keys = {cause.key for cause in causes}
    # Without namespaces, making a socket is a refused system call.
    if {"network", "system-call"} <= keys:
        return NETWORK
    return min(causes, key=lambda cause: (cause.is_weak, cause))


def has_leads(cells: Iterable[Placed], runs: Iterable[CellRun]) -> bool:
    """Whether anything may have been denied. A quick look, since most notebooks have no denial."""
    return any(
        run.tried_network or any(failure.denials for failure in run.failures) for run in runs
    ) or any(placed.changed and _OUTSIDE_PATH.search(placed.cell.source) for placed in cells)


class Blame:
    """Finds the causes of one notebook's failures. Call `follow` on its cells in running order."""

    def __init__(self, denials: Denials, *, may_install: bool) -> None:
        self._denials = denials
        self._may_install = may_install
        self._installs: set[str] = set()
        self._spoiled: dict[str, Causes] = {}
        # The global names that each function or class needs.
        self._needs: dict[str, Collection[str]] = {}
        self._not_imported: dict[str, Causes] = {}
        self._modules: set[str] = set()
        self._behind_missing_files = _NONE
        self._paths_left, self._statements_left = _MOST_PATHS, _MOST_STATEMENTS

    def follow(self, placed: Placed, run: CellRun) -> Causes:
        """Track what this cell spoiled, and return the causes that may have made it fail."""
        if placed.run_as is None:
            return _NONE
        source = placed.cell.source
        for words in _INSTALLS.findall(source) * self._may_install:
            self._installs |= {word.replace("-", "_") for word in re.findall(r"[\w-]+", words)}
        tree = parse(source)
        statements = tree.body[: self._statements_left] if tree else []
        self._statements_left -= len(statements)
        tried = frozenset([replace(NETWORK, is_weak=not placed.changed)] * run.tried_network)
        mentioned = self._mentioned(_OUTSIDE_PATH.findall(source)) if placed.changed else {}
        self._behind_missing_files |= tried | set(mentioned.values())
        failed: list[tuple[int, Causes]] = []
        for failure in run.failures:
            line, causes = failure.frames[0].line if failure.frames else 0, self._of(failure)
            on_line = [s for s in statements if s.lineno <= line <= (s.end_lineno or 0)]
            imports = [s for s in on_line if isinstance(s, IMPORTS)]
            if imports and failure.kind in ("ImportError", "ModuleNotFoundError"):
                self._not_imported |= {name: causes for s in imports for name in _imported(s)}
            else:
                failed.append((line, causes))
            self._behind_missing_files |= {c for c in causes if not c.key.startswith("package:")}
        if "%run" in source and self._behind_missing_files:
            # There is no telling which names the script would have defined.
            self._not_imported["*"] = self._behind_missing_files
        # Where no error shows which statement tried the network, any call may have.
        is_placed = any(NETWORK in causes for _, causes in failed)
        failed += [] if is_placed else [(0, tried)]
        touching = tried.union(*map(self._of, run.failures))
        for statement in statements:
            last_line = statement.end_lineno or statement.lineno
            cut_short = _NONE.union(*(causes for line, causes in failed if line <= last_line))
            touching |= self._follow_statement(statement, cut_short, mentioned)
        return touching

    def of_function(self, name: str, calls: CellRun) -> Causes:
        tried = frozenset([NETWORK] * calls.tried_network)
        return tried.union(self._reach([name]), *map(self._of, calls.failures))

    def _follow_statement(
        self, statement: ast.stmt, cut_short: Causes, mentioned: dict[str, Cause]
    ) -> Causes:
        if isinstance(statement, IMPORTS):
            self._modules.update(_imported(statement))
            return _NONE
        nodes = list(ast.walk(statement))
        raised = {id(n) for node in nodes if isinstance(node, ast.Raise) for n in ast.walk(node)}
        texts = (n.value for n in nodes if isinstance(n, ast.Constant) and id(n) not in raised)
        causes = frozenset(mentioned[text] for text in texts if text in mentioned)
        if isinstance(statement, NAMED):
            self._spoiled[statement.name] = causes
            self._needs[statement.name] = names(ast.unparse(statement)).needed
            return _NONE
        variables = [node for node in nodes if isinstance(node, ast.Name)]
        bound = {node.id for node in variables if isinstance(node.ctx, ast.Store)}
        read = {node.id for node in variables if isinstance(node.ctx, ast.Load)}
        causes |= self._reach(read)
        if any(isinstance(node, ast.Call) for node in nodes):
            causes |= cut_short
        for name in bound:
            self._spoiled[name], self._needs[name] = causes, read
        for name in changed_names(statement) - bound - self._modules:
            self._spoiled[name] = self._spoiled.get(name, _NONE) | causes
        return causes

    def _of(self, failure: Failure) -> Causes:
        confirmed = (self._denials.confirm(denial, self._installs) for denial in failure.denials)
        causes = frozenset(filter(None, confirmed))
        if failure.kind == "NameError" and (found := _UNDEFINED.match(failure.message)):
            return self._not_imported.get(found[1], self._not_imported.get("*", _NONE))
        return causes or (self._behind_missing_files if failure.kind in _LACKS_A_FILE else _NONE)

    def _mentioned(self, paths: list[str]) -> dict[str, Cause]:
        paths = list(dict.fromkeys(paths))[: self._paths_left]
        self._paths_left -= len(paths)
        return {path: cause for path in paths if (cause := self._denials.confirm_mention(path))}

    def _reach(self, start: Iterable[str]) -> Causes:
        if not any(self._spoiled.values()):
            return _NONE
        reached = list(start)
        seen = set(reached)
        for name in reached:
            further = set(self._needs.get(name, ())) - seen
            reached += further
            seen |= further
        return _NONE.union(*(self._spoiled.get(name, _NONE) for name in seen))


def _imported(statement: ast.Import | ast.ImportFrom) -> list[str]:
    return [alias.asname or alias.name.partition(".")[0] for alias in statement.names]
