"""Build a root that holds only what student code may read, and the sandbox's own folder."""

from __future__ import annotations

import contextlib
import os
import stat
import struct
from pathlib import Path

from .layout import HOME, SHARED_MEMORY, TEMPORARY
from .paths import Access
from .syscalls import checked, libc, number_of, syscall

HOST_NAME = "sandbox"
SANDBOX = Path("/sandbox")
# These paths become links to the sandbox's own folders. Host files that are shared below one of
# them are mounted under `_ASIDE` instead.
_PRIVATE = {"/tmp": TEMPORARY, "/var/tmp": TEMPORARY, "/dev/shm": SHARED_MEMORY}
_ASIDE = Path("/host")
_DEVICES = ("full", "null", "random", "urandom", "zero")

_NO_SETUID, _NO_DEVICES, _NO_EXECUTE = 2, 4, 8
_BIND, _RECURSIVE, _UNSHARED = 1 << 12, 1 << 14, 1 << 18
_MOUNT_SETATTR, _HERE, _WITH_SUBMOUNTS, _READ_ONLY = 442, -100, 0x8000, 1
_DETACH = 2


def replace_root(new: Path, access: Access, sandbox: Path, user: int, group: int) -> None:
    """Build a root in the empty folder `new`, and switch to it. Only `sandbox` is writable."""
    umask = os.umask(0o022)
    _mount(None, Path("/"), None, _RECURSIVE | _UNSHARED)
    _mount("root", new, "tmpfs", _NO_SETUID, "mode=755")
    root = _Root(new)
    root.add_system(user, group)
    root.add_host_files(access)
    _set_attributes(new, _READ_ONLY | _NO_SETUID)
    _mount(sandbox, root.at(SANDBOX), None, _BIND)
    _set_attributes(root.at(SANDBOX), _NO_SETUID | _NO_DEVICES)
    os.chdir(new)
    syscall(number_of("pivot_root"), b".", b".")
    checked(libc.umount2(b".", _DETACH))
    os.chdir("/")
    os.umask(umask)
    _reopen_files()


def _reopen_files() -> None:
    """Reopen each open file, such as a font, since its descriptor refers to a writable mount."""
    for descriptor in {*map(int, os.listdir("/proc/self/fd"))} - {1, 2}:
        with contextlib.suppress(FileNotFoundError):
            path = os.readlink(f"/proc/self/fd/{descriptor}")
            if path.startswith("/"):
                moved = _Root(Path()).at(path).absolute()
                again = os.open(moved if moved.exists() else os.devnull, os.O_RDONLY)
                os.lseek(again, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
                os.dup2(again, descriptor, inheritable=os.get_inheritable(descriptor))
                os.close(again)


def links_to_moved_files() -> dict[str, str]:
    """Links that put the files under `_ASIDE` back at their host paths. Call in the new root."""
    return {
        f"{folder}/{child.name}": str(child)
        for path, folder in _PRIVATE.items()
        for child in Path(f"{_ASIDE}{path}").glob("*")
    }


class _Root:
    def __init__(self, new: Path) -> None:
        self._new = new

    def at(self, path: Path | str) -> Path:
        """Where the host's `path` is while the root is built."""
        is_moved = any(Path(path).is_relative_to(private) for private in _PRIVATE)
        return Path(f"{self._new}{_ASIDE if is_moved else ''}{path}")

    def add_system(self, user: int, group: int) -> None:
        for folder in ("/dev/pts", "/etc", "/proc", "/var", SANDBOX):
            self.at(folder).mkdir(parents=True)
        for device in _DEVICES:
            self._bind(Path("/dev", device))
        _mount("devpts", self.at("/dev/pts"), "devpts", _NO_SETUID, "ptmxmode=666,max=16")
        _mount("proc", self.at("/proc"), "proc", _NO_SETUID | _NO_DEVICES | _NO_EXECUTE)
        # When root grades, notebooks can read any mounted file, so hide the kernel's secrets.
        for entry in self.at("/proc").iterdir():
            if not entry.stat().st_mode & stat.S_IROTH:
                self._cover(entry)
        links = {path: f"{SANDBOX}/{folder}" for path, folder in _PRIVATE.items()}
        links |= {"/dev/fd": "/proc/self/fd", "/dev/ptmx": "pts/ptmx"}
        links |= {f"/dev/std{name}": f"fd/{n}" for n, name in enumerate(("in", "out", "err"))}
        for path, target in links.items():
            os.symlink(target, f"{self._new}{path}")
        for name, text in {
            "passwd": f"student:x:{user}:{group}::{SANDBOX}/{HOME}:/bin/sh\n",
            "group": f"student:x:{group}:\n",
            "hosts": f"127.0.0.1 localhost {HOST_NAME}\n",
            "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
            "resolv.conf": "nameserver 127.0.0.1\n",
        }.items():
            self.at(f"/etc/{name}").write_text(text)

    def add_host_files(self, access: Access) -> None:
        # Parents come first, so that the nearest root or secret above a file decides.
        for path in sorted(access.roots | access.secrets):
            is_open = access.allows(path.parent)
            if path in access.secrets:
                if is_open and self.at(path).exists():
                    self._cover(self.at(path))
            elif not is_open and not path.is_relative_to("/proc") and not path.is_char_device():
                self._bind(path)
                _set_attributes(self.at(path), _READ_ONLY | _NO_DEVICES)
        for path in access.spellings:
            self._copy_links(path)

    def _bind(self, path: Path) -> None:
        target = self.at(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        if not target.exists():
            target.mkdir() if path.is_dir() else target.touch()
        _mount(path, target, None, _BIND | _RECURSIVE)

    def _cover(self, target: Path) -> None:
        if target.is_dir():
            _mount("hidden", target, "tmpfs", _NO_SETUID, "mode=755")
        else:
            _mount("/dev/null", target, None, _BIND)
            # A device that may not be opened, so that the file does not pass for an empty one.
            _set_attributes(target, _NO_DEVICES)

    def _copy_links(self, path: Path) -> None:
        """Make each link on the way to `path`, such as /bin, lead where it does on the host."""
        for step in (*reversed(path.parents), path):
            if step.is_symlink():
                link = step.parent.resolve() / step.name
                if not os.path.lexists(self.at(link)):
                    self.at(link).parent.mkdir(parents=True, exist_ok=True)
                    self.at(link).symlink_to(link.resolve())
                self._copy_links(Path(os.path.normpath(link.parent / link.readlink())))


def _mount(
    source: Path | str | None, target: Path, kind: str | None, flags: int, options: str = ""
) -> None:
    names = (name and os.fsencode(name) for name in (source, target, kind))
    try:
        syscall(number_of("mount"), *names, flags, options.encode())  # type: ignore[arg-type]
    except OSError as error:
        raise OSError(f"mounting {source or target} failed: {error.strerror}") from error


def _set_attributes(target: Path, attributes: int) -> None:
    request = struct.pack("4Q", attributes, 0, 0, 0)
    syscall(_MOUNT_SETATTR, _HERE, os.fsencode(target), _WITH_SUBMOUNTS, request, len(request))
