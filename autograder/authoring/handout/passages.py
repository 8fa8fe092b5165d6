"""A cell or a module as its author wrote it, with its place and the lines that are secret."""

from __future__ import annotations

import ast
import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from ...errors import Refusal

Secrecy = Literal["solution", "hidden tests", "mark scheme"]
# IPython's additions to Python: `%time f()`, `!ls`, `files = !ls` and `f?`.
_MAGIC = re.compile(r"^([ \t]*)(?:(?:\w+ *= *)?[%!](?!=).*|\?*[\w.]+\?+ *|\?+[\w.]+ *)$", re.M)


@dataclass(frozen=True)
class Region:
    secrecy: Secrecy
    # Counted from 1, with the lines of its markers.
    lines: range
    # Without its markers.
    text: str


@dataclass(frozen=True)
class Passage:
    # code, markdown or raw. A module is code.
    kind: str
    text: str
    file: Path
    # Its number in an .ipynb, or else how many lines of the file come before it.
    cell: int = 0
    offset: int = 0
    regions: tuple[Region, ...] = ()

    def where(self, line: int = 1) -> str:
        """Line 0 is the one that starts the cell, and holds its options."""
        if self.cell:
            return f"{self.file}, cell {self.cell}" + f", line {line}" * bool(line)
        return f"{self.file}, line {max(self.offset + line, 1)}"

    def refusal(self, line: int, problem: str) -> Refusal:
        return Refusal(f"{self.where(line)}: {problem}.")

    def has(self, secrecy: Secrecy) -> bool:
        return any(region.secrecy == secrecy for region in self.regions)

    def hides(self, first: int, last: int) -> bool:
        """Whether any of these lines is secret."""
        return any(first < each.lines.stop and each.lines.start <= last for each in self.regions)

    @cached_property
    def public(self) -> str:
        """What students get, with every line still at its number."""
        lines = self.text.split("\n")
        for region in self.regions:
            first = lines[region.lines.start - 1]
            indent = first[: len(first) - len(first.lstrip())]
            stub = f"{indent}pass" if self.kind == "code" else ""
            lines[region.lines.start - 1 : region.lines.stop - 1] = [""] * len(region.lines)
            lines[region.lines.start - 1] = stub
        return "\n".join(lines)

    @cached_property
    def tree(self) -> ast.Module | SyntaxError:
        return parse_code(self.text if self.kind == "code" else "")


def parse_code(text: str) -> ast.Module | SyntaxError:
    """Magics become `pass`, and every line keeps its number.

    Each is replaced only once Python trips on it, since `% 3)` may also continue an expression.
    """
    lines = text.split("\n")
    while isinstance(tree := _parsed("\n".join(lines)), SyntaxError):
        at = min(max(tree.lineno or 1, 1), len(lines)) - 1
        while at and lines[at - 1].endswith("\\"):
            at -= 1
        if not (magic := _MAGIC.fullmatch(lines[at])):
            return _parsed(_MAGIC.sub(r"\1pass", "\n".join(lines)))
        end = next((n for n in range(at, len(lines)) if not lines[n].endswith("\\")), at)
        lines[at : end + 1] = [f"{magic[1]}pass", *[""] * (end - at)]
    return tree


def _parsed(text: str) -> ast.Module | SyntaxError:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(text)
        except SyntaxError as error:
            return error
        except (ValueError, RecursionError, MemoryError) as error:
            return SyntaxError(str(error))


def magics(text: str) -> list[tuple[int, str]]:
    """The lines of a code cell that are for IPython or a shell, by number."""
    is_script = re.match(r"\s*%%(bash|sh|script|system|cmd|!)", text)
    lines = enumerate(text.split("\n"), 1)
    return [(number, line) for number, line in lines if is_script or _MAGIC.fullmatch(line)]
