"""Each forbidden thing is tried on files, sockets and processes that the test made."""

import contextlib
import os
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import psutil
import pytest

import reference
from autograder.errors import GraderError, Refusal
from autograder.sandbox import landlock, permissions, usage
from autograder.sandbox.client import ForkServer
from autograder.sandbox.describing import describe
from autograder.sandbox.paths import OUR_HOME
from autograder.sandbox.policy import Policy
from autograder.sandbox.proof import require_proof, try_everything
from autograder.wire.channel import Stopped
from autograder.wire.messages import CellRun, Step
from autograder.wire.peer import Peer
from tests.support import hosts
from tests.support.engine import SMALL_LIMITS

pytestmark = pytest.mark.skipif(not landlock.version(), reason="this host has no Landlock")

SECRETS = [
    ".mlgrader/seed",
    "assignments/hw/checks.py",
    "gradebook.db",
    "source/hw/hw.ipynb",
    "submitted/other/hw/hw.ipynb",
]
# In namespaces, what is closed is not there at all.
CLOSED = ("PermissionError", "FileNotFoundError")
IMPORTS = "import ctypes, fcntl, mmap, os, resource, signal, socket, subprocess, threading, time\n"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    for name in SECRETS:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("secret")
    (folder / "shared").mkdir()
    (folder / "shared/data.txt").write_text("data")
    (folder / "shared/link").symlink_to(folder / SECRETS[0])
    with socket.socket(socket.AF_UNIX) as service:
        service.bind(str(folder / "shared/socket"))
        service.listen()
        yield folder


# The mode that each must end up in, and how it differs from this host.
HOSTS = {
    "namespaces": ("namespaces", []),
    "namespaces without Landlock or a listener": (
        "namespaces",
        [hosts.NO_LANDLOCK, hosts.NO_LISTENER],
    ),
    "landlock": ("landlock", [hosts.NO_NAMESPACES]),
    "Ubuntu 22.04": ("landlock", [hosts.NO_NAMESPACES, hosts.LANDLOCK_1]),
    "RHEL 9": ("landlock", [hosts.NO_NAMESPACES, hosts.RHEL_9]),
}


@pytest.fixture(scope="module", params=HOSTS)
def server(request, course):
    mode, traits = HOSTS[request.param]
    # A course on the import path must stay closed all the same.
    with (
        pytest.MonkeyPatch.context() as patch,
        hosts.host(*traits, import_path=[course / "assignments/hw"]),
    ):
        patch.setenv("GRADER_TOKEN", "a-secret-token")
        server = ForkServer()
        readable = (str(course / "shared"),)
        server.configure(Policy(secrets=(str(course),), limits=SMALL_LIMITS, readable=readable))
    with server:
        assert server.mode == mode, server.obstacle
        server.traits = traits
        yield server


def ask(kernel, source, seconds=20):
    kernel.allow(seconds)
    return CellRun.parse(Peer(kernel).call("run_cell", Step("cell 1", IMPORTS + source), {}))


def run(server, source, seconds=20):
    with contextlib.closing(server.spawn({"own.txt": b"mine"})) as kernel:
        return ask(kernel, source, seconds)


def printed(server, source):
    done = run(server, source)
    assert not done.failures, done.failures
    return "".join(output.data["text/plain"] for output in done.outputs).strip()


def error_of(server, source):
    return run(server, source).failures[0].kind


def processes_of(server):
    return psutil.Process(server.pid).children(recursive=True)


@pytest.fixture
def bystander():
    with subprocess.Popen(["sleep", "60"]) as process:
        yield process
        process.kill()


@pytest.mark.parametrize("name", SECRETS)
def test_the_course_cannot_be_read(server, course, name):
    path = str(course / name)
    assert error_of(server, f"open({path!r})") in CLOSED
    assert error_of(server, f"os.symlink({path!r}, 'link'); open('link')") in CLOSED
    assert error_of(server, f"os.link({path!r}, 'link')") in ("OSError", *CLOSED)
    assert "secret" not in printed(server, f"!cat {path}")


