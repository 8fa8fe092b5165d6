"""Collect what a cell prints and displays, up to a cap."""

from __future__ import annotations

import base64
import io
import json
import os
from collections.abc import Callable, Mapping
from json.encoder import encode_basestring_ascii
from typing import NoReturn

from ..wire.messages import DISPLAY_TYPES, JSON_TYPES, Output

MAX_TEXT = 20_000
MAX_DISPLAY = 4 * 2**20
MAX_OUTPUTS = 200


class Collector:
    """The outputs of the current cell. Output past the cap is dropped, never an error."""

    def __init__(self) -> None:
        self._spools: dict[str, io.FileIO] = {}
        self._reset()

    def _reset(self) -> None:
        self._outputs: list[tuple[str, list[str] | dict[str, str]]] = []
        self._by_id: dict[object, list[dict[str, str]]] = {}
        self._text_left = MAX_TEXT
        self._display_left = MAX_DISPLAY
        self._cut = self._clears_next = False

    def capture_descriptors(self) -> None:
        """Also collect descriptors 1 and 2, which programs write to. Both must be empty files."""
        for descriptor, stream in ((1, "stdout"), (2, "stderr")):
            self._spools[stream] = io.FileIO(os.dup(descriptor), "r+")

    def clear(self, *, at_next_output: bool) -> None:
        if at_next_output:
            self._clears_next = True
        else:
            self._reset()

    def text(self, stream: str, text: str) -> None:
        if self._clears_next:
            self._reset()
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

    def display(self, kind: str, data: Mapping[str, object], identity: object = None) -> None:
        if self._clears_next:
            self._reset()
        bundle = _bundle(data)
        if _size(bundle) > self._display_left or len(self._outputs) >= MAX_OUTPUTS:
            self._cut = True
            return
        self._display_left -= _size(bundle)
        self._outputs.append((kind, bundle))
        if identity is not None:
            self._by_id.setdefault(identity, []).append(bundle)

    def update(self, identity: object, data: Mapping[str, object]) -> None:
        new = _bundle(data)
        for bundle in self._by_id.get(identity, ()):
            if (growth := _size(new) - _size(bundle)) <= self._display_left:
                self._display_left -= growth
                bundle.clear()
                bundle.update(new)

    def drain_descriptors(self) -> str:
        """Collect what was written to descriptors 1 and 2, and return the part from stderr."""
        text = ""
        for stream, spool in self._spools.items():
            text = ""
            if spool.tell():
                spool.seek(0)
                text = spool.read(MAX_TEXT + 1).decode(errors="replace")
                spool.seek(0)
                spool.truncate()
                self.text(stream, text)
        return text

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


def _bundle(data: Mapping[str, object]) -> dict[str, str]:
    bundle = {mime: _as_text(mime, data[mime]) for mime in DISPLAY_TYPES if data.get(mime)}
    return {**bundle, "text/plain": bundle.get("text/plain", "")[:MAX_TEXT]}


def _as_text(mime: str, content: object) -> str:
    if mime in JSON_TYPES:
        return json.dumps(content, default=str)
    if mime == "image/svg+xml" and isinstance(content, str):
        content = content.encode(errors="replace")
    return base64.b64encode(content).decode() if isinstance(content, bytes) else str(content)


def _size(bundle: dict[str, str]) -> int:
    """The bytes that it takes on the wire, where JSON spells some characters with up to twelve."""
    return sum(len(encode_basestring_ascii(part)) - len('""') for part in bundle.values())


class Stream(io.TextIOBase):
    """Takes the place of sys.stdout or sys.stderr."""

    encoding = "UTF-8"

    def __init__(self, descriptor: int, sink: Callable[[str], None]) -> None:
        self._descriptor = descriptor
        self._sink = sink
        self._pid = os.getpid()
        self.name = ("stdout", "stderr")[descriptor - 1]

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if os.getpid() == self._pid:
            self._sink(text)
        else:
            # In a process that the notebook forked, the copy of the collector is never read.
            os.write(self._descriptor, text.encode(errors="replace"))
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
