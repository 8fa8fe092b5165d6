"""Whose file is it? Each LMS says so in the file's name."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from .archives import Member

_PATTERNS = {
    "moodle": r"(?P<name>[^/]*?)_(?P<id>\d+)_assignsubmission_file(?:_?/|_)(?P<file>.+)",
    "blackboard": (r"(?P<id>[^/]+?)_attempt_(?P<attempt>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"),
    "canvas": (
        r"(?:(?P<early>(?i:late)_)?anon_(?P<anonymous>[^_/]+)"
        r"|(?P<name>[^/]*?)(?P<late>_(?i:late))?_(?P<id>\d+))_(?P<attempt>\d{3,})_(?P<file>.+)"
    ),
}
# Any folders above the name come from zipping the download again.
_COMPILED = {lms: re.compile(f"(?:[^/]*/)*?{pattern}", re.S) for lms, pattern in _PATTERNS.items()}
_CANVAS_SUFFIX = re.compile(r"(-\d{1,2}|-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})+$")


@dataclass(frozen=True)
class Upload:
    """One file of one student. Blackboard's receipt for an attempt has no `file`."""

    member: Member
    lms_id: str
    name: str
    # Sorts in the order of handing in. Moodle gives none.
    attempt: str
    file: str | None
    is_late: bool = False


def recognise(
    members: Sequence[Member], expected: Collection[str]
) -> tuple[str | None, list[Upload], list[Member]]:
    """The LMS, its uploads, and the files that belong to nobody."""
    matches = {
        lms: [pattern.fullmatch(member.path[:2500]) for member in members]
        for lms, pattern in _COMPILED.items()
    }
    # Canvas's pattern is the loosest, so each file votes for the first one that it fits.
    votes = Counter(
        next((lms for lms in matches if matches[lms][i]), None) for i in range(len(members))
    )
    votes.pop(None, None)
    if not votes:
        return None, [], list(members)
    [(lms, _)] = votes.most_common(1)
    assert lms is not None
    pairs = list(zip(members, matches[lms], strict=True))
    found = [(member, match) for member, match in pairs if match]
    if lms == "canvas":
        uploads = [_canvas(member, match, expected) for member, match in found]
    elif lms == "moodle":
        uploads = [Upload(member, m["id"], m["name"], "", m["file"]) for member, m in found]
    else:
        title = _blackboard_title(found)
        uploads = [
            Upload(member, m["id"].removeprefix(title), "", m["attempt"], m["file"])
            for member, m in found
        ]
    return lms, uploads, [member for member, match in pairs if not match]


def _canvas(member: Member, match: re.Match[str], expected: Collection[str]) -> Upload:
    file = PurePosixPath(match["file"])
    plain = str(file.parent / f"{_CANVAS_SUFFIX.sub('', file.stem)}{file.suffix}")
    # Canvas renames a file that is uploaded again, and `import helper` would then fail.
    is_renamed = str(file) not in expected and (
        plain in expected or file.suffix in (".py", ".ipynb")
    )
    return Upload(
        member,
        match["id"] or f"anon_{match['anonymous']}",
        match["name"] or "",
        match["attempt"].zfill(20),
        plain if is_renamed else match["file"],
        bool(match["late"] or match["early"]),
    )


def _blackboard_title(found: Sequence[tuple[Member, re.Match[str]]]) -> str:
    """The assignment's title, which Blackboard puts before the user name in each file's name.

    Both may hold underscores, so the user name in a receipt is used to tell them apart.
    """
    for member, match in found:
        if match["file"] is None and not member.danger and member.size < 2**20:
            first_line = member.read().decode(errors="replace").partition("\n")[0]
            user = re.search(r"\(([^()]+)\)\s*$", first_line)
            if user and match["id"].endswith(f"_{user[1]}"):
                return match["id"].removesuffix(user[1])
    shared = os.path.commonprefix([match["id"] for _, match in found])  # noqa: RUF071
    return shared[: shared.rfind("_") + 1]
