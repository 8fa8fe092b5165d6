"""Call a function in this very process, as the check cells in a live notebook must."""

from __future__ import annotations

import _thread
import contextlib
import io
import os
import threading
import time
import warnings
from collections.abc import Iterator
from typing import Any

from ..runner.calls import perform
from ..wire.limits import MAX_TRUSTED_BYTES
from ..wire.messages import Call, Ended, Failure, Outcome, Raised, Undefined, parse_outcome
from ..wire.values import round_trip
from .clock import overrun


class Overrun(Exception):
    """Its message is the cause, in words for the student."""


class DirectStudent:
    """A `Student` whose answers are in `namespace`. Use it from the main thread."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace

    def call(self, call: Call, seconds: float) -> Outcome:
        call = call._replace(args=round_trip(call.args, limit=MAX_TRUSTED_BYTES))
        try:
            with time_limit(seconds), quietly():
                reply = perform(call, self._namespace, os.getcwd())
        except Overrun as cause:
            return Ended(str(cause), limit="time")
        try:
            outcome = parse_outcome(round_trip(reply))
        except Exception as error:
            return Raised(Failure("Unusable answer", str(error)))
        failure = outcome.failure if isinstance(outcome, (Raised, Undefined)) else None
        if failure and failure.kind == "KeyboardInterrupt":
            raise KeyboardInterrupt
        return outcome


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    class Discard(io.StringIO):
        def write(self, text: str) -> int:
            return len(text)

    with (
        contextlib.redirect_stdout(Discard()),
        contextlib.redirect_stderr(Discard()),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        yield


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Interrupts the main thread, and then raises `Overrun`."""
    causes: list[str] = []
    done = threading.Event()
    began = time.monotonic()

    def watch() -> None:
        while not done.wait(0.05):
            if cause := overrun(seconds, time.monotonic() - began):
                causes.append(cause)
                _thread.interrupt_main()

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        try:
            yield
        finally:
            done.set()
            thread.join()
    except KeyboardInterrupt:
        if not causes:
            raise
    if causes:
        raise Overrun(causes[0])
