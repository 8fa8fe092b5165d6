"""Confirm what a notebook says was denied to it: the host has it, and the sandbox kept it away."""

from __future__ import annotations

import importlib.util
import os
import re
from collections.abc import Collection
from pathlib import Path

from ..sandbox.layout import Layout
from ..sandbox.paths import Access
from ..wire.messages import Denial
from .causes import Cause

NETWORK = Cause("network", "it needs the network, which the sandbox does not have")
_SYSTEM_CALL = Cause("system-call", "the sandbox refused a system call")
_WILDCARD_ONWARDS = re.compile(r"[^/]*[*?\[{].*", re.S)
# Naming one of these paths is no cause for doubt: a sandbox has its own copy, or code names it for
# other reasons than to read it.
_SYSTEM = ("/proc", "/sys/", "/dev/")
_GENERAL = ("/etc", "/home", "/root", "/tmp", "/usr", "/usr/local", "/var", "/var/tmp")


class Denials:
    """Turns denials into causes. `packages` are the packages that students were allowed."""

    def __init__(
        self, layout: Layout, access: Access | None, packages: Collection[str], *, shares_host: bool
    ) -> None:
        self._layout = layout
        # None without a sandbox, when only a package can be lacking.
        self._access = access
        self._packages = packages
        self._shares_host = shares_host

    def confirm(self, denial: Denial, also_allowed: Collection[str] = ()) -> Cause | None:
        kind, subject = denial
        if kind == "package":
            name = subject.partition(".")[0]
            is_allowed = name in self._packages or name in also_allowed
            if is_allowed and name.isidentifier() and not is_installed(name):
                return Cause(f"package:{name}", f"{name} is not installed on this host")
        elif self._access is None:
            return None
        elif kind == "network":
            return NETWORK
        elif kind == "system call" or (kind == "refused" and subject.startswith(_SYSTEM)):
            return _SYSTEM_CALL
        elif path := self._on_host(subject):
            is_writing = kind == "refused" and (self._is_open(path) or not os.path.exists(path))
            if is_writing and os.access(path if os.path.exists(path) else path.parent, os.W_OK):
                return Cause(f"write:{path.parent}", f"it writes in {path.parent}, which is closed")
            if not is_writing and os.access(path, os.R_OK) and not self._is_open(path):
                if subject.startswith(_SYSTEM):
                    return _SYSTEM_CALL
                return self._closed(path)
        return None

    def confirm_mention(self, text: str) -> Cause | None:
        """The cause, if any, for a path that code names and may have looked for with no error."""
        text = _WILDCARD_ONWARDS.sub("", text)
        path = self._on_host(text) if self._access and text.strip("./~") else None
        if path is not None and self._is_closed_temporary(path):
            return Cause(f"write:{path.parent}", f"it writes in {path.parent}, which is closed")
        if path is None or not os.access(path, os.R_OK) or self._is_open(path):
            return None
        is_general = str(path) in _GENERAL or str(path).startswith(_SYSTEM)
        return None if is_general else self._closed(path)

    def _is_closed_temporary(self, path: Path) -> bool:
        is_new = not os.path.exists(path) and str(path.parent) in ("/tmp", "/var/tmp", "/dev/shm")
        return is_new and self._shares_host

    def _on_host(self, path: str) -> Path | None:
        return self._layout.on_host(path) if path.isprintable() else None

    def _is_open(self, path: Path) -> bool:
        return self._access is not None and self._access.allows(Path(os.path.realpath(path)))

    def _closed(self, path: Path) -> Cause:
        assert self._access is not None
        policy = self._layout.policy
        # A path in the course can be shared with notebooks, unless it is in a private folder there.
        if self._access.nearest(Path(os.path.realpath(path))) in self._access.secrets - {
            Path(policy.course)
        }:
            return Cause("private", f"it opens {path}, which is the course's or the grader's own")
        is_too_wide = len(path.parts) <= 3 or any(
            Path(own).is_relative_to(path.parent) for own in (policy.folder, policy.home)
        )
        place = path if is_too_wide or os.path.isdir(path) else path.parent
        return Cause(f"path:{place}", f"it opens {path}, which is outside the sandbox")


def is_installed(package: str) -> bool:
    try:
        return importlib.util.find_spec(package) is not None
    except ValueError:
        return True
