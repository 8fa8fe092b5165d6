"""The autograder zip to upload to Gradescope."""

from __future__ import annotations

from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

from ..engine.imports import imported_modules
from ..judge.storage import load_suite
from ..reports.packed import pack
from .folders import Staging
from .kit import distribution_of, template
from .layout import Course
from .loading import load_assignment
from .packaging import as_zip, own_wheel

# The default container has 768 MB, and the grader needs some of that itself.
_MEMORY_MB = 400
_ENGINE_NEEDS = ("ipython", "matplotlib", "numpy", "pandas", "psutil", "pyseccomp", "scipy")


def write_gradescope_zip(course: Course, book: Any, name: str) -> tuple[Path, float]:
    """Return the file, and the points that its autograder gives."""
    assignment = load_assignment(course, book, name)
    limits = assignment.policy.limits
    if "memory_mb" not in course.config.MLGrader:
        limits = replace(limits, memory_mb=_MEMORY_MB)
    assignment = replace(assignment, policy=replace(assignment.policy, limits=limits))
    packages = {module.partition(".")[0] for module in imported_modules(assignment)}
    packages |= set(load_suite(assignment.suite).packages if assignment.suite else ())
    installed = packages & metadata.packages_distributions().keys() - {"google"}
    requirements = {*_ENGINE_NEEDS, "clarabel", *map(distribution_of, installed)}
    wheel_name, wheel = own_wheel()
    files = {
        "setup.sh": template("gradescope_setup.sh"),
        "run_autograder": template("gradescope_run.sh"),
        "requirements.txt": "\n".join([*sorted(requirements), ""]).encode(),
        "assignment.pickle": pack(assignment),
        wheel_name: wheel,
    }
    archive = course.root / "uploads" / f"{name}-gradescope.zip"
    with Staging(course) as staging:
        staging.file(archive, as_zip(files, executable=("setup.sh", "run_autograder")), 0o600)
        staging.publish()
    slots = [slot for handout in assignment.handouts for slot in handout.slots]
    return archive, sum(slot.points or 0 for slot in slots if slot.role in ("test", "check"))
