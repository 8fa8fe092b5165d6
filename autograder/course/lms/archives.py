"""Read a download's files without trusting their names or their sizes."""

from __future__ import annotations

import contextlib
import io
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from ...engine.submission import CLUTTER, MAX_BYTES, MAX_DEPTH, MAX_FILES, Files, is_ignored
from ...errors import Refusal

MAX_ENTRIES = 200_000
# Notebooks shrink about tenfold. An archive that expands past both of these limits is a zip bomb.
MAX_EXPANSION = 200
_EXPANSION_FLOOR = 2**30
_IS_UTF8 = 0x800
# Windows tags a download with a Zone.Identifier stream, which WSL turns into a file.
_CLUTTER = [*CLUTTER, "*[:\uf03a]Zone.Identifier"]


class Unusable(Exception):
    """One student's files cannot be taken. The rest of the download can."""


@dataclass(frozen=True)
class Member:
    path: str
    size: int
    read: Callable[[], bytes]
    # Why this file must not be unpacked. Empty if it is safe.
    danger: str = ""


class Budget:
    """How much a download may expand to, with the zips inside it."""

    def __init__(self, packed: int) -> None:
        self._left = max(_EXPANSION_FLOOR, MAX_EXPANSION * packed)

    def spend(self, size: int) -> bool:
        is_within = size <= self._left
        self._left -= size if is_within else 0
        return is_within


@contextlib.contextmanager
def open_download(path: Path) -> Iterator[tuple[list[Member], Budget]]:
    """A zip, or the folder that a browser has unpacked it into."""
    with contextlib.ExitStack() as stack:
        if path.is_dir():
            members = list(_folder_members(path))
            budget = Budget(sum(member.size for member in members))
        else:
            try:
                members = list(_zip_members(stack.enter_context(zipfile.ZipFile(path))))
            except (zipfile.BadZipFile, UnicodeDecodeError, NotImplementedError) as error:
                raise Refusal(f"{path} is not a whole zip file ({error}).") from None
            budget = Budget(path.stat().st_size)
        if len(members) > MAX_ENTRIES:
            raise Refusal(f"{path} has more than {MAX_ENTRIES:,} files.")
        if not budget.spend(sum(member.size for member in members)):
            raise Refusal(f"{path} expands to more than {MAX_EXPANSION} times its size.")
        yield members, budget


def unpack(members: dict[str, Member], budget: Budget) -> Files:
    """One student's files by name. A zip among them is unpacked too, but not a zip in that."""
    _require_small(list(members.values()))
    files: Files = {}
    for name, member in members.items():
        data = _read(member)
        inner = _inner_members(data) if name.lower().endswith(".zip") else []
        if not any(each.path.lower().endswith(".ipynb") for each in inner):
            files[name] = data
            continue
        _require_small([*members.values(), *inner], already=files)
        if not budget.spend(sum(each.size for each in inner)):
            raise Unusable(f"{name} expands too far")
        # In a folder of its own, so that it replaces nothing that was uploaded beside it.
        folder = f"{name[:-4]}/" if len(members) > 1 else ""
        files |= {folder + each.path: _read(each) for each in inner}
    if any(str(parent) in files for name in files for parent in PurePosixPath(name).parents):
        raise Unusable("a file and a folder have the same name")
    return files


def _require_small(members: list[Member], already: Files | None = None) -> None:
    taken = already or {}
    if sum(member.size for member in members) + sum(map(len, taken.values())) > MAX_BYTES:
        raise Unusable(f"it is larger than {MAX_BYTES // 2**20} MB")
    if len(members) + len(taken) > MAX_FILES:
        raise Unusable(f"it has more than {MAX_FILES:,} files")


def _read(member: Member) -> bytes:
    if member.danger:
        raise Unusable(f"{member.path} {member.danger}")
    try:
        return member.read()
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError) as error:
        raise Unusable(f"{member.path} cannot be unpacked ({error})") from None


def _inner_members(data: bytes) -> list[Member]:
    try:
        return list(_zip_members(zipfile.ZipFile(io.BytesIO(data))))
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return []


def _zip_members(archive: zipfile.ZipFile) -> Iterator[Member]:
    def read(entry: zipfile.ZipInfo) -> bytes:
        with archive.open(entry) as file:
            # With a size, zlib is never asked for more than was declared.
            return file.read(entry.file_size + 1)

    for entry in archive.infolist():
        name = entry.filename
        if not entry.flag_bits & _IS_UTF8:
            # macOS and some LMSs write UTF-8 names without saying so.
            with contextlib.suppress(UnicodeError):
                name = name.encode("cp437").decode()
        name = unicodedata.normalize("NFC", name.replace("\\", "/"))
        if name.endswith("/") or _is_clutter(name):
            continue
        danger = danger_in(name)
        if stat.S_ISLNK(entry.external_attr >> 16):
            danger = "is a link"
        elif entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            danger = "is packed by a method whose size cannot be limited"
        yield Member(name.removeprefix("./"), entry.file_size, partial(read, entry), danger)


def _folder_members(folder: Path) -> Iterator[Member]:
    for path in sorted(folder.rglob("*"), key=lambda path: path.parts):
        name = unicodedata.normalize("NFC", path.relative_to(folder).as_posix())
        if (path.is_symlink() or path.is_file()) and not _is_clutter(name):
            danger = "is a link" if path.is_symlink() else danger_in(name)
            yield Member(name, path.lstat().st_size, path.read_bytes, danger)


def _is_clutter(name: str) -> bool:
    return any(is_ignored(part, _CLUTTER) for part in name.split("/"))


def danger_in(name: str) -> str:
    parts = name.removeprefix("./").split("/")
    if {"", ".", ".."} & set(parts) or re.fullmatch("[A-Za-z]:", parts[0]):
        return "leads out of its folder"
    sizes = [len(part.encode(errors="replace")) for part in parts]
    if len(parts) > MAX_DEPTH or max(sizes) > 255 or sum(sizes) > 2000 or "\0" in name:
        return "has too long or too deep a name"
    return ""
