"""The ways in which a job ends without a score."""


class Refusal(Exception):
    """A command cannot do its job. The message names the cause and the next step."""


class Held(Exception):
    """A submission needs the instructor. It gets no score, which is not a zero."""


class GraderError(Held):
    """The fault is ours or the host's, so it must never become a score."""


class OutOfTime(BaseException):
    """The host is about to end the whole run. Nothing on the way up may carry on after it."""
