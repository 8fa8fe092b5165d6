"""Which of the host's files student code may read. Landlock only allows, so we list them all."""

from __future__ import annotations

import contextlib
import site
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

OUR_PACKAGES = ("assignments", "autograder", "reference")
OUR_HOME = Path(__file__).resolve().parents[2]
WRITABLE_DEVICES = ("/dev/null", "/dev/zero", "/dev/full")

_PREFIX_PARTS = ("bin", "lib", "lib64", "libexec", "fonts", "pyvenv.cfg")
# Not all of share/: nbgrader's exchange, with everyone's submissions, is there by default.
_SHARED_DATA = ("fontconfig", "fonts", "locale", "matplotlib", "mime", "nltk_data", "zoneinfo")
_SYSTEM = (
    "/dev/random",
    "/dev/urandom",
    "/etc/debian_version",
    "/etc/fonts",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/matplotlibrc",
    "/etc/mime.types",
    "/etc/python{}.{}".format(*sys.version_info),
    "/nix/store",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/proc/stat",
    "/sys/devices/system/cpu",
    "/sys/fs/cgroup",
    "/var/cache/fontconfig",
)


@dataclass
class Access:
    """Everything that is needed to run Python, with the secrets carved out of it."""

    secrets: set[Path]
    roots: set[Path]
    import_path: list[str]
    readable: set[Path] = field(default_factory=set)
    # Folders that hold a secret: their names can be listed, as imports need, but not their files.
    listable: set[Path] = field(default_factory=set)


def plan_access(secrets: Iterable[str], also_readable: Iterable[str]) -> Access:
    hidden = {Path(secret).resolve() for secret in secrets}
    # In a checkout, the history and the tests give away as much as the reference does.
    is_checkout = (OUR_HOME / "pyproject.toml").exists() and not OUR_HOME.name.endswith("-packages")
    hidden |= {OUR_HOME} if is_checkout else {OUR_HOME / name for name in OUR_PACKAGES}
    prefixes = {"/", "/usr", "/usr/local", sys.prefix, sys.base_prefix}
    installed = [Path(prefix, part) for prefix in prefixes for part in _PREFIX_PARTS]
    installed += [Path(prefix, "share", part) for prefix in prefixes for part in _SHARED_DATA]
    installed += map(Path, [*_SYSTEM, *also_readable, site.getusersitepackages()])
    # pip reads these before it can say that there is no network.
    installed += Path("/etc").glob("*-release")
    roots = {path.resolve() for path in installed if _exists(path)} - hidden
    import_path = []
    for entry in filter(None, sys.path):
        path = Path(entry).resolve()
        nearest = next((up for up in (path, *path.parents) if up in hidden or up in roots), None)
        if nearest not in hidden:
            import_path.append(entry)
            roots |= {path} if _exists(path) else set()
    hidden |= {copy for root in roots for copy in _other_installs(root)}
    access = Access(hidden, roots, import_path)
    # Other sandboxes work in the temporary folder.
    carved = hidden | {Path(tempfile.gettempdir()).resolve()}
    holders = {parent for secret in carved for parent in secret.parents}
    for root in roots:
        _carve(root, carved, holders, access)
    return access


def _exists(path: Path) -> bool:
    with contextlib.suppress(OSError):
        return path.exists()
    return False


def _other_installs(root: Path) -> Iterable[Path]:
    for pattern in ("mlgrader-*.dist-info", "python*/*-packages/mlgrader-*.dist-info"):
        for record in root.glob(pattern) if root.is_dir() else ():
            yield from (record.parent / name for name in OUR_PACKAGES)


def _carve(path: Path, secrets: set[Path], holders: set[Path], access: Access) -> None:
    if path in secrets or path in access.listable:
        return
    if path not in holders:
        access.readable.add(path)
        return
    access.listable.add(path)
    for child in path.iterdir():
        target = child.resolve() if child.is_symlink() else child
        # A link is followed only to a place that is neither a secret nor above or below one.
        if target == child or (target not in holders and secrets.isdisjoint(target.parents)):
            _carve(target, secrets, holders, access)
