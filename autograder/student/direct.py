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
from ..wire.messages import Call, Ended, Failure, Outcome, Raised, parse_outcome
from ..wire.values import WireError, round_trip
from .clock import overrun


class DirectStudent:
    """A `Student` whose functions are in `namespace`. Use it from the main thread."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace

    def call(self, call: Call, seconds: float) -> Outcome:
        causes: list[str] = []
        try:
            with _watchdog(seconds, causes), _quietly():
                reply = perform(
                    call._replace(args=round_trip(call.args)), self._namespace, os.getcwd()
                )
        except KeyboardInterrupt:
            if not causes:
                raise
        if causes:
            return Ended(causes[0], limit="time")
        try:
            outcome = parse_outcome(round_trip(reply))
        except WireError as error:
            return Raised(Failure("Unusable answer", str(error)))
        if isinstance(outcome, Raised) and outcome.failure.kind == "KeyboardInterrupt":
            raise KeyboardInterrupt
        return outcome


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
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
def _watchdog(seconds: float, causes: list[str]) -> Iterator[None]:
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
        yield
    finally:
        done.set()
        thread.join()
