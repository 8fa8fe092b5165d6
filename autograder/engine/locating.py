"""Find each handout's notebook among a submission's files, whatever it is called."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from ..errors import Held
from ..notebook.cells import squeeze
from ..notebook.reading import UnreadableNotebook, read_cells
from ..notebook.repair import Repair, repair
from .assignment import Assignment, Handout
from .submission import Files

MAX_NOTEBOOKS = 50
# Browsers add these endings to a download.
_NOTEBOOK = re.compile(r"\.ipynb(\.json|\.txt)?$", re.I)
# Below this likeness, a notebook under another name is a scratch pad and not a rival.
_RIVAL = 0.25


@dataclass(frozen=True)
class Located:
    path: str
    repair: Repair


def is_notebook(path: str) -> bool:
    return _NOTEBOOK.search(path) is not None


def locate(assignment: Assignment, files: Files) -> dict[str, Located]:
    """The notebooks that were handed in, by handout name. Raises `Held` where there is doubt."""
    paths = sorted(filter(is_notebook, files))
    if not paths:
        raise Held("it has no notebook")
    if len(paths) > MAX_NOTEBOOKS:
        raise Held(f"it has more than {MAX_NOTEBOOKS} notebooks")
    candidates: dict[str, list[Located]] = {handout.name: [] for handout in assignment.handouts}
    problems = []
    for path in paths:
        named = [handout for handout in assignment.handouts if _is_named(path, handout)]
        try:
            cells = read_cells(files[path])
        except UnreadableNotebook as error:
            problems.append(f"{path} {error}")
            if any(handout.name.lower() in path.lower() for handout in assignment.handouts):
                raise Held(problems[-1]) from None
            continue
        repairs = {h.name: repair(h.slots, cells) for h in named or assignment.handouts}
        best = max(repairs, key=lambda name: repairs[name].likeness)
        if repairs[best].likeness > 0:
            candidates[best].append(Located(path, repairs[best]))
        else:
            problems.append(f"{path} has none of the exercises of {assignment.name}")
            if named:
                raise Held(problems[-1])
    found = {
        h.name: _choose(h, candidates[h.name]) for h in assignment.handouts if candidates[h.name]
    }
    if problems and len(found) < len(assignment.handouts):
        raise Held(problems[0])
    return found


def _is_named(path: str, handout: Handout) -> bool:
    return _NOTEBOOK.sub("", PurePosixPath(path).name).lower() == handout.name.lower()


def _choose(handout: Handout, candidates: list[Located]) -> Located:
    if len(candidates) == 1:
        return candidates[0]
    worked = [each for each in candidates if not each.repair.is_untouched] or candidates[:1]
    rivals = [e for e in worked if _is_named(e.path, handout) or e.repair.likeness >= _RIVAL]
    rivals = sorted(rivals or worked, key=lambda each: len(each.path))
    for other in rivals[1:]:
        if _content(other) != _content(rivals[0]):
            raise Held(f"{rivals[0].path} and {other.path} differ, and either could be the answer")
    return rivals[0]


def _content(located: Located) -> list[str]:
    return [p.cell.source for p in located.repair.cells if p.changed and squeeze(p.cell.source)]
