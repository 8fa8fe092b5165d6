"""Score against an assignment that was packed into one file, with no course and no nbgrader.

This is what runs in Gradescope's container, whose Python is older than nbgrader allows.
"""

from __future__ import annotations

import pickle
import sys
from dataclasses import replace
from pathlib import Path

from ..engine.assignment import Assignment
from ..engine.pool import Pool
from .scoring import Destinations, score_submission


def pack(assignment: Assignment) -> bytes:
    """A pickle will do, because the file travels with the very wheel that reads it."""
    return pickle.dumps(replace(assignment, policy=replace(assignment.policy, secrets=())))


def main(packed: Path, submission: Path, results: Path) -> int:
    with Pool() as pool:
        assignment: Assignment = pickle.loads(packed.read_bytes())
        # The metadata holds the results of the student's earlier submissions.
        secrets = (packed.parent, submission, results.parent, *submission.parent.glob("*.json"))
        policy = replace(assignment.policy, secrets=tuple(map(str, secrets)))
        destinations = Destinations(gradescope=results)
        return score_submission(replace(assignment, policy=policy), submission, pool, destinations)


if __name__ == "__main__":
    sys.exit(main(*(Path(argument).resolve() for argument in sys.argv[1:])))
