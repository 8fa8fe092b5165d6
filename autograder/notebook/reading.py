"""Read the cells out of an .ipynb file, whichever editor saved it."""

from __future__ import annotations

import json
import re
from typing import Any

from ..wire.messages import IMAGE_TYPES, is_base64
from .cells import Cell

MAX_NOTEBOOK_BYTES = 200 * 2**20
MAX_CELLS = 2000
MAX_SOURCE_CHARACTERS = 5_000_000
# Each JSON value costs far more memory than the bytes that spell it.
MAX_JSON_VALUES = 10_000_000


class UnreadableNotebook(ValueError):
    """The message completes the sentence "The notebook ..."."""


def read_cells(data: bytes) -> tuple[Cell, ...]:
    """Saved outputs and metadata are ignored, so nothing in them can affect a grade."""
    if len(data) > MAX_NOTEBOOK_BYTES:
        raise UnreadableNotebook(f"is larger than {MAX_NOTEBOOK_BYTES // 2**20} MB")
    if not data.strip():
        raise UnreadableNotebook("is an empty file")
    if len(data) > MAX_JSON_VALUES and sum(map(data.count, b",[{")) > MAX_JSON_VALUES:
        raise UnreadableNotebook(f"holds more than {MAX_JSON_VALUES:,} values")
    try:
        document = json.loads(data, strict=False)
    except (ValueError, RecursionError) as error:
        raise UnreadableNotebook(f"is not valid JSON ({str(error)[:100]})") from error
    cells = document.get("cells") if isinstance(document, dict) else None
    if not isinstance(cells, list):
        raise UnreadableNotebook("is not a Jupyter notebook of format 4: it has no list of cells")
    if len(cells) > MAX_CELLS:
        raise UnreadableNotebook(f"has more than {MAX_CELLS:,} cells")
    read = tuple(_read_cell(cell, number) for number, cell in enumerate(cells, 1))
    if sum(len(cell.source) for cell in read) > MAX_SOURCE_CHARACTERS:
        raise UnreadableNotebook(f"has more than {MAX_SOURCE_CHARACTERS:,} characters in its cells")
    if not any(cell.source.strip() for cell in read):
        raise UnreadableNotebook("has nothing in it")
    return read


def _read_cell(cell: object, number: int) -> Cell:
    source = _text(cell.get("source") or "") if isinstance(cell, dict) else None
    if not isinstance(cell, dict) or source is None:
        raise UnreadableNotebook(f"is damaged at cell {number}")
    kind = cell.get("cell_type")
    metadata = _mapping(cell.get("metadata"))
    labels = _mapping(metadata.get("nbgrader"))
    return Cell(
        kind=kind if kind in ("code", "markdown") else "raw",
        source=re.sub("\r\n?", "\n", source).encode(errors="replace").decode(),
        grade_id=_text(labels.get("grade_id")),
        checksum=_text(labels.get("checksum")),
        is_locked=labels.get("locked") is True and not labels.get("solution"),
        # Colab keeps a cell's id in its metadata.
        id=_text(cell.get("id") or metadata.get("id")),
        attachments={
            name.encode(errors="replace").decode(): {mime: content}
            for name, bundle in _mapping(cell.get("attachments")).items()
            for mime in IMAGE_TYPES
            if (content := _text(_mapping(bundle).get(mime))) and is_base64(content)
        },
    )


def _text(value: object) -> str | None:
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        return "".join(value)
    return value if isinstance(value, str) else None


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
