"""Commands in a Python that lacks what Windows lacks, and whose output is not UTF-8."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from autograder.course.layout import Course
from autograder.course.packaging import as_zip
from tests.support.courses import (
    PROGRAMS,
    configure,
    environment,
    mark_by_hand,
    mlgrader,
    page,
    shell,
    submit,
    write,
)

NAME = "least_squares"
LIKE_WINDOWS = """
import os, pkgutil, signal, sys
# These choose their Unix side by sys.platform, and have another for Windows.
import filelock, nbgrader.apps, psutil, send2trash
for name in ("fcntl", "grp", "pwd", "pyseccomp", "resource", "termios"):
    sys.modules[name] = None
for name in ("chown", "fchmod", "fork", "geteuid", "getuid", "killpg", "sched_getaffinity"):
    delattr(os, name)
del signal.SIGKILL, signal.SIGALRM
pkgutil.resolve_name(sys.argv.pop(1))()
"""


def on_windows(folder, *arguments, status=0, program="autograder.cli:main"):
    env = environment(PYTHONIOENCODING="cp1252", PYTHONTZPATH="")
    command = [sys.executable, "-P", "-c", LIKE_WINDOWS, program, *arguments]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="cp1252")
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_a_course_is_made_and_built(tmp_path):
    course = tmp_path / "course"
    assert "collect" in on_windows(tmp_path, "--help")
    on_windows(tmp_path, "init", "course")
    on_windows(course, "new", "week")
    assert "up to 2 points" in on_windows(course, "build", "week", "--gradescope")
    with zipfile.ZipFile(course / "uploads/week-gradescope.zip") as archive:
        assert b"\r" not in archive.read("setup.sh") + archive.read("run_autograder")


def test_a_term_goes_on_around_grading_on_linux(plain, plain_template):
    configure(plain, "c.MLGrader.timezone = 'Europe/Paris'")
    with zipfile.ZipFile(plain / "download.zip", "w") as download:
        name = "HW_李雷_attempt_2027-02-01-10-00-00_hw.ipynb"
        download.write(plain_template / "source/hw/hw.ipynb", name)
    assert "1 new" in on_windows(plain, "collect", "hw", "download.zip")
    assert (plain / "submitted/李雷/hw/timestamp.txt").read_text() == "2027-02-01 09:00:00 UTC"
    mlgrader(plain, "grade", "hw")
    mark_by_hand(plain, "李雷", "why", 1, "Well put.")
    assert "1 unchanged" in on_windows(plain, "grade", "hw")
    assert "Well put." in page(plain, "李雷")
    assert r"\u674e\u96f7: why" in on_windows(plain, "history", "hw")
    assert "Wrote" in on_windows(plain, "report", "hw")
    assert "1 final grade" in on_windows(plain, "export")


@pytest.mark.parametrize(
    "command", [f"grade {NAME}", f"score {NAME} submitted/ann", "verify", "doctor", "demo"]
)
def test_what_runs_notebooks_says_where_to_go(built, solved, command):
    submit(built, "ann", solved, NAME)
    text = on_windows(built, *command.split(), status=1)
    assert text.count("\n") == 1 and "WSL" in text and "--scheduler" in text, text
    assert not (built / "feedback").exists() and not (built / "demo").exists()


def test_stock_autograde_says_so_too_and_deletes_nothing(built, solved):
    submit(built, "ann", solved, NAME)
    write(built, {f"autograded/ann/{NAME}/{NAME}.ipynb": "graded on Linux"})
    program = "nbgrader.apps.nbgraderapp:main"
    text = on_windows(built, "autograde", NAME, "--force", status=1, program=program)
    assert text.count("\n") == 1 and "WSL" in text, text
    assert (built / f"autograded/ann/{NAME}/{NAME}.ipynb").read_text() == "graded on Linux"


def test_a_zip_keeps_its_unix_modes(monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        (tmp_path / "a.zip").write_bytes(as_zip({"run": b""}, executable=("run",)))
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        [member] = archive.infolist()
    assert (member.create_system, member.external_attr >> 16) == (3, 0o100755)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_for_windows_does_not_change_a_submission(built):
    file = built / "submitted/ann/hw/helper.py"
    write(built, {file: "a\nb\n"})
    git = ("git", "-c", "core.autocrlf=true")
    shell(built, *git, "init")
    shell(built, *git, "add", "submitted")
    file.unlink()
    shell(built, *git, "checkout", "--", "submitted")
    assert file.read_bytes() == b"a\nb\n"


def test_a_second_command_waits_for_the_lock(plain, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    command = [PROGRAMS / "mlgrader", "accept", "hw", "network"]
    with Course.open(plain).locked():
        waiter = subprocess.Popen(command, cwd=plain, stderr=subprocess.PIPE, text=True)
        assert "Waiting" in waiter.stderr.readline()
        assert waiter.poll() is None
    assert "The causes are: none" in waiter.communicate(timeout=60)[1]
