"""What a new course takes from an earlier one: the teaching material, and nothing of a student."""

from __future__ import annotations

import ast
import os
import re
import shutil
from collections.abc import Iterator
from importlib.util import decode_source
from itertools import groupby
from pathlib import Path

from nbgrader import preprocessors

from ...errors import Refusal
from ..assignment.manifest import is_built
from ..layout import Course
from ..stock.lines import CONFIG_LINES
from .kit import template

CONFIG = "nbgrader_config.py"
# These stay as comments, to be brought up to date.
_OUT_OF_DATE = re.compile(
    r"\bMLGrader\W+due\b|\bCourseDirectory\W+(course_id|root|db_assignments)\b"
)
# These go, since they name students, or may hold the password of their gradebook.
_OF_STUDENTS = re.compile(
    r"\bMLGrader\W+(extensions|excused)\b"
    r"|\bCourseDirectory\W+(db_students|db_url|student_id|student_id_exclude)\b"
)
_LITTER = shutil.ignore_patterns("__pycache__", ".ipynb_checkpoints", ".git")


def open_last_year(folder: Path) -> Course:
    if not any((folder / part).exists() for part in (CONFIG, "assignments", "source")):
        raise Refusal(f"{folder} is not a course. Give --from the folder that has {CONFIG}.")
    return Course.open(folder)


def copy_material(old: Course, folder: Path) -> None:
    parts = sorted({path for path in _material(old) if path.exists()})
    parts = [path for path in parts if path != old.root and path.is_relative_to(old.root)]

    def copy(source: Path, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_symlink():
            # A link within the material stays within it, and any other keeps its target.
            real = source.resolve()
            is_copied = any(real.is_relative_to(part) for part in parts)
            target.symlink_to(os.path.relpath(real, source.parent.resolve()) if is_copied else real)
        elif source.is_dir():
            target.mkdir(exist_ok=True)
            names = os.listdir(source)
            for name in set(names) - _LITTER(source, names):
                copy(source / name, target / name)
        else:
            shutil.copy(source, target)

    for part in (path for path in parts if not set(path.parents) & set(parts)):
        # Were assignments/ to stay a link, this year's edits would change last year's.
        copy(part.resolve(), folder / part.relative_to(old.root))


def _material(old: Course) -> Iterator[Path]:
    yield old.root / "assignments"
    for source in old.folder("source", "any").parent.glob("[!.]*"):
        is_made = is_built(old, source.name) and (old.root / "assignments" / source.name).exists()
        yield from [source] * (not is_made)
    yield from (path for path in old.root.glob("*.py") if path.name != CONFIG)
    closed = [*map(Path, old.policy(sandboxed=True).secrets)]
    packages = {path.parent for path in old.root.glob("*/__init__.py")}
    yield from {*packages, *(old.root / name for name in old.modules.names)} - set(closed)
    ends = old.configured(preprocessors.IncludeHeaderFooter)
    named = (ends.header, ends.footer, "autotests.yml", *old.settings.readable)
    yield from (Path(os.path.normpath(old.root / name)) for name in named if name)


def renewed_config(old: Course, course_id: str) -> str:
    file = old.root / CONFIG
    text = decode_source(file.read_bytes()) if file.exists() else "c = get_config()  # noqa: F821\n"
    tree, lines = ast.parse(text), text.split("\n")
    simple = [n for n in ast.walk(tree) if isinstance(n, (ast.Assign, ast.AugAssign, ast.Expr))]
    private = [node for node in simple if _OF_STUDENTS.search(_subject(node))]
    private += _only_for(private, tree)
    stale = [node for node in simple if _OUT_OF_DATE.search(_subject(node))]
    edited: list[str | None] = list(lines)
    for number in _comments_on_students(lines, {node.lineno - 1 for node in private}):
        edited[number] = None
    for node in (*stale, *private):
        span = range(node.lineno - 1, node.end_lineno or node.lineno)
        for number in span:
            edited[number] = None if node in private else f"# {lines[number]}"
        if node not in tree.body:
            indent = lines[span[0]][: node.col_offset]
            edited[span[0]] = "\n".join(filter(None, (f"{indent}pass", edited[span[0]])))
    # Near the top, so that a class which the instructor chose instead still holds.
    ours = [f'c.CourseDirectory.course_id = "{course_id}"']
    ours += [line for line in CONFIG_LINES.values() if line not in lines]
    opening = (n for n in tree.body if re.search(r"get_config\(|__future__", ast.unparse(n)))
    after = max((node.end_lineno or 0 for node in opening), default=0)
    edited[after:after] = ["", *ours]
    return "\n".join(line for line in edited if line is not None)


def _comments_on_students(lines: list[str], removed: set[int]) -> Iterator[int]:
    """Each run of comments that holds such a setting, or is directly above one that is removed."""
    examples = template("nbgrader_config.txt", course_id="", lines="").decode().splitlines()
    for is_comment, group in groupby(range(len(lines)), lambda n: lines[n].lstrip()[:1] == "#"):
        run = list(group)
        own = [number for number in run if lines[number].rstrip() not in examples]
        has_setting = any(_OF_STUDENTS.search(lines[number]) for number in own)
        if is_comment and (has_setting or run[-1] + 1 in removed):
            yield from own


def _subject(node: ast.Assign | ast.AugAssign | ast.Expr) -> str:
    """What a statement changes."""
    if isinstance(node, ast.Expr):
        return ast.unparse(node.value.func) if isinstance(node.value, ast.Call) else ""
    return ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)


def _only_for(
    removed: list[ast.Assign | ast.AugAssign | ast.Expr], tree: ast.Module
) -> list[ast.Assign]:
    """The variables that nothing but these statements reads."""
    inside = {id(node) for statement in removed for node in ast.walk(statement)}
    names = (n for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))
    reads = [(name.id, id(name) in inside) for name in names]
    theirs = {name for name, is_inside in reads if is_inside and (name, False) not in reads} - {"c"}
    return [node for node in tree.body if isinstance(node, ast.Assign) and _subject(node) in theirs]


def require_renewed(course: Course, folder: Path, course_id: str, old: Course) -> None:
    """A configuration is a program, and may set these in a way that reading it does not show."""
    gradebook = Path(course.gradebook_url.database or "")
    lasting = {
        "CourseDirectory.root": course.root != folder.resolve(),
        "CourseDirectory.course_id": course.directory.course_id != course_id,
        "CourseDirectory.db_url": not gradebook.resolve().is_relative_to(course.root),
        **{
            f"MLGrader.{n}": course.config.MLGrader.get(n) for n in ("due", "extensions", "excused")
        },
        **{
            f"CourseDirectory.{step}_directory": not course.folder(step, "any").is_relative_to(
                course.root
            )
            for step in ("source", "release", "submitted", "autograded", "feedback")
        },
    }
    for setting in (name for name, lasts in lasting.items() if lasts):
        raise Refusal(
            f"Last year's c.{setting} would still be in force. Set it in {old.root / CONFIG} by a "
            "plain assignment, with a relative path if it is a folder, or remove it there."
        )
