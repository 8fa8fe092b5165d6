"""seccomp: which system calls a process may make. Any call that is not listed here fails."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import fcntl
import os
import signal
import socket
import struct
import tempfile
from collections.abc import Callable
from dataclasses import dataclass

from .syscalls import PR_SET_NO_NEW_PRIVS, number_of, prctl, syscall

_ALLOWED = """
    access alarm arch_prctl brk capget chdir clock_getres clock_gettime clock_nanosleep close
    close_range copy_file_range creat dup dup2 dup3 epoll_create epoll_create1 epoll_ctl
    epoll_pwait epoll_pwait2 epoll_wait eventfd eventfd2 execve execveat exit exit_group faccessat
    faccessat2 fadvise64 fchdir fdatasync flock fork fstat fstatfs fsync ftruncate futex
    get_mempolicy getcpu getcwd getdents getdents64 getegid geteuid getgid getgroups getitimer
    getpeername getpgid getpgrp getpid getppid getpriority getrandom getresgid getresuid getrlimit
    getrusage getsid getsockname getsockopt gettid gettimeofday getuid link linkat lseek lstat
    madvise membarrier mincore mkdir mkdirat mknod mknodat mmap mprotect mremap msync munmap
    nanosleep newfstatat pause pipe pipe2 poll ppoll pread64 preadv preadv2 pselect6 pwrite64
    pwritev pwritev2 read readlink readlinkat readv recvfrom recvmsg rename renameat renameat2
    restart_syscall rmdir rseq rt_sigaction rt_sigpending rt_sigprocmask rt_sigreturn rt_sigsuspend
    rt_sigtimedwait sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getattr
    sched_getparam sched_getscheduler sched_yield select sendfile sendmsg sendto set_robust_list
    set_tid_address setgid setitimer setresgid setresuid setuid shutdown sigaltstack signalfd
    signalfd4 splice stat statfs statx symlink symlinkat sysinfo tee time timer_create timer_delete
    timer_getoverrun timer_gettime timer_settime timerfd_create timerfd_gettime timerfd_settime
    times umask uname unlink unlinkat vfork wait4 waitid write writev
"""
# Allowed only in namespaces, where these calls cannot reach the host's network or processes.
_IF_PRIVATE = "accept accept4 bind connect listen recvmmsg sendmmsg setpgid setsid setsockopt"
_CHOWNS = "chown fchown fchownat lchown"
_UNSUPPORTED = """
    fallocate fgetxattr flistxattr fsetxattr getxattr lgetxattr listxattr llistxattr lsetxattr
    setxattr
