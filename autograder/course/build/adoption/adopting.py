"""Turn an nbgrader source folder into an assignment that gives the same scores."""

from __future__ import annotations

import os
import posixpath
import pprint
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors, utils

from ....engine.submission import is_ignored
from ....errors import Refusal
from ....reports.text import count, one_line, short, some
from ....sandbox.files import Files
from ...assignment.files import read_folder
from ...assignment.manifest import is_built_folder
from ...layout import SEED_VARIABLE, Course
from ...staging import Staging
from ..release.inventory import LITTER, is_authors_own
from .drafts import Drafts, make_drafts
from .plain_source import edited_since_release, foreign_settings, solved_and_released, upgraded

_UNRELEASED = "private/unreleased"
_LIKE_A_SOLUTION = re.compile(
    r"solution|solved|answer|(?<![a-z])(sol|soln|ans|key)s?(?![a-z])", re.I
)


@dataclass(frozen=True)
class Adoption:
    folder: Path
    notebooks: list[str]
    released: list[str]
    # What the instructor should look at before building.
    notes: list[str]
    drafts: Drafts
    # Whether the course has it as a plain assignment, which building replaces.
    replaces_source: bool

    def lines(self) -> Iterator[str]:
        folder, drafts = short(self.folder), self.drafts
        sizes = count(len(self.notebooks), "notebook"), count(len(self.released), "other file")
        yield f"Made {folder}, with {sizes[0]} and {sizes[1]} to release."
        yield from map(one_line, self.notes)
        if drafts.problem:
            yield f"There are no drafts. {one_line(drafts.problem)}"
        if drafts.made:
            yield f"Drafts, in {folder}/drafts. Each counts only once you take it, as its top says:"
            yield from (f"  {name}.py: {summary}" for name, summary in drafts.made.items())
        if drafts.left_out:
            yield "Not drafted:"
            yield from (f"  {name}: {one_line(why)}" for name, why in drafts.left_out.items())
        if self.replaces_source:
            yield f"Edit it in {folder} from now on: building replaces its source folder."
        force = " --force" * self.replaces_source
        yield f"Next: mlgrader build {shlex.quote(self.folder.name)}{force}"


def adopt(course: Course, name: str, origin: Path) -> Adoption:
    """Writes assignments/NAME whole or not at all, and changes nothing in `origin`."""
    folder = course.root / "assignments" / name
    _require_place(course, name, origin)
    notes = [
        f"The folder's own course sets `{line}`. Scores may differ unless this one does too."
        for line in foreign_settings(course, origin)
    ]
    _require_same_settings(course, name, origin)
    found = _read(course, name, origin)
    ignore = [*course.directory.ignore, *LITTER, "*.ipynb"]
    released = {
        file: data
        for file, data in found.items()
        if not any(is_ignored(part, ignore) for part in file.split("/"))
    }
    notebooks = {
        file.removesuffix(".ipynb"): upgraded(course, origin / file, data)
        for file, data in sorted(found.items())
        if file.endswith(".ipynb") and "/" not in file and not file.startswith(".")
    }
    if not notebooks:
        raise Refusal(f"{origin} has no notebook. Give one assignment's folder, as source/ps1 is.")
    _require_releasable(origin, released)
    stubs = _module_stubs(course, name, origin, released)
    editions = {
        key: solved_and_released(course, origin / f"{key}.ipynb", notebook)
        for key, notebook in notebooks.items()
    }
    rest = found.keys() - released.keys() - {f"{key}.ipynb" for key in notebooks}
    if rest:
        notes.append(f"Not for release, so kept in {_UNRELEASED}/: {some(sorted(rest))}.")
    if edited := edited_since_release(course, name, {k: e[0] for k, e in editions.items()}):
        notes.append(f"Building can change scores: {some(edited)} changed since it was generated.")
    notes += (f"{file} will be released without its solutions." for file in stubs)
    notes += _doubtful(origin, released.keys() - stubs.keys(), list(notebooks))
    drafts = make_drafts(course, name, editions, released, stubs)
    files = released | drafts.files | {f"{_UNRELEASED}/{file}": found[file] for file in rest}
    files |= {f"notebooks/{key}.ipynb": _as_handout(each) for key, each in notebooks.items()}
    files["checks/__init__.py"] = _release_list(sorted(released))
    with course.locked(), Staging(course) as staging:
        _require_place(course, name, origin)
        if not (
            SEED_VARIABLE in os.environ
            or folder.parent.exists()
            or (course.state / "seed").exists()
        ):
            course.make_seed()
        staging.folder(folder, files)
        staging.publish()
    is_own = course.folder("source", name).exists()
    return Adoption(folder, list(notebooks), sorted(released), notes, drafts, is_own)


