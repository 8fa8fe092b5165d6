"""What a fork does to itself before it runs student code. None of it can be undone."""

from __future__ import annotations

import os
import resource
import signal
from pathlib import Path

from . import landlock, permissions, seccomp
from .paths import WRITABLE_DEVICES, Access
from .policy import Limits, Mode
from .syscalls import PR_SET_NO_NEW_PRIVS, PR_SET_PDEATHSIG, prctl

_OPEN_FILES = 4096
# How many processes the same user's other programs may start while one notebook runs.
_OTHERS_MAY_START = 1000
# Each fork adds a rule to the shared Landlock ruleset, and a large ruleset is slow to apply, so the
# ruleset is rebuilt after this many forks.
_FORKS_FOR_A_RULESET = 100


class Confinement:
    """The rules that confine each fork. They are slow to build, so the fork server builds them."""

    def __init__(self, mode: Mode, access: Access, root: Path, user: int | None) -> None:
        self._mode = mode
        self._user = user
        self._forks = 0
        self._ruleset: int | None = None
        self._rules: tuple[list[str], list[str], list[str]] | None = None
        self.setting: seccomp.Setting | None = None
        if mode == "none":
            return
        version = landlock.version()
        writable = [str(root), *WRITABLE_DEVICES]
        if mode == "landlock":
            readable, listable = access.carved()
            self._rules = [*map(str, readable)], [*map(str, listable)], writable
        elif mode == "namespaces" and version >= 2:
            # A read-only mount still lets a program use a named pipe or a socket in it.
            self._rules = ["/"], [], [*writable, "/dev/pts"]
        self.setting = seccomp.Setting(
            has_namespaces=mode == "namespaces",
            has_own_user=user is not None,
            owns_only_its_files=user is not None
            or (mode == "namespaces" and os.stat("/proc/self/exe").st_uid != os.geteuid()),
            scopes_signals=mode == "landlock" and landlock.scopes_signals(),
            covers_truncate=mode == "namespaces" or (mode == "landlock" and version >= 3),
            can_ask=seccomp.has_spare_listener(),
        )
        self._filter = seccomp.compile_filter(self.setting)
        # Keep only real capabilities: a user namespace gives an ordinary user some that it lacks on
        # the host.
        has_own_powers = mode == "landlock" or (mode == "namespaces" and os.geteuid() == 0)
        self._powers = permissions.powers_over_files() if has_own_powers else 0

    def prepare(self) -> None:
        """Call this in the fork server before each fork."""
        if self._rules is not None and self._forks % _FORKS_FOR_A_RULESET == 0:
            if self._ruleset is not None:
                os.close(self._ruleset)
            self._ruleset = landlock.build_ruleset(*self._rules)
        self._forks += 1

    def apply(self, limits: Limits) -> list[int]:
        """Confine this process. Return its seccomp listener, if any, for the `Referee`."""
        os.setsid()
        caps = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_FSIZE: limits.file_mb * 2**20,
            resource.RLIMIT_NOFILE: _OPEN_FILES,
        }
        if self._mode != "none":
            caps[resource.RLIMIT_NPROC] = limits.processes + self._other_processes()
        for kind, cap in caps.items():
            _, ceiling = resource.getrlimit(kind)
            lowest = cap if ceiling == resource.RLIM_INFINITY else min(cap, ceiling)
            resource.setrlimit(kind, (lowest, lowest))
        if self._mode == "none":
            return []
        permissions.become(self._user, self._powers)
        prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        prctl(PR_SET_NO_NEW_PRIVS, 1)
        if self._ruleset is not None:
            if self._mode == "landlock":
                landlock.allow_own_process(self._ruleset)
            landlock.restrict_self(self._ruleset)
            os.close(self._ruleset)
        return self._filter.load()

    def _other_processes(self) -> int:
        """Room to add to RLIMIT_NPROC, which counts all of a user's processes.

        Where that makes the limit loose, the `Supervisor` enforces the exact one.
        """
        if self._user is not None:
            return 0
        if self._mode == "namespaces":
            return 1
        on_host = Path("/proc/loadavg").read_text().split()[3].partition("/")[2]
        return int(on_host) + _OTHERS_MAY_START
