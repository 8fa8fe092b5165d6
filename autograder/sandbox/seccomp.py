"""seccomp: which system calls a process may make. Any call that is not listed here fails."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import fcntl
import os
import struct
import tempfile
from collections.abc import Callable
from functools import cache

from .syscalls import syscall

_ALLOWED = """
    access alarm arch_prctl brk capget chdir clock_getres clock_gettime clock_nanosleep close
    close_range copy_file_range creat dup dup2 dup3 epoll_create epoll_create1 epoll_ctl
    epoll_pwait epoll_pwait2 epoll_wait eventfd eventfd2 execve execveat exit exit_group faccessat
    faccessat2 fadvise64 fchdir fdatasync fstat fstatfs fsync ftruncate futex get_mempolicy getcpu
    getcwd getdents getdents64 getegid geteuid getgid getgroups getitimer getpeername getpgid
    getpgrp getpid getppid getpriority getrandom getresgid getresuid getrlimit getrusage getsid
    getsockname getsockopt gettid gettimeofday getuid link linkat lseek lstat madvise membarrier
    mincore mkdir mkdirat mknod mknodat mmap mprotect mremap msync munmap nanosleep newfstatat
    pause pipe pipe2 poll ppoll pread64 preadv preadv2 pselect6 pwrite64 pwritev pwritev2 read
    readlink readlinkat readv recvfrom recvmsg rename renameat renameat2 restart_syscall rmdir rseq
    rt_sigaction rt_sigpending rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait
    sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getparam
    sched_getscheduler sched_yield select sendfile sendmsg sendto set_robust_list set_tid_address
    setitimer shutdown sigaltstack stat statfs statx symlink symlinkat sysinfo time timer_create
    timer_delete timer_gettime timer_settime times umask uname unlink unlinkat wait4 waitid write
    writev flock
"""
# Landlock does not cover these. They succeed and do nothing, so that `shutil.copy` works.
_IGNORED = "chmod fchmod fchmodat fchmodat2 chown fchown fchownat lchown"
_REFUSED = "socket connect bind listen setsid setpgid ptrace setpriority truncate utime utimes"
_UNSUPPORTED = "listxattr llistxattr flistxattr getxattr lgetxattr fgetxattr"
FORKS = ("clone", "fork", "vfork")
SIGNALS = ("kill", "tkill", "tgkill")

_NEW_NAMESPACE_OR_UNTRACED = 0x7E820080
_LOW_WORD = 0xFFFFFFFF
# Duplicating, flags and locks. Left out: F_SETOWN and leases, which signal other processes.
_FCNTLS = (0, 1, 2, 3, 4, 5, 6, 7, 36, 37, 38, 1030)
# TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX
_IOCTLS = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)
_SET_FILTER, _NEW_LISTENER = 1, 8
_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1


@cache
def number_of(name: str) -> int:
    """Negative if this architecture has no such call."""
    import pyseccomp

    return int(pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name))


class Filter:
    """Compiled once. With `supervised`, forks and signals wait for the supervisor's consent."""

    def __init__(self, *, supervised: bool) -> None:
        program = _compile(supervised)
        self._supervised = supervised
        self._instructions = ctypes.create_string_buffer(program, len(program))
        self._header = struct.pack("HP", len(program) // 8, ctypes.addressof(self._instructions))
        self._seccomp = number_of("seccomp")

    def load(self) -> list[int]:
        """Return the descriptor on which consent is asked, if there is one."""
        flags = _NEW_LISTENER if self._supervised else 0
        listener = syscall(self._seccomp, _SET_FILTER, flags, self._header)
        return [listener] if self._supervised else []


def answer(listener: int, decide: Callable[[int, tuple[int, ...]], int]) -> None:
    """Answer one waiting call. `decide(number, arguments)` gives 0 to allow it, or an errno."""
    request = bytearray(80)
    # The caller may have been interrupted or killed meanwhile.
    with contextlib.suppress(FileNotFoundError):
        fcntl.ioctl(listener, _RECEIVE, request)
        identity, _, _, number, _, _, *arguments = struct.unpack("QIIiIQ6Q", request)
        error = decide(number, tuple(ctypes.c_int(word).value for word in arguments))
        reply = struct.pack("QqiI", identity, 0, -error, 0 if error else _CONTINUE)
        fcntl.ioctl(listener, _SEND, bytearray(reply))


def _compile(supervised: bool) -> bytes:
    import pyseccomp as lib

    # ENOSYS makes the C library fall back from clone3 and openat2, whose flags we cannot see.
    rules = lib.SyscallFilter(lib.ERRNO(errno.ENOSYS))

    def add(action: int, names: str, *conditions: object) -> None:
        for name in names.split():
            if number_of(name) >= 0:
                rules.add_rule(action, name, *conditions)

    def masked(index: int, mask: int, value: int) -> object:
        return lib.Arg(index, lib.MASKED_EQ, mask, value)

    consent = lib.NOTIFY if supervised else lib.ALLOW
    add(lib.ALLOW, _ALLOWED)
    add(lib.ERRNO(0), _IGNORED)
    add(lib.ERRNO(errno.EPERM), _REFUSED)
    add(lib.ERRNO(errno.ENOTSUP), _UNSUPPORTED)
    add(consent, " ".join([*SIGNALS, "fork", "vfork"]))
    add(consent, "clone", masked(0, _NEW_NAMESPACE_OR_UNTRACED, 0))
    # A datagram pair could be aimed at any local service. A stream pair reaches only itself.
    add(lib.ALLOW, "socketpair", masked(0, _LOW_WORD, 1), masked(1, 0xF, 1))
    add(lib.ALLOW, "prlimit64", masked(0, _LOW_WORD, 0))
    for command in _FCNTLS:
        add(lib.ALLOW, "fcntl", masked(1, _LOW_WORD, command))
    for command in _IOCTLS:
        add(lib.ALLOW, "ioctl", masked(1, _LOW_WORD, command))
    # Naming a thread and reading capabilities. Not PR_SET_DUMPABLE, which hides from accounting.
    for option in (15, 16, 23):
        add(lib.ALLOW, "prctl", masked(0, _LOW_WORD, option))
    # Before its version 3, Landlock lets O_TRUNC empty a file that is opened only for reading.
    for name, index in (("open", 1), ("openat", 2)):
        add(lib.ALLOW, name, masked(index, os.O_TRUNC, 0))
        for access in (os.O_WRONLY, os.O_RDWR):
            add(lib.ALLOW, name, masked(index, os.O_TRUNC | os.O_ACCMODE, os.O_TRUNC | access))
    # Setting given times is ignored. `Path.touch` needs a refusal to go on and create its file.
    add(lib.ERRNO(0), "utimensat", lib.Arg(2, lib.NE, 0))
    add(lib.ERRNO(0), "utimensat", lib.Arg(1, lib.EQ, 0), lib.Arg(2, lib.EQ, 0))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
