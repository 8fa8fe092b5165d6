"""Read an assignment's folder into its source notebooks and the files that go with them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ....authoring.checks import Checks
from ....authoring.handout.markers import Markers
from ....authoring.handout.notebooks import Source, make_source
from ....authoring.handout.passages import Passage
from ....authoring.handout.reading import module_name, read_module
from ....errors import Refusal
from ....sandbox.files import Files
from ...layout import Course
from .clearing import clear_module, markers_of
from .inventory import take_inventory
from .selecting import Selection, select_files


@dataclass(frozen=True)
class Gathered:
    source: Source
    markers: Markers
    # As students get them, so with the modules cleared.
    files: Files
    modules: tuple[Passage, ...]
    # The modules that have solutions, as they were written.
    solved: Files
    withheld: dict[str, Path]
    selection: Selection


def gather(course: Course, checks: Checks) -> Gathered:
    markers, inventory = markers_of(course), take_inventory(course, checks.folder)

    def content(path: str) -> bytes:
        file = inventory.releasable.get(path)
        return file.read_bytes() if file else checks.generated[path]

    modules, faults = {}, {}
    for path in (p for p in (*inventory.releasable, *checks.generated) if p.endswith(".py")):
        try:
            modules[path] = read_module(checks.folder / path, content(path), markers)
        except Refusal as refusal:
            faults[path] = refusal
    # Any other may be a stray, and is then better refused as that.
    answered = {exercise.module for exercise in checks.exercises}
    for path in (path for path in faults if module_name(path) in answered):
        raise faults[path]
    readme = [
        Passage("markdown", content(path).decode("utf-8-sig", "replace"), checks.folder / path)
        for path in {"README.md"} & {*inventory.releasable, *checks.generated}
    ]
    source = make_source(checks, modules, markers, readme)
    cells = [cell.passage for cell in source.cells]
    chosen = select_files(checks, inventory, cells, readme, modules, faults)
    files = {path: content(path) for path in chosen.files}
    solved = {path: files[path] for path, module in modules.items() if module.regions}
    files |= {path: clear_module(course, modules[path], data) for path, data in solved.items()}
    passages = tuple(modules.values())
    return Gathered(source, markers, files, passages, solved, inventory.withheld, chosen)
