"""Read an assignment's parts out of a course, and assemble them."""

from __future__ import annotations

from dataclasses import replace

from ...engine.assignment import Assignment
from ...errors import Refusal
from ...judge.storage import bulk_files
from ...notebook.handouts import Handout
from ..gradebook.cells import read_assignment
from ..gradebook.database import Gradebook
from ..gradebook.rulings import read_rulings
from .assembling import assemble, assemble_handout
from .editions import notebooks_in, read_editions
from .files import read_folder
from .modules import load_modules


def load_assignment(
    book: Gradebook, name: str, *, sandboxed: bool = True, practice: bool = False
) -> Assignment:
    course = book.course
    book.require_finished(name)
    with book.reading() as connection:
        notebooks = read_assignment(connection, name).notebooks
        rulings = read_rulings(connection, name)
    source, release = (notebooks_in(course.folder(step, name)) for step in ("source", "release"))
    editions = read_editions(course, name)
    handouts = []
    for notebook in notebooks:
        file = f"{notebook.name}.ipynb"
        parts = source.get(file), release.get(file), editions
        handouts.append(assemble_handout(course, name, notebook, *parts))
    if practice:
        handouts = [_without_hidden_tests(handout) for handout in handouts]
    suite, bulk = None, {}
    if any(slot.exercise for handout in handouts for slot in handout.slots):
        frozen = course.suite_file(name, practice=practice)
        try:
            suite = frozen.read_bytes()
            bulk = {n: (course.bulk_folder(name) / n).read_bytes() for n in bulk_files(suite)}
        except FileNotFoundError as error:
            raise Refusal(f"{error.filename} is missing. Run `mlgrader build {name}`.") from None
    elif practice:
        raise Refusal(f"{name} has only assert cells, so it has no other inputs for --practice.")
    shared = course.policy(name, sandboxed=sandboxed).readable
    ignore = [*course.directory.ignore, "*.ipynb"]
    files = read_folder(course.folder("source", name), ignore, shared)
    solved = load_modules(course, name)
    assignment = assemble(
        course, name, handouts, files, suite, sandboxed=sandboxed, solved_files=solved
    )
    return replace(assignment, rulings=rulings, bulk=bulk)


def _without_hidden_tests(handout: Handout) -> Handout:
    """They have no other inputs, so each run for practice would tell something of them."""
    slots = (
        replace(slot, source=slot.released.source, hidden_lines=frozenset())
        if slot.hidden_lines
        else slot
        for slot in handout.slots
    )
    return replace(handout, slots=tuple(slots))
