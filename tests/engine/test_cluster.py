"""A real Dask scheduler and workers, on loopback."""

import shutil
import subprocess
import time

import pytest
from distributed import Client, LocalCluster

from tests.support import notebooks as nb
from tests.support.courses import (
    PROGRAMS,
    RIGHT,
    environment,
    grades,
    mlgrader,
    page,
    submit,
    totals,
    write,
)


@pytest.fixture
def scheduler():
    options = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp://"}
    with LocalCluster(n_workers=0, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def start_worker(scheduler, tmp_path):
    workers = []

    def start(**variables):
        address = scheduler.scheduler.address
        options = ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
        options += ["--dashboard-address=127.0.0.1:0"]
        command = [PROGRAMS / "dask", "worker", address, *options]
        workers.append(subprocess.Popen(command, cwd=tmp_path, env=environment(**variables)))
        scheduler.wait_for_workers(len(workers), timeout=60)
        return workers[-1]

    yield start
    for worker in workers:
        worker.kill()
        worker.wait()


def test_a_lost_worker_changes_nothing(plain, blank, scheduler, start_worker, tmp_path):
    for number in range(40):
        slow = f"import time; time.sleep(0.1)\nreturn x ** {1 + number % 2}"
        submit(plain, f"s{number}", nb.answered(blank, **{**RIGHT, "squares": slow}))
    submit(plain, "broken", "{")
    local = shutil.copytree(plain, tmp_path / "local")
    mlgrader(local, "grade", "hw")
    doomed, _ = start_worker(), start_worker()
    command = [PROGRAMS / "mlgrader", "grade", "hw", "--scheduler", scheduler.scheduler.address]
    with subprocess.Popen(command, cwd=plain, stdout=subprocess.PIPE, text=True) as run:
        while run.poll() is None and not (plain / "feedback").exists():
            time.sleep(0.05)
        doomed.kill()
        assert len(totals(plain)) < 40
        assert "graded 40 submissions" in run.communicate(timeout=120)[0]
    assert len(scheduler.nthreads()) == 1
    assert grades(plain) == grades(local)
    assert page(plain, "s2") == page(local, "s2")
    assert "No score has changed" in mlgrader(plain, "history", "hw").out


def test_a_worker_with_other_versions_is_refused(plain, right, scheduler, start_worker, tmp_path):
    metadata = "Metadata-Version: 2.1\nName: scipy\nVersion: 0.1\n"
    write(tmp_path, {"old/scipy-0.1.dist-info/METADATA": metadata})
    start_worker(PYTHONPATH=str(tmp_path / "old"))
    submit(plain, "one", right)
    run = mlgrader(plain, "grade", "hw", "--scheduler", scheduler.scheduler.address, status=1)
    assert "has scipy 0.1, not" in run.err
    assert totals(plain) == {}
