"""Where things are in a sandbox, and which of the host's paths each stands for.

The working folder is as deep in the sandbox as nbgrader's is on the host, with links to the shared
data around it and in the home folder. So relative paths and `~` work as they do under nbgrader.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from .files import Files, Link, overlay
from .policy import Policy

COURSE, HOME, TEMPORARY, SHARED_MEMORY, MATPLOTLIB = "course", "home", "tmp", "shm", "matplotlib"


class Layout:
    """The paths in one sandbox. `root` is the sandbox's top folder, as student code sees it."""

    def __init__(self, policy: Policy, root: Path) -> None:
        self.root = root
        self.policy = policy
        folder, home = Path(policy.folder), Path(policy.home)
        shared = [Path(path) for path in policy.readable]
        top = Path(os.path.commonpath([policy.course, folder, *(path.parent for path in shared)]))
        self.work = str(COURSE / folder.relative_to(top))
        # The links to the shared data, by their paths from `root`.
        self.links: Files = {}
        for path in sorted(shared, reverse=True):
            for private, origin, kept in ((COURSE, top, folder), (HOME, home, home)):
                for source in _beside(path, kept):
                    if source.is_relative_to(origin):
                        link = Link(os.fsencode(source.resolve()))
                        name = str(private / source.relative_to(origin))
                        self.links = overlay(self.links, {name: link})

    def inside(self, name: str) -> str:
        """The absolute path of a file, as student code sees it.

        `name` is relative to the working folder, or to `root` if it starts with "/".
        """
        return f"{self.root}{os.path.join('/', self.work, name)}"

    def on_host(self, path: str) -> Path | None:
        """What `path` would name under nbgrader. None for a path inside the working folder."""
        work, home = self.root / self.work, self.root / HOME
        if path == "~" or path.startswith("~/"):
            path = f"{home}{path[1:]}"
        place = Path(os.path.normpath(work / path))
        if place.is_relative_to(work):
            return None
        if place.is_relative_to(home):
            return Path(self.policy.home) / place.relative_to(home)
        if not os.path.isabs(path):
            return Path(os.path.normpath(Path(self.policy.folder, path)))
        if place.is_relative_to(self.root / COURSE):
            return self.on_host(os.path.relpath(place, work))
        return None if place.is_relative_to(self.root) else place


def _beside(path: Path, kept: Path) -> Iterator[Path]:
    """The paths to link to in order to share `path`, leaving out `kept` and the folders above it.

    `kept` must stay writable, so it cannot lie behind a link to shared data.
    """
    if not kept.is_relative_to(path):
        yield path
    elif path.is_dir():
        for child in path.iterdir():
            yield from _beside(child, kept)
