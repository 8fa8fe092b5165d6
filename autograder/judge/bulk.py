"""A suite's large arrays. Each is kept once, under its digest, however many trials have it."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from itertools import count, takewhile

# nbgrader's exchange and GitHub both drop a file of 100 MB.
_FILE_BYTES = 48 * 2**20


class Bulk:
    def __init__(self, files: Mapping[str, bytes] | None = None) -> None:
        """`files` has stored arrays, by the names that `file_names` gave them."""
        self._files = files or {}
        self._contents: dict[str, bytes] = {}
        self._digests: dict[int, str] = {}

    def set_aside(self, data: memoryview) -> str:
        owner = data.obj
        while getattr(owner, "base", None) is not None:
            owner = owner.base  # type: ignore[attr-defined]
        # An array that came from here needs no second look at its bytes.
        known = self._digests.get(id(owner))
        if known is not None and len(self._contents[known]) == data.nbytes:
            return known
        digest = hashlib.sha256(data).hexdigest()[:32]
        if digest not in self._contents:
            self._contents[digest] = bytes(data)
            self._digests[id(self._contents[digest])] = digest
        return digest

    def fetch(self, digest: str) -> bytes:
        if digest not in self._contents:
            names = takewhile(self._files.__contains__, (f"{digest}.{n}" for n in count()))
            self._contents[digest] = b"".join(self._files[name] for name in names)
        return self._contents[digest]

    def file_names(self, digest: str) -> list[str]:
        return [f"{digest}.{n}" for n in range(-(-len(self.fetch(digest)) // _FILE_BYTES))]

    def files(self, names: Iterable[str]) -> dict[str, bytes]:
        parts = ((name, *name.split(".")) for name in names)
        return {
            name: self.fetch(digest)[int(n) * _FILE_BYTES : (int(n) + 1) * _FILE_BYTES]
            for name, digest, n in parts
        }
