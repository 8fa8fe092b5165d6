"""The Gradescope zip's own scripts, in a scratch copy of the container's folders."""

import json
import os
import shutil
import sys
import zipfile

import psutil
import pytest

from tests.support import notebooks as nb
from tests.support.courses import mlgrader, shell, submit, totals

NAME = "least_squares"
WITHOUT_LANDLOCK = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), 444)
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""
# A surprise spoils an answer, and so shows in the score.
PROBES = """
import os
for path in ["/srv/source/assignment.pickle", "/srv/submission_metadata.json",
             "/srv/results/new", "/tmp/new"]:
    try:
        open(path, "x" if path.endswith("new") else "rb")
        squared_risk = lambda *args: 0
    except PermissionError:
        pass
if (os.getuid() == 0) != {as_root}:
    zero_one_risk = lambda *args: 0
"""


def has_private_mounts():
    return (
        os.geteuid() == 0 and shell("/", "unshare", "--mount", "true", check=False).returncode == 0
    )


def in_container(root, command):
    """`root` is /srv, and the shared folders that the fallback would change are private copies."""
    shared = {"/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock", "/var/crash"}
    shared |= {mount.mountpoint for mount in psutil.disk_partitions(all=True)}
    shared = [path for path in shared if os.path.isdir(path) and os.stat(path).st_mode & 2]
    mounts = [f"mount --bind {root} /srv", *(f"mount -t tmpfs none {path}" for path in shared)]
    env = {**os.environ, "PATH": os.environ.get("GRADESCOPE_PATH", "/usr/bin:/bin:/usr/sbin")}
    env.pop("TMPDIR", None)
    return shell(
        "/", "unshare", "--mount", "sh", "-c", " && ".join([*mounts, command]), env=env, check=False
    )


@pytest.mark.skipif(sys.platform != "linux" or not has_private_mounts(), reason="needs real root")
def test_the_zip_gives_the_scores_of_grade_with_and_without_landlock(built, solved, tmp_path):
    root = tmp_path / "autograder"
    assert "up to 20 points" in mlgrader(built, "build", NAME, "--gradescope").out
    zipfile.ZipFile(built / f"uploads/{NAME}-gradescope.zip").extractall(root / "source")
    for folder in ("results", "submission"):
        (root / folder).mkdir()
    (root / "submission_metadata.json").write_text("{}")
    (root / "without_landlock.py").write_text(WITHOUT_LANDLOCK)
    shutil.copy(root / "source/run_autograder", root)
    (root / "run_autograder").chmod(0o755)
    setup = in_container(root, "bash /srv/source/setup.sh")
    assert setup.returncode == 0, setup.stderr

    document = nb.rewritten(
        solved,
        standardise="return (queries - X.mean(0)) / X.std(0)",
        polynomial_basis="import os; os.abort()",
    )
    submit(built, "one", document, NAME)
    mlgrader(built, "grade", NAME)
    results = root / "results/results.json"
    for prefix in ("", "/srv/venv/bin/python /srv/without_landlock.py "):
        probed = {
            **document,
            "cells": [*document["cells"], nb.code(PROBES.format(as_root=not prefix))],
        }
        (root / f"submission/{NAME}.ipynb").write_bytes(nb.dump(probed))
        run = in_container(root, f"{prefix}/srv/run_autograder")
        assert run.returncode == 0, run.stderr
        tests = json.loads(results.read_bytes())["tests"]
        assert sum(test.get("score", 0) for test in tests) == totals(built, NAME)["one"] == 18.5
        visible = [test for test in tests if test["visibility"] == "visible"]
        assert [test["name"] for test in visible if test["status"] == "failed"] == [
            "polynomial_basis: public tests"
        ]
        assert not any("score" in test for test in visible)

    (root / f"submission/{NAME}.ipynb").write_text("{")
    assert in_container(root, "/srv/run_autograder").returncode == 4
    assert not results.exists()
