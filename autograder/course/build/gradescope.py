"""The autograder zip to upload to Gradescope."""

from __future__ import annotations

from dataclasses import replace
from importlib import metadata
from pathlib import Path

from ...engine.imports import imported_modules
from ...errors import Refusal
from ...judge.storage import load_suite
from ...standalone.packed import pack
from ..assignment.files import read_folder
from ..assignment.loading import load_assignment
from ..gradebook.database import Gradebook
from ..layout import Course
from ..packaging import as_zip, own_wheel
from ..staging import Staging
from .kit import distribution_of, template

# The default container has 768 MB, and the grader needs some of that itself.
_MEMORY_MB = 400
_ENGINE_NEEDS = ("ipython", "matplotlib", "numpy", "pandas", "psutil", "pyseccomp", "scipy")
_MOST_SHARED_MB = 500


def write_gradescope_zip(book: Gradebook, name: str) -> tuple[Path, float]:
    """Return the file, and the points that its autograder gives."""
    course, assignment = book.course, load_assignment(book, name)
    limits = assignment.policy.limits
    if "memory_mb" not in course.config.MLGrader:
        limits = replace(limits, memory_mb=_MEMORY_MB)
    assignment = replace(assignment, policy=replace(assignment.policy, limits=limits))
    packages = {module.partition(".")[0] for module in imported_modules(assignment)}
    if assignment.suite:
        packages |= set(load_suite(assignment.suite, assignment.bulk).packages)
    installed = packages & metadata.packages_distributions().keys() - {"google"}
    requirements = {*_ENGINE_NEEDS, "clarabel", "tqdm", *map(distribution_of, installed)}
    wheel_name, wheel = own_wheel()
    files = {
        "setup.sh": template("gradescope_setup.sh"),
        "run_autograder": template("gradescope_run.sh"),
        "requirements.txt": "\n".join([*sorted(requirements), ""]).encode(),
        "assignment.pickle": pack(assignment, course.settings.gradescope_minutes),
        **_shared_data(course, assignment.policy.readable),
        wheel_name: wheel,
    }
    archive = course.root / "uploads" / f"{name}-gradescope.zip"
    with book.locked(), Staging(course) as staging:
        staging.file(archive, as_zip(files, executable=("setup.sh", "run_autograder")), 0o600)
        staging.publish()
    slots = [slot for handout in assignment.handouts for slot in handout.slots]
    return archive, sum(slot.points or 0 for slot in slots if slot.role in ("test", "check"))


def _shared_data(course: Course, readable: tuple[str, ...]) -> dict[str, bytes]:
    """The data itself, and for run_autograder the paths by which each part must open."""
    files, table, size = {}, [], 0
    for number, path in enumerate(map(Path, readable)):
        for file in [path] if path.is_file() else path.rglob("*"):
            size += file.stat().st_size if file.is_file() else 0
            if size > _MOST_SHARED_MB * 2**20 or course.root.is_relative_to(path.resolve()):
                raise Refusal(
                    f"c.MLGrader.readable names {path}, which must go into the zip, but it holds "
                    f"the course or takes it past {_MOST_SHARED_MB} MB. Name only what is needed."
                )
        if path.is_file():
            files[f"shared/{number}"] = path.read_bytes()
        else:
            inside = read_folder(path, []) or {".empty": b""}
            files |= {f"shared/{number}/{name}": data for name, data in inside.items()}
        table += [f"{number}\t{each}\n" for each in dict.fromkeys((path, path.resolve()))]
    return {**files, "shared.tsv": "".join(table).encode()}
