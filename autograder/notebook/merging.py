"""Apply the instructor's correction to a code cell that the student has also changed."""

from __future__ import annotations

from difflib import SequenceMatcher

from .comments import without_comments
from .names import parse

_MOST_LINES = 2000


def merged(old: str, new: str, own: str) -> str | None:
    """`own` with the change from `old` to `new`. None if the student changed the same lines."""
    lines, corrected = own.split("\n"), new.split("\n")
    if len(lines) > _MOST_LINES:
        return None
    (_, was), (new_rows, now), (own_rows, theirs) = map(_code_lines, (old, new, own))
    blocks = SequenceMatcher(None, was, theirs, False).get_matching_blocks()
    row_of = {a + step: own_rows[b + step] for a, b, size in blocks for step in range(size)}
    changes = SequenceMatcher(None, was, now, False).get_opcodes()
    for change, start, end, first, last in reversed(changes):
        replacement = [corrected[row] for row in new_rows[first:last]]
        rows = [row_of[line] for line in range(start, end) if line in row_of]
        is_done = not rows and all(theirs.count(e) >= now.count(e) for e in now[first:last])
        if change == "equal" or is_done:
            continue
        if len(rows) < end - start or (start and not rows and start - 1 not in row_of):
            return None
        for row in reversed(rows):
            del lines[row]
        at = rows[0] if rows else row_of.get(start - 1, -1) + 1
        lines[at:at] = replacement
    result = "\n".join(lines)
    return result if parse(result) or not parse(own) else None


def _code_lines(source: str) -> tuple[list[int], list[str]]:
    """The rows that hold code, and that code without its comments."""
    code = {row: without_comments(line) for row, line in enumerate(source.split("\n"))}
    rows = [row for row, text in code.items() if text.strip()]
    return rows, [code[row] for row in rows]
