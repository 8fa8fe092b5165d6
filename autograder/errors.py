"""The ways in which a job ends without a score."""


class Refusal(Exception):
    """A command cannot do its job. The message names the cause and the next step."""


class Held(Exception):
    """A submission needs the instructor. It gets no score, which is not a zero."""


class GraderError(Held):
    """The fault is ours or the host's, so it must never become a score."""

    def __init__(self, message: str, traceback: str = "") -> None:
        super().__init__(message)
        # As text, since it comes from another process. It may quote hidden tests.
        self.traceback = traceback


class OutOfTime(BaseException):
    """The host is about to end the whole run. Nothing on the way up may carry on after it."""