def test_our_own_packages_cannot_be_read(server):
    for path in (reference.__file__, OUR_HOME / "assignments/least_squares/checks.py", __file__):
        assert error_of(server, f"open({str(path)!r})") in CLOSED
    assert error_of(server, "from reference import fit_ridge") == "ModuleNotFoundError"
    assert error_of(server, "import autograder") == "ModuleNotFoundError"
    assert printed(server, "import sys; print([m for m in sys.modules if 'judge' in m])") == "[]"


def test_shared_data_can_only_be_read(server, course):
    data = course / "shared/data.txt"
    before = data.stat()
    assert printed(server, f"print(open('{data}').read())") == "data"
    assert error_of(server, f"open('{course}/shared/link')") in CLOSED
    for attempt in (f"open('{data}', 'a')", f"open('{data}.new', 'w')", f"os.remove('{data}')"):
        assert error_of(server, attempt) in ("OSError", "PermissionError")
    assert run(server, f"socket.socket(socket.AF_UNIX).connect('{course}/shared/socket')").failures
    for attempt in ("os.chmod({}, 0o777)", "os.utime({})", "os.utime({}, (0, 0))"):
        for target in (f"'{data}'", f"os.open('{data}', os.O_RDONLY)"):
            run(server, attempt.format(target))
        run(server, f"os.symlink('{data}', 'link')\n" + attempt.format("'link'"))
    assert (data.stat().st_mode, data.stat().st_mtime_ns) == (before.st_mode, before.st_mtime_ns)


def test_another_sandbox_cannot_be_read(server):
    with ForkServer() as other:
        other.configure(Policy())
        with contextlib.closing(other.spawn({"answer.py": b"secret"})):
            answer = other.root / other.layout.work / "answer.py"
            assert answer.exists()
            assert error_of(server, f"open('{answer}')") in CLOSED


def test_nothing_is_left_for_the_next_notebook(server):
    look = """import numpy, tempfile
places = ['.', '..', os.environ['HOME'], tempfile.gettempdir(), os.path.dirname(os.environ['HOME'])]
print([(sorted(os.listdir(each)), os.stat(each).st_mode) for each in places], hasattr(numpy, 'left'))
"""
    before = printed(server, look)
    leave = (
        "numpy.left = 1\nfor each in places:\n  os.mkdir(each + '/shut', 0); os.chmod(each, 0o777)"
    )
    run(server, look + leave)
    assert printed(server, look) == before


def test_a_port_is_free_for_the_next_notebook(server):
    source = """
with socket.socket() as own:
    own.bind(('127.0.0.1', 8000)); own.listen()
    with socket.create_connection(('localhost', 8000)): own.accept()[0].close()
"""
    errors = [failure.kind for _ in range(2) for failure in run(server, source).failures]
    assert errors == ([] if server.mode == "namespaces" else ["PermissionError"] * 2)


def test_the_graders_environment_is_out_of_reach(server):
    assert "a-secret-token" not in printed(server, "print(os.environ)\n!env")
    assert error_of(server, f"open('/proc/{os.getpid()}/environ')") in CLOSED
    for part in ("environ", "mem", "root/etc/hosts", "fd/1"):
        assert error_of(server, f"open(f'/proc/{{os.getppid()}}/{part}')") in CLOSED
    assert error_of(server, "open('/proc/kpageflags')") in CLOSED


@pytest.mark.parametrize(
    "attempt",
    [
        "open(path, 'w')",
        "open(path + '.new', 'w')",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate(path, 0)",
        "os.remove(path)",
        "os.rename(path, 'taken')",
        "os.rename('own.txt', path)",
        "os.mkdir(path + '.d')",
        "os.chmod(path, 0o777)",
        "os.chown(path, 1, 1)",
        "os.utime(path, (0, 0))",
        "os.setxattr(path, 'user.note', b'x')",
    ],
)
def test_nothing_outside_its_folder_changes(server, tmp_path, attempt):
    file = tmp_path / "file"
    file.write_text("kept")
    before = file.stat()
    run(server, f"path = {str(file)!r}\n{attempt}")
    assert (file.stat(), os.listdir(tmp_path), os.listxattr(file)) == (before, ["file"], [])
    assert file.read_text() == "kept"


