"""The grader itself dies, runs out of disk, or is run twice."""

import errno
import shutil
import signal
import subprocess
import time
from functools import partial

import psutil
import pytest

from autograder.course.gradebook import records
from autograder.course.grading.publishing import Publisher
from tests.support import notebooks as nb
from tests.support.courses import PROGRAMS, RIGHT, grades, mlgrader, page, submit, totals


@pytest.fixture
def crowd(plain, blank):
    for number in range(12):
        bodies = {**RIGHT, "squares": f"return x ** {1 + number % 2}"}
        submit(plain, f"s{number:02}", nb.answered(blank, **bodies))
    return plain


EXPECTED = {f"s{number:02}": 2 + 3 * (number % 2) for number in range(12)}


def start(course):
    command = [PROGRAMS / "mlgrader", "grade", "hw"]
    # A shell's background job ignores Ctrl-C, and would pass that on.
    as_in_a_terminal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(command, cwd=course, preexec_fn=as_in_a_terminal, **pipes)


def no_room(*arguments):
    raise OSError(errno.ENOSPC, "No space left on device", "somewhere")


@pytest.mark.parametrize(
    ("owner", "step", "is_recorded"),
    [
        (records, "write_transcripts", False),
        (Publisher, "_stage_notebooks", True),
        (Publisher, "publish", True),
    ],
)
def test_a_failure_at_each_step_is_made_good_by_the_next_run(
    crowd, monkeypatch, owner, step, is_recorded
):
    with monkeypatch.context() as patch:
        patch.setattr(owner, step, no_room)
        assert "No space left" in mlgrader(crowd, "grade", "hw", status=1).err
    assert bool(totals(crowd)) == is_recorded
    assert totals(crowd).items() <= EXPECTED.items()
    assert not (crowd / "feedback").exists()
    mlgrader(crowd, "grade", "hw")
    assert totals(crowd) == EXPECTED
    assert all("out of 6" in page(crowd, student) for student in EXPECTED)


def test_two_runs_at_once_record_each_submission_once(crowd, tmp_path):
    alone = shutil.copytree(crowd, tmp_path / "alone")
    mlgrader(alone, "grade", "hw")
    runs = [start(crowd), start(crowd)]
    said = b"".join(run.communicate()[0] for run in runs)
    assert [run.returncode for run in runs] == [0, 0]
    assert b"graded 12 submissions" in said
    assert b"graded 0 submissions" in said
    assert grades(crowd) == grades(alone)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_grader(crowd, blank, ending):
    sleeper = "import subprocess\nsubprocess.run(['sleep', '50'])"
    submit(crowd, "s99", nb.answered(blank, mean=sleeper))
    before = {path: path.read_bytes() for path in crowd.glob("submitted/*/hw/*")}
    with start(crowd) as run:
        family = []
        while run.poll() is None and "sleep" not in [process.info["name"] for process in family]:
            time.sleep(0.2)
            ours = psutil.Process(run.pid).children(True)
            # This skips a process that ends meanwhile.
            family = [process for process in psutil.process_iter(["name"]) if process in ours]
        run.send_signal(ending)
        said, _ = run.communicate(timeout=20)
    _, alive = psutil.wait_procs(family, timeout=10 if ending == signal.SIGKILL else 0)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []
    assert run.returncode != 0
    assert b"Traceback" not in said
    assert {path: path.read_bytes() for path in before} == before
    shutil.rmtree(crowd / "submitted/s99")
    mlgrader(crowd, "grade", "hw")
    assert totals(crowd) == EXPECTED
