"""Turn an exception into the lines that the student wrote."""

from __future__ import annotations

import dis
import errno
import linecache
import os
import re
import socket
import traceback
from collections.abc import Iterator
from types import FrameType

from ..wire.messages import MAX_DENIALS, MAX_FRAMES, MAX_MESSAGE, Denial, Failure, Frame

OUR_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep
_CELL_FILE = re.compile(r"ipykernel_0.(cell_\d+)_\w+\.py$")
_RAISE = dis.opmap["RAISE_VARARGS"]
_NETWORK = (errno.ENETUNREACH, errno.EHOSTUNREACH, errno.ECONNREFUSED, errno.EADDRNOTAVAIL)
_SYSTEM = (errno.EPERM, errno.ENOSYS, errno.ENOTSUP, errno.EXDEV)
_ASKED_FOR = re.compile(r"(?:dependency|using:|[Ii]nstall) '?(\w+)")
_PATH = re.compile(r"(?<![\w.:/])(?:~|\.\.)?/[^\s'\",:;()]+")


def cell_of(filename: str) -> str | None:
    """The cell, such as "cell 3", that a code object's file name stands for, if any."""
    found = _CELL_FILE.search(filename)
    return found[1].replace("_", " ") if found else None


def place_of(frame: FrameType, folder: str) -> str | None:
    """The cell, or the file in `folder`, that `frame` runs. None for a library or for mlgrader."""
    filename = frame.f_code.co_filename
    if place := _place_of_file(filename, folder):
        return place
    is_main = frame.f_globals.get("__name__") == "__main__" and not filename.startswith("<frozen")
    return "your cell" if is_main and not _is_installed(filename, folder) else None


def _place_of_file(filename: str, folder: str) -> str | None:
    is_own = filename.startswith(folder + os.sep) and not _is_installed(filename, folder)
    return cell_of(filename) or (filename[len(folder) + 1 :] if is_own else None)


def _is_installed(filename: str, folder: str) -> bool:
    return filename.startswith(OUR_FOLDER) or "site-packages" in filename[len(folder) :]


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
    if isinstance(error, SyntaxError) and (place := _place_of_file(error.filename or "", folder)):
        frames.append(Frame(place, error.lineno or 1, "<module>", (error.text or "").strip()))
        message = error.msg
    # The first frame says which line of a test failed; the last ones say why.
    kept = frames if len(frames) <= MAX_FRAMES else [frames[0], *frames[1 - MAX_FRAMES :]]
    kind = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
    denials = (denial for each in _chain(error) for denial in _denials(each, folder))
    return Failure(
        kind, message[:MAX_MESSAGE], tuple(kept), (*dict.fromkeys(denials),)[:MAX_DENIALS]
    )


def _chain(error: BaseException) -> list[BaseException]:
    """The error and its causes, since libraries wrap the error that the system gave."""
    chain = [error]
    for each in chain:
        behind = (each.__cause__, each.__context__, *each.args[:3])
        for other in behind if len(chain) < 20 else ():
            if isinstance(other, BaseException) and not any(other is seen for seen in chain):
                chain.append(other)
    return chain


def _denials(error: BaseException, folder: str) -> Iterator[Denial]:
    if not isinstance(error, (OSError, ImportError)) or _is_made_up(error, folder):
        return
    if isinstance(error, ModuleNotFoundError):
        yield Denial("package", str(error.name))
    elif isinstance(error, ImportError):
        # pandas names the packages that it tried, and hides their errors.
        yield from (
            Denial("package", name) for name in _ASKED_FOR.findall(str(error)[:MAX_MESSAGE])
        )
    elif isinstance(error, socket.gaierror) or error.errno in _NETWORK:
        yield Denial("network")
    elif error.errno in _SYSTEM:
        yield Denial("system call", os.strerror(error.errno))
    elif error.errno in (None, errno.ENOENT, errno.EACCES, errno.EROFS):
        kind = "missing" if error.errno in (None, errno.ENOENT) else "refused"
        names = [
            n for n in (error.filename, error.filename2) if isinstance(n, (str, bytes, os.PathLike))
        ]
        # numpy and others look for the file themselves, and name it only in their message.
        for name in names or _PATH.findall(str(error)[:MAX_MESSAGE]):
            yield Denial(kind, _from_folder(os.fsdecode(name), folder))


def _from_folder(path: str, folder: str) -> str:
    try:
        here = os.getcwd()
    except OSError:
        return path
    return path if here == folder or path.startswith("~") else os.path.join(here, path)


def _is_made_up(error: BaseException, folder: str) -> bool:
    """Whether the error came from a `raise` in the notebook's own code, or was never raised."""
    last = error.__traceback__
    while last is not None and last.tb_next is not None:
        last = last.tb_next
    if last is None:
        return True
    frame = last.tb_frame
    return frame.f_code.co_code[last.tb_lasti] == _RAISE and place_of(frame, folder) is not None