"""
CHMODS = ("chmod", "fchmod", "fchmodat")
# The calls that send a signal, each with the index of its signal argument.
SIGNALS = {"kill": 1, "tkill": 1, "tgkill": 2}

_NEW_NAMESPACE_OR_UNTRACED = 0x7E820080
_LOW_WORD = 0xFFFFFFFF
# Duplicating, flags, locks and a pipe's size. Not F_SETOWN and leases, which signal others.
_FCNTLS = (0, 1, 2, 3, 4, 5, 6, 7, 36, 37, 38, 1030, 1032)
# TCGETS, TCGETS2, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX
_IOCTLS = (0x5401, 0x802C542A, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)
# Opening and setting up a terminal of one's own, and asking about the network's interfaces.
_PRIVATE_IOCTLS = (
    *(0x5402, 0x5403, 0x5404, 0x540B, 0x540E, 0x540F, 0x5410, 0x5414, 0x5441),
    *(0x40045431, 0x80045430, 0x402C542B, 0x8910, 0x8912, 0x8913, 0x8921, 0x8933),
)
# The signal at a parent's death, a thread's name, capabilities and the auxiliary vector. Not
# PR_SET_DUMPABLE, which hides a process from accounting.
_PRCTLS = (1, 2, 3, 15, 16, 23, 0x41555856)
_SET_FILTER, _NEW_LISTENER = 1, 8
_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1


@dataclass(frozen=True)
class Setting:
    """What else confines the process, and so need not be refused here."""

    has_namespaces: bool
    has_own_user: bool
    owns_only_its_files: bool
    # Whether Landlock keeps the notebook from signalling processes other than its own.
    scopes_signals: bool
    covers_truncate: bool
    # Whether a system call can wait for the `Referee` to decide. Only rare calls do, since a signal
    # makes a waiting call fail with EINTR, which a shell takes for a failed fork.
    can_ask: bool

    @property
    def keeps_signals_in(self) -> bool:
        return self.has_namespaces or self.has_own_user or self.scopes_signals


class Filter:
    """A seccomp filter, compiled once and loaded by each fork."""

    def __init__(self, program: bytes, *, can_ask: bool) -> None:
        self._can_ask = can_ask
        self._instructions = ctypes.create_string_buffer(program, len(program))
        self._header = struct.pack("HP", len(program) // 8, ctypes.addressof(self._instructions))
        self._seccomp = number_of("seccomp")

    def load(self) -> list[int]:
        """Filter this process. Return the listener for the `Referee`, if there is one."""
        prctl(PR_SET_NO_NEW_PRIVS, 1)
        flags = _NEW_LISTENER if self._can_ask else 0
        listener = syscall(self._seccomp, _SET_FILTER, flags, self._header)
        return [listener] if self._can_ask else []


def has_spare_listener() -> bool:
    """Whether a seccomp listener can be made. gVisor has none, and WSL2 may use the only one."""
    allow_all = Filter(struct.pack("HBBI", 0x06, 0, 0, 0x7FFF0000), can_ask=True)
    if (child := os.fork()) == 0:
        try:
            allow_all.load()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def answer(listener: int, decide: Callable[[int, int, tuple[int, ...]], int | None]) -> None:
    """Answer one waiting call.

    `decide(thread, number, arguments)` returns None to let the call run. Otherwise the call is
    skipped, and reports success for 0, or else fails with that errno.
    """
    request = bytearray(80)
    # The caller may have been interrupted or killed meanwhile.
    with contextlib.suppress(FileNotFoundError):
        fcntl.ioctl(listener, _RECEIVE, request)
        identity, thread, _, number, _, _, *arguments = struct.unpack("QIIiIQ6Q", request)
        error = decide(thread, number, tuple(arguments))
        reply = struct.pack("QqiI", identity, 0, -(error or 0), _CONTINUE if error is None else 0)
        fcntl.ioctl(listener, _SEND, bytearray(reply))


def compile_filter(setting: Setting) -> Filter:
    rules = _Rules(setting)
    rules.add_basics()
    rules.add_files()
    rules.add_signals()
    rules.add_sockets()
    return Filter(rules.export(), can_ask=setting.can_ask)


class _Rules:
    def __init__(self, setting: Setting) -> None:
        import pyseccomp

        self._lib = pyseccomp
        self._setting = setting
        self._allow, self._ask = pyseccomp.ALLOW, pyseccomp.NOTIFY
        self._ignore, self._refuse = pyseccomp.ERRNO(0), pyseccomp.ERRNO(errno.EPERM)
        # ENOSYS makes the C library fall back from clone3 and openat2, whose flags seccomp can't
        # see.
        self._rules = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.ENOSYS))

    def _add(self, action: int, names: str, *conditions: object) -> None:
        for name in names.split():
            if number_of(name) >= 0:
                self._rules.add_rule(action, name, *conditions)

    def _is(self, index: int, value: int, mask: int = _LOW_WORD) -> object:
        return self._lib.Arg(index, self._lib.MASKED_EQ, mask, value)

    def add_basics(self) -> None:
        add, allow, is_private = self._add, self._allow, self._setting.has_namespaces
        add(allow, _ALLOWED)
        add(allow if is_private else self._refuse, _IF_PRIVATE)
        add(self._refuse, "chroot mount ptrace unshare")
        add(allow, "clone", self._is(0, 0, _NEW_NAMESPACE_OR_UNTRACED))
        # A process may apply these only to itself, which is process id 0.
        add(allow, "prlimit64 sched_setaffinity", self._is(0, 0))
        add(allow, "setpriority", self._is(0, os.PRIO_PROCESS), self._is(1, 0))
        for command in _FCNTLS:
            add(allow, "fcntl", self._is(1, command))
        for command in _IOCTLS + _PRIVATE_IOCTLS * is_private:
            add(allow, "ioctl", self._is(1, command))
        for option in _PRCTLS:
            add(allow, "prctl", self._is(0, option))

    def add_files(self) -> None:
        add, allow, setting = self._add, self._allow, self._setting
        add(self._lib.ERRNO(errno.ENOTSUP), _UNSUPPORTED)
        add(self._ignore, "sync syncfs")
        # Landlock does not protect a file's mode, owner and times, and a read-only root does not
        # protect /proc/self/exe. A change that cannot be checked is ignored, so that copying works.
        elsewise = self._ask if setting.can_ask else self._ignore
        add(allow if setting.owns_only_its_files else elsewise, " ".join(CHMODS))
        add(self._ignore, _CHOWNS)
        add(allow if setting.covers_truncate else self._refuse, "truncate")
        if setting.can_ask:
            add(self._ask, "utimensat")
        else:
            # "Set a path's times to now" must still fail, or `Path.touch` would not create a file.
            add(self._ignore, "utimensat", self._lib.Arg(2, self._lib.NE, 0))
            add(self._ignore, "utimensat", *(self._lib.Arg(n, self._lib.EQ, 0) for n in (1, 2)))
        # Before its version 3, Landlock lets O_TRUNC empty a file that is opened only for reading.
        for name, index in (("open", 1), ("openat", 2)):
            add(allow, name, self._is(index, 0, os.O_TRUNC))
            for access in (os.O_WRONLY, os.O_RDWR):
                add(allow, name, self._is(index, os.O_TRUNC | access, os.O_TRUNC | os.O_ACCMODE))

    def add_signals(self) -> None:
        setting = self._setting
        add, equal, unequal = self._add, self._lib.EQ, self._lib.NE
        for name, index in SIGNALS.items():
            aimed = []
            if name == "kill" and not setting.has_namespaces:
                # `timeout` signals its own process group, which here is also the notebook's.
                add(self._refuse, name, self._lib.Arg(0, equal, 0))
                aimed.append(self._lib.Arg(0, unequal, 0))
            if not setting.keeps_signals_in:
                add(self._ask if setting.can_ask else self._refuse, name, *aimed)
            elif setting.can_ask:
                # The `Referee` notes each SIGKILL, to tell the notebook's own from the host's.
                add(self._ask, name, *aimed, self._lib.Arg(index, equal, signal.SIGKILL))
                add(self._allow, name, *aimed, self._lib.Arg(index, unequal, signal.SIGKILL))
            else:
                add(self._allow, name, *aimed)

    def add_sockets(self) -> None:
        add, allow, unix = self._add, self._allow, self._is(0, socket.AF_UNIX)
        if self._setting.has_namespaces:
            add(allow, "socket socketpair", unix)
            add(allow, "socket", self._is(0, socket.AF_NETLINK), self._is(2, socket.NETLINK_ROUTE))
            for family in (socket.AF_INET, socket.AF_INET6):
                for protocol in (0, socket.IPPROTO_TCP, socket.IPPROTO_UDP):
                    add(allow, "socket", self._is(0, family), self._is(2, protocol))
            return
        # A datagram pair could be aimed at any local service. A stream pair reaches only itself.
        add(allow, "socketpair", unix, self._is(1, socket.SOCK_STREAM, 0xF))
        # The `Referee` refuses an IPv4 socket too, but counts it as a try of the network. Other
        # families are not counted, since libraries open them just to see what the host supports.
        noted = self._ask if self._setting.can_ask else self._refuse
        add(noted, "socket", self._lib.Arg(0, self._lib.EQ, socket.AF_INET))
        add(self._refuse, "socket", self._lib.Arg(0, self._lib.NE, socket.AF_INET))

    def export(self) -> bytes:
        with tempfile.TemporaryFile() as file:
            self._rules.export_bpf(file)
            file.seek(0)
            return file.read()
