"""Find each handout's notebook among a submission's files, whatever it is called."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from .cells import squeeze
from .handouts import Handout
from .reading import UnreadableNotebook, read_cells
from .repair import Repair

MAX_NOTEBOOKS = 50
# Browsers add these endings to a download.
_NOTEBOOK = re.compile(r"\.ipynb(\.json|\.txt)?$", re.I)
# Below this likeness, a notebook under another name is a scratch pad and not a rival.
_RIVAL = 0.25


class NotLocated(Exception):
    """The files hold no notebook that is clearly the one to grade."""


@dataclass(frozen=True)
class Located:
    path: str
    repair: Repair


def is_notebook(path: str) -> bool:
    return _NOTEBOOK.search(path) is not None


def locate(
    assignment: str, handouts: Sequence[Handout], files: Mapping[str, bytes]
) -> dict[str, Located]:
    """The notebooks that were handed in, by handout name. Raises `NotLocated`."""
    paths = sorted(filter(is_notebook, files))
    if not paths:
        raise NotLocated("it has no notebook")
    if len(paths) > MAX_NOTEBOOKS:
        raise NotLocated(f"it has more than {MAX_NOTEBOOKS} notebooks")
    candidates: dict[str, list[Located]] = {handout.name: [] for handout in handouts}
    problems = []
    for path in paths:
        named = [handout for handout in handouts if _is_named(path, handout)]
        try:
            cells = read_cells(files[path])
        except UnreadableNotebook as error:
            problems.append(f"{path} {error}")
            if any(handout.name.lower() in path.lower() for handout in handouts):
                raise NotLocated(problems[-1]) from None
            continue
        repairs = {handout.name: handout.repair(cells) for handout in named}
        if not any(each.likeness for each in repairs.values()):
            repairs = {handout.name: handout.repair(cells) for handout in handouts}
        best = max(repairs, key=lambda name: repairs[name].likeness)
        if repairs[best].likeness > 0:
            candidates[best].append(Located(path, repairs[best]))
        else:
            problems.append(f"{path} has none of the exercises of {assignment}")
            if named:
                raise NotLocated(problems[-1])
    found = {h.name: _choose(h, candidates[h.name]) for h in handouts if candidates[h.name]}
    if problems and len(found) < len(handouts):
        raise NotLocated(problems[0])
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
            raise NotLocated(
                f"{rivals[0].path} and {other.path} differ, and either could be the answer"
            )
    return rivals[0]


def _content(located: Located) -> list[str]:
    return [p.cell.source for p in located.repair.cells if p.changed and squeeze(p.cell.source)]
