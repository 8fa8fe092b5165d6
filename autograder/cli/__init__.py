"""The `mlgrader` command. Each command imports what it needs when it runs, so help is instant."""

from __future__ import annotations

import atexit
import gc
import io
import os
import signal
import sys
import traceback
from pathlib import Path
from types import SimpleNamespace

from ..crashes import with_log
from ..errors import GraderError, Held, Refusal
from . import authoring, grading, term
from .console import app, complain

__all__ = ["authoring", "grading", "main", "run", "term"]
_IN_ORDER_OF_USE = (
    "demo init doctor new verify build collect grade accept report history export score"
)
app.registered_commands.sort(
    key=lambda command: _IN_ORDER_OF_USE.split().index(getattr(command.callback, "__name__", ""))
)


def main() -> None:
    # jsonschema spends a second on compiling this optional grammar, which nothing here uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    # And nbgrader a fifth of one on importing setuptools, for an `unzip` that nothing here calls.
    unused = SimpleNamespace(unpack_archive=None, unpack_tarfile=None, unpack_zipfile=None)
    sys.modules.setdefault("setuptools.archive_util", unused)  # type: ignore[arg-type]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A student's name must not end a command whose output is not UTF-8, as on Windows.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Our matrices are small, and threads only slow them down.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing nbgrader makes many lasting objects, and collecting among them costs a fifth of it.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    run()


def run() -> None:
    try:
        app()
    except (Refusal, Held) as refusal:
        complain(with_log(refusal, _logs()))
        sys.exit(1)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(1)
    except Exception as error:
        crash = GraderError(f"mlgrader crashed with {error!r:.300}", traceback.format_exc())
        complain(with_log(crash, _logs()))
        sys.exit(1)


def _logs() -> Path | None:
    state = Path.cwd() / ".mlgrader"
    return state / "logs" if state.is_dir() else None
