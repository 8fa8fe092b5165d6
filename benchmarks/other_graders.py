"""The peers' times for a class, extrapolated from a sample of it."""

import json
import shutil

from tests.support import notebooks as nb
from tests.support.courses import PROGRAMS, totals, write

from .classes import EXERCISES
from .timing import fresh_copy, timed

_FEW, _MORE = 2, 40
_IN_KERNELS = """
import sys, time, nbformat
from nbclient import NotebookClient
began = time.perf_counter()
for path in sys.argv[1:]:
    NotebookClient(nbformat.read(path, 4), allow_errors=True, timeout=600).execute()
open("seconds", "w").write(str(time.perf_counter() - began))
"""


def nbgrader_time(course, expected):
    """Two sample sizes separate the start-up, which is paid once, from the cost of a notebook."""
    times = {}
    for size in (_FEW, _MORE):
        copy = fresh_copy(course, size)
        times[size] = sum(
            timed(copy, "nbgrader", s, "hw") for s in ("autograde", "generate_feedback")
        )
    assert totals(copy) == dict(list(expected.items())[:_MORE])
    each = (times[_MORE] - times[_FEW]) / (_MORE - _FEW)
    return times[_FEW] + each * (len(expected) - _FEW)


def otter_time(course, expected, sample=3):
    """`otter run` on the same notebooks, with the same assertions. None if it is not installed."""
    if not (PROGRAMS / "otter").exists():
        return None
    folder = course.with_name("otter")
    for signature, *_, public, hidden in EXERCISES:
        name = signature.partition("(")[0]
        cases = [{"code": f">>> {public}\n>>> {hidden}", "hidden": True}]
        test = {"name": name, "points": 1, "suites": [{"cases": cases, "type": "doctest"}]}
        write(folder, {f"tests/{name}.py": f"OK_FORMAT = True\ntest = {test!r}"})
    timed(folder, "otter", "generate")
    seconds = 0
    for student in list(expected)[:sample]:
        write(folder, {"hw.ipynb": nb.load(course / "submitted" / student / "hw/hw.ipynb")})
        seconds += timed(folder, "otter", "run", "--autograder", "autograder.zip", "hw.ipynb")
        tests = json.loads((folder / "results.json").read_text())["tests"]
        assert sum(test.get("score", 0) for test in tests) == expected[student]
    return seconds / sample * len(expected)


def kernel_time(course, name, size, sample=3):
    """Running the notebooks top to bottom in Jupyter kernels, one after the other."""
    desk = shutil.copytree(course / "release" / name, course.with_name(f"desk-{name}"))
    timed(desk, "python", "-c", _IN_KERNELS, *sorted(course.glob(f"submitted/*/{name}/*"))[:sample])
    return float((desk / "seconds").read_text()) / sample * size
