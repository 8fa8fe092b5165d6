"""Read the cases in cases/*.txt, and put them together into notebooks.

A file is one topic. What stands above its first case is a set-up cell. The cases share a notebook,
so each must undo whatever would disturb the next.

    === name | alone | differs: key | differs in landlock: key
    the first cell
    --- test | raises KeyError
    the second cell

All that follows a case's name, or the dashes above a cell, is optional:

    alone        the case has a notebook of its own, after the set-up cell
    differs      mlgrader is meant to differ from Jupyter here, in all modes or the ones named
    test         the cell is an nbgrader test
    locked       the cell is the instructor's, and carries no points
    raises NAME  in Jupyter the cell ends in this error. Without it, there must be none
    stderr       in Jupyter the cell writes to stderr. Without it, it must not
    ordered      the order of stdout, stderr and displays is compared too
    timed        durations in the cell's stdout are masked
"""

import re
from dataclasses import dataclass
from pathlib import Path

from tests.support import notebooks as nb

from .modes import MODES


@dataclass(frozen=True)
class Cell:
    source: str
    test: bool = False
    locked: bool = False
    raises: str | None = None
    stderr: bool = False
    ordered: bool = False
    timed: bool = False


@dataclass(frozen=True)
class Case:
    name: str
    notebook: str
    cells: tuple[Cell, ...]
    # Where its first cell stands in the notebook.
    start: int
    # The key of the deliberate difference, by mode.
    differences: dict[str, str]


def _options(header):
    return [option.strip() for option in header.split("|") if option.strip()]


def _cell(header, source):
    pairs = (option.partition(" ") for option in _options(header))
    return Cell(source.strip("\n"), **{name: value or True for name, _, value in pairs})


def _cells(body):
    first, *rest = re.split(r"^---(.*)\n", body, flags=re.M)
    below_dashes = map(_cell, rest[::2], rest[1::2])
    return (_cell("", first), *below_dashes) if first.strip() else tuple(below_dashes)


def _differences(options):
    by_mode = {}
    for option in options:
        found = re.fullmatch(r"differs(?: in ([a-z ]+))?: ([a-z-]+)", option)
        modes = found[1].split() if found and found[1] else MODES
        if not found or not set(modes) <= set(MODES):
            raise ValueError(f"a case cannot have the option {option!r}")
        by_mode |= dict.fromkeys(modes, found[2])
    return by_mode


def read_corpus():
    """Returns the cases, and the cells of each notebook."""
    cases, notebooks = [], {}
    for path in sorted(Path(__file__).with_name("cases").glob("*.txt")):
        set_up, *rest = re.split(r"^=== (.*)\n", path.read_text(encoding="utf-8"), flags=re.M)
        for header, body in zip(rest[::2], rest[1::2], strict=True):
            title, *options = _options(header)
            name = f"{path.stem}.{title}"
            notebook = f"{path.stem}-{title}" if "alone" in options else path.stem
            so_far = notebooks.setdefault(notebook, [_cell("", set_up)])
            differences = _differences(option for option in options if option != "alone")
            cases.append(Case(name, notebook, _cells(body), len(so_far), differences))
            so_far += cases[-1].cells
    return cases, notebooks


def as_document(cells):
    def labelled(number, cell):
        if cell.test:
            return nb.asserts(f"test_{number}", 1, cell.source)
        return nb.given(f"given_{number}", cell.source) if cell.locked else nb.code(cell.source)

    # A notebook is recognised by its graded cells, so it needs one.
    closing = nb.asserts("test_closing", 1, "pass")
    return nb.notebook([*(labelled(*each) for each in enumerate(cells)), closing])