def _require_place(course: Course, name: str, origin: Path) -> None:
    folder, source = course.root / "assignments" / name, course.folder("source", name)
    if not re.fullmatch(r"\w([\w -]{0,58}\w)?", name, re.A):
        raise Refusal(f"{name!r} cannot name an assignment. Use letters, digits, _, - and spaces.")
    if not ((course.root / "nbgrader_config.py").exists() or source.parent.is_dir()):
        raise Refusal(f"{course.root} is not a course. Run `mlgrader init DIR` first.")
    if folder.exists():
        raise Refusal(f"{folder} exists already.")
    if not origin.is_dir():
        raise Refusal(f"{origin} is not a folder. Give one assignment's folder, as source/ps1 is.")
    if folder.resolve().is_relative_to(origin.resolve()):
        raise Refusal(f"{origin} holds the course. Give one assignment's folder, as source/ps1 is.")
    if is_built_folder(origin):
        raise Refusal(f"`mlgrader build` made {origin}. Copy its folder in assignments/ instead.")
    own = (course.folder(step, name).resolve() for step in ("source", "source_with_tests"))
    if source.exists() and origin.resolve() not in own:
        raise Refusal(f"{short(source)} is another assignment. Choose another name than {name}.")


def _require_same_settings(course: Course, name: str, origin: Path) -> None:
    editable, old_name = course.autograde.exclude_overwriting, origin.resolve().name
    if not set(editable.get(old_name, ())) <= set(editable.get(name, ())):
        raise Refusal(
            f"c.Autograde.exclude_overwriting lists files for {old_name!r}. Give {name!r} the "
            "same list in nbgrader_config.py."
        )
    if "preprocessors" in course.config.GenerateAssignment:
        raise Refusal(
            "nbgrader_config.py sets c.GenerateAssignment.preprocessors, which `mlgrader build` "
            "does not run. Remove it, or keep this assignment as it is."
        )


def _read(course: Course, name: str, origin: Path) -> Files:
    try:
        return read_folder(origin, ["*.pyc"], course.policy(name, sandboxed=True).readable)
    except OSError as error:
        raise Refusal(f"{error.filename} cannot be read: {error.strerror}.") from None


def _require_releasable(origin: Path, files: Files) -> None:
    for file in files:
        if is_authors_own(file) or file.lower().startswith("notebooks/"):
            raise Refusal(
                f"{origin / file} has a path that means something else in an assignment. "
                "Rename it, in the notebooks too."
            )
        for path in (origin / each for each in (Path(file), *Path(file).parents[:-1])):
            if path.is_symlink() and path.is_dir():
                raise Refusal(
                    f"{path} is a link to a folder, which nbgrader leaves out and `mlgrader build` "
                    "would release. Put a copy there if students should get it. Otherwise remove "
                    "it, and let notebooks read that folder through c.MLGrader.readable."
                )


def _module_stubs(course: Course, name: str, origin: Path, released: Files) -> dict[str, str]:
    """The modules that students write, as they will get them."""
    clearing = course.configured(preprocessors.ClearSolutions)
    begin, end = map(
        re.escape, (clearing.begin_solution_delimeter, clearing.end_solution_delimeter)
    )
    editable = set(map(posixpath.normpath, course.autograde.exclude_overwriting.get(name, ())))
    stubs: dict[str, str] = {}
    for file in (file for file in released if file.endswith(".py")):
        text = released[file].decode("utf-8-sig", "replace").replace("\r\n", "\n")
        stub = re.sub(f"{begin}.*?{end}", "", text, flags=re.S)
        if stub != text and file not in editable:
            raise Refusal(
                f"{origin / file} has a solution, which nbgrader releases and grades in place of "
                "the student's file. If students should write it, add `c.Autograde."
                f"exclude_overwriting = {{{name!r}: [{file!r}]}}` to nbgrader_config.py. "
                "If it is given, delete its marks."
            )
        stubs |= {file: stub} if stub != text else {}
    return stubs


def _doubtful(origin: Path, files: set[str], notebooks: list[str]) -> Iterator[str]:
    """nbgrader releases every file, whatever it holds."""
    cure = "If students must not get it, move it to private/ and take it out of RELEASE."
    for file in sorted(files):
        stem, _, suffix = file.rpartition(".")
        is_export = stem in notebooks and suffix in ("html", "md", "pdf", "py", "tex")
        is_archive = suffix in ("7z", "rar", "tar", "tgz", "zip") and stem in (
            *notebooks,
            origin.name,
        )
        if is_export or is_archive or _LIKE_A_SOLUTION.search(file):
            yield f"{file} looks like a solution, and will be released. {cure}"
        elif not (origin / file).resolve().is_relative_to(origin.resolve()):
            yield f"{file} is from {(origin / file).resolve()}, by a link. {cure}"


def _as_handout(notebook: NotebookNode) -> bytes:
    for cell in notebook.cells:
        is_labelled = any(
            is_a(cell) for is_a in (utils.is_grade, utils.is_solution, utils.is_locked)
        )
        # `build` would lock it, and so discard what students write in it.
        if cell.cell_type == "code" and not is_labelled:
            cell.metadata.tags = [*dict.fromkeys([*cell.metadata.get("tags", ()), "editable"])]
    return f"{nbformat.v4.writes(notebook)}\n".encode(errors="replace")


def _release_list(files: list[str]) -> bytes:
    patterns = [re.sub(r"[*?[]", r"[\g<0>]", file) for file in files]
    listed = pprint.pformat(patterns, width=88, compact=True).replace("\n", "\n" + " " * 10)
    return f"# The files that students get, besides the notebooks.\nRELEASE = {listed}\n".encode()
