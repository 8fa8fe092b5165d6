"""Note which files the author's code opens."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
from collections.abc import Iterator
from typing import Any

_noting: list[set[str]] = []


@contextlib.contextmanager
def noting_opened(paths: set[str]) -> Iterator[None]:
    """Adds to `paths` the absolute path of each file that is opened meanwhile."""
    _listen()
    _noting.append(paths)
    try:
        yield
    finally:
        _noting.pop()


@functools.cache
def _listen() -> None:
    """Only once, since an audit hook cannot be removed."""

    def hear(event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and _noting and isinstance(args[0], (str, bytes, os.PathLike)):
            _noting[-1].add(os.path.abspath(os.fsdecode(args[0])))

    sys.addaudithook(hear)
