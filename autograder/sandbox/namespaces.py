"""Move the fork server into namespaces of its own: users, mounts, processes, network and IPC.

The move happens once for all forks, so it adds no time to a notebook's run.
"""

from __future__ import annotations

import fcntl
import os
import re
import socket
import struct
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from .mounts import HOST_NAME
from .syscalls import checked, libc

_MOUNT, _UTS, _IPC, _USER, _PID, _NETWORK = (1 << bit for bit in (17, 26, 27, 28, 29, 30))
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1
_DONE = b"+"


class Unavailable(Exception):
    """This host does not allow namespaces. The calling process is unchanged."""


def enter(furnish: Callable[[], None], *, with_all_users: bool) -> int | None:
    """Start a copy of this process in new namespaces. Both return, as after a fork.

    The copy runs `furnish`, and gets its own process id on the host. The caller stays outside and
    gets None. The caller must be a subreaper, so that it becomes the copy's parent.
    """
    # Before Linux 5.14, RLIMIT_NPROC counted a user's processes across all namespaces.
    if [int(part) for part in re.findall(r"\d+", os.uname().release)[:2]] < [5, 14]:
        raise Unavailable("Linux is older than 5.14")
    outside, inside = socket.socketpair()
    # Only a process with one thread can unshare, and a fork has one.
    if (child := os.fork()) == 0:
        outside.close()
        with inside:
            return _go_in(inside, furnish)
    inside.close()
    with outside:
        try:
            _await(outside)
            _map_ids(child, with_all_users)
            outside.sendall(_DONE)
            _await(outside)
        except OSError as error:
            raise Unavailable(error.strerror or str(error)) from error
        finally:
            outside.close()
            os.waitpid(child, 0)
    return None


def _await(link: socket.socket) -> None:
    if (reply := link.recv(1000)) != _DONE:
        raise Unavailable(reply.decode() or "its process was killed")


def _go_in(link: socket.socket, furnish: Callable[[], None]) -> int:
    try:
        checked(libc.unshare(_USER | _MOUNT | _PID | _NETWORK | _IPC | _UTS))
        link.sendall(_DONE)
        _await(link)
        if os.fork():
            os._exit(0)
        pid = int(os.readlink("/proc/self"))
        _start_network()
        furnish()
        link.sendall(_DONE)
    except BaseException as error:
        _give_up(link, error)
    return pid


def _give_up(link: socket.socket, error: BaseException) -> NoReturn:
    try:
        link.sendall(str(error).encode(errors="replace"))
    finally:
        os._exit(1)


def _map_ids(pid: int, with_all_users: bool) -> None:
    """Map user and group ids to themselves. Only root may map ids other than its own."""
    if not with_all_users:
        Path(f"/proc/{pid}/setgroups").write_text("deny")
    for kind, own in (("uid_map", os.geteuid()), ("gid_map", os.getegid())):
        known = [line.split() for line in Path("/proc/self", kind).read_text().splitlines()]
        ranges = (
            [(first, size) for first, _, size in known] if with_all_users else [(str(own), "1")]
        )
        Path(f"/proc/{pid}/{kind}").write_text("".join(f"{n} {n} {size}\n" for n, size in ranges))


def _start_network() -> None:
    """A loopback interface that leads nowhere else."""
    socket.sethostname(HOST_NAME)
    with socket.socket(type=socket.SOCK_DGRAM) as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    # A closed connection would otherwise keep its port from the next student's notebook.
    Path("/proc/sys/net/ipv4/tcp_max_tw_buckets").write_text("0")
