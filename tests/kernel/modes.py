"""The ways in which a notebook can be confined."""

import contextlib
from dataclasses import replace

from autograder.engine.grading import Grader
from autograder.sandbox.client import ForkServer

SANDBOXES = ("namespaces", "landlock")
MODES = (*SANDBOXES, "none")


def policy_for(mode, policy):
    if mode == "none":
        return replace(policy, sandboxed=False)
    return replace(policy, sandbox=mode)


@contextlib.contextmanager
def grader_in(mode, assignment):
    """A grader with the default limits."""
    confined = replace(assignment, policy=policy_for(mode, assignment.policy))
    with ForkServer() as server:
        yield Grader(confined, server)
