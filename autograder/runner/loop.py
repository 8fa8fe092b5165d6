"""The student's process: warm up once, then answer the grader's requests for one notebook."""

from __future__ import annotations

import contextlib
import importlib
import io
import os
import random
import sys
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, BinaryIO

import numpy as np
import numpy.random

from ..wire.channel import IMPORTED_IN_CALL, Streams, write_progress
from ..wire.messages import Call, CellRun, Preparation, Step
from ..wire.peer import Function, Peer, RemoteError
from ..wire.values import encode, round_trip
from .answers import Answers
from .calls import perform, stand_in
from .cells import CellRunner
from .guard import Guard
from .shell import make_shell

_MODULE_ATTRIBUTES = ("__doc__", "__loader__", "__package__", "__spec__")
_MEMORY_STEP = 2**24
_TYPICAL_STEPS = (
    Step("cell 1", "import math\ndef f(x):\n    return [x]\nprint(f(1))\nf(2)"),
    Step("cell 2", "y = f(1)\nassert y == [1]\nassert len(y) == 1", "test", hidden_from=3),
    Step("cell 3", "assert f(y) == 0", "test"),
)


class Runner:
    """Runs one notebook. It is made before any submission is seen, so a fork is ready at once."""

    def __init__(self) -> None:
        os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
        # Its default adds megabytes of JavaScript to the first figure.
        os.environ["PLOTLY_RENDERER"] = "plotly_mimetype"
        self._shell = make_shell()
        self._guard = Guard()

    def preload(self, modules: Iterable[str]) -> None:
        for module in modules:
            # The notebook's own import reports the failure, where the instructor can see it.
            with contextlib.suppress(Exception):
                importlib.import_module(module)
        self._guard.watch_new_modules()

    def warm_up(self, source: str) -> None:
        """Run `source` and some typical cells, so that no fork pays for first-use set-up."""
        streams = sys.stdin, sys.stdout, sys.stderr
        cells = CellRunner(self._shell, self._guard, os.getcwd(), lambda line: None)
        cells.prepare(Preparation())
        cells.run(Step("cell 0", source, "test"))
        # Python specialises bytecode after several runs. In a fork, that would copy memory pages.
        for step in _TYPICAL_STEPS * 12:
            Step(*round_trip(step))
            encode(cells.run(step))
        # A reset also removes what makes `__main__` a module, which multiprocessing reads.
        module = {name: self._shell.user_ns.get(name) for name in _MODULE_ATTRIBUTES}
        self._shell.reset()  # type: ignore[no-untyped-call]
        self._shell.user_ns.update(module)
        sys.stdin, sys.stdout, sys.stderr = streams

    def serve(
        self,
        incoming: BinaryIO,
        outgoing: BinaryIO,
        progress: io.FileIO,
        peak_memory: Callable[[], int] = lambda: 0,
    ) -> None:
        """Answer until the grader hangs up. The working folder is the current one."""
        folder = os.getcwd()
        # As in Jupyter: after the standard library, and before the installed packages.
        installed = [index for index, entry in enumerate(sys.path) if entry.endswith("-packages")]
        at = min(installed, default=0)
        sys.path[at:at] = ["", folder]
        _seed()
        self._shell.collector.capture_descriptors()
        self._shell.start_in(folder)
        reported_peak = peak_memory()

        def note_line(line: int) -> None:
            nonlocal reported_peak
            answers.glimpse()
            # Report before the next line is noted, so the peak is charged to the right statement.
            if (peak := peak_memory()) > reported_peak + _MEMORY_STEP:
                reported_peak = peak
                with contextlib.suppress(RemoteError):
                    peer.call("memory_grew", (), {})
            write_progress(progress, line)

        cells = CellRunner(self._shell, self._guard, folder, note_line)
        answers = Answers((), cells.namespace)
        notice = _ImportNotice(progress)

        def prepare(*request: Any) -> None:
            nonlocal answers
            preparation = Preparation(*request)
            cells.prepare(preparation)
            answers = Answers(preparation.answers, cells.namespace)

        def run_cell(*request: Any) -> CellRun:
            step = Step(*request)
            run = cells.run(step)
            answers.note(is_given=step.role == "given", imports_all="import *" in step.source)
            return run

        @cache
        def undo_scratch_work() -> None:
            answers.restore()
            self._guard.restore()
            cells.reopen_streams()

        def call(*request: Any) -> object:
            call = Call(*request)
            # A variable is read while cells are still to run.
            if not call.is_variable:
                undo_scratch_work()
            write_progress(progress, 0)
            sys.meta_path.insert(0, notice)
            outcome = cells.context.run(perform, call, cells.namespace, folder, cells.broken)
            sys.meta_path.remove(notice)
            cells.exit_if_forked()
            self._shell.collector.take()
            return outcome

        services: dict[str, Function] = {"prepare": prepare, "run_cell": run_cell, "call": call}
        services["stand_in"] = lambda helpers: bool(stand_in(helpers, cells.namespace, folder))
        services["private_files"] = lambda: tuple(cells.secrecy.files)
        streams = Streams(incoming, outgoing)
        peer = Peer(streams, services, receive_bulk=streams.receive_bulk)
        with contextlib.suppress(EOFError):
            peer.answer_forever()


class _ImportNotice:
    """An import finder that only notes, in the progress file, that a call had to load a module."""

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
