"""Start a course, or an assignment in one."""

from __future__ import annotations

import keyword
import re
import shutil
import sys
from importlib import metadata
from pathlib import Path

from ...errors import Refusal
from ...sandbox.paths import OUR_HOME
from ..layout import Course, assignments_in
from ..packaging import own_wheel
from ..stock.lines import CONFIG_LINES
from .kit import template
from .last_year import CONFIG, copy_material, open_last_year, renewed_config, require_renewed

SHIPPED = OUR_HOME / "assignments"
_MAY_BE_THERE = {".git", ".venv"}


def init_course(
    folder: Path, only: list[str] | None = None, *, last_year: Path | None = None
) -> Course:
    """With the shipped assignments, or `only` some, or else with the material of `last_year`."""
    if folder.exists() and (folder.is_file() or {p.name for p in folder.iterdir()} - _MAY_BE_THERE):
        raise Refusal(f"{folder} is not empty. Give `mlgrader init` a new folder.")
    old = open_last_year(last_year) if last_year else None
    if old and folder.resolve().is_relative_to(old.root):
        raise Refusal(f"{folder} is inside {last_year}. Give `mlgrader init` a folder beside it.")
    course_id = re.sub(r"[^\w-]+", "_", folder.resolve().name)
    if old and course_id == old.directory.course_id:
        # The exchange files submissions by this id, so the two years must not share it.
        course_id += "_2"
    try:
        _write_frame(folder, course_id)
        if old:
            (folder / CONFIG).write_bytes(renewed_config(old, course_id).encode())
            copy_material(old, folder)
        for name, shipped in assignments_in(SHIPPED).items() if not old else ():
            if only is None or name in only:
                copy = folder / "assignments" / name
                shutil.copytree(shipped, copy, ignore=shutil.ignore_patterns("__pycache__"))
        course = Course.open(folder)
        if old:
            require_renewed(course, folder, course_id, old)
    except (Refusal, OSError):
        for path in (each for each in folder.glob("*") if each.name not in _MAY_BE_THERE):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        raise
    (folder / "submitted").mkdir()
    course.make_seed()
    return course


def _write_frame(folder: Path, course_id: str) -> None:
    """What every course has."""
    wheel_name, wheel = own_wheel()
    python = "{}.{}".format(*sys.version_info)
    files = {
        CONFIG: template(
            "nbgrader_config.txt", course_id=course_id, lines="\n".join(CONFIG_LINES.values())
        ),
        ".gitattributes": template("gitattributes.txt"),
        ".gitignore": template("gitignore.txt"),
        ".github/workflows/grade.yml": template("instructor_workflow.yml", python=python),
        f".github/mlgrader/{wheel_name}": wheel,
        ".github/mlgrader/versions.txt": _versions(),
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _versions() -> bytes:
    """The packages that decide which inputs a seed gives, and what answers compute."""
    names = ("matplotlib", "numpy", "pandas", "scipy")
    return "".join(f"{name}=={metadata.version(name)}\n" for name in names).encode()


def new_assignment(course: Course, name: str) -> Path:
    if not (name.isascii() and name.isidentifier()) or keyword.iskeyword(name) or len(name) > 60:
        raise Refusal(
            f"{name!r} cannot name an assignment. Use letters, digits and _, as in week_3."
        )
    folder = course.root / "assignments" / name
    if folder.exists():
        raise Refusal(f"{folder} exists already.")
    if not (course.root / "nbgrader_config.py").exists():
        raise Refusal(f"{course.root} is not a course. Run `mlgrader init DIR` first.")
    if not (course.state / "seed").exists() and not (course.root / "assignments").exists():
        course.make_seed()
    folder.mkdir(parents=True)
    for file in ("checks", "notebook"):
        (folder / f"{file}.py").write_bytes(template(f"new_{file}.txt", name=name))
    return folder
