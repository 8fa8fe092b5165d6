"""The files that a release needs for `pytest` and the check cells, without mlgrader."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from importlib import metadata, resources
from pathlib import Path
from string import Template

from ...authoring.checks import Checks
from ...engine.submission import Files
from ...judge.storage import bulk_files
from ...notebook.handouts import Handout
from ...student.release import BULK_FOLDER, HANDOUT_FILE, KIT, SUITE_FILE, dump_handouts

_PACKAGES = ("judge", "notebook", "runner", "student", "wire")


def template(name: str, /, **values: str) -> bytes:
    text = (resources.files(__package__) / "templates" / name).read_text("utf-8")
    return Template(text).safe_substitute(values).encode()


def kit_code() -> Files:
    ours = Path(__file__).parents[2]
    modules = (module for package in _PACKAGES for module in (ours / package).rglob("*.py"))
    return {f"{KIT}/{each.relative_to(ours).as_posix()}": each.read_bytes() for each in modules}


def kit_files(
    name: str,
    handouts: Sequence[Handout],
    suite: bytes,
    checks: Checks,
    cell_seconds: float,
    modules: Iterable[str],
) -> Files:
    """`suite` is the stored public one. `modules` are the files that students fill in."""
    work = [*(f"{handout.name}.ipynb" for handout in handouts), *modules]
    first = f'"{work[0]}"' if " " in work[0] else work[0]
    listed = " and ".join(filter(None, (", ".join(f"`{n}`" for n in work[:-1]), f"`{work[-1]}`")))
    packages, bulk = checks.packages, checks.bulk.files(bulk_files(suite))
    requirements = sorted({"ipython", "numpy", "pytest", *map(distribution_of, packages)})
    return {
        **kit_code(),
        f"{KIT}/__init__.py": template("kit_init.txt"),
        f"{KIT}/{SUITE_FILE}": suite,
        f"{KIT}/{HANDOUT_FILE}": dump_handouts(handouts, cell_seconds),
        **{f"{KIT}/{BULK_FOLDER}/{file}": data for file, data in bulk.items()},
        f"test_{name}.py": template("kit_test.txt", name=name),
        "README.md": template("kit_readme.md", name=name, work=listed, first=first),
        "requirements.txt": "\n".join([*requirements, ""]).encode(),
        ".github/workflows/tests.yml": template("student_workflow.yml"),
    }


@cache
def distribution_of(package: str) -> str:
    try:
        return metadata.distribution(package).name.lower()
    except metadata.PackageNotFoundError:
        return metadata.packages_distributions().get(package, [package])[0].lower()
