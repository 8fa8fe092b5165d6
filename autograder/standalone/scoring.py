"""Score one submission, print the summary and write the files that were asked for."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..crashes import traceback_of, with_log
from ..engine.assignment import Assignment
from ..engine.oracle import needs_oracle, read_by_oracle, run_solution
from ..engine.pool import Pool
from ..engine.results import Result
from ..engine.submission import read_submission
from ..errors import GraderError, Held, OutOfTime, Refusal
from ..reports.ci_files import gradescope_json, junit_xml, plain_json
from ..reports.summary import summarise
from ..reports.text import number, one_line

BELOW_MINIMUM, HELD, GRADER_ERROR = 3, 4, 5


@dataclass(frozen=True)
class Destinations:
    junit: Path | None = None
    gradescope: Path | None = None
    json: Path | None = None


def score_submission(
    assignment: Assignment,
    path: Path,
    pool: Pool,
    destinations: Destinations,
    minimum: float | None = None,
    ignore: Sequence[str] = (),
    logs: Path | None = None,
) -> int:
    """Return the exit status. A crash's traceback goes in the folder `logs`, or else to stderr."""
    for file in filter(None, vars(destinations).values()):
        # A file from an earlier run must not pass for this one's.
        file.unlink(missing_ok=True)
    result = _grade(assignment, path, pool, ignore)
    for destination, content in (
        (destinations.junit, junit_xml(assignment.name, result)),
        (destinations.gradescope, gradescope_json(result)),
        (destinations.json, plain_json(assignment.name, result)),
    ):
        if destination is not None:
            destination.parent.mkdir(parents=True, exist_ok=True)
            destination.write_bytes(content)
    if isinstance(result, Held):
        is_ours = isinstance(result, GraderError)
        kind = "grader error" if is_ours else "the submission is held"
        if isinstance(result, GraderError) and logs is None:
            print(result.traceback, file=sys.stderr)
        reason = with_log(result, logs) if logs else str(result)
        print(f"mlgrader: no score, {kind}: {one_line(reason)}", file=sys.stderr)
        return GRADER_ERROR if is_ours else HELD
    print(summarise(result))
    if any(mark.doubt for mark in result.marks):
        causes = ", ".join(sorted({one_line(mark.cause) for mark in result.marks if mark.cause}))
        why = "a test needs the instructor" + f" ({causes})" * bool(causes)
        print(f"mlgrader: the score is not final: {why}.", file=sys.stderr)
        return HELD
    if minimum is not None and result.score < minimum:
        print(f"mlgrader: {number(result.score)} is below {number(minimum)}.", file=sys.stderr)
        return BELOW_MINIMUM
    return 0


def _grade(assignment: Assignment, path: Path, pool: Pool, ignore: Sequence[str]) -> Result | Held:
    grade = partial(pool.grade, assignment)
    try:
        result = grade(read_submission(path, ignore, assignment))
        if needs_oracle(result):
            result = read_by_oracle(assignment, result, run_solution(assignment, grade))
        return result.with_rulings(assignment.rulings)
    except Held as held:
        return held
    except OutOfTime as ending:
        return Held(str(ending))
    except Refusal as refusal:
        return GraderError(str(refusal), traceback_of(refusal))
