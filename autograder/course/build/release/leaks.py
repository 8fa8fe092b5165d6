"""Check that a release gives away nothing that it should not."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from ....authoring.bundling import Bundle
from ....authoring.checks import Checks
from ....authoring.handout.markers import NBGRADERS, Markers
from ....engine.submission import Files
from ....errors import Refusal
from ..kit import kit_code
from .searching import Search
from .unpacking import Sealed, Unpacking, as_json, texts

# A file as short as this may be the same as a private one by chance.
_TELLING_BYTES = 24
_MOST_DOCUMENT_BYTES = 2**21
_OTHER_MARKER = re.compile(
    rb"(?:#|//|%|<!--)[ \t]*(?:begin|start)[ \t_-]*(?:solution|hidden[ _]tests)|\\begin{solution}",
    re.I,
)


def require_no_shipped_secret(checks: Checks, public: Bundle) -> None:
    for exercise in checks.exercises:
        for what, function in exercise.secrets():
            if any(function is shipped for shipped in public.functions):
                raise Refusal(
                    f"{exercise.where}: {checks.folder.name} is not released, because its public "
                    f"tests would hold {what}, which a rule or a public case needs. Write that "
                    "rule or case without it."
                )


def require_no_leak(
    folder: Path,
    release: Files,
    copied: Collection[str],
    secrets: Sequence[tuple[str, str]],
    withheld: Mapping[str, Path],
    markers: Markers,
) -> None:
    """`copied` names the files that come from the folder as they are. The rest are our work."""
    delimiters = (*markers.delimiters.values(), *NBGRADERS.values())
    begins = {begin.encode() for begin, _ in delimiters}
    search, ours = Search([text for _, text in secrets]), kit_code()
    by_size = defaultdict(list)
    for name, path in withheld.items():
        # A link in private/ to a released file does not make that file private.
        if not path.is_symlink() and (size := path.stat().st_size) >= _TELLING_BYTES:
            by_size[size].append((name, path))

    def held(data: bytes, is_copied: bool) -> Iterator[str]:
        for text in texts(data):
            if (number := search.first_in(text)) is not None:
                yield secrets[number][0]
            is_short = len(text) < _MOST_DOCUMENT_BYTES
            if is_copied and (
                any(begin in text for begin in begins) or (is_short and _OTHER_MARKER.search(text))
            ):
                yield "the markers of a solution or a hidden test, which only a .py file may have"
        if is_copied:
            yield from (f"a copy of {n}" for n, p in by_size[len(data)] if p.read_bytes() == data)
            yield from ["a notebook with answer cells"] * _has_answer_cells(as_json(data))

    for file, content in release.items():
        cure = "Move it to private/, or take that out" if file in copied else "Take that out"
        try:
            for name, data in Unpacking().files(file, content) if ours.get(file) != content else ():
                for what in held(data, file in copied):
                    raise Refusal(
                        f"{folder.name} is not released, because {name} would hold {what}. {cure}."
                    )
        except Sealed as sealed:
            raise Refusal(
                f"{folder / file} {sealed}, so it cannot be checked for secrets. Unpack it, or "
                "make it a plain zip."
            ) from None


def _has_answer_cells(document: object) -> bool:
    cells = document.get("cells") if isinstance(document, dict) else None
    for cell in cells if isinstance(cells, list) else ():
        metadata = cell.get("metadata") if isinstance(cell, dict) else None
        if isinstance(metadata, dict):
            labels = metadata.get("nbgrader")
            if metadata.get("answer") or (isinstance(labels, dict) and labels.get("solution")):
                return True
    return False
