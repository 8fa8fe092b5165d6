"""Run the author's functions, which `authoring.bundling` copied into one source."""

from __future__ import annotations

import sys
from functools import lru_cache
from types import CodeType, ModuleType
from typing import Any

from .values import decode

# The module that they claim to be from. An answer that calls one calls no forbidden package.
BUNDLE_MODULE = "mlgrader_checks"


def run_bundle(source: str, filename: str) -> dict[str, Any]:
    """The namespace that `source` defines. Never pass one from a student."""
    # A dataclass looks its module up.
    sys.modules.setdefault(BUNDLE_MODULE, ModuleType(BUNDLE_MODULE))
    namespace = {"__name__": BUNDLE_MODULE, "_thawed": decode}
    exec(_compiled(source, filename), namespace)
    return namespace


@lru_cache(maxsize=64)
def _compiled(source: str, filename: str) -> CodeType:
    return compile(source, filename, "exec", dont_inherit=True)
