"""A trusted grading process. It holds the hidden tests, and owns one fork server.

Only our own processes are on its pipes, which is why they may carry pickles.
"""

from __future__ import annotations

import contextlib
import gc
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from typing import Any

from ..errors import GraderError, Held, Refusal
from ..sandbox.client import ForkServer


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt, BrokenPipeError), ForkServer() as server:
        threading.Thread(target=_listen, args=[requests], daemon=True).start()
        # Imported late, so that the fork server is warming up meanwhile.
        from .grading import Grader

        grader = None
        while True:
            kind, content = requests.get()
            reply: object = None
            try:
                if kind == "assignment":
                    grader = Grader(content, server)
                    gc.freeze()
                elif grader is not None:
                    reply = grader.grade(content)
            except GraderError as error:
                reply = GraderError(str(error), traceback.format_exc())
            except (Held, Refusal) as error:
                reply = error
            except Exception as error:
                reply = GraderError(
                    f"the grader failed with {error!r:.300}", traceback.format_exc()
                )
            pickle.dump(reply, replies)
            replies.flush()
    os._exit(0)


def _listen(requests: queue.SimpleQueue[Any]) -> None:
    """Interrupt the work as soon as the grader hangs up or dies."""
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
