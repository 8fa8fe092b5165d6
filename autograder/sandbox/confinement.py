"""What a fork does to itself before it runs student code. None of it can be undone."""

from __future__ import annotations

import os
import resource
import signal
import sys

import psutil

from . import landlock, permissions, seccomp
from .paths import WRITABLE_DEVICES, Access
from .policy import Limits, Mode
from .semaphores import use_anonymous_semaphores
from .syscalls import PR_SET_NO_NEW_PRIVS, PR_SET_PDEATHSIG, keep_only_capabilities, prctl

# CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH, for root in another user's Python. Landlock binds both.
_FILE_CAPABILITIES = 0b110


class Confinement:
    """Does the slow part once, in the fork server."""

    def __init__(self, mode: Mode, access: Access, folder: str, user: int | None) -> None:
        self._mode = mode
        self._user = user
        self._ruleset = None
        if mode == "landlock":
            readable, listable = map(str, access.readable), map(str, access.listable)
            self._ruleset = landlock.build_ruleset(readable, listable, [folder, *WRITABLE_DEVICES])
        elif mode == "user":
            permissions.close_off(access)
        if mode != "none":
            self._filter = seccomp.Filter(supervised=mode == "landlock")
            use_anonymous_semaphores()
        self._address_space = psutil.Process().memory_info().vms

    def apply(self, limits: Limits) -> list[int]:
        """Return the descriptors that the supervisor needs."""
        os.setsid()
        caps = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_FSIZE: limits.file_mb * 2**20,
            resource.RLIMIT_NOFILE: limits.open_files,
        }
        if sys.platform == "linux":
            caps[resource.RLIMIT_AS] = self._address_space + limits.memory_mb * 2**20
        if self._user is not None:
            caps[resource.RLIMIT_NPROC] = limits.processes
        for kind, cap in caps.items():
            _, ceiling = resource.getrlimit(kind)
            lowest = cap if ceiling == resource.RLIM_INFINITY else min(cap, ceiling)
            resource.setrlimit(kind, (lowest, lowest))
        if self._mode == "none":
            return []
        if self._user is not None:
            os.setgroups([])
            os.setgid(permissions.GROUP)
            os.setuid(self._user)
        prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        prctl(PR_SET_NO_NEW_PRIVS, 1)
        keep_only_capabilities(_FILE_CAPABILITIES)
        if self._ruleset is not None:
            landlock.restrict_self(self._ruleset)
            os.close(self._ruleset)
        return self._filter.load()
