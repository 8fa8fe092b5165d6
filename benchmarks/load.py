"""On a busy host, identical right notebooks that start processes and threads all get full marks."""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support import notebooks as nb
from tests.support.courses import configure, grades, plain_course, submit

from .timing import timed

BUSY_PROCESSES = 8
SET_UP = "import concurrent.futures, multiprocessing, subprocess, threading"
TESTS = {
    "pipeline": """for _ in range(3):
    assert subprocess.check_output("echo a | cat | wc -l", shell=True).strip() == b"1"
""",
    "threads": """found = []
threads = [threading.Thread(target=lambda n=n: found.append(square(n))) for n in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
assert sorted(found) == [0, 1, 4, 9]
""",
    "pool": """with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(square, range(4)) == [0, 1, 4, 9]
""",
    "thread_executor": """with concurrent.futures.ThreadPoolExecutor(2) as executor:
    assert list(executor.map(square, range(4))) == [0, 1, 4, 9]
""",
    "process_executor": """fork = multiprocessing.get_context("fork")
with concurrent.futures.ProcessPoolExecutor(2, fork) as executor:
    assert list(executor.map(square, range(4))) == [0, 1, 4, 9]
""",
}


def _identical_class(course, size):
    cells = [nb.given("imports", SET_UP), nb.answer("square(n)", "return n**2")]
    cells += [nb.asserts(name, 1, source) for name, source in TESTS.items()]
    document = nb.answered(plain_course(course, cells), square="return n * n")
    students = [f"s{number:05}" for number in range(size)]
    for student in students:
        submit(course, student, document)
    return students


def _grade_beside_busy_processes(course):
    # Each stops by itself if this process is killed.
    spin = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(10**5))"
    spinners = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(BUSY_PROCESSES)]
    try:
        return timed(course, "mlgrader", "grade", "hw")
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def main(notebooks=1000):
    for sandbox in ("namespaces", "landlock"):
        _check(sandbox, notebooks)


def _check(sandbox, notebooks):
    with tempfile.TemporaryDirectory() as scratch:
        course = Path(scratch)
        configure(course, f"c.MLGrader.sandbox = {sandbox!r}")
        students = _identical_class(course, notebooks)
        seconds = _grade_beside_busy_processes(course)
        recorded = grades(course)
    lost = [
        (student, test)
        for student in students
        for test in TESTS
        # A point, with nothing left for a person to decide.
        if recorded.get(student, {}).get(("hw", test, "Grade")) != (1, False)
    ]
    full = notebooks - len({student for student, _ in lost})
    print(
        f"{sandbox}, beside {BUSY_PROCESSES} busy processes: "
        f"{full} of {notebooks} notebooks got full marks, in {seconds:.0f} s."
    )
    if lost:
        raise SystemExit(f"Points lost, by test: {dict(Counter(test for _, test in lost))}")
