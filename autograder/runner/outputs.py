"""Collect what a cell prints and displays, up to a cap."""

from __future__ import annotations

import base64
import io
import os
import tempfile
from collections.abc import Callable, Mapping
from typing import NoReturn

from ..wire.messages import DISPLAY_TYPES, Output

MAX_TEXT = 20_000
MAX_DISPLAY = 4 * 2**20
MAX_OUTPUTS = 200


class Collector:
    """The outputs of the current cell. Output past the cap is dropped, never an error."""

    def __init__(self) -> None:
        self._spool: io.FileIO | None = None
        self._reset()

    def _reset(self) -> None:
        self._outputs: list[tuple[str, list[str] | dict[str, str]]] = []
        self._text_left = MAX_TEXT
        self._display_left = MAX_DISPLAY
        self._cut = False

    def capture_descriptors(self) -> None:
        """Also collect what shell commands and compiled code write."""
        descriptor, _ = tempfile.mkstemp()
        self._spool = io.FileIO(descriptor, "r+")
        os.dup2(descriptor, 1)
        os.dup2(descriptor, 2)

    def text(self, stream: str, text: str) -> None:
        if len(text) > self._text_left or len(self._outputs) >= MAX_OUTPUTS:
            self._cut = True
            text = text[: self._text_left] if len(self._outputs) < MAX_OUTPUTS else ""
        if not text:
            return
        self._text_left -= len(text)
        kind, pieces = self._outputs[-1] if self._outputs else ("", [])
        if kind == stream and isinstance(pieces, list):
            pieces.append(text)
        else:
            self._outputs.append((stream, [text]))

    def display(self, kind: str, data: Mapping[str, object]) -> None:
        bundle = {
            mime: base64.b64encode(content).decode() if isinstance(content, bytes) else str(content)
            for mime in DISPLAY_TYPES
            if (content := data.get(mime)) is not None
        }
        bundle["text/plain"] = bundle.get("text/plain", "")[:MAX_TEXT]
        # JSON spends up to twelve bytes on a character outside ASCII.
        size = sum(len(part) * (1 if part.isascii() else 12) for part in bundle.values())
        if size > self._display_left or len(self._outputs) >= MAX_OUTPUTS:
            self._cut = True
            return
        self._display_left -= size
        self._outputs.append((kind, bundle))

    def drain_descriptors(self) -> None:
        if self._spool is not None and self._spool.tell():
            self._spool.seek(0)
            self.text("stdout", self._spool.read(MAX_TEXT + 1).decode(errors="replace"))
            self._spool.seek(0)
            self._spool.truncate()

    def take(self) -> tuple[Output, ...]:
        self.drain_descriptors()
        outputs = [
            Output(kind, {"text/plain": "".join(content)} if isinstance(content, list) else content)
            for kind, content in self._outputs
        ]
        if self._cut:
            outputs.append(Output("stdout", {"text/plain": "\n[more output is not shown]\n"}))
        self._reset()
        return tuple(outputs)


class Stream(io.TextIOBase):
    """Takes the place of sys.stdout or sys.stderr."""

    encoding = "utf-8"

    def __init__(self, descriptor: int, sink: Callable[[str], None]) -> None:
        self._descriptor = descriptor
        self._sink = sink

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self._sink(text)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def close(self) -> None:
        """Stay open: a closed stream would fail every later cell that prints."""


class NoInput(io.TextIOBase):
    """Takes the place of sys.stdin."""

    def readline(self, size: int = -1) -> NoReturn:  # type: ignore[override]
        raise EOFError("nobody can type an answer to input() while a notebook is tested")
