"""Look for hundreds of texts at once in a large file, whatever its spacing and quotes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

# Without its zero bytes, UTF-16 reads as ASCII. Without `#`, a comment reads as what it holds.
_IGNORED = b" \t\r\n\f\v\0#"
_QUOTES = bytes.maketrans(b'"', b"'")
_SMALL = 2**12
_WORDS_AT_ONCE = 2**20


def normal(text: str | bytes) -> bytes:
    data = text.encode(errors="replace") if isinstance(text, str) else text
    return data.translate(_QUOTES, _IGNORED)


class Search:
    """Wherever a text of 15 bytes lies in a file, it covers one of the file's 8-byte words.

    That word is the text's from one of its first 8 offsets. So one pass over the words rules out
    nearly every text, and only the rest are searched for.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = [normal(text) for text in texts]
        # From the middle, since many texts start alike.
        middles = (text[max(len(text) - 15, 0) // 2 :][:15].ljust(15) for text in self._texts)
        words = b"".join(middle[at : at + 8] for middle in middles for at in range(8))
        self._words = np.frombuffer(words, np.uint64).reshape(-1, 8)
        self._is_wanted = np.zeros(2**22, bool)
        self._is_wanted[_hashes(self._words)] = True

    def first_in(self, data: bytes) -> int | None:
        """The index of the first text that the data holds."""
        data = normal(data)
        is_possible = self._possible(data) if len(data) > _SMALL else [True] * len(self._texts)
        found = (
            number
            for number, text in enumerate(self._texts)
            if (is_possible[number] or len(text) < 15) and text in data
        )
        return next(found, None)

    def _possible(self, data: bytes) -> list[bool]:
        words = np.frombuffer(data, np.uint64, len(data) // 8)
        is_seen = np.zeros(self._words.shape, bool)
        for start in range(0, len(words), _WORDS_AT_ONCE):
            some = words[start : start + _WORDS_AT_ONCE]
            is_seen |= np.isin(self._words, some[self._is_wanted[_hashes(some)]])
        return [bool(row.any()) for row in is_seen]


def _hashes(words: np.ndarray) -> np.ndarray:
    """22 bits of each, by Fibonacci hashing."""
    return np.asarray((words * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(42))