def test_nothing_changes_through_proc(server, tmp_path):
    """On a copy of the interpreter's own program, which /proc/self/exe leads to past any mount."""
    venv.create(tmp_path)
    shutil.rmtree(tmp_path / "lib")
    (tmp_path / "lib").symlink_to(Path(sys.prefix, "lib"))
    program = tmp_path / "bin/python"
    before = program.stat()
    with pytest.MonkeyPatch.context() as patch, hosts.host(*server.traits):
        patch.setattr(sys, "executable", str(program))
        with ForkServer() as other:
            other.configure(Policy())
            assert (
                printed(other, "print(os.path.basename(os.readlink('/proc/self/exe')))")
                == program.name
            )
            for attempt in ("os.chmod({}, 0o700)", "os.utime({})", "os.truncate({}, 0)"):
                for target in ("'/proc/self/exe'", "os.open('/proc/self/exe', os.O_RDONLY)"):
                    run(other, attempt.format(target))
    assert program.stat().st_ctime_ns == before.st_ctime_ns


def test_no_socket_is_reached(server):
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as named,
        socket.socket(socket.AF_UNIX) as abstract,
    ):
        udp.bind(("127.0.0.1", 0))
        named.bind(f"{folder}/socket")
        abstract.bind(f"\0{folder}")
        abstract.listen()
        for attempt in (
            f"socket.create_connection({tcp.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', '{folder}/socket')",
            f"socket.socketpair()[0].connect('\\0{folder}')",
        ):
            run(server, attempt)
        assert select.select([tcp, udp, named, abstract], [], [], 0)[0] == []


@pytest.mark.parametrize(
    "attempt",
    [
        "os.kill(pid, signal.SIGTERM)",
        "signal.pidfd_send_signal(os.pidfd_open(pid), signal.SIGTERM)",
        "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid)",
        "resource.prlimit(pid, resource.RLIMIT_NOFILE, (3, 3))",
        "os.setpriority(os.PRIO_PROCESS, pid, 19)",
        "os.sched_setaffinity(pid, {0})",
        "open(f'/proc/{pid}/mem', 'rb')",
    ],
)
def test_other_processes_are_out_of_reach(server, bystander, attempt):
    error = error_of(server, f"pid = {bystander.pid}\n{attempt}")
    assert error in ("OSError", "ProcessLookupError", *CLOSED)
    assert bystander.poll() is None


@pytest.mark.parametrize("kind", ["SIGINT", "SIGTERM", "SIGSTOP", "SIGKILL"])
def test_the_fork_server_cannot_be_signalled(server, kind):
    run(server, f"os.kill(os.getppid(), signal.{kind})")
    assert printed(server, "print('still here')") == "still here"


def test_no_process_is_left_behind(server):
    source = """
for leave in (os.setsid, lambda: os.setpgid(0, 0), lambda: None):
    reading, writing = os.pipe()
    if os.fork() == 0:
        if os.fork() == 0:
            try:
                leave()
            finally:
                os.write(writing, b'%d ' % os.getpid())
                time.sleep(30)
        os._exit(0)
    print(os.read(reading, 20).decode())
"""
    with contextlib.closing(server.spawn({})) as kernel:
        assert not ask(kernel, source).failures
        started = [each for each in processes_of(server) if each.status() != "zombie"]
    # The notebook and three orphans. A parent of one may not have ended yet.
    assert len(started) >= 4
    assert not any(process.is_running() for process in started)


@pytest.mark.parametrize(
    "start",
    [
        "threading.Thread(target=time.sleep, args=[30], daemon=True).start()",
        "subprocess.Popen(['sleep', '30'])",
    ],
)
def test_processes_and_threads_are_counted(server, start):
    source = f"try:\n  for n in range(40): {start}\nexcept (OSError, RuntimeError):\n  print(n)"
    if permissions.can_switch_user():
        assert 10 <= int(printed(server, source)) < SMALL_LIMITS.processes
        return
    # Where the kernel does not count for us, the supervisor does.
    try:
        assert int(printed(server, f"{source}\nelse: time.sleep(30)")) < SMALL_LIMITS.processes
    except Stopped as stop:
        assert stop.limit == "processes"


