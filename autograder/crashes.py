"""Keep the whole traceback of a crash in a log, and name that log in the message."""

from __future__ import annotations

import hashlib
import tempfile
from pathlib import Path

from .errors import GraderError


def traceback_of(error: BaseException | None) -> str:
    """The traceback of the grader's crash that is, or that caused, this error. Empty if none."""
    if isinstance(error, GraderError):
        return error.traceback
    return traceback_of(error.__cause__) if error else ""


def with_log(error: BaseException, folder: Path | None) -> str:
    """The error's message. Without a `folder` that can be written, the log is a temporary file."""
    text = traceback_of(error).encode(errors="backslashreplace")
    if not text:
        return str(error)
    return f"{str(error).rstrip('.')}. The whole traceback is in {_write(text, folder)}"


def _write(text: bytes, folder: Path | None) -> Path:
    if folder is not None:
        # Named by its content, so that a crash that a whole class meets leaves one file.
        log = folder / f"crash-{hashlib.sha256(text).hexdigest()[:8]}.log"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            log.write_bytes(text)
        except OSError:
            pass
        else:
            return log
    with tempfile.NamedTemporaryFile(prefix="mlgrader-", suffix=".log", delete=False) as file:
        file.write(text)
    return Path(file.name)
