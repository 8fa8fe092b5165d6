"""Each benchmark takes a scratch folder, checks the scores that it got, and prints its rows."""

import contextlib
import os
import shutil
import subprocess
import time
import zipfile

import psutil
from distributed import LocalCluster

from autograder.course.build.scaffolding import SHIPPED
from autograder.course.layout import assignments_in
from tests.support.courses import PROGRAMS, totals

from .classes import plain_class, shipped_class
from .other_graders import kernel_time, nbgrader_time, otter_time
from .timing import first_grading, fresh_copy, median_time, row, timed

CLASS = 300
NBGRADER = "`nbgrader autograde` and `generate_feedback`"


def plain(scratch):
    course = scratch / "course"
    expected = plain_class(course, CLASS)
    ours = first_grading(course)
    assert totals(scratch / "copy") == expected
    unchanged = median_time(scratch / "copy", "mlgrader", "grade", "hw")
    row(f"{CLASS} plain notebooks", ours, NBGRADER, nbgrader_time(course, expected))
    row("the same", ours, "`otter run` on each", otter_time(course, expected))
    importing = median_time(scratch, "python", "-c", "import nbgrader")
    row("`grade` with nothing changed", unchanged, "`import nbgrader`", importing)
    one = fresh_copy(course, 1)
    ours = median_time(one, "mlgrader", "score", "hw", "submitted/s00000/hw", runs=5)
    theirs = median_time(one, "nbgrader", "autograde", "hw", "--force", runs=5)
    row("`score` on one notebook", ours, "`nbgrader autograde`", theirs)
    theirs = median_time(one, "nbgrader", "--help")
    row("`--help`", median_time(one, "mlgrader", "--help"), "`nbgrader --help`", theirs)


def plots(scratch):
    course = scratch / "course"
    expected = plain_class(course, CLASS, with_plots=True)
    ours = first_grading(course, runs=1)
    assert totals(scratch / "copy") == expected
    assert "image/png" in (scratch / "copy/feedback/s00000/hw/hw.html").read_text()
    row(
        f"{CLASS} notebooks with pandas and a plot", ours, NBGRADER, nbgrader_time(course, expected)
    )


def shipped(scratch):
    timed(scratch, "mlgrader", "init", "course")
    course = scratch / "course"
    for name in sorted(assignments_in(SHIPPED)):
        timed(course, "mlgrader", "build", name)
        shipped_class(course, name, CLASS)
        ours = timed(course, "mlgrader", "grade", name)
        scores = list(totals(course, name).values())
        assert scores.count(max(scores)) == 2 * CLASS // 3
        row(f"{CLASS} of `{name}`", ours, "Jupyter kernels", kernel_time(course, name, CLASS))


def kit(scratch):
    timed(scratch, "mlgrader", "init", "course")
    timed(scratch / "course", "mlgrader", "build")
    times = {}
    for release in sorted(scratch.glob("course/release/*")):
        shutil.copy(scratch / "course/source" / release.name / f"{release.name}.ipynb", release)
        times[release.name] = median_time(release, "pytest")
    for name in (min(times, key=times.get), max(times, key=times.get)):
        row(f"a student's `pytest` on the solved `{name}`", times[name])


def term(scratch, size=3000):
    course = scratch / "course"
    timed(scratch, "mlgrader", "init", "course")
    timed(course, "mlgrader", "build", "least_squares")
    shipped_class(course, "least_squares", size)
    with zipfile.ZipFile(course / "canvas.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number, path in enumerate(sorted(course.glob("submitted/*/*/*")), 1000):
            archive.write(path, f"student_{number}_{number}_{path.name}")
    shutil.rmtree(course / "submitted")
    collecting = timed(course, "mlgrader", "collect", "least_squares", "canvas.zip")
    grading = timed(course, "mlgrader", "grade", "least_squares")
    assert len(totals(course, "least_squares")) == size
    row(f"`collect`, {size:,} of `least_squares`", collecting, "our `grade`", grading)
    for command in ("report", "export"):
        row(
            f"`{command}`, the same",
            timed(course, "mlgrader", command, "least_squares"),
            "our `grade`",
            grading,
        )


def scale(scratch):
    for size in (1000, 10_000):
        course = scratch / str(size)
        expected = plain_class(course, size)
        began, peak = time.perf_counter(), 0
        with subprocess.Popen(
            [PROGRAMS / "mlgrader", "grade", "hw"], cwd=course, stdout=subprocess.DEVNULL
        ) as run:
            while run.poll() is None:
                peak = max(peak, _resident(run.pid))
                time.sleep(0.25)
        seconds = time.perf_counter() - began
        assert totals(course) == expected
        each = f"{1000 * seconds / size:.1f} ms each, {peak / 2**20:.0f} MB in all processes"
        row(f"{size:,} plain notebooks ({each})", seconds)


def _resident(pid):
    total = 0
    with contextlib.suppress(psutil.Error):
        for process in (psutil.Process(pid), *psutil.Process(pid).children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                total += process.memory_info().rss
    return total


def cluster(scratch):
    """The client's CPU time for one more submission bounds the rate that it can feed."""
    course, used = scratch / "course", {}
    expected = plain_class(course, 1000)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as workers:
        for size in (100, 1000):
            copy = fresh_copy(course, size)
            before = sum(os.times()[2:4])
            seconds = timed(
                copy, "mlgrader", "grade", "hw", "--scheduler", workers.scheduler_address
            )
            used[size] = sum(os.times()[2:4]) - before
    assert totals(copy) == expected
    each = (used[1000] - used[100]) / 900
    row(
        f"1,000 plain notebooks on two Dask workers ({1000 * each:.1f} ms each in the client)",
        seconds,
    )
