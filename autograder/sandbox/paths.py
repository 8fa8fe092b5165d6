"""Which of the host's files student code may read."""

from __future__ import annotations

import contextlib
import site
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

OUR_PACKAGES = ("assignments", "autograder", "reference")
OUR_HOME = Path(__file__).resolve().parents[2]
WRITABLE_DEVICES = ("/dev/null", "/dev/zero", "/dev/full")

_PREFIX_PARTS = ("bin", "fonts", "include", "lib", "lib64", "libexec", "pyvenv.cfg", "sbin")
# Not all of share/: nbgrader's exchange, with everyone's submissions, is there by default.
_SHARED_DATA = """
    ca-certificates dict fontconfig fonts gdal git-core graphviz java locale matplotlib mime misc
    nltk_data perl perl5 proj terminfo texlive texmf zoneinfo
"""
_SYSTEM = (
    "/dev/random",
    "/dev/urandom",
    "/etc/alternatives",
    "/etc/debian_version",
    "/etc/fonts",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/matplotlibrc",
    "/etc/mime.types",
    "/etc/protocols",
    "/etc/python{}.{}".format(*sys.version_info),
    "/etc/services",
    "/etc/ssl/certs",
    "/nix/store",
    "/proc/cpuinfo",
    "/proc/loadavg",
    "/proc/meminfo",
    "/proc/stat",
    "/proc/uptime",
    "/proc/version",
    "/proc/vmstat",
    "/sys/devices/system/cpu",
    "/sys/devices/system/node",
    "/sys/fs/cgroup",
    "/var/cache/fontconfig",
)


@dataclass
class Access:
    """Everything that is needed to run Python, with the secrets carved out of it."""

    secrets: set[Path]
    roots: set[Path]
    import_path: list[str] = field(default_factory=list)
    # The paths in `roots` before links were resolved, which is how programs name them.
    spellings: list[Path] = field(default_factory=list)

    def allows(self, path: Path) -> bool:
        """Whether a resolved path may be read. The nearest root or secret above it decides."""
        return (nearest := self.nearest(path)) is not None and nearest not in self.secrets

    def nearest(self, path: Path) -> Path | None:
        places = (path, *path.parents)
        return next((up for up in places if up in self.secrets or up in self.roots), None)

    def carved(self) -> tuple[set[Path], set[Path]]:
        """The paths to read in full, and the folders only to list, as Landlock has no deny rule.

        A folder that holds a secret may only be listed, which imports need.
        """
        readable: set[Path] = set()
        listable: set[Path] = set()
        holders = {parent for secret in self.secrets for parent in secret.parents}

        def carve(path: Path) -> None:
            if path in self.secrets or path in listable:
                return
            if path not in holders:
                readable.add(path)
                return
            listable.add(path)
            for child in path.iterdir():
                target = child.resolve() if child.is_symlink() else child
                # A link is followed only to a place that is no secret, nor above or below one.
                if target == child or (
                    target not in holders and self.secrets.isdisjoint(target.parents)
                ):
                    carve(target)

        for root in self.roots:
            carve(root)
        return readable, listable


def plan_access(secrets: Iterable[str], also_readable: Iterable[str], temporary: Path) -> Access:
    """Decide what student code may read. `temporary` holds other sandboxes, so it is hidden."""
    hidden = {Path(secret).resolve() for secret in secrets}
    # In a checkout, the history and the tests give away as much as the reference does.
    hidden |= {OUR_HOME} if _is_checkout(OUR_HOME) else {OUR_HOME / name for name in OUR_PACKAGES}
    prefixes = {"/", "/usr", "/usr/local", sys.prefix, sys.base_prefix}
    parts = [*_PREFIX_PARTS, *(f"share/{name}" for name in _SHARED_DATA.split())]
    installed = [Path(prefix, part) for prefix in prefixes for part in parts]
    installed += map(Path, [*_SYSTEM, *also_readable, site.getusersitepackages(), sys.executable])
    # pip reads these before it can say that there is no network.
    installed += Path("/etc").glob("*-release")
    spellings = list(filter(_exists, installed))
    access = Access(hidden, {path.resolve() for path in spellings} - hidden, [], spellings)
    for entry in filter(None, sys.path):
        path = Path(entry).resolve()
        if _is_checkout(path):
            hidden.add(path)
        if access.nearest(path) not in hidden:
            access.import_path.append(entry)
            if _exists(path):
                access.roots.add(path)
                access.spellings.append(Path(entry))
    hidden |= {copy for root in access.roots for copy in _other_installs(root)}
    if access.allows(temporary):
        hidden.add(temporary)
    hidden |= set(filter(access.allows, _listening_sockets()))
    return access


def _listening_sockets() -> set[Path]:
    """The host's Unix sockets. A program can connect to one even in a read-only folder."""
    with contextlib.suppress(OSError), open("/proc/net/unix", errors="surrogateescape") as table:
        names = {line.rstrip("\n").split(None, 7)[-1] for line in table}
        return {Path(name).resolve() for name in names if name.startswith("/")}
    return set()


def _is_checkout(folder: Path) -> bool:
    has_ours = all(_exists(folder / name) for name in ("pyproject.toml", *OUR_PACKAGES))
    return has_ours and not folder.name.endswith("-packages")


def _exists(path: Path) -> bool:
    with contextlib.suppress(OSError):
        return path.exists()
    return False


def _other_installs(root: Path) -> Iterable[Path]:
    for pattern in ("mlgrader-*.dist-info", "python*/*-packages/mlgrader-*.dist-info"):
        for record in root.glob(pattern) if root.is_dir() else ():
            yield from (record.parent / name for name in OUR_PACKAGES)
