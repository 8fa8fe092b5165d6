"""Which files a notebook finds in its working folder."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import PurePosixPath

from .assignment import Assignment
from .imports import module_of
from .locating import is_notebook
from .submission import Files

BOOKKEEPING = ("timestamp.txt", "submission_secret.txt")
_MAX_NOTEBOOK_COPY = 5 * 2**20


def working_folder(
    assignment: Assignment, files: Files, notebook: str, packages: Collection[str]
) -> Files:
    """The files beside `notebook`. None may take the place of one of the installed `packages`."""
    prefix = notebook[: notebook.rfind("/") + 1]
    beside = {name[len(prefix) :]: data for name, data in files.items() if name.startswith(prefix)}
    elsewhere = {name: data for name, data in files.items() if not name.startswith(prefix)}
    own = {
        name: data
        for name, data in overlay(elsewhere, beside).items()
        if name not in BOOKKEEPING
        and module_of(name) not in packages
        and not (is_notebook(name) and len(data) > _MAX_NOTEBOOK_COPY)
    }
    return with_handout_files(assignment, own)


def with_handout_files(assignment: Assignment, own: Files) -> Files:
    """The handout's files replace the student's, except those that are meant to be edited."""
    edited = own.keys() & set(assignment.editable)
    return overlay(own, {n: data for n, data in assignment.files.items() if n not in edited})


def overlay(under: Files, over: Files) -> Files:
    """Both sets of files, without any of `under` that stands in the way of one of `over`."""
    folders = {str(parent) for name in over for parent in PurePosixPath(name).parents}
    return {
        name: data
        for name, data in under.items()
        if name not in folders and over.keys().isdisjoint(map(str, PurePosixPath(name).parents))
    } | over
