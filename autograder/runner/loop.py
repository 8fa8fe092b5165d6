"""The student's process: warm up once, then answer the grader's requests for one notebook."""

from __future__ import annotations

import contextlib
import importlib
import io
import os
import random
import sys
from collections.abc import Iterable
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import numpy.random

from ..wire.channel import IMPORTED_IN_CALL, Streams, write_progress
from ..wire.messages import Call, CellRun, Step
from ..wire.peer import Function, Peer
from .calls import perform
from .cells import CellRunner
from .guard import Guard
from .shell import make_shell


class Runner:
    """Made before any submission is seen, so that a fork of it is ready at once."""

    def __init__(self) -> None:
        os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
        self._shell = make_shell()
        self._guard = Guard()

    def preload(self, modules: Iterable[str]) -> None:
        for module in modules:
            # The notebook's own import reports the failure, where the instructor can see it.
            with contextlib.suppress(Exception):
                importlib.import_module(module)
        self._guard.watch_new_modules()

    def rehearse(self, source: str) -> None:
        """Run our own code once, so that no fork pays for what is set up on first use."""
        streams = sys.stdin, sys.stdout, sys.stderr
        before = dict(self._shell.user_ns)
        CellRunner(self._shell, self._guard, os.getcwd(), lambda line: None).run(
            Step("cell 0", source, "test")
        )
        self._shell.user_ns.clear()
        self._shell.user_ns.update(before)
        history: Any = self._shell.history_manager
        del history.input_hist_parsed[1:], history.input_hist_raw[1:]
        self._shell.execution_count = 1
        sys.stdin, sys.stdout, sys.stderr = streams

    def serve(self, incoming: BinaryIO, outgoing: BinaryIO, progress: io.FileIO) -> None:
        """Answer until the grader hangs up. The working folder is the current one."""
        folder = os.getcwd()
        # As in Jupyter: after the standard library, and before the installed packages.
        installed = [index for index, entry in enumerate(sys.path) if entry.endswith("-packages")]
        sys.path.insert(min(installed, default=0), folder)
        _seed()
        self._shell.collector.capture_descriptors()
        cells = CellRunner(self._shell, self._guard, folder, partial(write_progress, progress))
        answers: dict[str, Any] = {}
        notice = _ImportNotice(progress)

        def prepare(pins: dict[str, str], names: list[str]) -> None:
            self._guard.pin(pins)
            answers.update(dict.fromkeys(names))

        def run_cell(*request: Any) -> CellRun:
            run = cells.run(Step(*request))
            answers.update({n: f for n in answers if callable(f := cells.namespace.get(n))})
            return run

        def call(*request: Any) -> object:
            # `softmax = softmax(scores)` in a scratch cell does not take the answer away.
            for name, function in answers.items():
                if function is not None and not callable(cells.namespace.get(name)):
                    cells.namespace[name] = function
            write_progress(progress, 0)
            sys.meta_path.insert(0, notice)
            outcome = perform(Call(*request), cells.namespace, folder, cells.broken)
            sys.meta_path.remove(notice)
            cells.exit_if_forked()
            self._shell.collector.take()
            return outcome

        services: dict[str, Function] = {"prepare": prepare, "run_cell": run_cell, "call": call}
        with contextlib.suppress(EOFError):
            Peer(Streams(incoming, outgoing), services).answer_forever()


class _ImportNotice:
    """A finder that finds nothing. It only notes that a module had to be loaded."""

    def __init__(self, progress: io.FileIO) -> None:
        self._progress = progress

    def find_spec(self, *request: object) -> None:
        write_progress(self._progress, IMPORTED_IN_CALL)


def _seed() -> None:
    """The same draws on every run, so that a regrade gives the same result."""
    random.seed(0)
    np.random.seed(0)
    # Where `default_rng()` gets its entropy when it is given no seed.
    vars(np.random.bit_generator)["randbits"] = random.Random(0).getrandbits
