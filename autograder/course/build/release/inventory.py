"""The files in an assignment's folder: those that could be released, and those that never are."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ....engine.submission import CLUTTER, is_ignored
from ....errors import Refusal
from ...layout import Course

LITTER = [*CLUTTER, "*.pyc", "*~", ".*", "#*#", "~$*", "Thumbs.db", "desktop.ini"]
LITTER += ["*:Zone.Identifier"]
_AUTHORS_OWN = re.compile(
    r"(.*/)?private(/.*)|private|(checks|drafts)(/.*)?|checks\.py|notebook\.(py|ipynb)"
    r"|notebooks/[^/]+\.(py|ipynb)",
    re.I | re.S,
)


@dataclass(frozen=True)
class Inventory:
    """Both are by path within the folder."""

    releasable: dict[str, Path]
    withheld: dict[str, Path]


def is_authors_own(path: str) -> bool:
    return bool(_AUTHORS_OWN.fullmatch(path))


def take_inventory(course: Course, folder: Path) -> Inventory:
    root, policy = folder.resolve(), course.policy(folder.name, sandboxed=True)
    private = [each.resolve() for each in folder.iterdir() if each.name.lower() == "private"]
    for shared in (Path(each).resolve() for each in policy.readable):
        if any(each.is_relative_to(shared) for each in private) and not root.is_relative_to(shared):
            raise Refusal(
                f"{folder / 'private'} leads into {shared}, which c.MLGrader.readable opens "
                "to students' code. Move what is private out of there."
            )
    assignments = (course.root / "assignments").resolve()
    # A link may lead to the course's own data, but not to its solutions, seed or students.
    closed = {*private, *map(Path, policy.secrets)} - {course.root, assignments}

    def is_withheld(name: str, real: Path) -> bool:
        if is_authors_own(name) or any(real.is_relative_to(each) for each in closed):
            return True
        if real.is_relative_to(assignments):
            return is_authors_own("/".join(real.relative_to(assignments).parts[1:]))
        return is_authors_own(Path(os.path.relpath(real, root)).as_posix())

    inventory = Inventory({}, {})
    for name, file in _walk(folder, "", [root]):
        is_secret = is_withheld(name, file.resolve())
        (inventory.withheld if is_secret else inventory.releasable)[name] = file
    return inventory


def _walk(folder: Path, prefix: str, above: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    for path in sorted(folder.iterdir()):
        if is_ignored(path.name, LITTER):
            continue
        if path.is_file():
            yield prefix + path.name, path
        elif not path.is_dir():
            raise Refusal(f"{path} is a broken link, or not a file. Repair it or delete it.")
        elif any(each.is_relative_to(path.resolve()) for each in above):
            raise Refusal(f"{path} is a link to a folder that holds it. Delete the link.")
        else:
            yield from _walk(path, f"{prefix}{path.name}/", [*above, path.resolve()])
