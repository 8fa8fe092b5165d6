"""A folder's files, held in memory by their relative paths."""

from __future__ import annotations

from pathlib import PurePosixPath

Files = dict[str, bytes]


class Link(bytes):
    """Stands for a symbolic link. The bytes are its target."""


class EmptyFolder(bytes):
    """Stands for a folder with nothing in it."""


def overlay(under: Files, over: Files) -> Files:
    """Merge two sets of files. Where names clash, as files or as folders, `over` wins."""
    if not (under and over):
        return under | over
    folders = {str(parent) for name in over for parent in PurePosixPath(name).parents}
    return {
        name: data
        for name, data in under.items()
        if name not in folders and over.keys().isdisjoint(map(str, PurePosixPath(name).parents))
    } | over