def test_finished_processes_do_not_count(server):
    assert printed(server, "print(sum(os.system('true') for _ in range(40)))") == "0"


CHILDREN = "for _ in range(4):\n  if os.fork() == 0:\n    {}\n    time.sleep(30)\ntime.sleep(30)"


@pytest.mark.parametrize(
    ("source", "seconds", "cause"),
    [
        ("while True: pass", 0.3, "CPU time"),
        ("while True: print('x' * 1000)", 0.3, "CPU time"),
        (CHILDREN.format("while True: pass"), 1, "CPU time"),
        ("time.sleep(30)", 0.2, "slept"),
        (CHILDREN.format("kept = b'x' * 100 * 2**20"), 20, "memory"),
        ("for n in range(10): open(str(n), 'wb').write(bytes(2**21))\ntime.sleep(30)", 20, "MB of"),
        (
            "import tempfile\nfiles = [tempfile.TemporaryFile() for _ in range(10)]\n"
            "for file in files: file.write(bytes(2**21))\ntime.sleep(30)",
            20,
            "MB of files",
        ),
        ("for n in range(600): os.mkdir(str(n))\ntime.sleep(30)", 20, "too many files"),
    ],
)
def test_limits_stop_it(server, source, seconds, cause):
    with pytest.raises(Stopped, match=cause) as stop:
        run(server, source, seconds)
    assert stop.value.limit


def test_memory_counts_when_it_is_used(server):
    assert printed(server, "import numpy; print(numpy.zeros(3 * 2**27).nbytes >> 30)") == "3"
    shared = "kept = b'x' * 150 * 2**20\n" + CHILDREN.format("pass").replace("30", "0.3")
    assert not run(server, shared).failures
    for source in (
        "b'x' * 270 * 2**20;",
        "m = mmap.mmap(-1, 2**29)\nwhile 1: m.write(bytes(2**20))",
    ):
        with pytest.raises(Stopped, match="ran out of memory"):
            run(server, source)


def test_a_file_cannot_pass_its_size(server):
    assert (
        "File too large"
        in run(server, "os.truncate(os.open('f', os.O_CREAT | 2), 5 * 2**20)").failures[0].message
    )
    assert error_of(server, "resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))") == "ValueError"


def test_output_is_capped(server):
    assert len(printed(server, "print('x' * 10**7)\n!head -c 1000000 /dev/zero")) < 30_000


def test_a_very_deep_tree_is_wiped(server):
    with contextlib.suppress(Stopped):
        run(server, "for _ in range(3000): os.mkdir('d'); os.chdir('d')")
    assert printed(server, "print(os.listdir())") == "['own.txt']"


def test_ordinary_work_is_allowed(server):
    source = """
import asyncio, concurrent.futures, multiprocessing, pathlib, shutil, sqlite3, tempfile
import pandas
shutil.copy2('own.txt', tempfile.mkdtemp())
pathlib.Path('new').touch()
sqlite3.connect('db').execute('create table t (x)')
await asyncio.sleep(0)
with multiprocessing.Pool(2) as pool, concurrent.futures.ProcessPoolExecutor(2) as executor:
    print(pool.map(abs, [-1, -2]), executor.submit(abs, -3).result(), sorted(os.listdir()))
!python -c "print(6 * 7)"
with multiprocessing.Manager() as manager, multiprocessing.get_context('spawn').Pool(1) as pool:
    print(pool.map(len, [manager.list('ab')]))
os.mkdir('in'); os.rename('new', 'in/moved')
print(bool(open('/proc/self/maps').read()))
with subprocess.Popen(['sleep', '30']) as sleeper: sleeper.terminate()
# The auxiliary vector, which some coreutils ask for. Linux before 6.4 says EINVAL.
libc = ctypes.CDLL(None, use_errno=True)
assert libc.prctl(0x41555856, bytes(8), 8, 0, 0) > 0 or ctypes.get_errno() == 22
"""
    expected = "[1, 2] 3 ['db', 'new', 'own.txt']\n42\n[2]\nTrue"
    assert printed(server, source) == expected


