"""How much one value may hold."""

from __future__ import annotations

# For what student code sends. The other limits grow in step with this one.
MAX_BYTES = 16 * 2**20
MAX_ITEMS = 1_000_000
# Set members, dict keys and labels can be chosen to collide, which takes quadratic time.
MAX_KEYS = 20_000
MAX_DEPTH = 32
# For what the author wrote, such as a case's arguments.
MAX_TRUSTED_BYTES = 2**30


class WireError(ValueError):
    """A value is too large to send, or bytes are not a value."""


def require(is_well_formed: object) -> None:
    if not is_well_formed:
        raise WireError("it is malformed")


class Budget:
    """What is left for the rest of one value."""

    def __init__(self, most_bytes: int) -> None:
        self._scale = max(1, most_bytes // MAX_BYTES)
        self._most_bytes = most_bytes
        # A stored suite holds each answer several levels down.
        self._most_depth = MAX_DEPTH * min(self._scale, 2)
        self._items = self._keys = self._bytes = 0

    def visit(self, depth: int, count: int = 1) -> None:
        self._items += count
        if depth > self._most_depth:
            raise WireError(f"it is nested more than {self._most_depth} deep")
        if self._items > MAX_ITEMS * self._scale:
            raise WireError(f"it has more than {MAX_ITEMS * self._scale:,} items")

    def spend_keys(self, count: int) -> None:
        self._keys += count
        if self._keys > MAX_KEYS * self._scale:
            raise WireError(f"it has more than {MAX_KEYS * self._scale:,} keys")

    def has_keys_for(self, count: int) -> bool:
        return self._keys + count <= MAX_KEYS * self._scale

    def spend_bytes(self, count: int) -> None:
        self._bytes += count
        self.require_room(self._bytes)

    def require_room(self, size: int) -> None:
        if size > self._most_bytes:
            raise WireError(f"it is larger than {self._most_bytes // 2**20} MB")
