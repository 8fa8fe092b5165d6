"""Random numbers that follow from a seed and a name, and from nothing else."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np


@dataclass
class SeedInUse:
    seed: str
    assignment: str
    # Whether the checks have called `secret_rng`.
    was_drawn_from: bool = False


_in_use: list[SeedInUse] = []


def named_rng(*label: object) -> np.random.Generator:
    entropy = int.from_bytes(hashlib.sha256(repr(label).encode()).digest(), "big")
    return np.random.default_rng(entropy)


def secret_rng(name: str) -> np.random.Generator:
    """A generator that only this course can repeat, for data whose labels are held out."""
    if not _in_use:
        raise RuntimeError("secret_rng needs the course's seed. Run `mlgrader verify` or `build`")
    current = _in_use[-1]
    current.was_drawn_from = True
    return named_rng(current.seed, current.assignment, name)


@contextlib.contextmanager
def using(seed: SeedInUse) -> Iterator[None]:
    _in_use.append(seed)
    try:
        yield
    finally:
        _in_use.pop()
