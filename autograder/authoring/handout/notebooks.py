"""Turn the cells that an author wrote into nbgrader's source notebooks."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from nbformat import NotebookNode, v4

from ...student.release import KIT, check_cell
from ..checks import Checks
from ..exercise import Exercise
from ..value import Value
from .answers import complete_functions, find_answers
from .bindings import Binding
from .dropping import require_unneeded
from .labels import Label
from .markers import Markers
from .passages import Passage
from .placing import place_checks, placeholders
from .reading import Written, read_notebooks
from .showing import require_unshown
from .strays import require_filled_markers, require_no_announced_solution

_NEW_CELL: dict[str, Any] = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell}
_SET_UP = f'''\
# Google Colab opens only the notebook. There, this cell asks for the zip that it came in.
import os
import sys

if "google.colab" in sys.modules and not os.path.isdir("{KIT}"):
    import zipfile

    from google.colab import files

    print("Choose {{name}}.zip")
    with zipfile.ZipFile(next(iter(files.upload()))) as release:
        for member in release.infolist():
            member.filename = member.filename.removeprefix("{{name}}/")
            if member.filename and not member.filename.endswith(".ipynb"):
                release.extract(member)'''


@dataclass(frozen=True)
class Source:
    """An assignment's notebooks with their solutions, and what was learnt in making them."""

    # Without the exercises that were dropped, and with `given` filled in.
    checks: Checks
    dropped: tuple[str, ...]
    notebooks: dict[str, NotebookNode]
    # The author's cells in all of them, each with the label that it has there.
    cells: tuple[Written, ...]
    # Where each exercise is defined.
    answers: dict[str, Binding]


def make_source(
    checks: Checks, modules: Mapping[str, Passage], markers: Markers, readme: Sequence[Passage] = ()
) -> Source:
    """`modules` has the assignment's .py files that could be released, by relative path."""
    written = read_notebooks(checks.folder, markers)
    every = [cell for cells in written.values() for cell in cells]
    answers = find_answers(checks.exercises, every, modules, markers, checks.shown)
    dropped = [exercise for exercise in checks.exercises if exercise.name not in answers]
    for exercise in dropped:
        scopes = [[cell.passage for cell in cells] for cells in written.values()]
        require_unneeded(exercise, scopes, list(modules.values()))
    asked = placeholders(every, [exercise.name for exercise in checks.exercises])
    given = complete_functions([*(cell.passage for cell in every), *modules.values()])
    checks = replace(checks.keeping(answers), given=given)
    places = place_checks(checks.exercises, answers, written, asked)
    labelled = {c: replace(c, label=_label(c, checks, answers)) for c in every if c not in asked}
    _require_no_answer_shown(checks, answers, [*labelled.values()], modules, readme, markers)
    notebooks = {
        name: _notebook(checks, [(labelled.get(c), c.passage, places[c]) for c in cells])
        for name, cells in written.items()
    }
    names = tuple(exercise.name for exercise in dropped)
    return Source(checks, names, notebooks, tuple(labelled.values()), answers)


def _require_no_answer_shown(
    checks: Checks,
    answers: Mapping[str, Binding],
    cells: Sequence[Written],
    modules: Mapping[str, Passage],
    readme: Sequence[Passage],
    markers: Markers,
) -> None:
    named = [(cell.passage, cell.label.name) for cell in cells]
    for passage, name in (*named, *((module, module.file.name) for module in modules.values())):
        own = [each for each in checks.exercises if answers[each.name].passage is passage]
        if {name, *(each.name for each in own)}.isdisjoint(checks.shown):
            require_filled_markers(passage, name, {each.target for each in own})
    require_no_announced_solution(cells)
    for value in checks.exercises:
        if isinstance(value, Value) and value.name not in checks.shown:
            home = answers[value.name].passage
            # Another notebook has variables of its own.
            near = [passage for passage, _ in named if value.module or passage.file == home.file]
            require_unshown(value, home, [*near, *modules.values(), *readme], markers)


