"""Which files a notebook finds in its working folder."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

from ..notebook.locating import is_notebook
from ..sandbox.files import Files, overlay
from .assignment import Assignment
from .imports import module_of

BOOKKEEPING = ("timestamp.txt", "submission_secret.txt")
_MAX_NOTEBOOK_COPY = 5 * 2**20


@dataclass(frozen=True)
class Leavings:
    """What a submission's notebooks have done to their folder and home so far."""

    written: Files = field(default_factory=dict)
    removed: frozenset[str] = frozenset()
    # Those that hidden tests wrote, by absolute path.
    private: tuple[str, ...] = ()

    def after(self, start: Files, end: Files, private: tuple[str, ...]) -> Leavings:
        """Add what one more notebook did."""
        written = {n: data for n, data in end.items() if n in self.written or start.get(n) != data}
        return Leavings(written, (self.removed | start.keys()) - end.keys(), private)


def working_folder(
    assignment: Assignment,
    files: Files,
    notebook: str,
    packages: Collection[str],
    leavings: Leavings,
) -> Files:
    """The files beside `notebook`. None may take the place of one of the installed `packages`."""
    prefix = notebook[: notebook.rfind("/") + 1]
    beside = {name[len(prefix) :]: data for name, data in files.items() if name.startswith(prefix)}
    elsewhere = {name: data for name, data in files.items() if not name.startswith(prefix)}
    own = {
        name: data
        for name, data in overlay(elsewhere, beside).items()
        if name not in BOOKKEEPING
        and name not in leavings.removed
        and not (is_notebook(name) and len(data) > _MAX_NOTEBOOK_COPY)
    }
    own = overlay(own, leavings.written)
    return with_handout_files(assignment, {n: own[n] for n in own if module_of(n) not in packages})


def with_handout_files(assignment: Assignment, own: Files) -> Files:
    """The handout's files replace the student's, except those that are meant to be edited."""
    edited = own.keys() & set(assignment.editable)
    return overlay(own, {n: data for n, data in assignment.files.items() if n not in edited})
