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

SHIPPED = OUR_HOME / "assignments"


def init_course(folder: Path, only: list[str] | None = None) -> Course:
    if folder.exists() and (
        folder.is_file() or {p.name for p in folder.iterdir()} - {".git", ".venv"}
    ):
        raise Refusal(f"{folder} is not empty. Give `mlgrader init` a new folder.")
    wheel_name, wheel = own_wheel()
    course_id = re.sub(r"[^\w-]+", "_", folder.resolve().name)
    python = "{}.{}".format(*sys.version_info)
    files = {
        "nbgrader_config.py": template(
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
    for name, shipped in assignments_in(SHIPPED).items():
        if only is None or name in only:
            copy = folder / "assignments" / name
            shutil.copytree(shipped, copy, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "submitted").mkdir()
    course = Course.open(folder)
    course.make_seed()
    return course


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
