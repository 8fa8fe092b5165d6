"""Refuse, by name, each setting that changes grades and that we do not honour."""

from __future__ import annotations

import json

from nbgrader import preprocessors
from nbgrader.converters import Autograde

from ...errors import Refusal
from ..gradebook.cells import NotebookRow
from ..layout import Course

_OLD_ADAPTER = "autograder.course.adapter.Grade"
_NEEDED = ("Execute", "OverwriteCells", "OverwriteKernelspec", "SaveAutoGrades")


def require_honoured(course: Course) -> None:
    autograde, execute = course.autograde, course.configured(preprocessors.Execute)

    def refuse(setting: str) -> Refusal:
        return Refusal(
            f"nbgrader_config.py sets c.{setting}, which can change grades and which mlgrader "
            "does not honour. Remove it, or grade with nbgrader."
        )

    def names(steps: list[object]) -> list[str]:
        return [str(getattr(step, "__name__", step)).rpartition(".")[2] for step in steps]

    if autograde.autograde_preprocessors != [_OLD_ADAPTER] or autograde.sanitize_preprocessors:
        for setting in ("sanitize_preprocessors", "autograde_preprocessors"):
            if names(getattr(autograde, setting)) != names(getattr(Autograde, setting).default()):
                raise refuse(f"Autograde.{setting}")
    for setting in ("pre_convert_hook", "post_convert_hook"):
        if getattr(autograde, setting):
            raise refuse(f"Autograde.{setting}")
    for setting in ("timeout_func", "extra_arguments", "on_cell_start", "on_cell_execute"):
        if getattr(execute, setting):
            raise refuse(f"Execute.{setting}")
    if execute.kernel_name and "python" not in execute.kernel_name.lower():
        raise refuse("Execute.kernel_name")
    for step in _NEEDED:
        if not course.configured(getattr(preprocessors, step)).enabled:
            raise refuse(f"{step}.enabled")
    if course.directory.notebook_id != "*":
        raise refuse("CourseDirectory.notebook_id")


def require_python(notebook: NotebookRow) -> None:
    kernel = json.loads(notebook.kernelspec or "{}")
    language = kernel.get("language") or kernel.get("name") or "python"
    if "python" not in language.lower():
        raise Refusal(
            f"{notebook.name}.ipynb uses the kernel {kernel.get('name')} ({language}). "
            "mlgrader grades only Python notebooks."
        )
