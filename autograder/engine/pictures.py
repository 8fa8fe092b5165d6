"""The image files that a notebook's cells link to, or that its run saved."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from urllib.parse import quote

from ..notebook.cells import Placed
from ..sandbox.files import Files, overlay
from .results import GradedNotebook

MAX_BYTES = 20 * 2**20
MAX_PICTURES = 200
_ENDING = r"\.(?:png|jpe?g|gif|svg|webp)"
_PICTURE = re.compile(rf"[^/.][^\0]*{_ENDING}", re.I)
_MENTION = re.compile(rf"{_ENDING}\b|savefig|imsave", re.I)


def is_picture(name: str) -> bool:
    return _PICTURE.fullmatch(name) is not None and name.isprintable()


def are_mentioned(cells: Iterable[Placed]) -> bool:
    return any(_MENTION.search(placed.cell.source) for placed in cells)


def attach(
    notebook: GradedNotebook, start: Files, end: Files, private: Collection[str]
) -> GradedNotebook:
    """Add the notebook's pictures. `start` and `end` are its folder before and after the run."""
    saved = _within_limits({name: data for name, data in end.items() if start.get(name) != data})
    texts = [c.placed.cell.source for c in notebook.cells if c.placed.cell.kind == "markdown"]
    for output in (output for cell in notebook.cells for output in cell.shown.outputs):
        texts += (output.data.get(mime, "") for mime in ("text/html", "text/markdown"))
    text = "\n".join(texts)
    linked = {
        name: data
        for name, data in start.items()
        if is_picture(name) and name not in private and (name in text or quote(name) in text)
    }
    public = {name: data for name, data in saved.items() if name not in private}
    return replace(notebook, pictures=overlay(_within_limits(linked), public), saved=saved)


def _within_limits(files: Files) -> Files:
    kept: Files = {}
    room = MAX_BYTES
    for name in sorted(filter(is_picture, files)):
        # Not a link or a folder.
        if type(files[name]) is bytes and len(files[name]) <= room and len(kept) < MAX_PICTURES:
            kept[name] = files[name]
            room -= len(files[name])
    return kept
