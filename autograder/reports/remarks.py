"""What makes a total differ from the tests' own, in the same words on every page and file."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ..scores import Late, Scores
from .text import count, number


def lateness(late: Late) -> str:
    if late.seconds is None:
        return "marked late by the LMS"
    days, minutes = divmod(math.ceil(late.seconds / 60), 24 * 60)
    hours, minutes = divmod(minutes, 60)
    parts = (
        count(days, "day") * bool(days),
        f"{hours} h" * bool(hours),
        f"{minutes} min" * bool(minutes),
    )
    return f"{' '.join(filter(None, parts))} late"


def remarks(scores: Scores) -> Iterator[str]:
    if scores.late:
        yield lateness(scores.late) + f", {number(scores.penalty)} off" * bool(scores.penalty)
    for line in scores.lines:
        if line.must_be_marked_again:
            yield f"{line.label} is to be marked again"
        elif line.is_overridden:
            yield f"{line.label} set by hand, in place of {number(line.automatic or 0)}"
        if line.extra_credit:
            yield f"{number(line.extra_credit)} extra credit for {line.label}"
