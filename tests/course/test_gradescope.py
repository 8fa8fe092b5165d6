"""The Gradescope zip's own scripts, in a scratch copy of the container's folders."""

import json
import os
import shutil
import sys
import zipfile

import psutil
import pytest

from tests.support import notebooks as nb
from tests.support.courses import configure, mlgrader, shell, submit, totals, write

NAME = "least_squares"
# Runs a command with the named system calls refused.
WITHOUT = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
for call in sys.argv[1].split(","):
    rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), call)
rules.load()
os.execv(sys.argv[2], sys.argv[2:])
"""
HOSTS = {"namespaces": "acct", "landlock": "unshare", "user": "unshare,landlock_create_ruleset"}
# A surprise spoils an answer, and so shows in the score.
PROBES = """
import os
for path in ["/srv/source/assignment.pickle", "/srv/submission_metadata.json", "/srv/results/new"]:
    try:
        open(path, "x" if path.endswith("new") else "rb")
        def squared_risk(*args): return 0
    except OSError:
        pass
mode = "namespaces" if os.getppid() == 1 else "user" if os.stat("/tmp").st_gid else "landlock"
if mode != {mode!r} or not os.path.isfile("../../../shared/d.txt"):
    def zero_one_risk(*args): return 0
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
    # Compiling only what is imported is much quicker.
    env |= {"PIP_COMPILE": "0", "PYTHONDONTWRITEBYTECODE": ""}
    return shell(
        "/", "unshare", "--mount", "sh", "-c", " && ".join([*mounts, command]), env=env, check=False
    )


@pytest.mark.skipif(sys.platform != "linux" or not has_private_mounts(), reason="needs real root")
def test_the_zip_gives_the_scores_of_grade_in_each_mode(built, solved, tmp_path):
    root = tmp_path / "autograder"
    write(built, {"shared/d.txt": "data"})
    configure(built, "c.MLGrader.readable = ['shared']", "c.MLGrader.gradescope_minutes = 0.4")
    assert "up to 20 points" in mlgrader(built, "build", NAME, "--gradescope").out
    zipfile.ZipFile(built / f"uploads/{NAME}-gradescope.zip").extractall(root / "source")
    for folder in ("results", "submission"):
        (root / folder).mkdir()
    (root / "submission_metadata.json").write_text("{}")
    (root / "without.py").write_text(WITHOUT)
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
    for mode, refused in HOSTS.items():
        prefix = f"/srv/venv/bin/python /srv/without.py {refused} "
        probed = {
            **document,
            "cells": [*document["cells"], nb.code(PROBES.format(mode=mode))],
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

    endless = {**document, "cells": [*document["cells"], nb.code("import time; time.sleep(50)")]}
    for content, reason in ((b"{", "not valid JSON"), (nb.dump(endless), "limit of 0.4 minutes")):
        (root / f"submission/{NAME}.ipynb").write_bytes(content)
        assert in_container(root, "/srv/run_autograder").returncode == 4
        posted = json.loads(results.read_bytes())
        assert posted.keys().isdisjoint({"score", "tests"})
        assert reason in posted["output"]
