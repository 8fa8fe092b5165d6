"""Turn an exception into the lines that the student wrote."""

from __future__ import annotations

import linecache
import os
import traceback
from types import FrameType

from ..wire.messages import MAX_FRAMES, MAX_MESSAGE, Failure, Frame

_OURS = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep


def place_of(frame: FrameType, folder: str) -> str | None:
    """Name the cell or the file in `folder` that `frame` runs. None for a library or for us."""
    filename = frame.f_code.co_filename
    if filename.startswith("<cell "):
        return filename[1:-1]
    if filename.startswith(_OURS) or "site-packages" in filename[len(folder) :]:
        return None
    if filename.startswith(folder + os.sep):
        return filename[len(folder) + 1 :]
    if frame.f_globals.get("__name__") == "__main__" and not filename.startswith("<frozen"):
        return "your cell"
    return None


def describe(error: BaseException, folder: str) -> Failure:
    frames = [
        Frame(place, line, code.co_name, linecache.getline(code.co_filename, line).strip())
        for frame, line in traceback.walk_tb(error.__traceback__)
        if line and (place := place_of(frame, folder)) and (code := frame.f_code)
    ]
    try:
        message = str(error)
    except Exception:
        message = ""
    if isinstance(error, SyntaxError) and (error.filename or "").startswith("<cell "):
        place = str(error.filename)[1:-1]
        frames.append(Frame(place, error.lineno or 1, "<module>", (error.text or "").strip()))
        message = error.msg
    # The first frame says which line of a test failed; the last ones say why.
    kept = frames if len(frames) <= MAX_FRAMES else [frames[0], *frames[1 - MAX_FRAMES :]]
    kind = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
    return Failure(kind, message[:MAX_MESSAGE], tuple(kept))
