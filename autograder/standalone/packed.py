"""Score against an assignment that was packed into one file, with no course and no nbgrader.

This is what runs in Gradescope's container, whose Python is older than nbgrader allows.
"""

from __future__ import annotations

import pickle
import signal
import sys
from dataclasses import replace
from pathlib import Path

from ..engine.assignment import Assignment
from ..engine.pool import Pool
from ..errors import OutOfTime
from .scoring import Destinations, score_submission

# Gradescope gives a zero at its limit, and its clock starts before ours.
_SHARE_OF_THE_LIMIT = 0.9


def pack(assignment: Assignment, minutes: float) -> bytes:
    """A pickle will do, because the file travels with the very wheel that reads it."""
    # The container does nothing else, so its permissions are ours to change.
    policy = replace(assignment.policy, secrets=(), sandbox="auto", change_permissions=True)
    return pickle.dumps((replace(assignment, policy=policy), minutes))


def main(packed: Path, submission: Path, results: Path) -> int:
    with Pool() as pool:
        assignment, minutes = pickle.loads(packed.read_bytes())

        def give_up(*signal_and_frame: object) -> None:
            raise OutOfTime(f"it was still running near Gradescope's limit of {minutes:g} minutes")

        signal.signal(signal.SIGALRM, give_up)
        signal.setitimer(signal.ITIMER_REAL, 60 * minutes * _SHARE_OF_THE_LIMIT)
        # The metadata holds the results of the student's earlier submissions.
        secrets = (packed.parent, submission, results.parent, *submission.parent.glob("*.json"))
        policy = replace(assignment.policy, secrets=tuple(map(str, secrets)))
        destinations = Destinations(gradescope=results)
        try:
            return score_submission(
                replace(assignment, policy=policy), submission, pool, destinations
            )
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)


if __name__ == "__main__":
    sys.exit(main(*(Path(argument).resolve() for argument in sys.argv[1:])))