def _label(cell: Written, checks: Checks, answers: Mapping[str, Binding]) -> Label:
    label, passage = cell.label, cell.passage
    if label.name or passage.kind != "code":
        return label
    if own := [each for each in checks.exercises if answers[each.name].passage is passage]:
        first = min(own, key=lambda each: answers[each.name].line)
        return replace(label, name=first.target if own[1:] else first.name, solution=True)
    if label.is_editable:
        return label
    return replace(label, name=f"given_{_digest(passage.text)}", locked=True)


def _notebook(
    checks: Checks, parts: Sequence[tuple[Written | None, Passage, Sequence[Exercise]]]
) -> NotebookNode:
    """Each part is a cell, or None for a placeholder, with the checks that follow it."""
    made = [(cell, passage) for own, passage, then in parts for cell in _cells(own, then)]
    code = [(n, cell) for n, (cell, _) in enumerate(made) if cell.cell_type == "code"]
    set_up = _SET_UP.format(name=checks.folder.name)
    if checks.exercises and code and code[0][1].source != set_up:
        first = code[0][0]
        made.insert(first, (_cell("code", set_up, Label("set_up", locked=True)), made[first][1]))
    _make_ids_unique([cell for cell, _ in made])
    seen: dict[str, Passage] = {}
    for cell, passage in made:
        name = cell.metadata.get("nbgrader", {}).get("grade_id")
        if name in seen:
            raise passage.refusal(
                0,
                f"there are two cells called {name} (see {seen[name].where(0)}). Rename one. An "
                "exercise takes the names NAME and test_NAME, and the cell for Colab set_up",
            )
        seen |= {name: passage} if name else {}
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    cells = [cell for cell, _ in made]
    notebook: NotebookNode = v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    return notebook


def _cells(own: Written | None, checked: Sequence[Exercise]) -> Iterator[NotebookNode]:
    if own:
        text, attachments = _with_safe_attachments(own)
        extra = {"attachments": attachments} if attachments else {}
        yield _cell(own.passage.kind, text, own.label, **extra)
    for exercise in checked:
        label = Label(f"test_{exercise.name}", grade=True, locked=True, points=exercise.points)
        yield _cell("code", check_cell(exercise.name), label)


def _with_safe_attachments(cell: Written) -> tuple[str, dict[str, Any]]:
    """nbgrader releases every attachment, so a secret picture moves into the secret text."""
    passage, kept = cell.passage, {}
    lines = passage.text.split("\n")
    for name, bundle in cell.attachments.items() if passage.kind != "code" else ():
        spellings = "|".join(map(re.escape, (name, quote(name), name.replace(" ", "%20"))))
        link = re.compile(rf"attachment:(?:{spellings})(?![\w.-])")
        if link.search(passage.public):
            kept[name] = bundle
        for mime, content in list(bundle.items())[:1]:
            inline = f"data:{mime};base64,{''.join(str(content).split())}"
            for number in (n for region in passage.regions for n in region.lines):
                lines[number - 1] = inline.join(link.split(lines[number - 1]))
    return "\n".join(lines), kept


def _cell(kind: str, text: str, label: Label, **extra: Any) -> NotebookNode:
    identity = re.sub(r"[^\w-]", "_", label.name[:64], flags=re.A) or _digest(text)
    new = _NEW_CELL.get(kind, v4.new_raw_cell)
    cell: NotebookNode = new(text, id=identity, metadata=label.metadata(), **extra)
    return cell


def _digest(source: str) -> str:
    """An id that stays the same when other cells are added."""
    return hashlib.sha256(source.encode()).hexdigest()[:8]


def _make_ids_unique(cells: list[NotebookNode]) -> None:
    seen: Counter[str] = Counter()
    for cell in cells:
        seen[cell.id] += 1
        if seen[cell.id] > 1:
            cell.id = f"{cell.id[:58]}-{seen[cell.id]}"
            if re.fullmatch(r"given_[0-9a-f]{8}-\d+", cell.id):
                cell.metadata.nbgrader.grade_id = cell.id
