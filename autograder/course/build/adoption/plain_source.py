"""Read an nbgrader source folder, and refuse what adopting it could not honour."""

from __future__ import annotations

import ast
import contextlib
import copy
import json
import logging
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors, utils
from nbgrader.nbgraderformat import MetadataValidator
from nbgrader.nbgraderformat.common import SchemaMismatchError

from ....errors import Refusal
from ....notebook.names import parse
from ...gradebook.cells import read_assignment
from ...gradebook.database import open_gradebook
from ...layout import Course

# The steps of nbgrader's Generate that take text out.
_CLEARING = ("ClearSolutions", "ClearHiddenTests", "ClearMarkScheme")
# Settings of the folder's own course that can change a score, by their last name.
_SCORING = {"exclude_overwriting", "footer", "header", "ignore", "skip_cells_with_tag", "timeout"}


def upgraded(course: Course, path: Path, data: bytes) -> NotebookNode:
    """The notebook in today's formats, as `nbgrader update` would leave it."""
    validator = MetadataValidator()
    validator.log = logging.Logger(__name__, logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            text = json.dumps(json.loads(data, strict=False))
            notebook: NotebookNode = nbformat.convert(nbformat.reader.reads(text), 4)
            validator.upgrade_notebook_metadata(notebook)
            validator.validate_nb(notebook)
    except (nbformat.ValidationError, SchemaMismatchError) as error:
        reason = " ".join(str(getattr(error, "message", error)).split())[:200]
        raise Refusal(
            f"{path} is not valid for nbgrader: {reason}. Correct it in Jupyter."
        ) from None
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise Refusal(f"{path} is not a notebook that can be read ({error!s:.100}).") from None
    kernel = notebook.metadata.get("kernelspec", {})
    language = str(kernel.get("language") or kernel.get("name") or "python")
    if "python" not in language.lower():
        raise Refusal(f"{path} is in {language}. mlgrader grades only Python notebooks.")
    marker = course.configured(preprocessors.InstantiateTests).autotest_delimiter
    lines = (n for c in notebook.cells if c.cell_type == "code" for n in c.source.split("\n"))
    if any(marker in line and line.lstrip().startswith("#") for line in lines):
        name = path.parent.name
        raise Refusal(
            f"{path} has {marker} lines, which `mlgrader build` does not expand. Run `nbgrader "
            f"generate_assignment {name} --source_with_tests --force`, and adopt "
            f"{course.directory.source_with_tests_directory}/{name} instead."
        )
    return notebook


def solved_and_released(
    course: Course, path: Path, notebook: NotebookNode
) -> tuple[NotebookNode, NotebookNode]:
    """Both have the course's header and footer, and the same cells."""

    def after(step: str, before: NotebookNode) -> Any:
        try:
            with contextlib.chdir(course.root):
                made = course.configured(getattr(preprocessors, step))(copy.deepcopy(before), {})
        except (RuntimeError, ValueError, OSError, SchemaMismatchError) as error:
            raise Refusal(f"{path}: nbgrader's {step} fails: {error}") from error
        return made[0]

    solved = released = after("IncludeHeaderFooter", notebook)
    for step in _CLEARING:
        released = after(step, released)
    return solved, released


def edited_since_release(course: Course, name: str, solved: dict[str, NotebookNode]) -> list[str]:
    """The locked cells that differ from the gradebook's, by which students are graded so far."""
    try:
        with open_gradebook(course) as book, book.reading() as connection:
            notebooks = read_assignment(connection, name).notebooks
    except Refusal:
        return []
    before = {
        (f"{row.name} in {notebook.name}.ipynb", row.source, row.points)
        for notebook in notebooks
        for row in notebook.cells
        if row.kind == "code" and not row.is_answer
    }
    now = {
        (f"{labels.grade_id} in {key}.ipynb", cell.source, labels.points if labels.grade else None)
        for key, notebook in solved.items()
        for cell in notebook.cells
        if cell.cell_type == "code" and utils.is_locked(cell)
        for labels in [cell.metadata.nbgrader]
    }
    return sorted({place for place, _, _ in before ^ now})


def foreign_settings(course: Course, folder: Path) -> list[str]:
    """Lines of the configuration of the folder's own course that can change a score in this one.

    That file is read and not run, since it may be a stranger's.
    """
    file = folder.resolve().parent.parent / "nbgrader_config.py"
    if file.parent == course.root or not file.is_file():
        return []
    lines = []
    for section, key, value, line in _assignments(file):
        if course.config[section].get(key) == value:
            continue
        # With other marks, hidden tests would be taken for public ones.
        if key.endswith("delimeter") and section in _CLEARING:
            if getattr(course.configured(getattr(preprocessors, section)), key, value) != value:
                raise Refusal(f"{file} has `{line}`. Add that to this course's nbgrader_config.py.")
        elif key in _SCORING:
            lines.append(line)
    return lines


def _assignments(file: Path) -> Iterator[tuple[str, str, object, str]]:
    tree = parse(file.read_text("utf-8-sig", "replace"))
    for node in ast.walk(tree) if tree else ():
        match node:
            case ast.Assign([ast.Attribute(ast.Attribute(_, section), key)], value):
                given: object = value
                with contextlib.suppress(ValueError, TypeError):
                    given = ast.literal_eval(value)
                if section[0].isupper():
                    yield section, key, given, ast.unparse(node)