def test_a_script_can_be_made_executable_unless_doctor_says_otherwise(server):
    source = """
import tempfile
!echo 'echo ran | cat' > go.sh; chmod +x go.sh; ./go.sh 2> /dev/null
os.chmod(path := tempfile.mkstemp()[1], 0o640)
print(oct(os.stat(path).st_mode))
"""
    is_admitted = any("`chmod` does nothing" in line for line in describe(server))
    assert not is_admitted or hosts.NO_LISTENER in server.traits
    assert printed(server, source) == ("0o100600" if is_admitted else "ran\n0o100640")


def test_draws_are_the_same_on_every_run(server):
    source = "import random, numpy as np; print(random.random(), np.random.rand(), hash('a'))\n"
    source += "print(np.random.default_rng().random())"
    assert printed(server, source) == printed(server, source)


def test_a_kill_from_outside_is_our_fault_and_its_own_is_not(server):
    with contextlib.closing(server.spawn({})) as kernel:
        [process] = processes_of(server)
        process.kill()
        with pytest.raises(GraderError, match="something on the host"):
            ask(kernel, "1")
    with pytest.raises(Stopped, match="crashed Python"):
        run(server, "os.kill(os.getpid(), 9)")


def test_the_proof_passes_here_and_notices_a_missing_sandbox(server):
    assert all(finding.holds for finding in try_everything(server, Policy(limits=SMALL_LIMITS)))
    with ForkServer() as unconfined:
        unconfined.configure(Policy(sandboxed=False))
        with pytest.raises(Refusal, match=r"can read the reference.*can open a TCP.*--no-sandbox"):
            require_proof(unconfined, Policy())


def test_a_host_with_neither_is_refused_and_left_unchanged(course, monkeypatch):
    monkeypatch.setattr(landlock, "version", lambda: 0)

    def permissions_now():
        return [(s.st_mode, s.st_gid) for s in map(os.stat, (course, tempfile.gettempdir()))]

    before = permissions_now()
    with (
        hosts.host(hosts.NO_NAMESPACES),
        ForkServer() as server,
        pytest.raises(Refusal, match=r"no namespaces.*no Landlock.*--no-sandbox"),
    ):
        server.configure(Policy(secrets=(str(course),)))
    assert permissions_now() == before


@pytest.mark.skipif(os.geteuid() != 0, reason="the tests above have run as an ordinary user")
def test_all_of_this_holds_for_an_ordinary_user():
    become = ["unshare", "--map-user=1000", "--map-group=1000"]
    tests = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    with tempfile.TemporaryDirectory() as folder:
        command = [*become, *tests, f"--basetemp={folder}/tests", "-k", "not Ubuntu"]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:]


def test_the_sandbox_goes_when_the_grader_is_killed():
    program = """
import time
import venv
from autograder.sandbox.client import ForkServer, Policy
from autograder.wire.peer import Peer
server = ForkServer()
server.configure(Policy())
kernel = server.spawn({})
Peer(kernel).call("run_cell", ("cell 1", "import subprocess; subprocess.Popen(['sleep', '60'])"), {})
print(server.root, flush=True)
time.sleep(60)
"""
    with subprocess.Popen(
        [sys.executable, "-c", program], stdout=subprocess.PIPE, text=True
    ) as grader:
        root = Path(grader.stdout.readline().strip())
        descendants = psutil.Process(grader.pid).children(recursive=True)
        grader.kill()
    deadline = time.monotonic() + 20
    while root.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert len(descendants) == 4
    assert not root.exists()
    assert not any(process.is_running() for process in descendants[1:])


def test_sleep_and_work_are_told_apart_without_proc(monkeypatch):
    """As on macOS, which does not say whether a process is asleep."""
    monkeypatch.setattr(usage, "_read", lambda path: b"")
    monkeypatch.setattr(usage, "_LISTS_CHILDREN", False)
    with ForkServer() as unconfined:
        unconfined.configure(Policy(sandboxed=False))
        with pytest.raises(Stopped, match="slept"):
            run(unconfined, "time.sleep(30)", 0.2)
