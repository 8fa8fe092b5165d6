"""Every text that a reader could get out of a file: from archives, notebooks and web pages."""

from __future__ import annotations

import ast
import bz2
import codecs
import contextlib
import gzip
import html
import io
import json
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

from ....notebook.names import parse

# Archives within archives.
MOST_DEPTH = 4
# An archive's files are read from the smallest up, since code and prose are small.
MOST_UNPACKED_BYTES = 256 * 2**20
# Anything larger is data, and is searched as it is.
_MOST_PARSED_BYTES = 64 * 2**20
_COMPRESSED: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGED = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_TAG = re.compile(r"<[a-zA-Z/][^<>]*>")


class Sealed(Exception):
    """An archive that cannot be looked into. The message completes "It ..."."""


class Unpacking:
    """Of one file."""

    def __init__(self) -> None:
        self._room = MOST_UNPACKED_BYTES

    def files(self, name: str, data: bytes, depth: int = 0) -> Iterator[tuple[str, bytes]]:
        """All that the file holds, and then the file itself."""
        try:
            for inner, stream in _members(data):
                if depth == MOST_DEPTH:
                    raise Sealed(f"holds archives more than {MOST_DEPTH} deep")
                # A tar is in no order of size, so it gets the room to reach its small files.
                content = stream.read(max(self._room, 0))
                self._room -= 0 if _is_tar(content) else len(content)
                yield from self.files(f"{inner} in {name}" if inner else name, content, depth + 1)
        except (RuntimeError, NotImplementedError):
            raise Sealed("is encrypted, or packed by an unusual method") from None
        except _DAMAGED:
            pass
        yield name, data


def _is_tar(data: bytes) -> bool:
    return data[257:262] == b"ustar"


def _members(data: bytes) -> Iterator[tuple[str, IO[bytes]]]:
    if data.startswith((b"7z\xbc\xaf", b"Rar!\x1a")):
        raise NotImplementedError
    if data.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(data)) as zipped:
            for entry in sorted(zipped.infolist(), key=lambda each: each.file_size):
                yield entry.filename, zipped.open(entry)
    elif _is_tar(data):
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            members: list[tarfile.TarInfo] = []
            # One that was cut short still has its first files.
            with contextlib.suppress(*_DAMAGED):
                members += tar
            for member in sorted((m for m in members if m.isfile()), key=lambda m: m.size):
                yield member.name, tar.extractfile(member) or io.BytesIO()
    for start, opened in _COMPRESSED.items():
        if data.startswith(start):
            yield "", opened(io.BytesIO(data))


def texts(data: bytes) -> Iterator[bytes]:
    """The file's own bytes, and what its escapes, tags, comments and layout could hide."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    yield data
    if len(data) > _MOST_PARSED_BYTES:
        return
    parts = list(_strings(as_json(data)))
    yield "\1".join(parts).encode(errors="replace")
    is_marked_up = b"</" in data
    if not parts and (is_marked_up or len(data) < 200_000):
        parts = [data.decode("utf-8-sig", "replace")]
    if is_marked_up:
        parts += [html.unescape(_TAG.sub("", part)) for part in parts if "</" in part]
        yield "\1".join(parts).encode(errors="replace")
    trees = (parse(part) for part in parts if "\n" in part and re.search("[=(]", part))
    yield "\1".join(ast.unparse(tree) for tree in trees if tree).encode(errors="replace")


def as_json(data: bytes) -> object:
    if len(data) > _MOST_PARSED_BYTES or not re.match(rb"(\xef\xbb\xbf)?\s*[\[{]", data):
        return None
    try:
        return json.loads(data, strict=False)
    except (ValueError, RecursionError):
        return None


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list) and value and all(isinstance(line, str) for line in value):
        yield "".join(value)
    elif isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
