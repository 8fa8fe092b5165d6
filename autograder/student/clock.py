"""The time limit on a student's own computer."""

from __future__ import annotations

# The grader counts CPU time, which cannot be had for another process on every system. This much
# wall time leaves room for a laptop that is slower or busier than the grader.
_ALLOWANCE = 3


def overrun(seconds: float, elapsed: float) -> str | None:
    if elapsed <= _ALLOWANCE * seconds:
        return None
    return f"was still running after {_ALLOWANCE * seconds:g} s, as an endless loop would be"
