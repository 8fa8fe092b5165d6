"""The time limit on a student's own computer."""

from __future__ import annotations

# The grader limits CPU time, which not every system reports for another process. So the limit here
# is wall time, this many times as long, to leave room for a slower or busier laptop.
_ALLOWANCE = 3


def overrun(seconds: float, elapsed: float) -> str | None:
    if elapsed <= _ALLOWANCE * seconds:
        return None
    return f"was still running after {_ALLOWANCE * seconds:g} s, as an endless loop would be"
