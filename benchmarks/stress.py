"""Checks of the grader under abuse that take too long for the test suite."""

import os
import random
import signal
import subprocess
import sys
import time

from tests.support import notebooks as nb
from tests.support.courses import PROGRAMS, configure, grades, totals, write

from .classes import plain_class
from .timing import fresh_copy, timed


def _pages(course):
    return {
        str(path.relative_to(course)): path.read_bytes()
        for path in course.glob("feedback/*/hw/*.html")
    }


def kills(scratch, rounds=50):
    """SIGKILL at a random moment, then grade again."""
    course = scratch / "course"
    expected = plain_class(course, 300)
    copy = fresh_copy(course)
    seconds = timed(copy, "mlgrader", "grade", "hw")
    unbroken = grades(copy), _pages(copy)
    moments, midway = random.Random(0), 0
    for _ in range(rounds):
        copy = fresh_copy(course)
        command = [PROGRAMS / "mlgrader", "grade", "hw"]
        with subprocess.Popen(command, cwd=copy, stdout=subprocess.DEVNULL, process_group=0) as run:
            time.sleep(moments.uniform(0, seconds))
            os.killpg(run.pid, signal.SIGKILL)
        recorded = totals(copy)
        assert recorded.items() <= expected.items()
        midway += 0 < len(recorded) < len(expected)
        timed(copy, "mlgrader", "grade", "hw")
        assert (grades(copy), _pages(copy)) == unbroken
        assert len(list(copy.glob("autograded/*/hw/hw.ipynb"))) == len(expected)
    print(
        f"{rounds} kills, {midway} with part of the class recorded: all ended as an unbroken run."
    )


def busy(scratch):
    """Four spinning processes a core, and answers that need most of their time limit."""
    course = scratch / "course"
    expected = plain_class(course, 100)
    configure(course, "c.Execute.timeout = 2")
    burn = (
        "import time\nbegan = time.process_time()\nwhile time.process_time() < began + 1.5: pass\n"
    )
    for student in list(expected)[:4]:
        path = course / "submitted" / student / "hw/hw.ipynb"
        document = nb.load(path)
        cell = nb.find(document, "centre")
        cell["source"] = burn + cell["source"]
        write(path.parent, {path.name: document})
    spinners = [
        subprocess.Popen([sys.executable, "-c", "while True: pass"])
        for _ in range(4 * os.cpu_count())
    ]
    try:
        seconds = timed(course, "mlgrader", "grade", "hw")
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
    assert totals(course) == expected
    assert not any(b"Over the limit" in page for page in _pages(course).values())
    print(
        f"With {len(spinners)} busy processes, 100 notebooks got their scores in {seconds:.0f} s."
    )
