"""Check that a release gives away nothing that it should not."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ....authoring.bundling import Bundle
from ....authoring.checks import Checks, shown_cure
from ....authoring.handout.markers import NBGRADERS
from ....authoring.held_out import HeldOut, contents
from ....authoring.shipping import secret_code
from ....engine.submission import Files
from ....errors import Refusal
from ..kit import kit_code
from .gathering import Gathered
from .searching import Search
from .tables import as_table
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
        for what, function, cure in secret_code(checks, exercise):
            if any(function is shipped for shipped in public.functions):
                raise Refusal(
                    f"{exercise.where}: {checks.folder.name} is not released, because its public "
                    f"tests would hold {what}, which a rule or a public case needs. Write that "
                    f"rule or case without it.{cure}"
                )


def require_no_leak(
    gathered: Gathered,
    release: Files,
    secrets: Sequence[tuple[str, str]],
    labels: Sequence[HeldOut],
) -> None:
    folder = gathered.source.checks.folder
    # These come from the folder as they are. The rest are our work.
    copied = gathered.files.keys() - gathered.solved.keys()
    predicted = [each for each in labels if each.is_predicted]
    delimiters = (*gathered.markers.delimiters.values(), *NBGRADERS.values())
    begins = {begin.encode() for begin, _ in delimiters}
    search, ours = Search([text for _, text in secrets]), kit_code()
    by_size = defaultdict(list)
    for name, path in gathered.withheld.items():
        # A link in private/ to a released file does not make that file private.
        if not path.is_symlink() and (size := path.stat().st_size) >= _TELLING_BYTES:
            by_size[size].append((name, path))

    def held(file: str, name: str, data: bytes) -> Iterator[str]:
        """Each with its cure."""
        is_copied = file in copied
        cure = "Move it to private/, or take that out" if is_copied else "Take that out"
        for text in texts(data):
            if (number := search.first_in(text)) is not None:
                yield f"{secrets[number][0]}. {cure}"
            is_short = len(text) < _MOST_DOCUMENT_BYTES
            if is_copied and (
                any(begin in text for begin in begins) or (is_short and _OTHER_MARKER.search(text))
            ):
                what = "the markers of a solution or a hidden test, which only a .py file may have"
                yield f"{what}. {cure}"
        if not is_copied:
            return
        for other, path in by_size[len(data)] if file not in gathered.selection.listed else ():
            if path.read_bytes() == data:
                yield (
                    f"a copy of {other}. If it is secret, take it out of the release. If not, "
                    f'delete {other}, or put RELEASE = ["{file}"] in the checks'
                )
        if _has_answer_cells(as_json(data)):
            yield f"a notebook with answer cells. {cure}"
        content = contents(as_table(name, data)) if predicted else []
        # All of its columns, since one of them may only identify the rows.
        for value in (each.value for each in predicted if all(each.found_in(content))):
            yield (
                f"the labels that {value.name} is judged against ({value.where}). Drop that "
                f"column, or those rows. {shown_cure(value.name)}"
            )

    for file, content in release.items():
        try:
            for name, data in Unpacking().files(file, content) if ours.get(file) != content else ():
                for what in held(file, name, data):
                    raise Refusal(
                        f"{folder.name} is not released, because {name} would hold {what}."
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
